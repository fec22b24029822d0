package yamlfile

import (
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// Place is a line and a column, counted in characters from 1. Either is 0 if it is not known.
type Place struct{ Line, Column int }

// Find returns where a key or a list's item stands, given the keys and indexes that lead to it. If
// the file does not go that far, it returns the place of the last one that it has.
func Find(data []byte, path ...string) Place {
	var document yaml.Node
	if yaml.Unmarshal(data, &document) != nil || len(document.Content) == 0 {
		return Place{Line: 1}
	}
	return find(document.Content[0], path)
}

func find(n *yaml.Node, path []string) Place {
	place := Place{Line: 1}
	for _, name := range path {
		var key *yaml.Node
		if key, n = child(n, name); key == nil {
			break
		}
		place = Place{key.Line, key.Column}
	}
	return place
}

func child(n *yaml.Node, name string) (key, value *yaml.Node) {
	if i, err := strconv.Atoi(name); err == nil && n.Kind == yaml.SequenceNode && i < len(n.Content) {
		return n.Content[i], n.Content[i]
	}
	for key, value := range Pairs(n) {
		if strings.EqualFold(key.Value, name) {
			return key, value
		}
	}
	return nil, nil
}

// Within returns where a character of a value stands, given the line on which the value starts.
// YAML may have folded and quoted the value, so white space, quotes and backslashes are not compared.
func Within(data []byte, line int, value string, offset int) Place {
	compared := func(r rune) bool { return !unicode.IsSpace(r) && !strings.ContainsRune(`'"\`, r) }
	var want []rune
	before := 0
	for i, r := range []rune(value) {
		if compared(r) {
			want = append(want, r)
			if i < offset {
				before++
			}
		}
	}
	var have []rune
	var places []Place
	lines := Lines(data)
	for n := line; n >= 1 && n <= len(lines) && (n <= line+1 || len(have) < 2*len(want)+200); n++ {
		for column, r := range []rune(lines[n-1]) {
			if compared(r) {
				have = append(have, r)
				places = append(places, Place{n, column + 1})
			}
		}
	}
	start := strings.Index(string(have), string(want))
	if start < 0 || len(want) == 0 {
		return Place{Line: line}
	}
	return places[len([]rune(string(have)[:start]))+min(before, len(want)-1)]
}
