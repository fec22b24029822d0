package upgrade

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/rules"
)

const keysComment = "# Each key here takes the place of the same key in base/NAME.yaml. The word null takes that key away.\n"

// convertKeys leaves in limits.yaml, checks.yaml or schedules.yaml only what the site has changed.
func (p *Plan) convertKeys(section string, changes ruleChanges) error {
	name := p.named(section)
	if !rules.IsYAML(name) {
		name = section + ".yaml"
	}
	written, err := p.keysOf(name)
	if err != nil {
		return err
	}
	own := editedKeys(section+" ", written)
	p.noteList(keysIn(own), "%s keeps what differs from the default: %s", name)
	if p.before[name] != nil { // with no such file, the site has chosen nothing
		p.noteList(markLacking(section, own, written), "%s lacks these keys, so null keeps out those of base/: %s", name)
	}
	switch section {
	case "limits":
		p.keepLimits(name, own, written)
	case "checks":
		p.keepChecks(name, own, changes)
	}
	if section == "schedules" && p.before[name] == nil {
		return nil
	}
	return p.encode(name, p.topComment(name, false)+strings.Replace(keysComment, "NAME", section, 1), own)
}

func (p *Plan) keysOf(name string) (*yaml.Node, error) {
	lines := slices.DeleteFunc(yamlfile.Lines(p.before[name]), func(line string) bool { return strings.HasPrefix(line, schemaComment) })
	return yamlfile.Tree([]byte(strings.Join(lines, "\n")))
}

// editedKeys copies the keys whose values are not as they were shipped.
func editedKeys(prefix string, written *yaml.Node) *yaml.Node {
	own := &yaml.Node{Kind: yaml.MappingNode, Style: written.Style, LineComment: written.LineComment}
	for key, value := range yamlfile.Pairs(written) {
		part := prefix + strings.ToLower(key.Value)
		switch {
		case value.Kind == yaml.MappingNode:
			if value = editedKeys(part+".", value); len(value.Content) == 0 {
				continue
			}
		case value.ShortTag() == "!!null" || isAsShipped(part, checksum(value)):
			continue
		}
		key.FootComment = ""
		own.Content = append(own.Content, key, value)
	}
	return own
}

func keysIn(mapping *yaml.Node) (keys []string) {
	for key := range yamlfile.Pairs(mapping) {
		keys = append(keys, key.Value)
	}
	return keys
}

// markLacking writes null for each shipped key that the site's file lacks, and returns those.
// A whole limit needs none, since a limit that is left out has the shipped value.
func markLacking(section string, own, written *yaml.Node) (marked []string) {
	for _, part := range slices.Sorted(maps.Keys(oldSums())) {
		key, found := strings.CutPrefix(part, section+" ")
		if !found || newSums()[part] == "" {
			continue
		}
		if keys := firstLacking(written, strings.Split(key, ".")); len(keys) > 1 || (len(keys) == 1 && section != "limits") {
			set(own, yamlfile.Plain("null"), keys...)
			marked = append(marked, strings.Join(keys, "."))
		}
	}
	return slices.Compact(marked)
}

// firstLacking cuts the path of keys after the first that is not written. It gives nil if there is none.
func firstLacking(written *yaml.Node, keys []string) []string {
	for i, key := range keys {
		if written = yamlfile.Get(written, key); written == nil {
			return keys[:i+1]
		}
		if written.Kind != yaml.MappingNode {
			break
		}
	}
	return nil
}

func set(in, value *yaml.Node, keys ...string) {
	for _, key := range keys[:len(keys)-1] {
		if yamlfile.Get(in, key) == nil {
			set(in, yamlfile.Flow(yamlfile.Mapping()), key)
		}
		in = yamlfile.Get(in, key)
	}
	yamlfile.Remove(in, keys[len(keys)-1])
	in.Content = append(in.Content, yamlfile.String(keys[len(keys)-1]), value)
}

// keepLimits adds what an edited limit took from the keys around it.
func (p *Plan) keepLimits(name string, own, written *yaml.Node) {
	for key, limit := range yamlfile.Pairs(own) {
		if atLeast := yamlfile.Get(yamlfile.Get(written, key.Value), "at_least"); atLeast != nil && yamlfile.Get(limit, "max") != nil {
			set(limit, atLeast, "at_least")
		}
	}
	if yamlfile.Get(own, "out_of_service") != nil && yamlfile.Get(written, "planned") == nil {
		follows := yamlfile.Plain("null")
		follows.LineComment = "# so it is the same as out_of_service"
		own.Style = 0
		set(own, follows, "planned")
		p.notef("%s lets the new limit planned follow your out_of_service", name)
	}
}

// keepChecks carries the site's choices over to the steps and the keys that are new.
func (p *Plan) keepChecks(name string, own *yaml.Node, changes ruleChanges) {
	skips := func(step string) bool {
		return yamlfile.TextOf(own, "skip") == step || slices.ContainsFunc(yamlfile.ItemsOf(own, "skip"), func(n *yaml.Node) bool { return n.Value == step })
	}
	if skips("dcgm-diag") {
		list := yamlfile.Get(own, "skip")
		if list.Kind == yaml.ScalarNode {
			*list = *yamlfile.Flow(yamlfile.List(yamlfile.String(list.Value)))
		}
		for _, step := range []string{"dcgm-diag-2", "dcgm-diag-3"} {
			if !skips(step) {
				list.Content = append(list.Content, yamlfile.String(step))
			}
		}
	}
	if changes.leavesXid64Alone && yamlfile.Get(yamlfile.Get(own, "xids"), "replace") == nil {
		set(own, yamlfile.Flow(yamlfile.List(yamlfile.Plain("79"), yamlfile.Plain("95"))), "xids", "replace")
		p.notef("%s leaves Xid 64 out of xids.replace, since no rule of yours takes it", name)
	}
}
