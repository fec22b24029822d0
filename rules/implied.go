package rules

import (
	"slices"

	"github.com/nodemend/nodemend/internal/step"
)

// This file gives the steps that run though no playbook names them.

func impliedCheck(name string, with map[string]string) Step {
	return Step{Name: name, Spec: step.Spec{Kind: step.KindCheck}, With: with}
}

// BeforeAction returns the step that stores a node's identity and evidence before an action can wipe them.
func BeforeAction() Step { return impliedCheck(step.Identity, nil) }

// Identify returns the step that only reads a node's identity.
func Identify() Step { return impliedCheck(step.Identity, step.IdentityAlone()) }

// ReturnCheck is a check that every node must pass before it returns to service, whatever its playbook.
// Its failure is no ground to climb towards a report.
type ReturnCheck struct {
	Step
	// Of names what it checks, for a message.
	Of string
}

// BeforeReturn returns the node's ReturnCheck, and whether it needs one.
func (p *Policy) BeforeReturn(node string) (ReturnCheck, bool) {
	checks := p.Checks()
	check := ReturnCheck{impliedCheck(step.CheckStorage, map[string]string{step.Returning: "yes"}), "mounts"}
	return check, checks.Storage.On(node) && !slices.Contains(checks.Skip, step.CheckStorage)
}

// Sweep returns the check that looks for faults on a healthy node where no agent or exporter can, and
// whether the node needs it.
func (p *Policy) Sweep(node string) (Step, bool) {
	return impliedCheck(step.Mounts, nil), p.Checks().Storage.On(node)
}
