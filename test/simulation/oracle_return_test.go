package simulation

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/step"
)

func (o *oracle) judgeUndrain(d deed) {
	o.expect(loadContained, d, !d.before.Loaded, "a load test still runs")
	h := d.hold
	d.available, d.availableAt, d.releasedAt, d.returnedAt = true, o.r.now, o.r.now, o.r.now
	if h == nil {
		// Only a drain that a crash has brought back after a return needs no checks.
		o.expect(returnsChecked, d, d.taken != nil && d.taken.returned, "nodemend had not ended this drain")
		return
	}
	d.hold, d.taken, h.returned = nil, h, true
	if h.forTest() {
		return
	}
	defer d.spend(d.asked)
	if d.useOrder(step.Undrain, forced) {
		return
	}
	for _, left := range d.outstanding() {
		returns := left.verb == core.OrderUndrain || left.verb == forced
		// A request that was lost is not repeated once the node has booted anyway.
		booted := left.verb == core.OrderReboot && h.rebootAskedAt.After(left.at) && d.before.BootedAt.After(h.rebootAskedAt)
		left.settled = booted
		o.r.check(orderKept, d.name, returns || booted || !left.at.Before(d.asked), "it returns, and the %s of %s has not happened", left.verb, left.at.Format(time.TimeOnly))
	}
	caseOpen := h.reported && d.before.ReportOpen && d.before.ReportedHost == d.before.Host
	o.r.check(faultOutlivesReason, d.name, !caseOpen || d.ordered(core.OrderUndrain, core.OrderRetry), "it returns with its case open")
	o.judgeWindowChecks(d, h)
	o.judgeChecks(d, h)
}

// judgeChecks wants every check of each fault of the hold, passed since the drain and the last reboot.
func (o *oracle) judgeChecks(d deed, h *hold) {
	since := later(h.since, h.rebootedAt)
	o.r.meet(returnsChecked, d.failedAt.After(h.since))
	want := func(about rule, playbook string, began time.Time, observed bool) {
		check := o.firstMissing(d.ledger, playbook, later(since, began), h.remediedAt.After(began) && !o.isFalseAlarm(d.ledger, h, playbook, began))
		o.r.check(about, d.name, check == "" || o.r.allows(observedLatch, d.name, observed), "it returns, and %s of the playbook %s has not passed since %s: it last answered %q",
			check, playbook, later(since, began).Format(time.TimeOnly), d.answers[check].verdict)
	}
	faults := d.faultsOf(h, d.asked)
	for _, e := range faults {
		o.judgeProof(d, h, e)
		if e.readAt.After(h.since) {
			o.r.meet(laterFaultKept, e.issue != h.issue)
			want(laterFaultKept, e.playbook, e.start, e.observed)
		} else {
			want(returnsChecked, e.playbook, e.start, e.observed)
		}
	}
	if len(faults) > 0 || (h.withdrawn && h.remediedAt.IsZero() && !d.failedOwnCheck(h.since)) {
		return
	}
	switch i := slices.IndexFunc(defects, func(k *defect) bool { return k.issue == h.issue }); {
	case i >= 0:
		want(returnsChecked, defects[i].playbook, h.since, false)
	case h.issue == plannedIssue+core.OrderUndrain && o.checkedForAlert(d.ledger, since): // it was taken over only to be returned
	case h.planned && len(d.orders) > 0 && !slices.ContainsFunc(d.orders, func(given *order) bool { return !given.dropped }) && o.checkedForAlert(d.ledger, since):
		// Its orders were dropped, and a fault has held it since.
	case !h.withRack || !o.checkedInRack(d.ledger, since):
		want(returnsChecked, unhealthy.playbook, h.since, false)
	}
}

// failedOwnCheck leaves out the storage check, which also runs on a node for the sake of its filesystem's other clients.
func (n *ledger) failedOwnCheck(since time.Time) bool {
	for check, a := range n.answers {
		if check != step.CheckStorage && a.failedAt.After(since) {
			return true
		}
	}
	return false
}

// isFalseAlarm reports whether the playbook's own checks have passed throughout, so that any remedy was for another fault.
func (o *oracle) isFalseAlarm(n *ledger, h *hold, playbook string, since time.Time) bool {
	confirm := checksOf(o.r.policy.Playbook(playbook).Confirm)
	failed := func(check string) bool { return n.answers[check].failedAt.After(since) }
	if !slices.Contains(h.remediedFor, playbook) {
		since = later(since, h.since) // it may have failed only while nodemend observed
		return len(confirm) > 0 && !slices.ContainsFunc(confirm, failed)
	}
	return len(confirm) > 0 && n.failedAt.After(since) && !slices.ContainsFunc(confirm, failed)
}

// checkedInRack reports whether a rack's node has passed the rack's checks, or those of an alert of its own.
func (o *oracle) checkedInRack(n *ledger, since time.Time) bool {
	return o.firstMissing(n, rackPlaybook, since, true) == "" || o.checkedForAlert(n, since)
}

func (o *oracle) checkedForAlert(n *ledger, since time.Time) bool {
	return slices.ContainsFunc(n.episodes, func(e *episode) bool { return e.open() && o.firstMissing(n, e.playbook, since, true) == "" })
}

// judgeProof is for an alert that no check can see. Passing checks are not enough while it fires.
func (o *oracle) judgeProof(d deed, h *hold, e *episode) {
	if e.defect == brokenRAID && e.endReadAt.IsZero() && !o.hasOverlap(e) {
		answered := d.identifiedAs != e.host || h.remediedAt.After(e.start) || d.failedSince(h.since) || d.orderedSince(e.readAt, core.OrderRetry, core.OrderUndrain)
		o.r.check(onlySeenCleared, d.name, answered, "it returns while %s fires, with no remedy tried", e.alert)
	}
}

// firstMissing names a check of the verify list that has not passed. A false alarm, which got no remedy,
// may end by the confirm list instead.
func (o *oracle) firstMissing(n *ledger, playbook string, since time.Time, remedied bool) string {
	plan := o.r.policy.Playbook(playbook)
	if !remedied && len(plan.Confirm) > 0 && n.firstUnpassed(checksOf(plan.Confirm), since) == "" {
		return ""
	}
	return n.firstUnpassed(checksOf(plan.Verify), since)
}

func (n *ledger) firstUnpassed(checks []string, since time.Time) string {
	for _, check := range checks {
		if a := n.answers[check]; a.verdict != step.Pass || !a.at.After(since) {
			return check
		}
	}
	return ""
}

// faultsOf lists the alerts that were open at the drain, or that came between then and the given time.
func (n *ledger) faultsOf(h *hold, until time.Time) []*episode {
	return slices.DeleteFunc(slices.Clone(n.episodes), func(e *episode) bool {
		return !e.open() || e.adrift || e.optional || e.endedBeforeRead() || (e.ofSlurm && e.issue != h.issue) || !e.readAt.Before(until) || n.superseded(e) || e.endedBefore(later(h.since, h.firstKnownAt))
	})
}

// superseded reports whether a later start of the same alert was read first.
func (n *ledger) superseded(e *episode) bool {
	return slices.ContainsFunc(n.episodes, func(other *episode) bool {
		return other != e && !e.ofSlurm && other.defect == e.defect && !other.start.Before(e.start) && !other.readAt.IsZero() && !other.readAt.After(e.readAt)
	})
}
