package core

import (
	"slices"
	"time"
)

// release is an operator's undrain, until the incident can take it up.
type release struct {
	By    string    `json:"by"`
	At    time.Time `json:"at"`
	Force bool      `json:"force,omitempty"`
	// Repaired is a replace --done. Retry is a retry, which leaves a drain by hand as it is.
	Repaired bool `json:"repaired,omitempty"`
	Retry    bool `json:"retry,omitempty"`
	// Taken is set once a forced one has cleared the faults.
	Taken bool `json:"taken,omitempty"`
	// Case is the report that was open then.
	Case *openCase `json:"case,omitempty"`
}

func (r *release) verb() string {
	if r.Retry {
		return OrderRetry
	}
	return OrderUndrain
}

// setRelease puts the order in place of one that still waits, and keeps what that one asked for on top.
func (c *Core) setRelease(inc *incident, r *release) {
	switch earlier := inc.Release; {
	case earlier == nil:
	case r.Retry:
		return // the earlier one runs the checks too, or needs none
	case earlier.Force && !r.Force:
		c.tellDropped(inc, OrderUndrain, earlier.By, r.By+" asked for one with checks")
	default:
		r.Repaired = r.Repaired || earlier.Repaired
	}
	inc.Release = r
}

// applyRelease takes up an operator's undrain once no action is half done.
func (c *Core) applyRelease(inc *incident) bool {
	r := inc.Release
	reported := inc.Shelved != nil || (inc.reportCall() != nil && !inc.moving() && (inc.Call == nil || !inc.Call.inFlight))
	if r == nil || !inc.drained() || (!inc.interruptible() && !reported) || (inc.Call != nil && inc.Call.loading()) {
		return false
	}
	if r.Taken {
		// It stays set for the incident's last words, unless the undrain has been called off.
		if inc.worst(anyFault) == nil && inc.Claim == nil && inc.Parked == nil {
			return false
		}
		c.dropRelease(inc, inc.whyStillHeld())
		for _, f := range inc.Faults {
			f.Cleared = f.Cleared && (f.Verified || f.Hand != nil) // what it waved through needs its checks again
		}
		return true
	}
	if !r.Retry {
		c.tellUnfinished(inc, r.By+" asked for undrain")
		for _, f := range inc.Faults {
			c.dropOrder(inc, f, r.By+" asked for undrain")
		}
	}
	if r.Force {
		for _, f := range inc.Faults {
			// An alert that came after the order is not waved through.
			f.Cleared = f.Cleared || !slices.ContainsFunc(f.Alerts, func(a alert) bool { return a.Seen.After(r.At) })
			f.Verified = false
		}
		r.Case = inc.openCase()
		r.Taken, inc.Shelved, inc.Hold.Lent = true, nil, false
		c.dropClaim(inc)
		c.enter(inc, phaseRecheck)
		return true
	}
	inc.Release = nil
	for _, f := range inc.Faults {
		// Nobody has been told what the checks make of a fault that has only waited its turn.
		answered := f.Led || f.Hand != nil || r.Repaired
		f.Excused = f.Excused || answered
		if f.Hand != nil && (inc.Lead != f.Issue || !reported) && !r.Retry {
			f.Hand.Keep, f.Rung, f.Led = false, len(f.Plan.Remedies), true
		}
		if answered && !r.Retry {
			f.needNoProof()
		}
		if r.Repaired {
			f.RungChecks = union(f.RungChecks, c.policy.Replacement().Verify)
		}
	}
	if cl := inc.reportCall(); r.Repaired && reported && cl.Ticket {
		c.verifyComeback(inc, "")
		return true
	} else if reported {
		// A cloud's report stands until the checks pass or another host is read, or the host would get a second.
		cl.Repaired = r.Repaired
	}
	if r.Retry && c.retryMove(inc) {
		return true
	}
	if inc.Phase, inc.Parked = phaseRemedy, nil; len(inc.Faults) > 0 {
		inc.forgetIdentity()
		c.startOver(inc)
	}
	return true
}

// whyStillHeld names what keeps a node after a forced undrain has cleared its faults.
func (inc *incident) whyStillHeld() string {
	if f := inc.worst(anyFault); f != nil {
		return f.Issue + " came after it"
	}
	if inc.Claim != nil {
		return "the incident " + inc.Claim.By + " holds the node"
	}
	return inc.Parked.Why
}
