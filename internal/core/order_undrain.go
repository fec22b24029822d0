package core

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/core/hold"
)

// undrainOrder is an operator's undrain, until the run can take it up.
type undrainOrder struct {
	By    string    `json:"by"`
	At    time.Time `json:"at"`
	Force bool      `json:"force,omitempty"`
	// Repaired is set for a replace --done. Retry is set for a retry, which leaves a drain by hand as it is.
	Repaired bool `json:"repaired,omitempty"`
	Retry    bool `json:"retry,omitempty"`
	// Taken is set once a forced one has cleared the faults. Case is the one that was open then.
	Taken bool      `json:"taken,omitempty"`
	Case  *leftCase `json:"case,omitempty"`
}

// forced is Force, for an order that may be nil.
func (u *undrainOrder) forced() bool { return u != nil && u.Force }

// setUndrain puts the order in place of one that still waits. If that one said that the repair is done, so does the new one.
func (c *Core) setUndrain(inc *incident, u *undrainOrder) {
	switch earlier := inc.orders.Undrain; {
	case earlier == nil:
	case u.Retry:
		return // the earlier one runs the checks too, or needs none
	case earlier.Force && !u.Force:
		c.tellDropped(inc, OrderUndrain, earlier.By, u.By+" asked for one with checks")
	default:
		u.Repaired = u.Repaired || earlier.Repaired
	}
	c.undoForce(inc)
	inc.orders.Undrain = u
}

// undoForce is for a forced undrain that has cleared the faults, and will not return the node after all. Those faults
// need their checks again. An open case goes on, or the host would get a second report.
func (c *Core) undoForce(inc *incident) {
	u := inc.orders.Undrain
	if u == nil || !u.Taken || inc.ending != nil {
		return
	}
	for _, f := range inc.faults {
		hasCase := u.Case != nil && u.Case.Issue == f.Issue
		f.Cleared = f.Cleared && (f.Evidence.Verified || f.Order != nil) && !hasCase
		if hasCase {
			c.shelveLeftCase(inc, f, u.Case)
		}
	}
}

// dropUndrain gives up one that has not returned the node yet.
func (c *Core) dropUndrain(inc *incident, why string) {
	u, verb := inc.orders.Undrain, OrderUndrain
	if u == nil {
		return
	}
	if u.Retry {
		verb = OrderRetry
	}
	c.undoForce(inc)
	inc.orders.Undrain = nil
	c.tellDropped(inc, verb, u.By, why)
	for _, f := range inc.faults {
		if f.Order.is(OrderUndrain) {
			f.Order.Keep, f.Led = false, true // it took the node over only to return it
		}
	}
}

// caseAtRest reports whether the incident has a case open that can be set aside just now.
func (inc *incident) caseAtRest() bool {
	cl := inc.calls.active()
	return inc.calls.shelved() != nil || (inc.calls.withCase() != nil && !inc.moving() && (cl == nil || !cl.flight.out))
}

// takeUpUndrain takes up an operator's undrain once no action is half done.
func (c *Core) takeUpUndrain(inc *incident) progress {
	u := inc.orders.Undrain
	if u == nil || !inc.drained() || (!inc.interruptible() && !inc.caseAtRest()) || inc.calls.active().loading() {
		return nothing
	}
	if u.Taken {
		return c.followForcedUndrain(inc)
	}
	if !u.Retry {
		why := u.By + " asked for undrain"
		c.tellUnfinished(inc, why)
		for _, f := range inc.faults {
			c.dropOrder(inc, f, why)
		}
	}
	if u.Force {
		return c.undrainUnchecked(inc, u)
	}
	return c.undrainChecked(inc, u)
}

// undrainUnchecked clears the faults, except those with an alert that came after the order.
func (c *Core) undrainUnchecked(inc *incident, u *undrainOrder) progress {
	for _, f := range inc.faults {
		f.Cleared = f.Cleared || !slices.ContainsFunc(f.Alerts, func(a alert) bool { return a.Seen.After(u.At) })
		f.Evidence.Verified = false
	}
	u.Taken, u.Case = true, inc.caseToLeave()
	inc.calls.dropShelved()
	inc.hold.Loan = hold.NotLent
	c.dropClaim(inc)
	return c.enter(inc, returning)
}

// followForcedUndrain keeps the order for the incident's last words, unless something still holds the node.
func (c *Core) followForcedUndrain(inc *incident) progress {
	switch f := inc.worstUncleared(); {
	case f != nil:
		c.dropUndrain(inc, f.Issue+" came after it")
	case inc.claims.Held != nil:
		c.dropUndrain(inc, "the incident "+inc.claims.Held.By+" holds the node")
	case inc.isStopped():
		c.dropUndrain(inc, inc.run.Stop.Why)
	default:
		return nothing
	}
	return moved
}

// undrainChecked runs the checks, and returns the node if they pass. A provider's case stays open until they pass or
// another host is read, or the host would get a second report. A ticket ends on a person's word.
func (c *Core) undrainChecked(inc *incident, u *undrainOrder) progress {
	inc.orders.Undrain = nil
	if u.Repaired {
		inc.orders.RepairedBy = u.By
	}
	caseOpen := inc.caseAtRest()
	for _, f := range inc.faults {
		c.answerFault(f, u, caseOpen && inc.run.Lead == f.Issue)
	}
	if caseOpen {
		open := inc.calls.withCase().Case
		if u.Repaired && open.Ticket {
			c.endCase(inc, "")
			return moved
		}
		open.Repaired = u.Repaired
	}
	if u.Retry && c.retryMove(inc) {
		return moved
	}
	if len(inc.faults) == 0 {
		inc.run.unstop()
		return moved
	}
	inc.forgetIdentity()
	return c.recheckLead(inc)
}

// answerFault applies a person's word to one fault.
func (c *Core) answerFault(f *fault, u *undrainOrder, hasCase bool) {
	// A fault that has never led has not been shown to the person, so their word does not cover it.
	answered := f.Led || f.Order != nil || u.Repaired
	f.Evidence.TrustPass = f.Evidence.TrustPass || answered
	if f.Order != nil && !hasCase && !u.Retry {
		f.Order.Keep, f.Led = false, true
		f.Ladder.Rung, f.Ladder.LeftAt = len(f.Plan.Remedies), 0
	}
	if answered && !u.Retry {
		f.needNoProof()
	}
	if u.Repaired {
		f.Ladder.Checks = union(f.Ladder.Checks, c.policy.Replacement().Verify)
	}
}
