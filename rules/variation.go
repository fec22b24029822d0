package rules

import (
	"path/filepath"
	"slices"

	"github.com/expr-lang/expr"

	"github.com/nodemend/nodemend/internal/step"
)

// Variation is how a test or an explanation changes a policy.
type Variation struct {
	// Enable turns on these rules.
	Enable []string
	// WithoutGates leaves out these files of the gate.
	WithoutGates []string
	// Storage replaces that section of checks.yaml, if it is set.
	Storage *step.Storage
	// Watch is told of each rule that is tried on an event.
	Watch func(Trial)
}

// Trial is one rule, tried on one event.
type Trial struct {
	Rule    string
	Matched bool
	// Err is set if the rule failed, which is no match.
	Err error
	// Eval gives the value of any expression for the same event. It lasts only as long as the call of Watch.
	Eval func(code string) (any, error)
}

// Vary returns a changed copy of the policy, for a scenario or an explanation.
func (p *Policy) Vary(v Variation) *Policy {
	varied := *p
	varied.watch = v.Watch
	varied.turnOn(v.Enable)
	varied.gate = slices.DeleteFunc(slices.Clone(p.gate), func(f gateFile) bool { return slices.Contains(v.WithoutGates, filepath.Base(f.name)) })
	if v.Storage != nil {
		checks := *p.checks
		checks.Storage = *v.Storage
		varied.checks = &checks
	}
	return &varied
}

// turnOn picks the rules that are tried: those that are enabled, and those named.
func (p *Policy) turnOn(names []string) {
	p.rules, p.skips = nil, nil
	for _, r := range p.written {
		switch {
		case !r.enabled && !slices.Contains(names, r.name):
		case r.skipTo != "":
			p.skips = append(p.skips, r)
		default:
			p.rules = append(p.rules, r)
		}
	}
}

func (p *Policy) tried(r rule, env *environment, matched bool, err error) {
	if p.watch != nil {
		p.watch(Trial{Rule: r.name, Matched: matched && err == nil, Err: err, Eval: func(code string) (any, error) {
			program, err := expr.Compile(code, expr.Env(env))
			if err != nil {
				return nil, err
			}
			return expr.Run(program, env)
		}})
	}
}
