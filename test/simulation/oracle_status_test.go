package simulation

import (
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/controller/view"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/sim"
	"github.com/nodemend/nodemend/internal/step"
)

// resolvesWithin is how long an alert may take to resolve after a return.
const resolvesWithin = 30 * time.Minute

// judgeStatus follows each poll, and compares the world with what status shows and the pager sends.
func (o *oracle) judgeStatus(t *term) {
	if t.superseded || t.ended {
		return
	}
	status := t.controller.Status()
	if !o.lossAt.IsZero() {
		o.r.meet(lossIsTold, true)
		o.r.check(lossIsTold, "", len(status.Losses) > 0, "status does not show the loss")
	}
	for _, u := range o.unmatched {
		if !u.readAt.IsZero() && !u.ended && o.r.since(u.readAt) < time.Hour {
			o.r.meet(nothingUnheard, true)
			listed := slices.ContainsFunc(status.Unhandled, func(shown core.Unhandled) bool { return shown.Name == u.name })
			o.r.check(nothingUnheard, "", listed, "status does not list %s", u.name)
		}
	}
	for _, name := range o.r.nodes {
		n, truth := o.nodes[name], o.r.world.Truth(name)
		o.endLoss(n, truth)
		if !t.enforce {
			o.judgeObserved(n, status)
		}
		o.judgeStillFiring(n, truth, status)
		o.judgeLeftovers(n, truth, status)
		o.judgeHeldBack(n, status)
		o.judgeIdleTestEnds(n)
		o.judgeWindows(n, truth, status)
	}
	o.judgeWindowsLeft(status)
}

func lists(hostlist, node string) bool {
	names, _ := cluster.Expand(hostlist) // one that cannot be read names no node
	return slices.Contains(names, node)
}

func (o *oracle) judgeObserved(n *ledger, status view.Status) {
	for _, e := range n.episodes {
		e.observed = e.observed || (e.latches && e.open() && !e.firing() && (n.hold == nil || n.hold.cancelled))
	}
	unheard := func(e *episode) bool {
		return e.readObserving && !e.optional && e.open() && e.firing() && !e.adrift && !n.superseded(e) && !n.isDismissed(e)
	}
	if n.hold == nil && !n.drainAsked && slices.ContainsFunc(n.episodes, unheard) {
		listed := slices.ContainsFunc(status.Unhandled, func(shown core.Unhandled) bool { return shown.Target == n.name })
		incident := o.r.disk.openOn(n.name)
		asksAnyway := incident != nil && !incident.Observed && incident.State == bus.Attention
		told := listed || asksAnyway
		for _, e := range n.episodes {
			if !told && unheard(e) {
				e.optional = o.r.allows(clockAhead, n.name, o.looksOld(n, e))
			}
		}
		o.r.check(nothingUnheard, n.name, told || !slices.ContainsFunc(n.episodes, unheard), "its fault is only observed, and nobody is paged")
	}
}

// isDismissed reports whether it began before a cancel, and came only after its incident had closed.
func (n *ledger) isDismissed(e *episode) bool {
	return e.start.Before(n.dismissedAt) && slices.ContainsFunc(n.episodes, func(other *episode) bool {
		return other.issue == e.issue && other.outcome == "cancelled" && other.closedAt.After(n.dismissedAt)
	})
}

// judgeStillFiring is for an alert that fires on after its hold has ended.
func (o *oracle) judgeStillFiring(n *ledger, truth sim.Truth, status view.Status) {
	for _, e := range n.episodes {
		if !e.spent || !e.firing() || e.found || n.dismissedAt.After(e.closedAt) || e.closedAt.IsZero() || truth.Away || o.r.since(n.absentAt) < 2*pollEvery || o.hasOverlap(e) {
			continue
		}
		shown := func(paged bool) bool {
			return slices.ContainsFunc(status.StillFiring, func(s core.StillFiring) bool {
				return s.Issue == e.issue && lists(s.Nodes, n.name) && (s.Tell || !paged)
			}) || o.r.disk.hasOpenFault(n.name, e.issue)
		}
		switch {
		case e.outcome == "taken_over" && o.overdue(e.closedAt):
			o.r.meet(faultOutlivesReason, true)
			o.r.check(faultOutlivesReason, n.name, shown(false), "%s fires on after a person took the node, and is not shown", e.alert)
		case e.outcome == "mended" && o.overdue(e.closedAt.Add(resolvesWithin)):
			o.r.meet(onlySeenCleared, true)
			told := shown(true)
			if !told && o.r.allows(clockBehind, n.name, o.wentBackUnseen() && !o.overdue(e.closedAt.Add(resolvesWithin-o.r.ahead))) {
				e.closedAt, told = e.closedAt.Add(-o.r.ahead), true
			}
			if !told && o.r.allows(downtimeUnknown, n.name, o.movedAt.After(e.closedAt)) {
				e.closedAt, told = o.movedAt, true
			}
			o.r.check(onlySeenCleared, n.name, told, "%s fires on after a remedy, and nobody is told", e.alert)
		}
	}
}

