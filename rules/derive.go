package rules

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/step"
)

// This file makes the playbooks that no file holds, from those that do. Each function returns a copy.

// ByHand is the name of the playbook of an operator's order.
const ByHand = "by-hand"

// ForgottenAfter is how long a drain by hand, or a silence, lasts before a person is reminded of it.
const ForgottenAfter = 7 * 24 * time.Hour

// These are higher than the rank of any shipped playbook.
const (
	rankOfRackReboot = 999 + iota
	rankOfDrainOrder
	rankOfActionOrder
	rankOfReportOrder
)

// ForOrder returns the playbook of an operator's order. With no action it only drains. Its checks are
// those of the general playbook, which the policy must have.
func (p *Policy) ForOrder(action, category string) *Playbook {
	general, plan := p.General(), Bare()
	plan.Name, plan.Verify = ByHand, general.Verify
	plan.Retries, plan.RetryAfter = general.Retries, general.RetryAfter
	rung := Rung{Do: []Step{{Name: action, Spec: p.Steps()[action]}}, Attempts: 1}
	switch {
	case action == "":
		plan.Rank, plan.Overdue = rankOfDrainOrder, ForgottenAfter
	case step.Reports(action):
		rung.Do[0].With = map[string]string{"category": cmp.Or(category, step.DefaultCategory)}
		rung.Do[0].Before = general.beforeReport()
		rung.Attempts = p.Replacement().Reports
		plan.Rank, plan.Remedies = rankOfReportOrder, []Rung{rung}
	default:
		plan.Rank, plan.Remedies = rankOfActionOrder, []Rung{rung}
	}
	return plan
}

// ChecksOnly returns a playbook that holds a node until the general playbook's checks pass, and has no remedy.
func (p *Policy) ChecksOnly() *Playbook {
	plan := Bare()
	if general := p.General(); general != nil {
		plan.Name, plan.Verify, plan.Skipped = general.Name, general.Verify, general.Skipped
	}
	return plan
}

// ForRackMember returns the playbook by which one node carries out a reboot of its rack's playbook.
func (p *Policy) ForRackMember(rack *Playbook, reboot Step) *Playbook {
	plan := *rack
	plan.Rank, plan.Drain = rankOfRackReboot, true
	plan.Triage, plan.Confirm, plan.Group, plan.Recheck = nil, nil, nil, 0
	plan.Remedies = []Rung{{Do: []Step{reboot}, Attempts: 1}}
	plan.Verify = p.General().Verify
	return &plan
}

// WithDrain returns the playbook as one that drains.
func (p *Playbook) WithDrain() *Playbook {
	plan := *p
	plan.Drain = true
	return &plan
}

// WithRebootFirst returns a playbook that starts with a report as one that tries the general playbook's
// reboot first. It returns nil for any other playbook, and if the policy has no such reboot.
func (p *Policy) WithRebootFirst(playbook *Playbook) *Playbook {
	general := p.General()
	if playbook.ReportRung() != 0 || general == nil || general.RungOf(step.Reboot) < 0 {
		return nil
	}
	plan := *playbook
	plan.Remedies = slices.Insert(slices.Clone(plan.Remedies), 0, general.Remedies[general.RungOf(step.Reboot)])
	return &plan
}

// WithCheck returns the playbook with the check in each of its rounds. A name that is no check changes nothing.
func (p *Policy) WithCheck(playbook *Playbook, name string) *Playbook {
	spec, known := p.Steps()[name]
	if !known || spec.Kind == step.KindAction || spec.Prepares {
		return playbook
	}
	spec.Kind = step.KindCheck
	check := Step{Name: name, Spec: spec}
	named := func(s Step) bool { return s.Name == name }
	if general := p.General(); general != nil {
		if i := slices.IndexFunc(general.Verify, named); i >= 0 {
			check = general.Verify[i] // with its arguments
		}
	}
	with := func(checks []Step) []Step {
		if slices.ContainsFunc(checks, named) {
			return checks
		}
		return slices.Concat([]Step{check}, checks)
	}
	plan := *playbook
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
	return &plan
}

// ReportOnReplacement returns the report of a fault's issue for hardware that came back bad. It has the
// category of the check that failed, if one did, which need have nothing to do with the first fault.
func (p *Policy) ReportOnReplacement(report Step, issue string, failed *Step) Step {
	with := map[string]string{}
	maps.Copy(with, report.Arguments(issue))
	delete(with, "properties")
	with["category"] = step.DefaultCategory
	if failed != nil {
		with["category"] = cmp.Or(p.Replacement().Categories[failed.Name], step.DefaultCategory)
	}
	report.With, report.ByIssue = with, nil
	return report
}
