package core

import (
	"slices"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// planned reports whether the incident is only there for an operator's order. A node whose checks
// fail after the order still counts, so that orders which break nodes stop at their limit.
func (inc *incident) planned() bool {
	ordered := slices.ContainsFunc(inc.Faults, func(f *fault) bool { return f.Hand != nil })
	return ordered && (inc.Claim == nil || !inc.Claim.Fault) && inc.worst((*fault).needsDrain) == nil
}

// needsDrain reports whether the fault would hold the node if nobody had ordered anything.
func (f *fault) needsDrain() bool {
	return f.Hand == nil && f.Plan.Drain && !f.OnTrial && (f.Led || (f.isOpen() && !f.SetOff))
}

// faultBehindOrder returns the fault that would have the node drained now, if an order did not lead.
func (inc *incident) faultBehindOrder() *fault {
	if !inc.isNode() || inc.drained() || inc.lead().Hand == nil {
		return nil
	}
	return inc.worst(func(f *fault) bool { return f.needsDrain() && len(f.Plan.Triage) == 0 })
}

// decide asks the gate. A drain that it refuses to an order is asked for again in the name of the node's fault.
func (c *Core) decide(inc *incident, action string) (rules.Decision, error) {
	d, err := c.policy.Decide(c.question(inc, action))
	if f := inc.faultBehindOrder(); f != nil && action == step.Drain && d.Verdict != rules.Allow && err == nil {
		asFault := *inc
		asFault.Lead = f.Issue
		if forFault := c.consult(c.question(&asFault, action)); forFault.Verdict == rules.Allow {
			return forFault, nil
		}
	}
	return d, err
}

// wasOut reports whether the node was out of service before the incident drained it.
func (inc *incident) wasOut() bool {
	return slices.ContainsFunc(inc.Uses, func(u use) bool { return u.Action == step.Drain && u.Free })
}
