package core

import (
	"math/bits"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/lists"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/rules"
)

// This file adds an event that a rule has matched to an incident, as a new fault or as one more alert of a fault.

// raise enters a firing alert in the incident, under a new fault or one of the same issue.
func (c *Core) raise(inc *incident, a arrival, match *rules.Match) {
	f, known := inc.findAlert(a.key)
	if f == nil {
		f = inc.faultFor(match)
	}
	if !c.admitAnonymous(inc, a.source, f) {
		return
	}
	f = c.displaceAnonymous(inc, a.source, f)
	isNew := f == nil
	if isNew {
		f = c.faultOf(inc, a, match)
		inc.faults = append(inc.faults, f)
	}
	if known == nil && f.Issue != match.Issue && len(f.Alerts) >= maxAlertsPerFault {
		c.listWithNoRoom(inc, a.source, a.Event, a.key)
	}
	if !c.listAlert(inc, f, known, c.newAlert(a, match), a.Event) {
		c.count(FateRepeat, 1)
		return
	}
	c.stopsFiring(inc.view.Node, a.key)
	c.applyMatch(f, isNew, a, match)
	c.count(FateFault, 1)
	c.logFiring(inc, a)
	if isNew {
		c.introduce(inc, f, match)
	}
	c.reopen(inc, f)
	if isNew && inc.observed && c.settings.Enforce {
		c.decideAfresh(inc, "the gate may not want this fault only observed")
	}
	c.touch(inc)
}

// faultFor finds the fault that a match belongs to, or nil if it is a new one.
func (inc *incident) faultFor(match *rules.Match) *fault {
	if f := inc.fault(match.Issue); f != nil || len(inc.faults) < maxFaults {
		return f
	}
	return lists.Find(inc.faults, func(f *fault) bool { return f.Playbook == match.Playbook.Name })
}

func (c *Core) faultOf(inc *incident, a arrival, match *rules.Match) *fault {
	f := &fault{Plan: match.Playbook, Fault: bus.Fault{
		Issue: match.Issue, Playbook: match.Playbook.Name, Rule: match.Rule,
		Alert: text.Line(a.Name, 100), Labels: trimLabels(a.Labels), Since: c.clock.StartOf(a.At),
		Source: a.source, Summary: text.Line(a.Summary, maxAlertSummary),
	}}
	f.MaybeOurDoing = a.source != sourceStep && (c.setOffByReboot(inc, f) || c.setOffByTest(inc, f) || inc.setOffByMaintenance(f) || c.setOffByIdleTest(a.Node, f, match))
	return f
}

// applyMatch brings the fault up to date with what the rule says of its latest alert.
func (c *Core) applyMatch(f *fault, isNew bool, a arrival, match *rules.Match) {
	// A latched fault is a thing that happened, which no reboot sets off.
	f.Latch = f.Latch || match.Latch
	f.MaybeOurDoing = f.MaybeOurDoing && !f.Latch
	if a.source == SourceCheck {
		// The playbook's own checks may not see what that check found, and would return the node with it.
		f.Plan = c.policy.WithCheck(f.Plan, a.Labels["check"])
	}
	f.Drain.tie(c.nodes.Node(a.Node), a.source == sourceSlurm && a.Name == cluster.EventDrain, isNew, match.Adopt)
}

// introduce tells the timeline of a new fault, and sets where its ladder starts.
func (c *Core) introduce(inc *incident, f *fault, match *rules.Match) {
	c.logRule(inc, f)
	if match.Skip != nil {
		c.skipRungs(inc, f, match.Skip)
	}
	if f.MaybeOurDoing {
		c.logf(inc, bus.KindPlan, "it started during nodemend's own reboot or test, or a maintenance, so it counts only if it lasts %s", text.Duration(f.Plan.Settle))
	}
}

func (c *Core) logRule(inc *incident, f *fault) {
	c.logf(inc, bus.KindRule, "the rule %s makes it the fault %s, with the playbook %s", f.Rule, f.Issue, f.Playbook)
}

// logFiring folds an alert that flaps: after its first few starts, only each power of two gets a line.
func (c *Core) logFiring(inc *incident, a arrival) {
	switch starts := inc.startsOf(a.key); {
	case starts <= maxListedStarts:
		c.logAlert(inc, "%s from %s, firing since %s%s", describeEvent(a.Event), a.source, text.Time(a.At), text.Suffix(": ", a.Summary))
	case bits.OnesCount(uint(starts)) == 1:
		c.logAlert(inc, "%s flaps: it has started %d times, and the next line about it is at %d", describeEvent(a.Event), starts, 2*starts)
	default:
		c.save(inc)
	}
}

func (c *Core) logAlert(inc *incident, format string, args ...any) {
	if n := len(inc.live.entries); n < maxEntriesAtOnce {
		c.logf(inc, bus.KindAlert, format, args...)
	} else if n == maxEntriesAtOnce {
		c.logf(inc, bus.KindAlert, "more alerts came at the same moment, and are not listed")
	}
}

// lastReboot is nodemend's latest reboot of the node, and when that incident ended if it has.
func (c *Core) lastReboot(inc *incident) (reboot span, returnedAt time.Time) {
	if remembered := c.memories.byKey[inc.key]; inc.evidence.Reboot.From.IsZero() && remembered != nil {
		return remembered.reboot, remembered.returnedAt
	}
	return inc.evidence.Reboot, time.Time{}
}

// setOffByReboot reports whether the fault started while nodemend had the node down, or just after.
func (c *Core) setOffByReboot(inc *incident, f *fault) bool {
	reboot, returnedAt := c.lastReboot(inc)
	return reboot.covers(f.Since, f.Plan.Settle) && (returnedAt.IsZero() || !f.Since.After(returnedAt))
}

// setOffByTest reports the same of a load test, on the node or with it as a peer.
func (c *Core) setOffByTest(inc *incident, f *fault) bool {
	if remembered := c.memories.byKey[inc.key]; inc.evidence.Load.From.IsZero() && remembered != nil {
		return remembered.load.covers(f.Since, 0)
	}
	return inc.evidence.Load.covers(f.Since, f.Plan.Settle)
}
