package rules

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/open-policy-agent/opa/v1/ast"
)

// regoTerm returns what Rego would make of the value's JSON. To write that JSON and parse it again, as
// ast.InterfaceToValue does, takes several times as long as the decision. It knows only the types of a Question.
func regoTerm(v reflect.Value) (*ast.Term, error) {
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		return ast.InternedTerm(v.Bool()), nil
	case v.CanInt():
		return ast.InternedTerm(v.Int()), nil
	case v.CanFloat():
		number, err := json.Marshal(v.Float())
		return ast.NumberTerm(json.Number(number)), err
	case kind == reflect.String:
		return regoString(v.String()), nil
	case kind == reflect.Struct:
		return regoStruct(v)
	case kind != reflect.Pointer && kind != reflect.Slice && kind != reflect.Map:
		return nil, fmt.Errorf("the gate's input cannot hold a %s", v.Type())
	case v.IsNil():
		return ast.NullTerm(), nil
	case kind == reflect.Pointer:
		return regoTerm(v.Elem())
	case kind == reflect.Slice:
		return regoArray(v)
	}
	return regoObject(v)
}

// regoString replaces each byte that is not UTF-8.
func regoString(s string) *ast.Term {
	if !utf8.ValidString(s) {
		s = string([]rune(s))
	}
	return ast.StringTerm(s)
}

// regoField is a struct's field under its JSON name.
type regoField struct {
	index     []int
	name      *ast.Term
	omitEmpty bool
}

// regoFieldsByType keeps what regoFields has found, which takes longer to find than to convert.
var regoFieldsByType sync.Map

// regoFields lists a struct's fields, and those of the structs that it embeds.
func regoFields(of reflect.Type) []regoField {
	if fields, found := regoFieldsByType.Load(of); found {
		return fields.([]regoField)
	}
	var fields []regoField
	for _, field := range reflect.VisibleFields(of) {
		if name, option, _ := strings.Cut(field.Tag.Get("json"), ","); !field.Anonymous && name != "-" {
			fields = append(fields, regoField{field.Index, ast.StringTerm(name), option == "omitempty"})
		}
	}
	regoFieldsByType.Store(of, fields)
	return fields
}

func regoStruct(v reflect.Value) (*ast.Term, error) {
	items := make([][2]*ast.Term, 0, 16) // enough for most, and so not on the heap
	for _, field := range regoFields(v.Type()) {
		value := v.FieldByIndex(field.index)
		if field.omitEmpty && (value.IsZero() || (value.Kind() == reflect.Map && value.Len() == 0)) {
			continue
		}
		term, err := regoTerm(value)
		if err != nil {
			return nil, err
		}
		items = append(items, ast.Item(field.name, term))
	}
	return ast.ObjectTerm(items...), nil
}

func regoArray(list reflect.Value) (_ *ast.Term, err error) {
	items := make([]*ast.Term, list.Len())
	for i := range items {
		if items[i], err = regoTerm(list.Index(i)); err != nil {
			return nil, err
		}
	}
	return ast.ArrayTerm(items...), nil
}

func regoObject(byName reflect.Value) (*ast.Term, error) {
	items := make([][2]*ast.Term, 0, byName.Len())
	for name, value := range byName.Seq2() {
		term, err := regoTerm(value)
		if err != nil {
			return nil, err
		}
		items = append(items, ast.Item(regoString(name.String()), term))
	}
	return ast.ObjectTerm(items...), nil
}
