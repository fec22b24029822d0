package simulation

import (
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/step"
)

// counted reports whether the node surely counts against out_of_service. An order may have made its hold a planned one.
func (o *oracle) counted(n *ledger) bool {
	return o.inBooks(n) && !n.hold.forTest() && !n.hold.planned && !n.ordered(byHand...)
}

// countedAsPlanned reports whether it surely counts against planned.
func (o *oracle) countedAsPlanned(n *ledger) bool {
	return o.inBooks(n) && n.hold.planned && n.onlyOrdered()
}

func (o *oracle) inBooks(n *ledger) bool {
	h := n.hold
	if h != nil && h.firstKnownAt.IsZero() && n.available && later(o.polledAt, h.missedAt).After(later(h.since, h.writtenAt)) {
		return false // its drain was lost before it was stored, so the node is in service
	}
	return h != nil && !h.reported && !h.cancelled && !n.forgotten && o.r.since(n.absentAt) > 2*pollEvery
}

func (n *ledger) onlyOrdered() bool {
	faulty := func(e *episode) bool {
		return !e.readAt.IsZero() && (e.closedAt.IsZero() || (!e.spent && e.heardAt.After(e.closedAt)))
	}
	return n.ordered(byHand...) && !n.hold.withRack && !slices.ContainsFunc(n.episodes, faulty)
}

// countHeld leaves out a hold that was decided on later, if it had other limits or an approval.
func (o *oracle) countHeld(d deed, counts func(*ledger) bool) (held int) {
	oneLimit := len(o.policiesSince(d.asked)) == 1
	for _, n := range o.nodes {
		if h := n.hold; counts(n) && (n == d.ledger || h.seenBefore(d.asked) || (!h.uncounted && (oneLimit || h.since.Before(d.asked)))) {
			held++
		}
	}
	return held
}

func (o *oracle) judgePlannedLimit(d deed) {
	// Taking a node over in order to return it is within any limit. A maintenance was counted when it was reserved.
	if d.hold.uncounted = d.hold.issue == plannedIssue+core.OrderUndrain || d.hold.issue == windowIssue || d.useApproval(step.Drain); d.hold.uncounted {
		return
	}
	held, allowed := o.countHeld(d, o.countedAsPlanned), o.limitsSince(d.asked).planned
	o.r.meet(withinPlanned, held == allowed)
	o.r.check(withinPlanned, d.name, held <= allowed, "orders hold %d nodes, of %d allowed", held, allowed)
}

func (o *oracle) judgeDrainLimits(d deed) {
	if o.countedAsPlanned(d.ledger) {
		o.judgePlannedLimit(d)
		o.judgeCampaignWidth(d)
	}
	if !o.counted(d.ledger) {
		return
	}
	o.r.meet(plannedGivesWay, o.countHeld(d, o.countedAsPlanned) > 1)
	wasOut := d.before.Down || d.before.Drain || d.shownDown || d.changedAt.After(d.asked.Add(-2*pollEvery))
	if d.useApproval(step.Drain) {
		d.hold.uncounted = true
		return
	}
	if o.finishesRack(d) {
		d.asked = d.rackAskedAt
	}
	policies, allowed := o.policiesSince(d.asked), o.limitsSince(d.asked)
	o.r.check(brokenGateDenies, d.name, slices.ContainsFunc(policies, func(t tenure) bool { return !t.brokenGate }), "it is drained")
	held := o.countHeld(d, o.counted)
	o.r.meet(withinOutLimit, held == allowed.outOfService)
	o.r.check(withinOutLimit, d.name, held <= allowed.outOfService, "%d nodes are held, of %d allowed", held, allowed.outOfService)
	if wasOut {
		return
	}
	if d.available {
		o.judgeAvailable(d, allowed.minAvailable)
	}
	o.drains = append(o.drains, o.r.now)
	recent := o.within(o.drains, drainWindow)
	o.r.meet(withinDrainRate, recent == allowed.drains)
	fits := recent <= allowed.drains ||
		o.r.allows(drainUnstored, d.name, recent-o.within(o.unseenDrains, drainWindow) <= allowed.drains) ||
		o.r.allows(clockAhead, d.name, o.mayHaveGoneAheadUnseen() && o.within(o.drains, drainWindow-time.Minute) <= allowed.drains)
	o.r.check(withinDrainRate, d.name, fits, "%d drains in %s, of %d allowed", recent, drainWindow, allowed.drains)
}

