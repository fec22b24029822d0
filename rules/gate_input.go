package rules

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/open-policy-agent/opa/v1/ast"
)

// lastInput is the latest question, as Rego saw it. It only saves work.
var lastInput atomic.Pointer[regoPart]

// regoPart is a value as Rego sees it, with what tells quickly whether another is equal. It never changes.
type regoPart struct {
	term    ast.Term
	integer int64
	// members are an object's, or a list's with no keys.
	members []regoMember
}

type regoMember struct {
	key   *ast.Term
	value *regoPart
}

var (
	regoNull  = &regoPart{term: *ast.NullTerm()}
	regoFalse = &regoPart{term: *ast.BooleanTerm(false)}
	regoTrue  = &regoPart{term: *ast.BooleanTerm(true)}
)

// toRego gives what ast.InterfaceToValue does for a Question, without its detour through JSON. One question is
// much like the one before, so each part that equals its part of last is taken from there. last may be nil.
func toRego(v reflect.Value, last *regoPart) (*regoPart, error) {
	if last == nil {
		last = regoNull
	}
	switch kind := v.Kind(); {
	case kind == reflect.Bool && v.Bool():
		return regoTrue, nil
	case kind == reflect.Bool:
		return regoFalse, nil
	case kind == reflect.Int || kind == reflect.Int64:
		return regoInteger(v.Int(), last), nil
	case kind == reflect.Float64:
		return regoFloat(v.Float(), last)
	case kind == reflect.String:
		return regoString(v.String(), last), nil
	case (kind == reflect.Slice || kind == reflect.Map || kind == reflect.Pointer) && v.IsNil():
		return regoNull, nil
	case kind == reflect.Pointer:
		return toRego(v.Elem(), last)
	case kind == reflect.Slice:
		return regoArray(v, last)
	case kind == reflect.Map && v.Type().Key().Kind() == reflect.String:
		return regoMap(v, last)
	case kind == reflect.Struct:
		return regoStruct(v, last)
	}
	return nil, fmt.Errorf("a %s cannot be part of a question", v.Type())
}

func regoInteger(integer int64, last *regoPart) *regoPart {
	if _, was := last.term.Value.(ast.Number); was && last.integer == integer {
		return last
	}
	return &regoPart{term: ast.Term{Value: ast.Number(strconv.FormatInt(integer, 10))}, integer: integer}
}

func regoFloat(number float64, last *regoPart) (*regoPart, error) {
	digits, err := json.Marshal(number)
	if was, ok := last.term.Value.(ast.Number); ok && string(was) == string(digits) {
		return last, nil
	}
	return &regoPart{term: ast.Term{Value: ast.Number(digits)}}, err
}

func regoString(text string, last *regoPart) *regoPart {
	if was, ok := last.term.Value.(ast.String); ok && string(was) == text {
		return last
	}
	if !utf8.ValidString(text) {
		text = string([]rune(text))
	}
	return &regoPart{term: ast.Term{Value: ast.String(text)}}
}

func regoArray(v reflect.Value, last *regoPart) (*regoPart, error) {
	members := make([]regoMember, 0, 4)
	for i := range v.Len() {
		var before *regoPart
		if i < len(last.members) {
			before = last.members[i].value
		}
		item, err := toRego(v.Index(i), before)
		if err != nil {
			return nil, err
		}
		members = append(members, regoMember{value: item})
	}
	if _, was := last.term.Value.(*ast.Array); was && slices.Equal(members, last.members) {
		return last, nil
	}
	items := make([]*ast.Term, len(members))
	for i, member := range members {
		items[i] = &member.value.term
	}
	return &regoPart{term: ast.Term{Value: ast.NewArray(items...)}, members: append([]regoMember{}, members...)}, nil
}

func regoMap(v reflect.Value, last *regoPart) (*regoPart, error) {
	members := make([]regoMember, 0, 16)
	byKey := func(m regoMember, key string) int { return strings.Compare(string(m.key.Value.(ast.String)), key) }
	for each := v.MapRange(); each.Next(); {
		key, member := each.Key().String(), regoMember{}
		if i, found := slices.BinarySearchFunc(last.members, key, byKey); found {
			member = last.members[i]
		} else {
			member.key = ast.StringTerm(key)
		}
		var err error
		if member.value, err = toRego(each.Value(), member.value); err != nil {
			return nil, err
		}
		i, _ := slices.BinarySearchFunc(members, key, byKey)
		members = slices.Insert(members, i, member)
	}
	return regoObject(members, last), nil
}

func regoStruct(v reflect.Value, last *regoPart) (*regoPart, error) {
	members := make([]regoMember, 0, 16)
	for _, f := range regoFields(v.Type()) {
		field := v.FieldByIndex(f.index)
		if f.omitEmpty && (field.IsZero() || (field.Kind() == reflect.Map && field.Len() == 0)) {
			continue
		}
		var before *regoPart
		if i := len(members); i < len(last.members) && last.members[i].key == f.key {
			before = last.members[i].value
		}
		value, err := toRego(field, before)
		if err != nil {
			return nil, err
		}
		members = append(members, regoMember{f.key, value})
	}
	return regoObject(members, last), nil
}

func regoObject(members []regoMember, last *regoPart) *regoPart {
	if _, was := last.term.Value.(ast.Object); was && slices.Equal(members, last.members) {
		return last
	}
	items := make([][2]*ast.Term, 0, 16)
	for _, member := range members {
		items = append(items, ast.Item(member.key, &member.value.term))
	}
	return &regoPart{term: ast.Term{Value: ast.NewObject(items...)}, members: append([]regoMember{}, members...)}
}

type regoField struct {
	key       *ast.Term
	index     []int
	omitEmpty bool
}

var regoFieldsByType sync.Map

func regoFields(t reflect.Type) []regoField {
	if known, found := regoFieldsByType.Load(t); found {
		return known.([]regoField)
	}
	var fields []regoField
	for _, f := range reflect.VisibleFields(t) {
		if name, options, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
			fields = append(fields, regoField{ast.StringTerm(name), f.Index, options != ""})
		}
	}
	regoFieldsByType.Store(t, fields)
	return fields
}
