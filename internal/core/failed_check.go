package core

import (
	"slices"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// SourceCheck is the source of what nodemend check --repair raises. The label check names what failed.
const SourceCheck = "check"

// requireFailedCheck adds the check that an event says has failed to every round of the fault's
// playbook. The playbook's own checks may not see the fault, and would return the node with it.
func (c *Core) requireFailedCheck(f *fault, source string, event bus.Event) {
	name := event.Labels["check"]
	spec, known := c.policy.Steps()[name]
	if source != SourceCheck || !known || spec.Kind == step.KindAction {
		return
	}
	spec.Kind = step.KindCheck
	failed := rules.Step{Name: name, Spec: spec}
	named := func(s rules.Step) bool { return s.Name == name }
	if general := c.policy.General(); general != nil {
		if i := slices.IndexFunc(general.Verify, named); i >= 0 {
			failed = general.Verify[i] // with its arguments
		}
	}
	with := func(checks []rules.Step) []rules.Step {
		if slices.ContainsFunc(checks, named) {
			return checks
		}
		return slices.Concat([]rules.Step{failed}, checks)
	}
	plan := *f.Plan
	plan.Verify = with(plan.Verify)
	if len(plan.Confirm) > 0 {
		plan.Confirm = with(plan.Confirm)
	}
	plan.Remedies = slices.Clone(plan.Remedies)
	for i, rung := range plan.Remedies {
		if len(rung.Verify) > 0 {
			plan.Remedies[i].Verify = with(rung.Verify)
		}
	}
	f.Plan = &plan
}
