package rules

import (
	"errors"

	"github.com/expr-lang/expr"

	"github.com/nodemend/nodemend/internal/step"
)

// Skip starts a fault's ladder at a later rung.
type Skip struct {
	Rule string
	Rung int
}

// findSkip asks the rules with a skip_to about a fault that another rule has made.
func (p *Policy) findSkip(match *Match, env *environment) error {
	var failures []error
	for _, r := range p.skips {
		rung := match.Playbook.RungOf(r.skipTo)
		if rung < 1 {
			continue
		}
		matched, err := expr.Run(r.when, env)
		p.tried(r, env, matched == true, err)
		if err != nil {
			failures = append(failures, r.failed(err))
		} else if matched == true {
			match.Skip = &Skip{Rule: r.name, Rung: rung}
			break
		}
	}
	return errors.Join(failures...)
}

func (l *loader) checkSkip(file string, text ruleText) {
	to := text.SkipTo
	if spec, known := l.catalog[to.Value]; !known {
		l.stepReader(file).unknownStep(to.Line, to.Value)
	} else if spec.Kind == step.KindCheck {
		l.findings.Add(file, to.Line, "skip_to names a remedy, and %s is a check", to.Value)
	}
	if text.Issue.Set() || text.Playbook.Set() || text.Scope.Set() || text.Latch || text.Ignore || text.Adopt {
		l.findings.Add(file, to.Line, "a rule with skip_to changes the faults that other rules make, so it has only a name and a when")
	}
}
