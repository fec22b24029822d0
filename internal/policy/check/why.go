package check

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/rules"
)

// Reason says why one rule did or did not match an event.
type Reason struct {
	Rule    string `json:"rule"`
	Matched bool   `json:"matched"`
	Why     string `json:"why"`
}

// Why gives a reason for each rule of the folder that the policy was loaded from, in their order.
func Why(policy *rules.Policy, folder *rules.Outline, subject rules.Subject) []Reason {
	written := map[string]rules.RuleOutline{}
	for _, rule := range folder.Rules {
		written[rule.Name] = rule
	}
	tried, winner := map[string]Reason{}, ""
	match, _ := policy.Vary(rules.Variation{Watch: func(t rules.Trial) { // a trial has its rule's error
		tried[t.Rule] = Reason{t.Rule, t.Matched, explain(written[t.Rule], t)}
		if t.Matched && winner == "" {
			winner = t.Rule
		}
	}}).Match(subject)

	var reasons []Reason
	for _, rule := range folder.Rules {
		reason, wasTried := tried[rule.Name]
		reason.Rule = rule.Name
		switch {
		case wasTried && reason.Matched && match == nil:
			reason.Why += "; it ignores the event"
		case wasTried:
		case !rule.Enabled:
			reason.Why = "it is turned off"
		case !rule.SkipTo.Set():
			reason.Why = "it is not tried, since " + winner + " comes first"
		case match != nil && match.Skip != nil:
			reason.Why = "it is not tried, since " + match.Skip.Rule + " applies"
		default:
			reason.Why = "it is not tried, since there is no fault with a later rung of " + rule.SkipTo.Value
		}
		reasons = append(reasons, reason)
	}
	return reasons
}

func explain(rule rules.RuleOutline, t rules.Trial) string {
	if t.Err != nil {
		first, _, _ := strings.Cut(t.Err.Error(), "\n")
		return "it failed: " + text.Line(first, 300)
	}
	tree, err := parser.Parse(rule.When.Value)
	if err != nil {
		return err.Error()
	}
	if t.Matched {
		if known := fieldValues(tree.Node, t); known != "" {
			return known
		}
		return "its condition is always true"
	}
	part := firstFalse(tree.Node, t)
	return strings.TrimSuffix(fmt.Sprintf("%s is false: %s", text.Line(part.String(), 120), fieldValues(part, t)), ": ")
}

// firstFalse returns the part of a false chain of && that ended it.
func firstFalse(node ast.Node, t rules.Trial) ast.Node {
	both, ok := node.(*ast.BinaryNode)
	if !ok || (both.Operator != "&&" && both.Operator != "and") {
		return node
	}
	if left, _ := t.Eval(both.Left.String()); left == true { // one that fails is shown, like a false one
		return firstFalse(both.Right, t)
	}
	return firstFalse(both.Left, t)
}

// members collects the longest chains of fields, such as event.labels.xid.
type members []string

func (m *members) Visit(node *ast.Node) {
	if member, ok := (*node).(*ast.MemberNode); ok {
		// The walk has just been to what this one is a field of.
		if last := len(*m) - 1; last >= 0 && (*m)[last] == member.Node.String() {
			*m = (*m)[:last]
		}
		*m = append(*m, member.String())
	}
}

func fieldValues(node ast.Node, t rules.Trial) string {
	var fields members
	ast.Walk(&node, &fields)
	var said []string
	for _, field := range fields {
		value, err := t.Eval(field)
		if err != nil {
			continue // it has a meaning only within a loop or a let
		}
		shown, err := json.Marshal(value)
		if err != nil || string(shown) == "null" {
			shown = []byte("empty")
		}
		if one := field + " is " + text.Line(string(shown), 100); !slices.Contains(said, one) {
			said = append(said, one)
		}
	}
	return strings.Join(said, ", ")
}
