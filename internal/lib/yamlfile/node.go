package yamlfile

import (
	"bytes"
	"errors"
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Pairs visits a mapping's keys and values. Any other node has none.
func Pairs(n *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if n == nil || n.Kind != yaml.MappingNode {
			return
		}
		for pair := range slices.Chunk(n.Content, 2) {
			if !yield(pair[0], pair[1]) {
				return
			}
		}
	}
}

// Get returns the value of a key in any letter case. It is nil if the key is missing or null.
func Get(n *yaml.Node, name string) *yaml.Node {
	for key, value := range Pairs(n) {
		if strings.EqualFold(key.Value, name) && !isNull(value) {
			return value
		}
	}
	return nil
}

// TextOf returns the single value of a key, or "" if it has none. It follows an alias.
func TextOf(n *yaml.Node, name string) string {
	value := Get(n, name)
	switch {
	case value == nil:
		return ""
	case value.Alias != nil:
		return value.Alias.Value
	}
	return value.Value
}

// ItemsOf returns the items of the list under a key, or nil if it has none.
func ItemsOf(n *yaml.Node, name string) []*yaml.Node {
	if list := Get(n, name); list != nil {
		return list.Content
	}
	return nil
}

// Remove takes a key, in any letter case, out of a mapping.
func Remove(n *yaml.Node, name string) {
	var kept []*yaml.Node
	for key, value := range Pairs(n) {
		if !strings.EqualFold(key.Value, name) {
			kept = append(kept, key, value)
		}
	}
	if n != nil && n.Kind == yaml.MappingNode {
		n.Content = kept
	}
}

// String makes a text value. It gets quotes if it would otherwise read as a number, a truth value or null.
func String(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
}

// Plain makes a value that is written without quotes, such as 79, true or null.
func Plain(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: value} }

// Mapping makes a mapping with a line for each key. Keys and values take turns.
func Mapping(keysAndValues ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: keysAndValues}
}

// List makes a list with a line for each item.
func List(items ...*yaml.Node) *yaml.Node { return &yaml.Node{Kind: yaml.SequenceNode, Content: items} }

// Flow has a mapping or a list written on one line, and returns it.
func Flow(n *yaml.Node) *yaml.Node {
	n.Style = yaml.FlowStyle
	return n
}

// Encode writes a node with its comments, and indents by two spaces.
func Encode(n *yaml.Node) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(n), encoder.Close())
	return out.Bytes(), err
}
