package rules

import (
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/step"
)

const defaultInspectEvery = 10 * time.Minute

// Inspection is what a rule with "check" does in place of making a fault: it runs read-only checks on
// a node that stays in service.
type Inspection struct {
	Checks []Step
	// Every is the least time between two inspections of one node.
	Every time.Duration
}

// Inspection returns that of the named rule. It is nil if the rule is gone, turned off or has none.
func (p *Policy) Inspection(rule string) *Inspection {
	for _, r := range p.rules {
		if r.name == rule {
			return r.match.Inspection
		}
	}
	return nil
}

// inspection returns nil for a rule with no "check".
func (l *loader) inspection(file string, text ruleText) *Inspection {
	if !text.Check.Set() {
		if text.Every.Set() {
			l.findings.Add(file, text.Every.Line, "every is for a rule that has check")
		}
		return nil
	}
	if text.Issue.Set() || text.Playbook.Set() || text.Scope.Set() || text.SkipTo.Set() || text.Latch || text.Ignore || text.Adopt {
		l.findings.Add(file, text.Check.Line, "a rule with check makes no fault by itself, so it has only a name, a when and an every")
	}
	if len(text.Check.Value) == 0 {
		l.findings.Add(file, text.Check.Line, "check names no check; to do nothing, write ignore: true")
	}
	for _, s := range text.Check.Value {
		name, spec := s.Name.Value, l.catalog[s.Name.Value]
		if spec.Scope != "" && spec.Scope != bus.ScopeNode {
			l.findings.Add(file, s.Name.Line, "%s is for a %s, and here it would run on a node", name, spec.Scope)
		}
	}
	checks := l.stepReader(file).steps(text.Check.Value, step.KindCheck)
	return &Inspection{Checks: checks, Every: yamlfile.DurationOr(text.Every, defaultInspectEvery)}
}
