package upgrade

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/rules"
)

const keysComment = "# Each key here takes the place of the same key in base/NAME.yaml. The word null takes that key away.\n"

// convertKeys leaves in limits.yaml, checks.yaml or schedules.yaml only what the site has changed.
func (p *Plan) convertKeys(section string, changes ruleChanges) error {
	name := cmp.Or(p.named(section), section+".yaml")
	if !rules.IsYAML(name) {
		name = section + ".yaml"
	}
	written, err := p.keysOf(name)
	if err != nil {
		return err
	}
	own := editedKeys(section+" ", written)
	for _, part := range slices.Sorted(maps.Keys(oldSums())) {
		if key, found := strings.CutPrefix(part, section+" "); found && newSums()[part] != "" {
			markIfDeleted(own, written, strings.Split(key, "."))
		}
	}
	switch section {
	case "limits":
		keepLimits(own, written)
	case "checks":
		keepChecks(own, changes)
	}
	var kept []string
	for key := range yamlfile.Pairs(own) {
		kept = append(kept, key.Value)
	}
	if len(kept) > 0 {
		p.notef("%s keeps your %s", name, text.Line(strings.Join(kept, ", "), 300))
	} else if section == "schedules" && p.before[name] == nil {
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

// markIfDeleted writes null for the first of the keys that the site's file lacks.
func markIfDeleted(own, written *yaml.Node, keys []string) {
	for i, key := range keys {
		if written = yamlfile.Get(written, key); written == nil {
			set(own, word("null"), keys[:i+1]...)
			return
		}
		if written.Kind != yaml.MappingNode {
			return
		}
	}
}

func set(in, value *yaml.Node, keys ...string) {
	for _, key := range keys[:len(keys)-1] {
		if yamlfile.Get(in, key) == nil {
			set(in, &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}, key)
		}
		in = yamlfile.Get(in, key)
	}
	yamlfile.Remove(in, keys[len(keys)-1])
	in.Content = append(in.Content, word(keys[len(keys)-1]), value)
}

// keepLimits adds what an edited limit took from the keys around it.
func keepLimits(own, written *yaml.Node) {
	for key, limit := range yamlfile.Pairs(own) {
		if atLeast := yamlfile.Get(yamlfile.Get(written, key.Value), "at_least"); atLeast != nil && yamlfile.Get(limit, "max") != nil {
			set(limit, atLeast, "at_least")
		}
	}
	if yamlfile.Get(own, "out_of_service") != nil && yamlfile.Get(written, "planned") == nil {
		follows := word("null")
		follows.LineComment = "# so it is the same as out_of_service"
		own.Style = 0
		set(own, follows, "planned")
	}
}

// keepChecks carries the site's choices over to the steps and the keys that are new.
func keepChecks(own *yaml.Node, rules ruleChanges) {
	skips := func(step string) bool {
		return textOf(own, "skip") == step || slices.ContainsFunc(items(own, "skip"), func(n *yaml.Node) bool { return n.Value == step })
	}
	if skips("dcgm-diag") {
		list := yamlfile.Get(own, "skip")
		if list.Kind == yaml.ScalarNode {
			*list = yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle, Content: []*yaml.Node{word(list.Value)}}
		}
		for _, step := range []string{"dcgm-diag-2", "dcgm-diag-3"} {
			if !skips(step) {
				list.Content = append(list.Content, word(step))
			}
		}
	}
	if rules.leavesXid64Alone && yamlfile.Get(yamlfile.Get(own, "xids"), "replace") == nil {
		set(own, &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle, Content: []*yaml.Node{word("79"), word("95")}}, "xids", "replace")
	}
}
