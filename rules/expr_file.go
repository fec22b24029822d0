package rules

import (
	"errors"
	"reflect"
	"regexp"
	"strings"

	"github.com/expr-lang/expr"
	exprfile "github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
)

var (
	unknownName   = regexp.MustCompile(`(?:has no field|unknown name) (\w+)$`)
	textAndNumber = regexp.MustCompile(`string as type int in array|== \(mismatched types string and int\)`)
)

// exprFinding points at the place in the file where an expression went wrong.
func (l *loader) exprFinding(file, key string, line int, err error) {
	located, ok := errors.AsType[*exprfile.Error](err)
	if !ok {
		l.findings.Add(file, line, "%s: %v", key, err)
		return
	}
	message := goTypeName.ReplaceAllString(located.Message, "there is no field")
	if unknown := unknownName.FindStringSubmatch(located.Message); unknown != nil {
		message += yamlfile.Suggest(unknown[1], fieldsMeant(located.Message, reflect.TypeFor[environment]()))
	}
	if textAndNumber.MatchString(message) {
		message += `; a label is text, so write a number in quotes, as "79"`
	}
	place := yamlfile.Place{Line: line}
	if code, ok := errors.AsType[codeError](err); ok {
		place = yamlfile.Within(l.outline.Files[file], line, code.code, located.From)
	}
	l.findings = append(l.findings, yamlfile.Finding{File: file, Line: place.Line, Column: place.Column, Message: key + ": " + message})
}

// fieldsMeant lists the fields of the type that expr's message is about: t, or one within it.
func fieldsMeant(message string, t reflect.Type) []string {
	switch t.Kind() {
	case reflect.Map, reflect.Slice:
		return fieldsMeant(message, t.Elem())
	case reflect.Struct:
	default:
		return nil
	}
	meant := strings.HasPrefix(message, "unknown name") || strings.Contains(message, t.String()+" has no field")
	var names []string
	for _, field := range reflect.VisibleFields(t) {
		name := field.Tag.Get("expr")
		if name == "" {
			continue
		}
		if meant {
			names = append(names, name)
		} else if inner := fieldsMeant(message, field.Type); inner != nil {
			return inner
		}
	}
	return names
}

// codeError is expr's error, with the code that its offset counts in.
type codeError struct {
	error
	code string
}

func (e codeError) Unwrap() error { return e.error }

func compileExpr(code string, options ...expr.Option) (*vm.Program, error) {
	program, err := expr.Compile(code, append([]expr.Option{expr.Env(&environment{}), expr.DisableBuiltin("now")}, options...)...)
	if err != nil {
		return nil, codeError{err, code}
	}
	return program, nil
}
