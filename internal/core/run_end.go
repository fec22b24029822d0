package core

import (
	"cmp"
	"slices"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core/explain"
	"github.com/nodemend/nodemend/internal/core/hold"
	"github.com/nodemend/nodemend/internal/step"
)

// This file ends an incident, from any state: it decides the outcome, cleans up in Slurm, and closes.

// How incidents end.
const (
	outcomeMended     = "mended"
	outcomeTransient  = "transient"
	outcomeUnneeded   = "unneeded"
	outcomeResolved   = "resolved"
	outcomeTakenOver  = "taken_over"
	outcomeCancelled  = "cancelled"
	outcomeGone       = "gone"
	outcomeObserved   = "observed"
	outcomeReturned   = "returned"
	outcomeHandedOver = "handed_over"
)

// ending is an incident's outcome, between its decision and the clean-up that lets it close.
type ending struct {
	Outcome string `json:"outcome"`
	Reason  string `json:"reason"`
	// Case is the one that was open when a person took the node.
	Case *leftCase `json:"case,omitempty"`
}

// returnsNode reports whether the node is in service afterwards, and still nodemend's to take.
func (e *ending) returnsNode() bool {
	return e.Outcome != outcomeTakenOver && e.Outcome != outcomeCancelled && e.Outcome != outcomeGone
}

// endEarly ends an incident that was cancelled, has nothing left to be about, or has been observed for long enough.
func (c *Core) endEarly(inc *incident) progress {
	if cancel := inc.orders.Cancel; cancel != nil && !inc.rebootUnderWay() {
		c.end(inc, cancel.Outcome, cancel.Reason)
		c.cover(inc, c.clock.Now)
	} else if e := cmp.Or(c.scopeOf(inc).earlyEnd(), c.observerOf(inc).expired()); e != nil {
		c.cover(inc, c.clock.Now)
		c.end(inc, e.Outcome, e.Reason)
	}
	c.dissolveGroups(inc)
	if inc.ending != nil {
		return moved
	}
	return nothing
}

// end decides that the incident closes. It still waits for a write to Slurm that is out, and for a load test to stop.
func (c *Core) end(inc *incident, outcome, reason string) {
	if inc.ending != nil {
		return
	}
	if off := inc.leftOff(); off != "" {
		reason += "; " + off
		c.warn(inc.view.Node + ": " + off)
	}
	c.dropRackReboot(inc)
	c.putWindowsBack(inc, outcome)
	inc.ending = &ending{Outcome: outcome, Reason: reason}
	inc.run.unstop()
	inc.run.Backoff, inc.live.awaitsPoll = nil, false
	if outcome == outcomeTakenOver {
		inc.ending.Case = inc.caseToLeave()
		inc.view.Attended = true
	}
	switch cl := inc.calls.active(); {
	case cl == nil:
	case cl.flight.out && hold.IsWrite(cl.Step.Name):
		c.withdraw(cl)
	case !cl.loading():
		c.dropCall(inc)
	}
	c.save(inc)
	c.touch(inc)
}

// cleanUp waits for the calls that are out, undoes what nodemend set up in Slurm, and then closes.
func (c *Core) cleanUp(inc *incident) progress {
	if side := inc.calls.Side; side != nil && !side.flight.out {
		inc.calls.Side = nil
	}
	cl := inc.calls.active()
	if cl != nil && c.stopLoadIfNeeded(inc, cl) {
		return waiting
	}
	if inc.calls.Side != nil || (cl != nil && cl.flight.out) {
		return waiting
	}
	if !inc.calls.runs(step.Unreserve) && !inc.calls.runs(step.LetSleep) {
		c.dropCall(inc)
	}
	c.dropGrant(inc)
	if write := inc.hold.Cleanup(); write != "" {
		return c.undoInSlurm(inc, write)
	}
	c.close(inc)
	return waiting
}

func (c *Core) undoInSlurm(inc *incident, write string) progress {
	switch cl := inc.calls.active(); {
	case c.onlyObservesNow(inc):
		return c.wait(inc, explain.ObserveModeAtEnd())
	case inc.isStopped():
		return c.wait(inc, explain.CleanupFailed(inc.handle(), inc.run.Stop.Why, !inc.hold.Reservation.Made))
	case c.waitIfBackingOff(inc):
		return waiting
	case cl == nil:
		return c.start(inc, ownStep(write))
	default:
		return c.sendWhenDue(inc, cl)
	}
}

// close closes the incident. Alerts, orders and claims that came too late for it go on in the node's next one.
func (c *Core) close(inc *incident) {
	late := inc.takeLateFaults()
	c.dropWhatIsLeft(inc, late)
	defer c.passOrdersOn(inc)
	inc.view.Outcome, inc.view.ClosedAt = inc.ending.Outcome, c.clock.Now
	inc.run.Round, inc.calls.Stack = nil, nil
	c.wait(inc, explain.Wait{State: bus.Closed, Reason: inc.ending.Reason})
	c.clearTimer(inc)
	c.delist(inc)
	claim := inc.claims.Held
	c.dropClaim(inc)
	c.releaseMembers(inc)
	c.disband(inc, inc.ending.Outcome != outcomeResolved, anyFault)
	c.remember(inc)
	c.keepFiring(inc)
	c.noteEndedHold(inc)
	if inc.isNode() && inc.holds() && inc.ending.Outcome == outcomeCancelled {
		c.setPersonsReason(inc.view.Node, inc.view.DrainReason)
	}
	// A rack can claim a node that is already on its way back. It is then drained anew.
	if !claim.ForFault() || !inc.ending.returnsNode() || c.byID[claim.By] == nil {
		claim = nil
	}
	if len(late) > 0 || claim != nil {
		c.openSuccessor(inc, late, claim)
	}
}

func (c *Core) openSuccessor(closed *incident, late []*fault, claim *hold.Claim) {
	next := c.incidentAbout(closed.key, closed.view)
	if claim != nil {
		member := c.claimNode(c.byID[claim.By], closed.view.Node, claim.Issue)
		member.claims.Held.Fault = true
		c.logf(next, bus.KindPlan, "the incident %s holds the node with the rest of its rack", claim.By)
		c.recount(next)
	}
	next.faults, next.evidence.Load = late, closed.evidence.Load
	for _, f := range late {
		f.Since = c.clock.StartOf(f.Since)
		c.logf(next, bus.KindAlert, "%s came as incident %s ended", describeEvent(bus.Event{Name: f.Alert, Labels: f.Labels}), closed.view.ID)
		c.logRule(next, f)
	}
	c.touch(next)
}

// takeLateFaults removes the alerts that came too late for this incident, as faults for the next.
func (inc *incident) takeLateFaults() (late []*fault) {
	for _, f := range inc.faults {
		isLate := func(a alert) bool { return a.Fresh && !f.Cleared }
		next := &fault{Fault: f.Fault, Plan: f.Plan, Latch: f.Latch, MaybeOurDoing: f.MaybeOurDoing, Order: f.Order}
		for _, a := range f.Alerts {
			if isLate(a) {
				next.Alerts = append(next.Alerts, a)
				next.Since = a.Start
			}
		}
		f.Alerts = slices.DeleteFunc(f.Alerts, isLate)
		if len(next.Alerts) > 0 {
			late = append(late, next)
		}
	}
	return late
}
