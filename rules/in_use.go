package rules

import (
	"slices"

	"github.com/nodemend/nodemend/internal/step"
)

// StepsInUse lists, sorted by name, the steps that the rules which are turned on can lead to.
func (p *Policy) StepsInUse() []string {
	var names []string
	seen := map[*Playbook]bool{nil: true}
	for _, r := range p.rules {
		if inspection := r.match.Inspection; inspection != nil {
			names = append(names, namesOf(inspection.Checks)...)
		}
		for b := r.match.Playbook; !seen[b]; {
			seen[b] = true
			names = append(names, namesOf(b.steps())...)
			if b.Group != nil {
				b = p.playbooks[b.Group.Playbook]
			}
		}
	}
	if slices.Contains(names, step.Replace) {
		names = append(names, namesOf(p.replacement.Verify)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Requeues reports whether any playbook requeues jobs by itself.
func (p *Policy) Requeues() bool {
	for _, b := range p.playbooks {
		if b.Requeue || len(b.Restart) > 0 {
			return true
		}
	}
	return false
}
