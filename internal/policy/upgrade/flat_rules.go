package upgrade

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/policy/check"
	"github.com/nodemend/nodemend/policies"
	"github.com/nodemend/nodemend/rules"
)

const (
	// The flat policy had a rule of its own for Xid 64, which fatal-xid now takes.
	ruleOfXid64     = "remap-failed-xid"
	ruleOfFatalXids = "fatal-xid"
	ruleOfOtherXids = "unknown-xid"
)

// flatRule is a rule of a flat folder.
type flatRule struct {
	keys                   *yaml.Node
	name, when             string
	enabled, edited, moved bool
	// slot is the index of the base's rule of this name, or -1.
	slot int
	// place is the index of the base's rule at or after which it is tried, or -1 before them all.
	place int
}

// ruleChanges is what the site's rules mean for its checks.yaml.
type ruleChanges struct{ leavesXid64Alone bool }

// ruleChecksum leaves out whether the rule is turned on.
func ruleChecksum(keys *yaml.Node) string {
	rest := *keys
	yamlfile.Remove(&rest, "enabled")
	return checksum(&rest)
}

type ruleConverter struct {
	*Plan
	base   []rules.RuleOutline
	byName map[string]*flatRule
	// earlier are the rules that have been placed.
	earlier []*flatRule
}

func (p *Plan) convertRules() (ruleChanges, error) {
	_, outline := rules.Inspect(policies.FS, rules.Options{})
	c := &ruleConverter{Plan: p, base: outline.Rules, byName: map[string]*flatRule{}}
	files := map[string]*yaml.Node{}
	for _, name := range p.yamlFilesIn("rules") {
		keys, err := yamlfile.Tree(p.before[name])
		if err != nil {
			return ruleChanges{}, err
		}
		files[name] = keys
		for _, rule := range yamlfile.ItemsOf(keys, "rules") {
			c.byName[nameOf(rule)] = c.read(rule)
		}
	}
	for _, name := range p.yamlFilesIn("rules") {
		if err := c.convertFile(name, files[name]); err != nil {
			return ruleChanges{}, err
		}
	}
	// A copy of a later policy has no rule for Xid 64, and has the one for the other Xids.
	xid64 := c.byName[ruleOfXid64]
	leftAlone := (xid64 == nil && c.byName[ruleOfOtherXids] == nil) || (xid64 != nil && !xid64.enabled)
	return ruleChanges{leavesXid64Alone: leftAlone && c.byName[ruleOfFatalXids] != nil}, c.turnOffLacking()
}

func (c *ruleConverter) read(keys *yaml.Node) *flatRule {
	r := &flatRule{keys: keys, name: nameOf(keys), when: yamlfile.TextOf(keys, "when"), enabled: true}
	if enabled := yamlfile.TextOf(keys, "enabled"); enabled != "" {
		_ = yamlfile.Plain(strings.ToLower(strings.TrimSpace(enabled))).Decode(&r.enabled) // the policy has loaded
	}
	r.edited = !isAsShipped("rule "+r.name, ruleChecksum(keys))
	r.slot = slices.IndexFunc(c.base, func(b rules.RuleOutline) bool { return b.Name == r.name })
	if !r.edited && r.slot >= 0 && newSums()["rule "+r.name] == ruleChecksum(keys) {
		r.when = c.base[r.slot].When.Value // which has the lists of Xids written out
	}
	return r
}

// changed reports whether the site has edited, moved, turned off or deleted a rule.
func (c *ruleConverter) changed(name string) bool {
	r := c.byName[name]
	return r == nil || r.edited || r.moved || !r.enabled
}

func (c *ruleConverter) convertFile(name string, keys *yaml.Node) error {
	var kept []*yaml.Node
	all := yamlfile.ItemsOf(keys, "rules")
	for _, rule := range all {
		if entry := c.convertRule(c.byName[nameOf(rule)]); entry != nil {
			kept = append(kept, entry)
		}
	}
	switch {
	case slices.Equal(kept, all):
		return nil
	case len(kept) == 0 && len(keys.Content) == 2:
		c.Remove = append(c.Remove, name)
		return nil
	}
	yamlfile.Get(keys, "rules").Content = kept
	return c.rewrite(name, keys)
}