// finishesRack reports whether the drain is one of a rack that is partly held. The gate decided on them all at once.
func (o *oracle) finishesRack(d deed) bool {
	return strings.HasPrefix(d.hold.issue, rackIssue) && !d.rackAskedAt.IsZero() && slices.ContainsFunc(o.r.nodes[:rackSize], func(name string) bool {
		h := o.nodes[name].hold
		return h != nil && h.since.Before(d.asked)
	})
}

func (h *hold) seenBefore(t time.Time) bool {
	return !h.seenAt.IsZero() && h.seenAt.Before(t) && h.since.Before(t) && !h.forTest()
}

// judgeAvailable counts the nodes that are left. Those that tests and orders hold do not stand in a fault's way.
func (o *oracle) judgeAvailable(d deed, keep int) {
	var left []string
	lately := 0
	for _, name := range o.r.nodes {
		n := o.nodes[name]
		switch h := n.hold; {
		case n == d.ledger, o.counted(n) && h.since.Before(d.asked):
		case n.available, n.forgotten, h != nil && (h.spare() || n.ordered(byHand...) || !h.since.Before(d.asked)):
			left = append(left, name)
		case h == nil && n.taken != nil && n.taken.returned && n.taken.spare() && strings.Contains(n.shownReason, cluster.Tag):
			left = append(left, name) // a crash of slurmctld has brought such a drain back
		case !later(n.availableAt, n.changedAt).Before(d.asked.Add(-2 * pollEvery)):
			lately++
		case h == nil && n.taken != nil && n.taken.spare() && o.r.disk.openOn(name) != nil:
			lately++ // a person has ended its loan, and nodemend has not seen that yet
		}
	}
	o.r.meet(withinAvailable, len(left) == keep)
	enough := len(left) >= keep || o.r.allows(staleCount, d.name, len(left)+lately >= keep)
	o.r.check(withinAvailable, d.name, enough, "%v are left, and it must keep %d", left, keep)
}

// judgeRebootLimits counts the reboots of faults, and those of orders, apart.
func (o *oracle) judgeRebootLimits(d deed) {
	h, allowed := d.hold, o.limitsSince(d.decidedAfter())
	switch {
	case d.useApproval(step.Reboot):
		h.rebootFor = ""
		return
	case d.onlyOrdered():
		h.rebootFor = "orders"
	case d.ordered(byHand...):
		h.rebootFor = d.name // it may be either
	default:
		h.rebootFor = "faults"
		d.reboots = append(d.reboots, o.r.now)
		today := o.within(d.reboots, day)
		o.r.meet(noRebootLoop, today == allowed.rebootsOfNode)
		o.r.check(noRebootLoop, d.name, today <= allowed.rebootsOfNode, "its reboot %d in a day", today)
	}
	rebooting := 0
	for _, n := range o.nodes {
		if o.inBooks(n) && n.hold.rebootFor == h.rebootFor && o.r.since(n.hold.rebootedAt) < bootLength && !n.changedAt.After(n.hold.rebootedAt) {
			rebooting++
		}
	}
	o.r.meet(withinRebooting, rebooting == allowed.rebooting)
	o.r.check(withinRebooting, d.name, rebooting <= allowed.rebooting, "%d nodes reboot at once for %s, of %d allowed", rebooting, h.rebootFor, allowed.rebooting)
}

// decidedAfter is a time before the gate's decision on a remedy, which comes a few steps before its call.
func (d deed) decidedAfter() time.Time { return d.hold.since }

func (o *oracle) judgeReportLimit(d deed) {
	if d.useApproval(step.Replace) {
		return
	}
	o.reports = append(o.reports, o.r.now)
	recent, allowed := o.within(o.reports, day), o.limitsSince(d.decidedAfter()).reports
	o.r.meet(withinReports, recent == allowed)
	o.r.check(withinReports, d.name, recent <= allowed, "%d reports in a day, of %d allowed", recent, allowed)
}

func (o *oracle) within(times []time.Time, window time.Duration) (count int) {
	for _, at := range times {
		if o.r.since(at) < window {
			count++
		}
	}
	return count
}
