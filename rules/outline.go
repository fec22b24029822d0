package rules

import (
	"io/fs"
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"go.yaml.in/yaml/v3"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/step"
)

// Outline is as much of a policy folder as could be read, with the place of each rule and rung.
// Its files have the names that errors show.
type Outline struct {
	// Mistakes keep the policy from loading.
	Mistakes yamlfile.Findings
	// Doubts are about limits that make no sense. The policy loads in spite of them.
	Doubts yamlfile.Findings

	Files     map[string][]byte
	Steps     step.Catalog
	Checks    *step.Checks
	Rules     []RuleOutline
	Aliases   []Alias
	Playbooks []PlaybookOutline
	// Deciding are the gate's files that define a decision and compile; Shared are those that define none.
	Deciding, Shared []*ast.Module
	// ChecksFile is the name of checks.yaml.
	ChecksFile string

	HasBase bool
	// Replaced are the base's playbooks and gate files in whose place the site has its own.
	Replaced []string
	// Settings are the keys of limits.yaml, checks.yaml and schedules.yaml that are in force.
	Settings []Setting
}

// Setting is one value, with the place where it is written.
type Setting struct {
	// Section is limits, checks or schedules. Key has dots, as in drain.max.
	Section, Key string
	Value        *yaml.Node
	File         string
	Line         int
}

// RuleOutline is one rule, in the order in which they are tried.
type RuleOutline struct {
	Name, File string
	Line       int
	// When is empty if it does not compile.
	When    yamlfile.At[string]
	Issue   string
	SkipTo  yamlfile.At[string]
	Enabled bool
	// InBase is set for a rule of the shipped policy, and Replaces for the site's rule in the place of one.
	InBase, Replaces bool
	// SwitchedAt is the file and line where the site turns the base's rule on or off, or moves it.
	SwitchedAt string
	// Does says in a few words what the rule makes of an event.
	Does string
}

// PlaybookOutline is one playbook. One with a mistake has only its name and file.
type PlaybookOutline struct {
	Name, File string
	InBase     bool
	// Shown are the checks that show the fault: triage and confirm.
	Shown []string
	Rungs []RungOutline
	// Steps are all that it names.
	Steps []StepOutline
}

// RungOutline is one rung that checks.yaml has not left empty.
type RungOutline struct {
	Line       int
	Do, Verify []string
}

// StepOutline is one mention of a step.
type StepOutline struct {
	Name string
	Line int
	// Arguments are by issue, with those for any other issue under "".
	Arguments map[string]map[string]string
}

// SourceFile is one file of a policy, by its path within the folder.
type SourceFile struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Inspect is Load for `policy check` and `policy test`. It gives what could be read even if the policy is nil.
func Inspect(fsys fs.FS, opts Options) (*Policy, *Outline) {
	l := newLoader(fsys, opts.Dir)
	policy := l.policy(opts.Commands)
	l.outline.Mistakes = l.findings
	return policy, &l.outline
}

func (l *loader) outlinePlaybook(file string, text playbookText, p *Playbook) PlaybookOutline {
	o := PlaybookOutline{Name: p.Name, File: file, Shown: namesOf(p.Triage, p.Confirm)}
	inLadder := func(s stepText) bool {
		return !slices.Contains(l.skip, s.Name.Value) && !l.catalog[s.Name.Value].Prepares
	}
	for _, written := range text.Remedies.Value {
		if !slices.ContainsFunc(written.Do.Value, inLadder) {
			continue
		}
		rung := p.Remedies[len(o.Rungs)]
		verify := namesOf(rung.Verify)
		if rung.Verify == nil || rung.Replaces() {
			verify = namesOf(p.Verify, rung.Verify)
		}
		o.Rungs = append(o.Rungs, RungOutline{Line: written.Do.Line, Do: rung.Names(), Verify: verify})
	}
	for _, s := range text.steps() {
		arguments := map[string]map[string]string{"": {}}
		for key, value := range s.With {
			arguments[""][key] = value.Value
		}
		for issue, overrides := range s.ByIssue {
			arguments[issue] = maps.Clone(arguments[""])
			for key, value := range overrides {
				arguments[issue][key] = value.Value
			}
		}
		o.Steps = append(o.Steps, StepOutline{Name: s.Name.Value, Line: s.Name.Line, Arguments: arguments})
	}
	return o
}
