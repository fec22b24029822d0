package core

import (
	"slices"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// failure is a check that failed.
type failure struct {
	Step  rules.Step `json:"step"`
	Blame step.Blame `json:"blame,omitempty"`
}

// setAside keeps a failure that is not the hardware's, so that the other checks still run. Load tests
// do not run on broken software, since the hardware would get the blame for their failure.
func (r *round) setAside(failed failure) {
	r.Failures = append(r.Failures, failed)
	r.Pending = r.Pending[1:]
	if failed.Blame == step.BlameSoftware {
		r.Pending = slices.DeleteFunc(slices.Clone(r.Pending), func(s rules.Step) bool { return s.NeedsIdle })
	}
}

// worstFailure returns the first of the failures whose blame decides.
func (r *round) worstFailure() failure {
	worst := r.Failures[0]
	for _, other := range r.Failures[1:] {
		if worst.Blame.Worse(other.Blame) != worst.Blame {
			worst = other
		}
	}
	return worst
}

// retryFailures follows a soft fix that a check wanted, which may have mended what failed before it.
func (r *round) retryFailures() {
	for _, failed := range r.Failures {
		r.Pending = append(slices.Clip(r.Pending), failed.Step)
	}
	r.Failures = nil
}

// failRound ends the round with a failure.
func (c *Core) failRound(inc *incident, failed failure) {
	f := inc.lead()
	f.Failed, f.FailedAt, f.Doubted = &failed.Step, c.now, false
	f.Blame = failed.Blame
	if !f.Blame.IsHardware() && f.Skipped != nil && len(inc.view.Reports) == 0 {
		c.logf(inc, bus.KindPlan, "the hardware is not at fault, so the rule %s does not hold, and %s starts at its first rung", f.Skipped.Rule, f.Issue)
		f.Rung, f.Attempt, f.Skipped = 0, 0, nil
		c.enter(inc, phaseRemedy)
		return
	}
	c.addRebootForSoftware(inc)
	c.noteRepair(inc, "")
	c.roundFailed(inc)
}

// addRebootForSoftware is for a playbook that goes straight to a report, when the very check that can see
// the fault blames software that has had no remedy. It then gets the reboot of the general playbook.
func (c *Core) addRebootForSoftware(inc *incident) {
	f, general := inc.lead(), c.policy.General()
	sees := func(failed failure) bool {
		return slices.ContainsFunc(f.Alerts, func(a alert) bool { return slices.Contains(a.SeenBy, failed.Step.Name) })
	}
	if f.Blame != step.BlameSoftware || f.Rung > 0 || f.Plan.RungOf(step.Replace) != 0 || !inc.isNode() || !inc.drained() || inc.remedied() {
		return
	}
	if general == nil || general.RungOf(step.Reboot) < 0 || !slices.ContainsFunc(inc.Round.Failures, sees) {
		return
	}
	plan := *f.Plan
	plan.Remedies = slices.Insert(slices.Clone(plan.Remedies), 0, general.Remedies[general.RungOf(step.Reboot)])
	f.Plan = &plan
	c.logf(inc, bus.KindPlan, "software is at fault, so %s gets a reboot and no report", f.Issue)
}

// ruledOut says why the lead's last failure does not allow the rung, or gives "".
func (inc *incident) ruledOut(rung int) string {
	f := inc.lead()
	if f.Blame.IsHardware() || f.Failed == nil || rung >= len(f.Plan.Remedies) || (f.Hand != nil && f.Attempt == 0) {
		return ""
	}
	switch {
	case f.Blame == step.BlameSetting:
		return "a setting is at fault, which only a person can change" + inc.lastFailure()
	case slices.Contains(f.Plan.Remedies[rung].Names(), step.Replace):
		return "software is at fault, which is no ground for a report" + inc.lastFailure()
	}
	return ""
}
