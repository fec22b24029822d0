package yamlfile

import (
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Source is a file's content, with the name that findings show.
type Source struct {
	Name string
	Data []byte
}

// Layers is one file laid over another, key by key. A list replaces the lower one whole, and the
// word null takes the lower file's key away.
//
// Lines are counted as if the lower file followed the upper one. Origin and Locate turn them back.
type Layers struct {
	Upper, Lower Source
	// Root is the merged keys. It is nil if a file has a mistake.
	Root *yaml.Node
	// upperLines is the last line that is the upper file's.
	upperLines int
}

// DecodeLayers is Decode for two files. Before they are merged, prepare, unless nil, may change them.
func DecodeLayers[T any](upper, lower Source, target *T, findings *Findings, prepare func(upper, lower *yaml.Node)) *Layers {
	l := &Layers{Upper: upper, Lower: lower, upperLines: MaxSize + 1}
	lowerIsFine := Decode(lower.Name, lower.Data, new(T), findings)
	if !Decode(upper.Name, upper.Data, new(T), new(Findings)) || !lowerIsFine || lower.Data == nil {
		if Decode(upper.Name, upper.Data, target, findings) && lowerIsFine {
			l.Root, _ = Tree(upper.Data) // it was just decoded
		}
		return l
	}
	over, _ := Tree(upper.Data)
	under, _ := Tree(lower.Data)
	if over == nil || under == nil {
		findings.Add(upper.Name, 1, "the file's anchors expand too far")
		return l
	}
	shift(under, l.upperLines)
	if prepare != nil {
		prepare(over, under)
	}
	l.Root = layOver(over, under)
	w := walker{file: upper.Name, findings: findings, budget: 2 * maxNodes}
	w.value(l.Root, reflect.ValueOf(target).Elem(), "the file")
	return l
}

func shift(n *yaml.Node, lines int) {
	n.Line += lines
	for _, inner := range n.Content {
		shift(inner, lines)
	}
}

// layOver keeps the lower file's order of keys. A key with nothing after it changes nothing.
func layOver(over, under *yaml.Node) *yaml.Node {
	if over.Kind != yaml.MappingNode || under.Kind != yaml.MappingNode {
		return over
	}
	merged := *over
	merged.Content = nil
	for key, value := range Pairs(under) {
		switch overKey, overValue := child(over, key.Value); {
		case overKey == nil || (isNull(overValue) && strings.TrimSpace(overValue.Value) == ""):
			merged.Content = append(merged.Content, key, value)
		default:
			merged.Content = append(merged.Content, overKey, layOver(overValue, value))
		}
	}
	for key, value := range Pairs(over) {
		if underKey, _ := child(under, key.Value); underKey == nil {
			merged.Content = append(merged.Content, key, value)
		}
	}
	return &merged
}

// IsLower reports whether a line is one of the lower file's.
func (l *Layers) IsLower(line int) bool { return line > l.upperLines }

// Origin returns the file that a line is from, and its number there.
func (l *Layers) Origin(line int) (file string, within int) {
	if l.IsLower(line) {
		return l.Lower.Name, line - l.upperLines
	}
	return l.Upper.Name, line
}

// Locate moves the findings that were made under the upper file's name to the file that they are about.
func (l *Layers) Locate(findings Findings) {
	for i, f := range findings {
		if f.File == l.Upper.Name {
			findings[i].File, findings[i].Line = l.Origin(f.Line)
		}
	}
}

// Find returns where a key stands among the merged keys. See the function [Find].
func (l *Layers) Find(path ...string) Place {
	if l.Root == nil {
		return Find(l.Upper.Data, path...)
	}
	return find(l.Root, path)
}
