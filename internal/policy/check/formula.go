package check

import (
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
)

// formula is a rule's condition as logic. It knows what ==, in and startsWith say of a text field.
// Any other part is opaque: it may be true, be false or fail, and is the same wherever it is spelt the same.
type formula struct {
	kind        kind
	left, right *formula
	// term is the field, or the opaque part.
	term  string
	words []string
}

type kind int

const (
	constantTrue kind = iota
	not
	and
	or
	oneOf
	startsWith
	opaque
)

var always = &formula{kind: constantTrue}

func truth(holds bool) *formula {
	if holds {
		return always
	}
	return &formula{kind: not, left: always}
}

func formulaOf(node ast.Node) *formula {
	switch n := node.(type) {
	case *ast.UnaryNode:
		if n.Operator == "!" || n.Operator == "not" {
			return &formula{kind: not, left: formulaOf(n.Node)}
		}
	case *ast.BinaryNode:
		if f := binaryFormula(n); f != nil {
			return f
		}
	}
	if ast.Find(node, func(n ast.Node) bool { _, named := n.(*ast.IdentifierNode); return named }) == nil {
		if value, err := expr.Eval(node.String(), nil); err == nil {
			return truth(value == true)
		}
	}
	return &formula{kind: opaque, term: node.String()}
}

func binaryFormula(n *ast.BinaryNode) *formula {
	field, other := n.Left, n.Right
	switch n.Operator {
	case "&&", "and":
		return &formula{kind: and, left: formulaOf(n.Left), right: formulaOf(n.Right)}
	case "||", "or":
		return &formula{kind: or, left: formulaOf(n.Left), right: formulaOf(n.Right)}
	case "!=":
		if equal := binaryFormula(&ast.BinaryNode{Operator: "==", Left: n.Left, Right: n.Right}); equal != nil {
			return &formula{kind: not, left: equal}
		}
	case "==":
		if !isText(field) {
			field, other = other, field
		}
		if isText(field) && field.String() == other.String() {
			return always
		}
		return textFormula(oneOf, field, other)
	case "startsWith":
		return textFormula(startsWith, field, other)
	case "matches":
		return patternFormula(field, other)
	case "in":
		if list, ok := other.(*ast.ArrayNode); ok {
			return textFormula(oneOf, field, list.Nodes...)
		}
	}
	return nil
}

// patternFormula knows only the usual ways to write "any text", and "any but the empty one".
func patternFormula(field, pattern ast.Node) *formula {
	written, ok := pattern.(*ast.StringNode)
	if !ok || !isText(field) {
		return nil
	}
	switch bare := strings.TrimSuffix(strings.TrimPrefix(written.Value, "^"), "$"); {
	case bare == ".*" || written.Value == "":
		return always
	case bare == ".+" || written.Value == ".":
		return &formula{kind: not, left: textFormula(oneOf, field, &ast.StringNode{})}
	}
	return nil
}

func textFormula(k kind, field ast.Node, literals ...ast.Node) *formula {
	f := &formula{kind: k, term: field.String()}
	for _, literal := range literals {
		word, ok := literal.(*ast.StringNode)
		if !ok {
			return nil
		}
		if k != oneOf || word.Value != "" || f.term != "event.name" { // every event has a name
			f.words = append(f.words, word.Value)
		}
	}
	if !isText(field) {
		return nil
	}
	return f
}

// outcome is what a formula comes to, once some of its terms have values.
type outcome string

const (
	holds     outcome = "true"
	holdsNot  outcome = "false"
	fails     outcome = "an error"
	undecided outcome = ""
)

// eval goes from left to right, as expr does. If the outcome is undecided, it names the term that it needs.
func (f *formula) eval(values map[string]string) (_ outcome, needs string) {
	switch f.kind {
	case constantTrue:
		return holds, ""
	case not, and, or:
		left, needs := f.left.eval(values)
		switch {
		case f.kind == not && left == holds:
			return holdsNot, ""
		case f.kind == not && left == holdsNot:
			return holds, ""
		case (f.kind == and && left == holds) || (f.kind == or && left == holdsNot):
			return f.right.eval(values)
		}
		return left, needs
	}
	value, given := values[f.term]
	switch {
	case !given:
		return undecided, f.term
	case f.kind == opaque:
		return outcome(value), ""
	case slices.Contains(f.words, value) || (f.kind == startsWith && strings.HasPrefix(value, f.words[0])):
		return holds, ""
	}
	return holdsNot, ""
}

// collect adds, for each term, values that between them give every outcome that it can have.
func (f *formula) collect(candidates map[string][]string) {
	const other = "\x00"
	switch {
	case f == nil:
		return
	case f.kind == opaque:
		candidates[f.term] = []string{string(holds), string(holdsNot), string(fails)}
	case f.kind == oneOf:
		candidates[f.term] = slices.Concat(candidates[f.term], f.words, []string{other})
	case f.kind == startsWith:
		candidates[f.term] = append(candidates[f.term], f.words[0], f.words[0]+other, other)
	}
	f.left.collect(candidates)
	f.right.collect(candidates)
}

// maxGuesses bounds one search. When it runs out the answer is "possible", which gives no finding.
const maxGuesses = 20_000

// possible reports whether there can be an event for which wanted holds, and none of the others does.
func possible(wanted *formula, others []*formula) bool {
	all := append([]*formula{wanted}, others...)
	candidates := map[string][]string{}
	for _, f := range all {
		f.collect(candidates)
	}
	for term, values := range candidates {
		candidates[term] = slices.Compact(slices.Sorted(slices.Values(values)))
	}
	values, guesses := map[string]string{}, 0
	var search func(from int) bool
	search = func(from int) bool {
		guesses++
		if from == len(all) || guesses > maxGuesses {
			return true
		}
		result, needs := all[from].eval(values)
		if result != undecided {
			return (result == holds) == (from == 0) && search(from+1)
		}
		defer delete(values, needs)
		return slices.ContainsFunc(candidates[needs], func(value string) bool {
			values[needs] = value
			return search(from)
		})
	}
	return search(0)
}