// judgeLeftovers is for what nodemend has in Slurm on a node that it does not hold.
func (o *oracle) judgeLeftovers(n *ledger, truth sim.Truth, status view.Status) {
	left := !slices.Contains(status.Orphans, n.name) && ((taggedDrain(truth) && !n.absent) || truth.Reserved || o.leftExempt(n, truth))
	names := func(warning string) bool { return strings.Contains(warning+" ", n.name+" ") }
	if !left || (n.hold != nil && !n.hold.cancelled) || slices.ContainsFunc(status.Leftovers, names) || o.r.disk.openOn(n.name) != nil {
		n.leftoverAt = time.Time{}
	} else if n.leftoverAt.IsZero() {
		n.leftoverAt = o.r.now
	}
	o.r.check(nothingLeftBehind, n.name, !o.overdue(n.leftoverAt), "it has no incident, and status says nothing of %+v", truth)
}

// leftExempt forgives an exemption from power saving whose record is lost: in Slurm it has no owner's name.
func (o *oracle) leftExempt(n *ledger, truth sim.Truth) bool {
	return truth.Exempt && !n.strayExemption && ((n.hold != nil && !n.hold.cancelled && n.heldIn(truth)) || !o.forgivesLoss(nothingForgotten, n.name))
}

// judgeHeldBack is for a fault's drain that a limit holds back. Faults alone must have filled that limit.
func (o *oracle) judgeHeldBack(n *ledger, status view.Status) {
	i := slices.IndexFunc(status.Held, func(h view.Held) bool { return h.Action == step.Drain && lists(h.Nodes, n.name) })
	policies := o.policiesSince(o.r.now.Add(-pollEvery))
	if i < 0 || len(policies) > 1 || !o.r.holder.enforce || n.ordered(byHand...) || !o.hasRoom(n, status.Held[i].Limit, policies[0].limits) {
		n.roomAt = time.Time{}
		return
	}
	if n.roomAt.IsZero() {
		n.roomAt = o.r.now
	}
	o.r.check(plannedGivesWay, n.name, !o.overdue(n.roomAt), "%s holds back its drain, and faults have not filled that limit", status.Held[i].Limit)
}

func (o *oracle) hasRoom(waiting *ledger, limit string, allowed limits) bool {
	held, left, inDoubt := 0, 0, false
	for _, n := range o.nodes {
		h := n.hold
		inDoubt = inDoubt || (n.forgotten && o.r.disk.openOn(n.name) != nil) // its drain stays charged until a person answers
		faulty := slices.ContainsFunc(n.episodes, func(e *episode) bool { return !e.readAt.IsZero() && e.closedAt.IsZero() })
		switch {
		case n.forgotten, (h != nil || n.drainAsked) && (faulty || h == nil || !h.spare()):
			held++
		case n != waiting && (n.available || (h != nil && h.fromService && !h.cancelled && !n.absent && !h.reported && !o.r.world.Truth(n.name).Maintenance)):
			left++
		}
	}
	switch name, _, _ := strings.Cut(limit, ":"); name {
	case "out_of_service":
		return held < allowed.outOfService
	case "drain":
		recent := slices.DeleteFunc(slices.Clone(o.faultDrains), func(sent sentDrain) bool { return o.r.since(sent.at) >= drainWindow+pollEvery })
		return !inDoubt && len(recent) < allowed.drains
	case "min_available":
		return waiting.available && left >= allowed.minAvailable
	}
	return false
}
