package core

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core/explain"
	"github.com/nodemend/nodemend/internal/core/hold"
	"github.com/nodemend/nodemend/internal/step"
)

// This file has the state returning, and the end of an incident.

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

// giveBack is the function of returning. It runs whenever no fault leads. The node stays out while an
// alert is settling, or its rack holds it.
func (c *Core) giveBack(inc *incident) progress {
	if f := inc.worstUncleared(); f != nil {
		c.dropUnstarted(inc)
		return c.wait(inc, explain.Settling(f.Issue, f.Plan.Settle))
	}
	if inc.claims.Held != nil {
		return c.restWithRack(inc)
	}
	if !inc.holds() {
		return c.endCleared(inc)
	}
	return c.scopeOf(inc).undrain()
}

// undrainNode returns a held node to service, if what its checks showed is still fresh.
func (c *Core) undrainNode(inc *incident) progress {
	switch {
	case inc.isStopped():
		return c.wait(inc, c.stopWait(inc))
	case inc.calls.active() != nil:
		return c.drive(inc)
	case c.waitIfBlocked(inc, acts) || c.waitIfBackingOff(inc):
		return waiting
	case inc.run.State != returning:
		return c.enter(inc, returning)
	}
	if p := c.recheckOldPasses(inc); p != nothing {
		return p
	}
	if check, due := c.returnCheck(inc); due {
		return c.start(inc, check.Step)
	}
	c.cover(inc, c.clock.Now)
	return c.start(inc, ownStep(step.Undrain))
}

// takeReturnVerdict takes the verdict of the check before the return. After a failure, that check's own event makes a fault.
func (c *Core) takeReturnVerdict(inc *incident, r step.Result) {
	if r.Verdict == step.Pass {
		inc.run.ReturnCheckedAt = c.clock.Now
		return
	}
	check, _ := c.policy.BeforeReturn(inc.view.Node)
	c.stop(inc, stop{Why: fmt.Sprintf("its other checks pass, but not its %s: %s", check.Of, r.Summary)})
}

// endCleared ends an incident whose faults need nothing more.
func (c *Core) endCleared(inc *incident) progress {
	var back string
	if inc.holds() {
		back = ", and is back in service"
	}
	checked := slices.ContainsFunc(inc.faults, func(f *fault) bool { return f.Evidence.Verified || f.firing() })
	switch {
	case inc.orders.Undrain.forced():
		c.end(inc, outcomeReturned, inc.orders.Undrain.By+" returned it to service unchecked")
	case len(inc.faults) == 1 && inc.lead().Order.withdrawn():
		c.end(inc, outcomeReturned, "the order was taken back before its work began"+back)
	case len(inc.faults) == 0 || inc.onLoan():
		c.end(inc, outcomeReturned, "the incident that held the node needs it no more"+back)
	case !checked && inc.observed:
		c.end(inc, outcomeResolved, "the alert resolved; nothing was changed")
	case !checked:
		c.end(inc, outcomeResolved, "the alert resolved before anything was done")
	case inc.neededNoWork():
		c.end(inc, outcomeUnneeded, "the node passed the playbook's triage, so the work was not needed"+back)
	case inc.account.Remedied() && !inc.observed:
		c.end(inc, outcomeMended, inc.howItPassed("was mended, passed", back))
	case inc.orders.RepairedBy != "":
		c.end(inc, outcomeMended, inc.orders.RepairedBy+" said that the repair is done; the node passed its checks"+back)
	default:
		c.end(inc, outcomeTransient, inc.howItPassed("needed no remedy: it passed", back))
	}
	return moved
}

func (inc *incident) howItPassed(passed, back string) string {
	v := inc.view
	switch {
	case inc.observed:
	case !inc.isNode() && len(v.Findings) > 0:
		last := v.Findings[len(v.Findings)-1]
		return fmt.Sprintf("the %s passed its checks%s (%s: %s)", v.Scope, back, last.Step, last.Summary)
	case inc.lead().Order != nil && inc.account.Remedied():
		return "what was asked for is done; the node passed its checks" + back
	}
	return fmt.Sprintf("the %s %s its checks%s", v.Scope, passed, back)
}

// endIfMoot ends an incident that was cancelled, or that holds nothing and has no ground left.
func (c *Core) endIfMoot(inc *incident) progress {
	if cancel := inc.orders.Cancel; cancel != nil && !inc.rebootUnderWay() {
		c.end(inc, cancel.Outcome, cancel.Reason)
		c.cover(inc, c.clock.Now)
	} else if moot := cmp.Or(c.scopeOf(inc).moot(), c.observerOf(inc).expired()); moot != nil {
		c.cover(inc, c.clock.Now)
		c.end(inc, moot.Outcome, moot.Reason)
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
		return c.undo(inc, write)
	}
	c.close(inc)
	return waiting
}

func (c *Core) undo(inc *incident, write string) progress {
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

// close is the end. What came too late for this incident goes on in the node's next.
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
		c.claimNode(c.byID[claim.By], closed.view.Node, claim.Issue).claims.Held.Fault = true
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
				next.Alerts, next.Since = append(next.Alerts, a), a.Start
			}
		}
		f.Alerts = slices.DeleteFunc(f.Alerts, isLate)
		if len(next.Alerts) > 0 {
			late = append(late, next)
		}
	}
	return late
}
