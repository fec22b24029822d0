package core

import (
	"slices"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
)

// How incidents end.
const (
	outcomeMended    = "mended"
	outcomeTransient = "transient"
	outcomeResolved  = "resolved"
	outcomeTakenOver = "taken_over"
	outcomeCancelled = "cancelled"
	outcomeGone      = "gone"
	outcomeObserved  = "observed"
)

// ending is an incident's outcome, between its decision and the clean-up that lets it close.
type ending struct {
	Outcome string `json:"outcome"`
	Reason  string `json:"reason"`
}

// changesHold reports whether the call is a brief write to Slurm, whose answer an ending waits for.
func (cl *call) changesHold() bool {
	return slices.Contains([]role{roleDrain, roleRelabel, roleUpkeep, roleReserve, roleUnreserve, roleUndrain}, cl.Role)
}

func (c *Core) end(inc *incident, outcome, reason string) {
	if inc.Ending != nil {
		return
	}
	inc.Ending, inc.Parked, inc.Setback, inc.awaitsPoll = &ending{outcome, reason}, nil, nil, false
	if cl := inc.Call; cl != nil && cl.inFlight && cl.changesHold() {
		c.out.Withdrawn = append(c.out.Withdrawn, cl.ID)
	} else {
		c.dropCall(inc)
	}
	c.save(inc)
	c.touch(inc)
}

// endCleared ends an incident whose faults need nothing more.
func (c *Core) endCleared(inc *incident) {
	remedied := slices.ContainsFunc(inc.Uses, func(u use) bool { return u.Action != step.Drain })
	checked := slices.ContainsFunc(inc.Faults, func(f *fault) bool { return f.Verified || f.firing() })
	back := ""
	if inc.drained() && !inc.Observed {
		back = ", and is back in service"
	}
	switch {
	case !checked && inc.Observed:
		c.end(inc, outcomeResolved, "the alert resolved; nothing was changed")
	case !checked:
		c.end(inc, outcomeResolved, "the alert resolved before anything was done")
	case remedied && !inc.Observed:
		c.end(inc, outcomeMended, "the node was mended, passed its checks"+back)
	default:
		c.end(inc, outcomeTransient, "the node needed no remedy: it passed its checks"+back)
	}
}

// endIfMoot ends an incident that holds nothing and has no ground left.
func (c *Core) endIfMoot(inc *incident) bool {
	node, present := c.fleet.nodes[inc.view.Node]
	holdsNothing := inc.Observed || (!inc.drained() && inc.interruptible())
	switch {
	case holdsNothing && (!present || node.Off):
		c.cover(inc, c.now)
		c.end(inc, outcomeGone, "the node is powered down or gone from Slurm")
	case inc.Observed && c.reached(inc, inc.view.OpenedAt.Add(observedFor)):
		c.cover(inc, c.now)
		c.end(inc, outcomeObserved, "it was observed for a day; nothing was changed")
	}
	return inc.Ending != nil
}

// finish removes our reservation, which would keep jobs off the node for good, and then closes.
func (c *Core) finish(inc *incident) bool {
	if inc.Upkeep != nil && !inc.Upkeep.inFlight {
		inc.Upkeep = nil
	}
	if inc.Upkeep != nil || (inc.Call != nil && inc.Call.inFlight) {
		return false
	}
	if inc.Call != nil && inc.Call.Role != roleUnreserve {
		c.dropCall(inc)
	}
	c.dropGrant(inc)
	if inc.Hold == nil || !inc.Hold.Reserved {
		c.close(inc)
		return false
	}
	switch s := c.modeObstacle(inc); {
	case s != nil:
		s.next = "set mode: enforce, so that nodemend can remove its reservation"
		c.show(inc, *s)
	case inc.Parked != nil:
		c.show(inc, status{state: bus.Attention, reason: inc.Parked.Why, next: "once the cause is put right: nodemend retry " + inc.view.Node})
	case c.setBack(inc):
	case inc.Call == nil:
		return c.start(inc, ownStep(step.Unreserve, step.KindAction), roleUnreserve)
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
	inc.view.Outcome, inc.view.ClosedAt = inc.Ending.Outcome, c.now
	inc.Round, inc.Wanted, inc.Shelved = nil, nil, nil
	c.show(inc, status{state: bus.Closed, reason: inc.Ending.Reason})
	c.clearTimer(inc)
	delete(c.open, inc.view.Node)
	delete(c.byID, inc.view.ID)
	c.remember(inc)
	if len(late) == 0 {
		return
	}
	successor := c.openIncident(inc.view.Node)
	successor.Faults = late
	for _, f := range late {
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
		next := &fault{Fault: f.Fault, Plan: f.Plan, Latch: f.Latch, SetOff: f.SetOff}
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