// convertRule returns what the site's file must say of a rule: the rule, a switch, or nothing.
func (c *ruleConverter) convertRule(r *flatRule) *yaml.Node {
	fatal := c.byName[ruleOfFatalXids]
	baseTakesXid64 := fatal != nil && fatal.enabled && !fatal.edited
	if r.name == ruleOfXid64 && !r.edited && (baseTakesXid64 || !r.enabled) {
		return nil
	}
	after := c.place(r)
	r.moved = after != ""
	entry := r.keys
	if !r.edited && r.slot >= 0 {
		if after == "" && r.enabled == c.base[r.slot].Enabled {
			return nil
		}
		entry = switchFor(r.name, r.enabled)
	} else if r.slot >= 0 {
		c.notef("the rule %s differs from the default, so it takes the place of the one in base/", r.name)
	}
	if after == "" {
		return entry
	}
	moved := *entry
	moved.Content = slices.Insert(slices.Clone(entry.Content), 2, yamlfile.String("after"), yamlfile.String(after))
	return &moved
}

// place keeps a rule behind each earlier one that can take the same events. A rule that the site wrote
// goes before all others that can, since the base's may now take more than they did. It returns the
// rule's "after", or "" if it needs none.
func (c *ruleConverter) place(r *flatRule) string {
	skips := yamlfile.TextOf(r.keys, "skip_to") != ""
	earliest := -1
	for _, e := range c.earlier {
		if e.place > earliest && (yamlfile.TextOf(e.keys, "skip_to") != "") == skips && check.Overlap(e.when, r.when) {
			earliest = e.place
		}
	}
	c.earlier = append(c.earlier, r)
	competes := func(b rules.RuleOutline) bool {
		return b.SkipTo.Set() == skips && !c.staysOff(b.Name) && check.Overlap(b.When.Value, r.when)
	}
	r.place = earliest
	switch {
	case r.slot > earliest && (!r.edited || !slices.ContainsFunc(c.base[earliest+1:r.slot], competes)):
		r.place = r.slot
		return ""
	case earliest >= 0:
		return c.base[earliest].Name
	case r.slot >= 0:
		return rules.AfterNone
	}
	return ""
}

// staysOff reports whether a rule of the base must be off, since the site has deleted it, or since it
// is new and would take the events of a rule that the site has changed.
func (c *ruleConverter) staysOff(name string) bool {
	switch {
	case c.byName[name] != nil:
		return false
	case name == ruleOfOtherXids:
		return slices.ContainsFunc([]string{ruleOfFatalXids, ruleOfXid64, "reset-xid", "harmless-xid"}, c.changed) || c.changedHarmlessXids()
	case name == "gpu-memory" || name == "gpu-missing":
		return c.changed("node-unhealthy")
	}
	return oldSums()["rule "+name] != ""
}

func (c *ruleConverter) changedHarmlessXids() bool {
	keys, _ := c.keysOf(c.named("checks")) // the policy has loaded
	list := yamlfile.Get(keys, "harmless_xids")
	return list != nil && !isAsShipped("checks harmless_xids", checksum(list))
}

func (c *ruleConverter) turnOffLacking() error {
	list := yamlfile.List()
	var lacking, added []string
	for _, b := range c.base {
		if !b.Enabled || !c.staysOff(b.Name) {
			continue
		}
		entry := switchFor(b.Name, false)
		if oldSums()["rule "+b.Name] != "" {
			entry.LineComment = "# the folder had no such rule"
			lacking = append(lacking, b.Name)
		} else {
			entry.LineComment = "# it is new, and would take events that your rules decide otherwise"
			added = append(added, b.Name)
		}
		list.Content = append(list.Content, entry)
	}
	if len(list.Content) == 0 {
		return nil
	}
	name := "rules/turned-off"
	for n := 2; c.named(name) != ""; n++ {
		name = "rules/turned-off-" + strconv.Itoa(n)
	}
	c.noteList(lacking, "%s.yaml turns off the shipped rules that the folder lacks: %s", name)
	c.noteList(added, "%s.yaml turns off the new rules that would take events which your rules decide otherwise: %s", name)
	return c.encode(name+".yaml", "", yamlfile.Mapping(yamlfile.String("rules"), list))
}

// switchFor makes the entry that turns a rule of the base on or off.
func switchFor(name string, enabled bool) *yaml.Node {
	return yamlfile.Flow(yamlfile.Mapping(
		yamlfile.String("name"), yamlfile.String(name),
		yamlfile.String("enabled"), yamlfile.Plain(strconv.FormatBool(enabled)),
	))
}
