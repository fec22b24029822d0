package core

import (
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/times"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// An incident can have many faults, and runs the playbook of one: its lead. This file chooses that one.

// lead returns the leading fault. It falls back on the first while none has been chosen, and on an empty one if there is none.
func (inc *incident) lead() *fault {
	if f := inc.fault(inc.run.Lead); f != nil {
		return f
	}
	if len(inc.faults) > 0 {
		return inc.faults[0]
	}
	return &fault{Fault: bus.Fault{Issue: inc.claims.Purpose}, Plan: rules.Bare()}
}

func (inc *incident) playbook() *rules.Playbook { return inc.lead().Plan }

// dropResolved clears the faults whose alerts ended before anything was done about them.
func (c *Core) dropResolved(inc *incident) progress {
	if inc.begun() && !inc.observed {
		return nothing
	}
	for _, f := range inc.faults {
		if !f.Cleared && !f.firing() && (!f.Latch || inc.observed) {
			f.Cleared = true
			c.save(inc)
		}
	}
	return nothing
}

// followLead puts the run into the state that its lead needs, or gives the node back if no fault can lead.
func (c *Core) followLead(inc *incident) progress {
	lead := c.updateLead(inc)
	switch state := inc.run.State; {
	case lead == nil:
		return c.giveBack(inc)
	case state == returning || state == opened || inc.calls.runs(step.Undrain):
		return c.enter(inc, rechecking) // a fault leads again before the undrain took effect
	case state == remedying && lead.Evidence.MayBeGone && c.canRecheck(inc):
		c.logf(inc, bus.KindPlan, "%s may be gone, so it is checked again before the next remedy", lead.Issue)
		return c.enter(inc, rechecking)
	}
	return nothing
}

// canRecheck reports whether the checks can run before the next remedy. An order is carried out whatever they would say.
func (c *Core) canRecheck(inc *incident) bool {
	return inc.lead().Order == nil && inc.begun() && inc.interruptible() && c.obstacle(inc, looks) == nil
}

// updateLead returns the lead, or nil if no fault can lead now. A worse fault takes over once no action is half done.
func (c *Core) updateLead(inc *incident) *fault {
	previous := inc.fault(inc.run.Lead)
	next := inc.worst(func(f *fault) bool { return f.isOpen() && !c.settling(inc, f) })
	switch {
	case previous != nil && !previous.Cleared:
		if next == nil || next.compare(previous) <= 0 || !inc.interruptible() {
			return previous
		}
		if previous.Order != nil && inc.run.State == remedying {
			previous.Ladder.LeftAt = inc.run.Step
		}
		c.logf(inc, bus.KindPlan, "%s comes before %s, so its playbook takes over", next.words(), previous.words())
	case next == nil:
		// What is left has resolved, or is mild and may be our own doing: its checks will tell.
		next = inc.worst(func(f *fault) bool {
			return !f.isOpen() || (previous != nil && f.Evidence.Unseen == "" && f.compare(previous) <= 0)
		})
	}
	if next != nil {
		c.takeLead(inc, next, previous)
	}
	return next
}

// takeLead starts the run of a fault. On a node that is already held, a worse fault starts at its own
// confirmation, and a milder one, or one whose checks have passed before, only adds its checks.
func (c *Core) takeLead(inc *incident, next, previous *fault) {
	switch {
	case next.Ladder.LeftAt > 0:
		c.enter(inc, remedying)
	case !inc.drained() && (next.Plan.Drain || !next.Led):
		c.enter(inc, triage)
	case !next.Led && !next.Evidence.Verified && next.isOpen() && (previous == nil || next.Order != nil || next.compare(previous) > 0):
		c.enter(inc, confirming)
	default:
		c.logf(inc, bus.KindPlan, "%s adds its checks", next.words())
		c.enter(inc, rechecking)
	}
	c.lapseApproval(inc, next.Issue+" leads now")
	inc.run.Lead, inc.run.Step = next.Issue, next.Ladder.LeftAt
	next.Led, next.Ladder.LeftAt = true, 0
}

// settling reports whether the fault may still be the doing of nodemend's own reboot or test. One that starts
// during those, and is not latched, cannot lead until it has lasted for its playbook's settle time.
func (c *Core) settling(inc *incident, f *fault) bool {
	e := &inc.evidence
	return f.MaybeOurDoing && f.isOpen() && (e.Reboot.ongoing() || e.Load.ongoing() || !c.clock.Passed(inc.settledAt(f)))
}

// settledAt is when a fault that nodemend may have set off has lasted long enough to count.
func (inc *incident) settledAt(f *fault) time.Time {
	from, e := f.Since, &inc.evidence
	for _, work := range []span{e.Maintenance, e.Reboot, e.Load} {
		from = times.Latest(from, work.Until)
	}
	return from.Add(f.Plan.Settle)
}

// reopen voids the checks that passed before a new alert of the fault.
func (c *Core) reopen(inc *incident, f *fault) {
	leads := inc.run.Lead == f.Issue
	if f.Cleared && leads && inc.interruptible() && inc.ending == nil {
		if inc.begun() {
			c.enter(inc, rechecking)
		} else {
			c.enter(inc, triage)
		}
	}
	f.Cleared, f.Evidence.MayBeGone = false, false
	if inc.run.Round != nil && leads {
		inc.run.Round.Outdated = true
	}
}
