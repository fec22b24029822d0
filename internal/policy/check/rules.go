package check

import (
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/policies"
	"github.com/nodemend/nodemend/rules"
)

// sources are those of nodemend's own events.
var sources = []string{"alertmanager", "agent", "slurm", "history", "step", "sweep"}

type parsedRule struct {
	rules.RuleOutline
	when *formula
}

func (c *checker) rules() {
	earlier := map[string][]parsedRule{} // by skip_to, since those of each kind are tried apart
	for _, rule := range c.Rules {
		tree, err := parser.Parse(rule.When.Value)
		if err != nil {
			continue // the loader has said so
		}
		ast.Walk(&tree.Node, comparisons{c, rule})
		r := parsedRule{rule, formulaOf(tree.Node)}
		at := yamlfile.Within(c.Files[r.File], r.When.Line, r.When.Value, 0)
		if at.Line != r.When.Line {
			at = yamlfile.Place{Line: r.When.Line} // a folded value has no room for a comment that accepts it
		}
		switch {
		case !possible(r.when, nil):
			c.add(r.File, at, "the rule %s can never match: its condition is false for every event", r.Name)
		case !possible(always, []*formula{r.when}):
			c.add(r.File, at, "the rule %s is always true, so it takes every event that reaches it, of any source", r.Name)
		case r.Enabled:
			c.hidden(r, at, earlier[r.SkipTo.Value])
			earlier[r.SkipTo.Value] = append(earlier[r.SkipTo.Value], r)
		}
		c.skipsNothing(rule)
	}
}

// hidden finds a rule whose events are all taken by earlier ones.
func (c *checker) hidden(r parsedRule, at yamlfile.Place, earlier []parsedRule) {
	var overlapping []*formula
	var names []string
	for _, other := range earlier {
		switch {
		case !possible(&formula{kind: and, left: other.when, right: r.when}, nil):
			continue
		case possible(r.when, []*formula{other.when}):
			overlapping = append(overlapping, other.when)
			names = append(names, other.Name)
			continue
		}
		// A site overrides a default rule by putting its own in an earlier file.
		report, how := c.add, "repeats"
		if other.File != r.File && (r.InBase || isShipped(r.File)) {
			report = c.note
		}
		if possible(other.when, []*formula{r.when}) {
			how = "is hidden by"
		}
		report(r.File, at, "the rule %s %s %s, at %s:%d, which comes first, so it never matches", r.Name, how, other.Name, other.File, other.Line)
		return
	}
	if len(overlapping) > 1 && !possible(r.when, overlapping) {
		c.note(r.File, at, "the rule %s never matches, since %s come first and take all its events", r.Name, strings.Join(names, ", "))
	}
}

func isShipped(file string) bool {
	_, err := fs.Stat(policies.FS, "rules/"+filepath.Base(file))
	return err == nil
}

func (c *checker) skipsNothing(r rules.RuleOutline) {
	if _, known := c.Steps[r.SkipTo.Value]; !known || len(c.Mistakes) > 0 || !r.Enabled {
		return
	}
	for _, playbook := range c.Playbooks {
		if slices.IndexFunc(playbook.Rungs, func(rung rules.RungOutline) bool { return slices.Contains(rung.Do, r.SkipTo.Value) }) > 0 {
			return
		}
	}
	c.note(r.File, yamlfile.Place{Line: r.SkipTo.Line}, "no playbook has %q after another rung, so the rule %s skips nothing", r.SkipTo.Value, r.Name)
}

// comparisons finds those that compile, and cannot hold.
type comparisons struct {
	*checker
	rule rules.RuleOutline
}

func (v comparisons) Visit(node *ast.Node) {
	binary, ok := (*node).(*ast.BinaryNode)
	if ok && slices.Contains([]string{"<", "<=", ">", ">="}, binary.Operator) {
		v.ordersDigits(binary.Left, binary.Right)
		v.ordersDigits(binary.Right, binary.Left)
	}
	if !ok || !slices.Contains([]string{"==", "!=", "in"}, binary.Operator) || !isText(binary.Left) {
		return
	}
	others := []ast.Node{binary.Right}
	if list, isList := binary.Right.(*ast.ArrayNode); isList {
		others = list.Nodes
	}
	for _, other := range others {
		at := func() yamlfile.Place {
			return yamlfile.Within(v.Files[v.rule.File], v.rule.When.Line, v.rule.When.Value, other.Location().From)
		}
		switch other := other.(type) {
		case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode:
			v.add(v.rule.File, at(), `%s is text, and never equals %s; write "%[2]s"`, binary.Left, other)
		case *ast.NilNode:
			v.add(v.rule.File, at(), `%s is never nil; what is missing reads as ""`, binary.Left)
		case *ast.StringNode:
			if meant := misspelt(other.Value, sources); meant != "" && binary.Left.String() == "event.source" {
				v.add(v.rule.File, at(), "no event has the source %q; did you mean %q?", other.Value, meant)
			}
		}
	}
}

// ordersDigits notes a field that is ordered against a number in quotes.
func (v comparisons) ordersDigits(field, other ast.Node) {
	word, isWord := other.(*ast.StringNode)
	if !isWord || !isText(field) {
		return
	}
	if _, err := strconv.ParseFloat(word.Value, 64); err == nil {
		v.note(v.rule.File, yamlfile.Within(v.Files[v.rule.File], v.rule.When.Line, v.rule.When.Value, other.Location().From),
			`this compares text, where "100" is less than "85"; for numbers, compare float(%s) with %s`, field, word.Value)
	}
}

var textFields = map[string]bool{
	"event.name": true, "event.node": true, "event.source": true, "node.name": true, "node.rack": true, "node.reason": true,
}

// isText reports whether a node is a field that holds any text, and cannot fail to be read.
func isText(node ast.Node) bool {
	member, ok := node.(*ast.MemberNode)
	if !ok {
		return false
	}
	_, byName := member.Property.(*ast.StringNode)
	return textFields[member.String()] || (byName && member.Node.String() == "event.labels")
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
