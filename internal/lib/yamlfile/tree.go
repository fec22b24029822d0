package yamlfile

import (
	"errors"
	"io"
	"iter"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemend/nodemend/internal/lib/text"
)

// Tree returns the keys of a file that Decode has accepted, with its anchors and merge keys written out.
// A file with no keys gives an empty mapping.
func Tree(data []byte) (*yaml.Node, error) {
	documents := newDecoder(text.Decode(data))
	for {
		var document yaml.Node
		switch err := documents.Decode(&document); {
		case errors.Is(err, io.EOF):
			return Mapping(), nil
		case err != nil:
			return nil, err
		case len(document.Content) == 0 || isNull(document.Content[0]):
			continue
		}
		var findings Findings
		w := walker{findings: &findings, budget: maxNodes}
		root := w.expand(document.Content[0])
		if len(findings) > 0 {
			return nil, errors.New(findings[0].Message)
		}
		return root, nil
	}
}

// expand copies a node, so that no part of the copy is shared.
func (w *walker) expand(n *yaml.Node) *yaml.Node {
	defer w.leave()
	if n = w.enter(n); n == nil {
		return &yaml.Node{Kind: yaml.ScalarNode}
	}
	copied := *n
	copied.Anchor, copied.Content = "", nil
	if n.Kind != yaml.MappingNode {
		for _, item := range n.Content {
			copied.Content = append(copied.Content, w.expand(item))
		}
		return &copied
	}
	places := map[string]int{}
	w.pairs(n, "a merge key", func(key, value *yaml.Node) {
		if at, merged := places[key.Value]; merged {
			copied.Content[at], copied.Content[at+1] = w.expand(key), w.expand(value)
			return
		}
		places[key.Value] = len(copied.Content)
		copied.Content = append(copied.Content, w.expand(key), w.expand(value))
	})
	return &copied
}

// Leaves visits each value that is not itself keys with values, with the keys that lead to it, joined by dots.
func Leaves(n *yaml.Node) iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) {
		for key, value := range Pairs(n) {
			if value.Kind != yaml.MappingNode && !isNull(value) && !yield(key.Value, value) {
				return
			}
			for path, leaf := range Leaves(value) {
				if !yield(key.Value+"."+path, leaf) {
					return
				}
			}
		}
	}
}

// OneLine writes a value on one line, with no comments and with no more quotes than it needs.
func OneLine(n *yaml.Node) string {
	var parts []string
	switch n.Kind {
	case yaml.SequenceNode:
		for _, item := range n.Content {
			parts = append(parts, OneLine(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case yaml.MappingNode:
		for key, value := range Pairs(n) {
			parts = append(parts, key.Value+": "+OneLine(value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	value := strings.TrimSpace(strings.ReplaceAll(n.Value, "\n", " "))
	if strings.ContainsAny(value, ",[]{}#") || strings.HasSuffix(value, ":") || strings.Contains(value, ": ") {
		return "'" + strings.ReplaceAll(value, "'", "''") + "'"
	}
	return value
}
