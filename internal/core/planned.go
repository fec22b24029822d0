package core

import (
	"slices"

	"github.com/nodemend/nodemend/internal/step"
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

// wasOut reports whether the node was out of service before the incident drained it.
func (inc *incident) wasOut() bool {
	return slices.ContainsFunc(inc.Uses, func(u use) bool { return u.Action == step.Drain && u.Free })
}
