package yamlfile

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Anchors can make a small file expand without end.
const (
	maxNodes = 1_000_000
	maxDepth = 64
)

type walker struct {
	file     string
	findings *Findings
	budget   int
	depth    int
	// garbled is set if bytes that are not UTF-8 were replaced, which does no harm in a comment.
	garbled bool
}

type located interface{ locate(line int) reflect.Value }

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

func (w *walker) fail(n *yaml.Node, format string, args ...any) {
	*w.findings = append(*w.findings, Finding{File: w.file, Line: n.Line, Column: n.Column, Message: fmt.Sprintf(format, args...)})
}

func (w *walker) checkEncoding(n *yaml.Node) {
	if w.garbled && strings.ContainsRune(n.Value, utf8.RuneError) {
		w.fail(n, "%.40q has a character that is not UTF-8; save the file as UTF-8", n.Value)
	}
}

// enter resolves an alias, and returns nil once the file has expanded too far. Call leave after it.
func (w *walker) enter(n *yaml.Node) *yaml.Node {
	w.depth++
	w.budget--
	if w.budget == 0 || (w.budget > 0 && w.depth > maxDepth) {
		w.budget = 0
		w.fail(n, "the file's anchors expand too far")
	}
	if w.budget <= 0 {
		return nil
	}
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func (w *walker) leave() { w.depth-- }

// value decodes n into v. The name is the key that n stands under, for messages.
func (w *walker) value(n *yaml.Node, v reflect.Value, name string) {
	defer w.leave()
	if n = w.enter(n); n == nil || isNull(n) {
		return
	}
	switch target := v.Addr().Interface().(type) {
	case located:
		w.value(n, target.locate(n.Line), name)
		return
	case Delegate:
		inner, finish := target.YAMLTarget()
		w.value(n, reflect.ValueOf(inner).Elem(), name)
		finish()
		return
	case encoding.TextUnmarshaler:
		if w.expect(n, yaml.ScalarNode, name) {
			if err := target.UnmarshalText([]byte(n.Value)); err != nil {
				w.fail(n, "%s: %v", name, err)
			}
		}
		return
	case Shorthand:
		if n.Kind != yaml.MappingNode {
			w.value(n, fieldsOf(v)[target.ShorthandKey()], name)
			return
		}
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		w.value(n, v.Elem(), name)
	case reflect.Struct:
		w.structure(n, v, name)
	case reflect.Map:
		w.mapping(n, v, name)
	case reflect.Slice:
		w.list(n, v, name)
	default:
		w.scalar(n, v, name)
	}
}

func (w *walker) expect(n *yaml.Node, kind yaml.Kind, name string) bool {
	if n.Kind == kind {
		return true
	}
	kinds := map[yaml.Kind]string{yaml.ScalarNode: "a single value", yaml.SequenceNode: "a list", yaml.MappingNode: "keys with values"}
	hint := ""
	if kind == yaml.ScalarNode && n.Kind == yaml.MappingNode && n.Style&yaml.FlowStyle != 0 {
		hint = "; quote a value that starts with {"
	}
	w.fail(n, "%s must be %s, not %s%s", name, kinds[kind], kinds[n.Kind], hint)
	return false
}

func fieldsOf(v reflect.Value) map[string]reflect.Value {
	fields := map[string]reflect.Value{}
	for i := range v.NumField() {
		if key := v.Type().Field(i).Tag.Get("yaml"); key != "" {
			fields[key] = v.Field(i)
		}
	}
	if extended, ok := v.Addr().Interface().(Extended); ok {
		for key, target := range extended.MoreKeys() {
			fields[key] = reflect.ValueOf(target).Elem()
		}
	}
	return fields
}

// structure takes keys in any letter case.
func (w *walker) structure(n *yaml.Node, v reflect.Value, name string) {
	fields := fieldsOf(v)
	spellings := map[string]*yaml.Node{}
	w.pairs(n, name, func(key, value *yaml.Node) {
		lower := strings.ToLower(key.Value)
		field, known := fields[lower]
		switch first := spellings[lower]; {
		case !known:
			w.fail(key, "unknown key %q%s", key.Value, SuggestKey(key.Value, fields))
		case first != nil && first.Value != key.Value:
			w.fail(key, "key %q is already set on line %d", key.Value, first.Line)
		default:
			spellings[lower] = key
			w.value(value, field, lower)
		}
	})
}

func (w *walker) mapping(n *yaml.Node, v reflect.Value, name string) {
	v.Set(reflect.MakeMap(v.Type()))
	w.pairs(n, name, func(key, value *yaml.Node) {
		w.checkEncoding(key)
		element := reflect.New(v.Type().Elem()).Elem()
		w.value(value, element, key.Value)
		if at, ok := element.Addr().Interface().(located); ok {
			at.locate(key.Line)
		}
		v.SetMapIndex(reflect.ValueOf(key.Value).Convert(v.Type().Key()), element)
	})
}

// pairs visits merged keys first, so that the mapping's own keys override them.
func (w *walker) pairs(n *yaml.Node, name string, visit func(key, value *yaml.Node)) {
	if !w.expect(n, yaml.MappingNode, name) {
		return
	}
	for key, value := range Pairs(n) {
		if key.ShortTag() == "!!merge" {
			w.merge(value, name, visit)
		}
	}
	lines := map[string]int{}
	for key, value := range Pairs(n) {
		if first, repeated := lines[key.Value]; repeated {
			w.fail(key, "key %q is already set on line %d", key.Value, first)
		} else if key.ShortTag() != "!!merge" {
			lines[key.Value] = key.Line
			visit(key, value)
		}
	}
}

func (w *walker) merge(n *yaml.Node, name string, visit func(key, value *yaml.Node)) {
	defer w.leave()
	if n = w.enter(n); n == nil {
		return
	}
	if n.Kind != yaml.SequenceNode {
		w.pairs(n, name, visit)
		return
	}
	for _, source := range slices.Backward(n.Content) {
		w.merge(source, name, visit)
	}
}

// list also takes a single value for a list of one.
func (w *walker) list(n *yaml.Node, v reflect.Value, name string) {
	items := n.Content
	if n.Kind == yaml.ScalarNode {
		items = []*yaml.Node{n}
	} else if !w.expect(n, yaml.SequenceNode, name) {
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if isNull(item) {
			w.fail(item, "%s has an empty item", name)
		}
		w.value(item, v.Index(i), "each item of "+strings.TrimPrefix(name, "each item of "))
	}
}

func (w *walker) scalar(n *yaml.Node, v reflect.Value, name string) {
	if !w.expect(n, yaml.ScalarNode, name) {
		return
	}
	if v.Kind() == reflect.String {
		w.checkEncoding(n)
		v.SetString(n.Value)
		return
	}
	// Quotes around a number or a truth value change nothing; a leading zero is not octal.
	plain := yaml.Node{Kind: yaml.ScalarNode, Value: strings.ToLower(strings.TrimSpace(n.Value))}
	for len(plain.Value) > 1 && plain.Value[0] == '0' && plain.Value[1] >= '0' && plain.Value[1] <= '9' {
		plain.Value = plain.Value[1:]
	}
	wanted, fits := "a number", !isNull(&plain)
	if v.Kind() == reflect.Bool {
		wanted = "true or false"
	} else if v.CanInt() {
		wanted, fits = "a whole number", plain.ShortTag() == "!!int"
	}
	if !fits || plain.Decode(v.Addr().Interface()) != nil {
		w.fail(n, "%s must be %s, not %.40q", name, wanted, n.Value)
	}
}
