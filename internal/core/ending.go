package core

import (
	"fmt"
	"slices"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
)

// How incidents end.
const (
	outcomeMended     = "mended"
	outcomeTransient  = "transient"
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
	// Case is the report that was open when a person took the node.
	Case *openCase `json:"case,omitempty"`
}

// returnsNode reports whether the node is in service afterwards, and still nodemend's to take.
func (e *ending) returnsNode() bool {
	return e.Outcome != outcomeTakenOver && e.Outcome != outcomeCancelled && e.Outcome != outcomeGone
}

// changesHold reports whether the call is a brief write to Slurm, whose answer an ending waits for.
func (cl *call) changesHold() bool {
	return slices.Contains([]role{roleDrain, roleRelabel, roleUpkeep, roleReserve, roleUnreserve, roleLetSleep, roleUndrain}, cl.Role)
}

func (c *Core) end(inc *incident, outcome, reason string) {
	if inc.Ending != nil {
		return
	}
	if off := inc.leftOff(); off != "" {
		reason += "; " + off
		c.out.Warnings = append(c.out.Warnings, inc.view.Node+": "+off)
	}
	c.dropRackReboot(inc)
	inc.Ending, inc.Parked, inc.Setback, inc.awaitsPoll = &ending{Outcome: outcome, Reason: reason}, nil, nil, false
	if outcome == outcomeTakenOver {
		inc.Ending.Case = inc.openCase()
	}
	inc.view.Attended = inc.view.Attended || outcome == outcomeTakenOver
	if cl := inc.Call; cl != nil && cl.inFlight && cl.changesHold() {
		c.out.Withdrawn = append(c.out.Withdrawn, cl.ID)
	} else if cl == nil || !cl.loading() {
		c.dropCall(inc)
	}
	c.save(inc)
	c.touch(inc)
}

func (inc *incident) remedied() bool {
	return slices.ContainsFunc(inc.usesMade(), func(u use) bool { return isRemedy(u.Action) })
}

// rebootUnderWay reports whether the node still needs its reservation, its drain and its reboot slot.
func (inc *incident) rebootUnderWay() bool {
	return inc.Call != nil && inc.Call.Step.Disrupts && inc.Call.Progress != step.NotYet && inc.Parked == nil
}

// endCleared ends an incident whose faults need nothing more.
func (c *Core) endCleared(inc *incident) {
	checked := slices.ContainsFunc(inc.Faults, func(f *fault) bool { return f.Verified || f.firing() })
	back := ""
	if inc.drained() && !inc.Observed {
		back = ", and is back in service"
	}
	switch {
	case inc.Release != nil && inc.Release.Force:
		c.end(inc, outcomeReturned, inc.Release.By+" returned it to service unchecked")
	case len(inc.Faults) == 0 || (inc.drained() && inc.Hold.Lent):
		c.end(inc, outcomeReturned, "the incident that held the node needs it no more"+back)
	case !checked && inc.Observed:
		c.end(inc, outcomeResolved, "the alert resolved; nothing was changed")
	case !checked:
		c.end(inc, outcomeResolved, "the alert resolved before anything was done")
	case !inc.isNode() && len(inc.view.Findings) > 0 && !inc.Observed:
		last := inc.view.Findings[len(inc.view.Findings)-1]
		outcome := outcomeTransient
		if inc.remedied() {
			outcome = outcomeMended
		}
		c.end(inc, outcome, fmt.Sprintf("the %s passed its checks%s (%s: %s)", inc.view.Scope, back, last.Step, last.Summary))
	case inc.remedied() && !inc.Observed && inc.lead().Hand != nil:
		c.end(inc, outcomeMended, "what was asked for is done; the node passed its checks"+back)
	case inc.remedied() && !inc.Observed:
		c.end(inc, outcomeMended, "the "+inc.view.Scope+" was mended, passed its checks"+back)
	default:
		c.end(inc, outcomeTransient, "the "+inc.view.Scope+" needed no remedy: it passed its checks"+back)
	}
}

// endIfMoot ends an incident that holds nothing and has no ground left.
func (c *Core) endIfMoot(inc *incident) bool {
	node, present := c.fleet.nodes[inc.view.Node]
	holdsNothing := inc.Observed || (!inc.drained() && inc.interruptible())
	switch {
	case inc.Cancelling != nil && !inc.rebootUnderWay():
		c.end(inc, inc.Cancelling.Outcome, inc.Cancelling.Reason)
		c.cover(inc, c.now)
	case inc.isRack() && inc.drained() && !inc.Observed && len(inc.members) == 0:
		c.cover(inc, c.now)
		c.end(inc, outcomeTakenOver, "none of the rack's nodes is nodemend's any more")
	case inc.isNode() && holdsNothing && (!present || node.Off):
		c.cover(inc, c.now)
		c.end(inc, outcomeGone, "the node is powered down or gone from Slurm")
	case inc.Observed && c.reached(inc, inc.view.OpenedAt.Add(observedFor)):
		c.cover(inc, c.now)
		c.end(inc, outcomeObserved, "it was observed for a day; nothing was changed")
	}
	c.dissolveGroups(inc)
	return inc.Ending != nil
}

