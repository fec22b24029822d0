package simulation

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/sim"
	"github.com/nodemend/nodemend/internal/store"
)

// needMemory are the rules that nodemend can keep for a node only while the store has that node's records.
var needMemory = []rule{
	staysResumed, returnsChecked, unknownNoGround, noJobWhileHeld, drainPutBack, laterFaultKept, drainHasGround, onlyOpenFaults,
	reportHasGround, ownAlertNoFault, oneCause, nothingLost, rebootedOnce, reportedOnce, nothingForgotten, sameMachine,
	faultOutlivesReason, onlySeenCleared, reportHasEvidence, orderKept, loadContained, plannedGivesWay, keepsPlaybook, nothingUnheard,
	testGivesWay, clockChangesNothing, notLeftOff,
}

// storeLost is told which records a damaged store has lost. The limits then hold for what it still has.
func (o *oracle) storeLost(since time.Time, lost []*stored, notesToo bool) {
	o.lossAt, o.everLost = o.r.now, true
	o.doubtAllWindows()
	o.unpaused()
	forget := func(times []time.Time) []time.Time {
		return slices.DeleteFunc(times, func(at time.Time) bool { return at.After(since.Add(-time.Minute)) })
	}
	o.drains, o.reports = forget(o.drains), forget(o.reports)
	for _, s := range lost {
		if s.Machine {
			o.nodes[s.ID].forgotten = true
		}
		if store.IsRecovery(s.ID) {
			o.forgetRestarts()
		}
		if !s.isIncident() {
			continue
		}
		for _, n := range o.nodesOf(&s.change().Incident) {
			n.forgotten, n.reboots = true, forget(n.reboots)
		}
	}
	if notesToo {
		o.unmatched = nil
	}
	for _, n := range o.nodes {
		n.forgotten = n.forgotten || n.hold != nil // nodemend doubts what it knows of every drain
		for _, e := range n.episodes {
			e.readObserving = e.readObserving && !notesToo
		}
	}
}

// forgetRestarts follows the loss of a record that counts a job's restarts.
func (o *oracle) forgetRestarts() {
	for _, t := range o.r.trainings {
		t.unapproved = 0
	}
}

// forgivesLoss counts once for each node and rule.
func (o *oracle) forgivesLoss(about rule, node string) bool {
	n := o.nodes[node]
	if n == nil || !n.forgotten || !slices.Contains(needMemory, about) {
		return false
	}
	if !slices.Contains(n.forgiven, about) {
		n.forgiven = append(n.forgiven, about)
		o.r.allows(lostRecords, node, true)
	}
	return true
}

// endLoss follows each poll. A node is judged in full again once it is in service with no incident. Only
// its earlier alerts stay forgotten, and an exemption that nodemend no longer knows of.
func (o *oracle) endLoss(n *ledger, truth sim.Truth) {
	if !n.forgotten || !o.lossAt.IsZero() || n.hold != nil || truth.Drain || truth.Down || o.r.disk.openOn(n.name) != nil {
		return
	}
	n.forgotten, n.forgiven, n.orders, n.drainAsked = false, nil, nil, false
	n.strayExemption = truth.Exempt
	if h := n.taken; h != nil && !h.returned {
		h.cancelled = true // its host's record may bring it back, with no incident
	}
	for _, e := range n.episodes {
		if !e.readAt.IsZero() {
			e.spent, e.adrift, e.optional, e.lost, e.closedAt = false, true, true, true, o.r.now
		}
	}
}

// judgeLoss is for a new action. There must be none from a loss until a person has unpaused.
func (o *oracle) judgeLoss(d deed) {
	o.r.check(lossIsTold, d.name, o.lossAt.IsZero(), "%s on a store that has lost something", d.action)
}

// wentBackUnseen: the clock is behind, and a nodemend has started that may not know of the step.
func (o *oracle) wentBackUnseen() bool { return o.r.ahead < 0 && !o.crashedAt.IsZero() }

// mayHaveGoneAheadUnseen: a standby may not know of a step. It believes the clock for a gap of up to a minute.
func (o *oracle) mayHaveGoneAheadUnseen() bool { return !o.steppedAt.IsZero() && !o.movedAt.IsZero() }

// looksOld: that is so, and the same alert began, or its incident ended, within the minute before this episode.
func (o *oracle) looksOld(n *ledger, e *episode) bool {
	return o.mayHaveGoneAheadUnseen() && slices.ContainsFunc(n.episodes, func(earlier *episode) bool {
		justClosed := earlier.closedAt.Before(e.start) && e.start.Sub(earlier.closedAt) <= time.Minute
		return earlier.alert == e.alert && earlier.start.Before(e.start) && (justClosed || e.start.Sub(earlier.start) <= time.Minute)
	})
}

// clockStepped notes the reboots that the step falls into.
func (o *oracle) clockStepped() {
	o.steppedAt = o.r.now
	o.doubtAllWindows()
	o.disturb() // the next poll is dropped
	for _, n := range o.nodes {
		o.r.meet(clockChangesNothing, n.hold != nil && n.hold.rebooting && n.hold.backAt.IsZero())
	}
}
