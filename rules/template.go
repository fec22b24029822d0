package rules

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/vm"
)

// An issue's name goes into a drain reason, so it is kept short and plain.
const maxIssueLength = 64

var notInIssue = regexp.MustCompile(`[^A-Za-z0-9_.-]`)

// template is an issue's name, with expr between {{ and }}.
type template []templatePart

type templatePart struct {
	literal string
	program *vm.Program
}

func compileTemplate(source string) (template, error) {
	var t template
	for source != "" {
		literal, rest, opened := strings.Cut(source, "{{")
		if bad := notInIssue.FindString(literal); bad != "" {
			return nil, fmt.Errorf(`%q cannot be part of a drain reason; use letters, digits, "_", "-" and "."`, bad)
		}
		part := templatePart{literal: literal}
		if opened {
			code, after, closed := strings.Cut(rest, "}}")
			if !closed {
				return nil, errors.New("{{ is not closed")
			}
			var err error
			if part.program, err = compileExpr(code); err != nil {
				return nil, err
			}
			rest = after
		}
		t = append(t, part)
		source = rest
	}
	return t, nil
}

func (t template) render(env *environment) (string, error) {
	var name strings.Builder
	for _, part := range t {
		name.WriteString(part.literal)
		if part.program != nil {
			value, err := expr.Run(part.program, env)
			if err != nil {
				return "", err
			}
			if figure, isFigure := value.(*float64); isFigure {
				if figure == nil {
					return "", errors.New("a figure in the issue's name is unknown")
				}
				value = *figure
			}
			fmt.Fprint(&name, value)
		}
	}
	if name.Len() == 0 {
		return "", errors.New("the issue's name came out empty")
	}
	return IssueName(name.String()), nil
}

// IssueName makes any text fit to be an issue's name.
func IssueName(text string) string {
	name := notInIssue.ReplaceAllString(text, "_")
	return name[:min(len(name), maxIssueLength)]
}