// finish stops a load test and undoes what nodemend set up in Slurm, and then closes.
func (c *Core) finish(inc *incident) bool {
	if inc.Upkeep != nil && !inc.Upkeep.inFlight {
		inc.Upkeep = nil
	}
	if cl := inc.Call; cl != nil && c.mustStop(inc, cl) {
		c.stopLoad(inc, cl)
		return false
	}
	if inc.Upkeep != nil || (inc.Call != nil && inc.Call.inFlight) {
		return false
	}
	if inc.Call != nil && inc.Call.Role != roleUnreserve && inc.Call.Role != roleLetSleep {
		c.dropCall(inc)
	}
	c.dropGrant(inc)
	if inc.Hold == nil || (!inc.Hold.Reserved && !inc.Hold.Awake) {
		c.close(inc)
		return false
	}
	switch s := c.modeObstacle(inc); {
	case s != nil:
		s.next = "set mode: enforce, so that nodemend can undo what it set up in Slurm"
		c.show(inc, *s)
	case inc.Parked != nil:
		next := "once the cause is put right: nodemend retry " + inc.handle()
		if !inc.Hold.Reserved {
			next += "; to leave it as it is: nodemend cancel " + inc.handle()
		}
		c.show(inc, status{state: bus.Attention, reason: inc.Parked.Why, next: next})
	case c.setBack(inc):
	case inc.Call == nil && inc.Hold.Reserved:
		return c.start(inc, ownStep(step.Unreserve, step.KindAction), roleUnreserve)
	case inc.Call == nil:
		return c.start(inc, ownStep(step.LetSleep, step.KindAction), roleLetSleep)
	default:
		c.showCall(inc, inc.Call)
		if c.reached(inc, inc.Call.due) {
			c.send(inc, inc.Call)
		}
	}
	return false
}

func (c *Core) close(inc *incident) {
	late := takeLateFaults(inc)
	c.dropWhatIsLeft(inc, late)
	defer c.passOrdersOn(inc)
	inc.view.Outcome, inc.view.ClosedAt = inc.Ending.Outcome, c.now
	inc.Round, inc.Wanted, inc.Shelved = nil, nil, nil
	c.show(inc, status{state: bus.Closed, reason: inc.Ending.Reason})
	c.clearTimer(inc)
	c.delist(inc)
	claim := inc.Claim
	c.dropClaim(inc)
	c.releaseMembers(inc)
	c.disband(inc, inc.Ending.Outcome != outcomeResolved, anyFault)
	c.remember(inc)
	c.keepFiring(inc)
	c.noteEndedHold(inc)
	if inc.isNode() && inc.drained() && !inc.Observed && inc.Ending.Outcome == outcomeCancelled {
		c.setPersonsReason(inc.view.Node, inc.view.DrainReason)
	}
	// A rack can claim a node that is already on its way back. It is then drained anew.
	reclaimed := claim != nil && claim.Fault && inc.Ending.returnsNode() && c.byID[claim.By] != nil
	if len(late) == 0 && !reclaimed {
		return
	}
	successor := c.openIncident(inc.Key, inc.view)
	if reclaimed {
		c.claimNode(c.byID[claim.By], inc.view.Node, claim.Issue).Claim.Fault = true
		c.logf(successor, bus.KindPlan, "the incident %s holds the node with the rest of its rack", claim.By)
		c.book(successor)
	}
	successor.Faults, successor.Load = late, inc.Load
	for _, f := range late {
		f.Since = c.startOf(f.Since)
		c.logf(successor, bus.KindAlert, "%s came as incident %s ended", describeEvent(bus.Event{Name: f.Alert, Labels: f.Labels}), inc.view.ID)
		c.logf(successor, bus.KindRule, "the rule %s makes it the fault %s, with the playbook %s", f.Rule, f.Issue, f.Playbook)
	}
	c.touch(successor)
}

// takeLateFaults removes the alerts that came too late for this incident, as faults for the next.
func takeLateFaults(inc *incident) []*fault {
	var late []*fault
	for _, f := range inc.Faults {
		isLate := func(a alert) bool { return a.Fresh && !f.Cleared }
		next := &fault{Fault: f.Fault, Plan: f.Plan, Latch: f.Latch, SetOff: f.SetOff, Hand: f.Hand}
		for _, a := range f.Alerts {
			if isLate(a) {
				next.Alerts, next.Since = append(next.Alerts, a), a.Start
			}
		}
		if f.Alerts = slices.DeleteFunc(f.Alerts, isLate); len(next.Alerts) > 0 {
			late = append(late, next)
		}
	}
	return late
}
