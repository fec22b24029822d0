package rules

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	exprfile "github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/yamlfile"
)

// Subject is an event with what is known of its source and node.
type Subject struct {
	// Event.Node is Slurm's spelling, or empty if no node of Slurm's is named.
	Event      bus.Event
	Source     string
	Partitions []string
}

// Match is the fault that a rule makes of an event.
type Match struct {
	Rule string
	// Issue holds only letters, digits, "_", "-" and ".", whatever the labels held.
	Issue    string
	Playbook *Playbook
	Latch    bool
}

type rule struct {
	name, place string
	when        *vm.Program
	issue       template
	playbook    *Playbook // nil if the rule ignores the event
	latch       bool
}

// environment is what a condition can see.
type environment struct {
	Event struct {
		Name   string            `expr:"name"`
		Node   string            `expr:"node"`
		Source string            `expr:"source"`
		Labels map[string]string `expr:"labels"`
	} `expr:"event"`
	Node struct {
		Name       string   `expr:"name"`
		Partitions []string `expr:"partitions"`
	} `expr:"node"`
}

// Match returns the fault from the first rule that matches, or nil. A rule whose expression fails
// does not match; the error says which, and can come together with a later rule's match.
func (p *Policy) Match(s Subject) (*Match, error) {
	var env environment
	env.Event.Name, env.Event.Node, env.Event.Source, env.Event.Labels = s.Event.Name, s.Event.Node, s.Source, s.Event.Labels
	env.Node.Name, env.Node.Partitions = s.Event.Node, s.Partitions

	var failures []error
	for _, r := range p.rules {
		matched, err := expr.Run(r.when, &env)
		if err == nil && matched != true {
			continue
		}
		if err == nil && r.playbook == nil {
			break
		}
		var issue string
		if err == nil {
			issue, err = r.issue.render(&env)
		}
		if err == nil {
			return &Match{Rule: r.name, Issue: issue, Playbook: r.playbook, Latch: r.latch}, errors.Join(failures...)
		}
		failures = append(failures, fmt.Errorf("%s: rule %s failed: %s", r.place, r.name, exprMessage(err)))
	}
	return nil, errors.Join(failures...)
}

type ruleFile struct {
	Rules []yamlfile.At[ruleText] `yaml:"rules"`
}

type ruleText struct {
	Name     yamlfile.At[string] `yaml:"name"`
	When     yamlfile.At[string] `yaml:"when"`
	Issue    yamlfile.At[string] `yaml:"issue"`
	Playbook yamlfile.At[string] `yaml:"playbook"`
	Latch    bool                `yaml:"latch"`
	Ignore   bool                `yaml:"ignore"`
	Scope    yamlfile.At[string] `yaml:"scope"`
}

func (l *loader) rules(playbooks map[string]*Playbook) []rule {
	files := l.yamlFiles("rules")
	if len(files) == 0 {
		l.findings.Add(l.shown("rules"), 0, "no *.yaml file here, so no event would ever match")
	}
	var rules []rule
	places := map[string]string{}
	for _, f := range files {
		var parsed ruleFile
		if !yamlfile.Decode(f.name, f.data, &parsed, &l.findings) {
			continue
		}
		for _, text := range parsed.Rules {
			r := l.rule(f.name, text, playbooks)
			if first, repeated := places[r.name]; repeated && r.name != "" {
				l.findings.Add(f.name, text.Line, "there is already a rule named %s, at %s", r.name, first)
			}
			places[r.name] = r.place
			rules = append(rules, r)
		}
	}
	return rules
}

func (l *loader) rule(file string, at yamlfile.At[ruleText], playbooks map[string]*Playbook) rule {
	text := at.Value
	r := rule{name: text.Name.Value, place: fmt.Sprintf("%s:%d", file, at.Line), latch: text.Latch}
	given := func(key string, value yamlfile.At[string]) bool {
		if strings.TrimSpace(value.Value) == "" {
			l.findings.Add(file, at.Line, "the rule has no %s", key)
			return false
		}
		return true
	}
	var err error
	given("name", text.Name)
	if given("when", text.When) {
		if r.when, err = expr.Compile(text.When.Value, expr.Env(&environment{}), expr.AsBool(), expr.DisableBuiltin("now")); err != nil {
			l.findings.Add(file, text.When.Line, "when: %s", exprMessage(err))
		}
	}
	if text.Scope.Or("node") != "node" {
		l.findings.Add(file, text.Scope.Line, "scope %q is not supported; only node is", text.Scope.Value)
	}
	if text.Ignore {
		if text.Playbook.Set() {
			l.findings.Add(file, text.Playbook.Line, "a rule that ignores its events can have no playbook")
		}
		return r
	}
	if given("issue", text.Issue) {
		if r.issue, err = compileTemplate(text.Issue.Value); err != nil {
			l.findings.Add(file, text.Issue.Line, "issue: %s", exprMessage(err))
		}
	}
	if given("playbook", text.Playbook) {
		if r.playbook = playbooks[text.Playbook.Value]; r.playbook == nil {
			l.findings.Add(file, text.Playbook.Line, "unknown playbook %q%s", text.Playbook.Value,
				yamlfile.Suggest(text.Playbook.Value, slices.Collect(maps.Keys(playbooks))))
		}
	}
	return r
}

var goTypeName = regexp.MustCompile(`type (struct \{.*\}|\*?rules\.\w+) has no field`)

// exprMessage gives expr's error on one line, without Go's spelling of our types.
func exprMessage(err error) string {
	if located, ok := errors.AsType[*exprfile.Error](err); ok {
		return fmt.Sprintf("%s (column %d)", goTypeName.ReplaceAllString(located.Message, "there is no field"), located.Column+1)
	}
	return err.Error()
}
