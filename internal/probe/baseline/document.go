package baseline

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
)

// document is a checks.yaml with its list of SKUs open for editing. Only that list's lines are
// written anew, since an encoder would drop the empty lines of the rest and join its long lists.
type document struct {
	before, after []string
	newline       string
	// root is what stands between them, and list the value of skus in it.
	root, list *yaml.Node
}

func openSKUs(file []byte) (*document, error) {
	file = text.Decode(file)
	if !utf8.Valid(file) {
		return nil, errors.New("the file is not UTF-8, so its comments could not be kept; save it as UTF-8")
	}
	lines := yamlfile.Lines(file)
	if lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	d := &document{newline: "\n"}
	if bytes.Contains(file, []byte("\r\n")) {
		d.newline = "\r\n"
	}
	whole, err := parse(lines)
	if err != nil {
		return nil, err
	}
	d.root = whole
	// A file that is all in braces or indented, or whose SKUs use an anchor from elsewhere, is encoded whole.
	if top := whole.Content[0]; top.Style != yaml.FlowStyle && top.Column <= 1 {
		from, to := linesOfSKUs(top, lines)
		if part, err := parse(lines[from:to]); err == nil {
			d.before, d.root, d.after = lines[:from], part, lines[to:]
		}
	}
	top := d.root.Content[0]
	if d.list = valueOf(top, "skus"); d.list == nil || d.list.Tag == "!!null" {
		d.list = yamlfile.List()
		set(top, "skus", d.list)
	}
	return d, nil
}

// parse gives a document whose top is a mapping, also for a file that has only comments.
func parse(lines []string) (*yaml.Node, error) {
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(strings.Join(lines, "\n")), &root); err != nil {
		return nil, err
	}
	if len(root.Content) == 0 || root.Content[0].Kind != yaml.MappingNode {
		return &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{yamlfile.Mapping()}}, nil
	}
	return &root, nil
}

// linesOfSKUs leaves out the comments that follow the list. With no list, it gives the end of the document.
func linesOfSKUs(top *yaml.Node, lines []string) (from, to int) {
	from, to = -1, len(lines)
	for key := range yamlfile.Pairs(top) {
		if from >= 0 {
			to = key.Line - 1
			break
		}
		if strings.EqualFold(key.Value, "skus") {
			from = key.Line - 1
		}
	}
	for at := to; at > max(from, 0); at-- {
		line := strings.TrimSpace(lines[at-1])
		isMarker := line == "..." || (line == "---" && len(top.Content) > 0)
		if !isMarker && line != "" && line[0] != '#' {
			break
		}
		if isMarker || from >= 0 {
			to = at - 1
		}
	}
	if from < 0 {
		return to, to
	}
	return from, to
}

func (d *document) text() ([]byte, error) {
	d.list.Style = 0
	// A comment after "skus: []" would be lost with the brackets.
	if key := keyOf(d.root.Content[0], "skus"); key != nil && key.LineComment == "" {
		key.LineComment, d.list.LineComment = d.list.LineComment, ""
	}
	encoded, err := yamlfile.Encode(d.root)
	if err != nil {
		return nil, fmt.Errorf("the SKUs cannot be encoded: %w", err)
	}
	lines := slices.Concat(d.before, strings.Split(strings.TrimSuffix(string(encoded), "\n"), "\n"), d.after)
	return []byte(strings.Join(lines, d.newline) + d.newline), nil
}

// pairsOf gives a mapping's own keys, and then those that it merges in with <<.
func pairsOf(m *yaml.Node) iter.Seq2[string, *yaml.Node] {
	var keys []string
	values := map[string]*yaml.Node{}
	var collect func(*yaml.Node)
	collect = func(n *yaml.Node) {
		switch {
		case n == nil:
		case n.Alias != nil:
			collect(n.Alias)
		case n.Kind == yaml.SequenceNode:
			for _, item := range n.Content {
				collect(item)
			}
		default:
			var merged *yaml.Node
			for key, value := range yamlfile.Pairs(n) {
				if key.Value == "<<" {
					merged = value
				} else if values[key.Value] == nil {
					keys = append(keys, key.Value)
					values[key.Value] = value
				}
			}
			collect(merged)
		}
	}
	collect(m)
	return func(yield func(string, *yaml.Node) bool) {
		for _, key := range keys {
			if !yield(key, values[key]) {
				return
			}
		}
	}
}

// valueOf and keyOf take a key in any letter case, as the loader does.
func valueOf(m *yaml.Node, key string) *yaml.Node {
	for name, value := range pairsOf(m) {
		if strings.EqualFold(name, key) {
			return value
		}
	}
	return nil
}

func keyOf(m *yaml.Node, name string) *yaml.Node {
	for key := range yamlfile.Pairs(m) {
		if strings.EqualFold(key.Value, name) {
			return key
		}
	}
	return nil
}

// set does nothing with a nil value.
func set(m *yaml.Node, key string, value *yaml.Node) {
	if value == nil {
		return
	}
	if i := slices.Index(m.Content, keyOf(m, key)); i >= 0 {
		value.LineComment = m.Content[i+1].LineComment
		m.Content[i+1] = value
		return
	}
	m.Content = append(m.Content, yamlfile.String(key), value)
}

// bare copies a value without its comments and anchors, which stay with the original.
func bare(n *yaml.Node) *yaml.Node {
	if n.Alias != nil {
		return bare(n.Alias)
	}
	c := &yaml.Node{Kind: n.Kind, Style: n.Style, Tag: n.Tag, Value: n.Value}
	for _, child := range n.Content {
		c.Content = append(c.Content, bare(child))
	}
	return c
}
