package rules

import (
	"regexp"
	"slices"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
)

var namesNewNode = regexp.MustCompile(`\b` + cluster.EventNewNode + `\b`)

// HearsOfNewNodes reports whether any rule is about them.
func (p *Policy) HearsOfNewNodes() bool {
	return slices.ContainsFunc(p.rules, func(r rule) bool { return r.hearsOfNewNodes })
}

// run reads a rule that starts planned work on a new node, in place of making a fault.
func (l *loader) run(file string, text ruleText, r *rule, playbooks map[string]*Playbook) {
	if !r.hearsOfNewNodes {
		l.findings.Add(file, text.Run.Line, "run is only for the event %s, which when must name", cluster.EventNewNode)
	}
	if text.Issue.Set() || text.Playbook.Set() || text.Scope.Set() || text.Key.Set() || text.SkipTo.Set() || text.Check.Set() || text.SeenBy.Set() || text.Latch || text.Ignore || text.Maintenance.Value {
		l.findings.Add(file, text.Run.Line, "a rule with run makes no fault, so it has only a name, a when and an adopt")
	}
	r.match.Run = true
	r.match.Playbook = l.playbookFor(file, text.Run, bus.ScopeNode, playbooks)
}
