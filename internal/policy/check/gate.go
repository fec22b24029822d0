package check

import (
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

var (
	verdicts     = []string{string(rules.Allow), string(rules.Wait), string(rules.Approval), string(rules.Observe), string(rules.Deny)}
	decisionKeys = []string{"verdict", "reason", "retry_after", "limit", "skip"}
)

func (c *checker) gate() {
	for _, module := range c.Deciding {
		c.gateTypes(module)
		c.gateData(module, append([]*ast.Module{module}, c.Shared...))
	}
	for _, module := range c.Shared {
		c.gateData(module, slices.Concat(c.Deciding, c.Shared))
	}
	for _, module := range slices.Concat(c.Deciding, c.Shared) {
		ast.NewGenericVisitor(func(node any) bool {
			switch n := node.(type) {
			case *ast.Expr:
				if n.IsCall() {
					c.comparison(n.Operator(), n.Operands())
				}
			case *ast.Term:
				if object, ok := n.Value.(ast.Object); ok && hasVerdict(object) {
					c.decision(object)
				}
			case *ast.Rule: // its verdict may be the key that is misspelt
				if n.Head.Value != nil && n.Head.Ref().String() == "decision" {
					if object, ok := n.Head.Value.Value.(ast.Object); ok && !hasVerdict(object) {
						c.decision(object)
					}
				}
			}
			return false
		}).Walk(module)
	}
	for _, module := range c.Shared {
		for _, rule := range module.Rules {
			name := rule.Head.Ref()[0].String()
			if misspelt(name, []string{"decision"}) != "" && len(rule.Head.Args) == 0 && !c.usedInGate(name) {
				c.addAt(rule.Location, `nothing reads %q; did you mean "decision"?`, name)
			}
		}
	}
}

func (c *checker) usedInGate(name string) bool {
	return slices.ContainsFunc(c.Deciding, func(module *ast.Module) bool { return wordIndex(module.String(), name) >= 0 })
}

func (c *checker) addAt(at *ast.Location, format string, args ...any) {
	if at != nil {
		c.add(at.File, yamlfile.Place{Line: at.Row, Column: at.Col}, format, args...)
	}
}

// comparison finds a field of the input that is compared with a word which it never holds.
func (c *checker) comparison(operator ast.Ref, operands []*ast.Term) {
	if len(operands) != 2 || !slices.Contains([]string{ast.Equal.Name, ast.NotEqual.Name, ast.Equality.Name, ast.Member.Name}, operator.String()) {
		return
	}
	field, other := operands[0], operands[1]
	if ast.IsConstant(field.Value) {
		field, other = other, field
	}
	what, known := c.wordsOf(field.String())
	if known == nil || !ast.IsConstant(other.Value) {
		return
	}
	ast.WalkTerms(other, func(term *ast.Term) bool {
		if word, ok := term.Value.(ast.String); ok && word != "" && !slices.Contains(known, string(word)) {
			c.addAt(term.Location, "the gate is never asked about the %s %q%s", what, string(word), yamlfile.Suggest(string(word), known))
		}
		return false
	})
}

func (c *checker) wordsOf(field string) (what string, known []string) {
	switch field {
	case "input.action":
		known = []string{step.Drain, step.Requeue, step.BorrowNodes, step.Deallocate}
		for name, spec := range c.Steps {
			if spec.Kind != step.KindCheck {
				known = append(known, name)
			}
		}
	case "input.incident.playbook":
		known = []string{rules.ByHand}
		for _, playbook := range c.Playbooks {
			known = append(known, playbook.Name)
		}
	case "input.incident.scope":
		known = []string{bus.ScopeNode, bus.ScopeRack, bus.ScopeFilesystem}
	}
	return field[strings.LastIndex(field, ".")+1:], known
}

func hasVerdict(object ast.Object) bool { return object.Get(ast.StringTerm("verdict")) != nil }

// decision checks what is written out of an object that is meant as one. A wrong verdict denies the
// action when its moment comes, and a wrong key is passed over.
func (c *checker) decision(object ast.Object) {
	object.Foreach(func(keyTerm, value *ast.Term) {
		key, _ := keyTerm.Value.(ast.String)
		word, isWord := value.Value.(ast.String)
		switch meant := misspelt(string(key), decisionKeys); {
		case meant != "":
			c.addAt(keyTerm.Location, "a decision has no key %q; did you mean %q?", string(key), meant)
		case key == "verdict" && isWord && !slices.Contains(verdicts, string(word)):
			c.addAt(value.Location, "unknown verdict %q%s", string(word), yamlfile.Suggest(string(word), verdicts))
		case key == "retry_after" && isWord:
			if _, err := yamlfile.ParseDuration(string(word)); err != nil {
				c.addAt(value.Location, "retry_after: %v", err)
			}
		}
	})
}
