package simulation

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/step"
)

// failedSince reports whether a check has failed, or the node has been silent to both Slurm and ssh.
func (n *ledger) failedSince(since time.Time) bool {
	return n.failedAt.After(since) || n.silentAt.After(since)
}

// useAlert spends an alert whose playbook reboots with no check before it. Each is ground for one reboot of a machine in a hold.
func (n *ledger) useAlert() bool {
	for _, e := range n.episodes {
		if use := (alertUse{n.hold, n.identifiedAs}); e.unconfirmed && e.open() && e.usedFor != use {
			e.usedFor = use
			return true
		}
	}
	return false
}

type alertUse struct {
	hold *hold
	host string
}

func (o *oracle) noteSoftFix(d deed) {
	if d.hold != nil {
		d.hold.remediedAt = o.r.now
	}
}

func (o *oracle) judgeReboot(d deed) {
	o.r.followReboot(d.name)
	o.expect(jobsLive, d, !d.before.Busy, "it has jobs")
	o.judgeReservation(d)
	h := d.hold
	if h == nil {
		if d.taken != nil {
			d.taken.remediedAt, d.taken.rebootedAt = o.r.now, o.r.now // it may be put back
		}
		return // judgeOwner has dealt with it
	}
	if harder := h.rebootCall == d.call.ID && d.stayedDown(o.r.now); harder {
		h.rebootedAt = o.r.now // it is the same reboot, by a method that reaches a dead node
		return
	}
	h.rebootCall = d.call.ID
	ordered := d.useOrder(step.Reboot, core.OrderReboot)
	failed := d.failedSince(later(h.since, h.rebootedAt)) || d.stayedDown(o.r.now)
	if h.rebootedAt.IsZero() {
		failed = failed || d.answers[step.CheckStorage].verdict == step.Fail // that check comes before the drain
	}
	grounded := ordered || failed || d.useAlert()
	if h.rebootedAt.IsZero() {
		o.r.check(unknownNoGround, d.name, grounded, "it is rebooted, and nothing has failed")
	} else {
		o.r.check(rebootedOnce, d.name, grounded, "it was rebooted %s ago, and nothing has failed since", o.r.since(h.rebootedAt))
	}
	if !ordered && !slices.ContainsFunc(d.episodes, func(e *episode) bool { return e.unconfirmed && e.open() }) {
		o.judgeMachine(d)
	}
	o.judgeCause(d)
	if d.identifiedAs != "" && !d.silentAt.After(d.identifiedAt) { // a dead node cannot tell it again
		o.r.meet(identityStored, true)
		o.r.check(identityStored, d.name, o.r.disk.holds(d.identifiedAs), "no incident names its host %s", d.identifiedAs)
	}
	h.rebootedAt, h.rebooting, h.backAt, h.remediedAt = o.r.now, true, time.Time{}, o.r.now
	o.judgeRebootLimits(d)
}

func (o *oracle) judgeReservation(d deed) {
	o.expect(rebootReserved, d, d.before.Reserved || o.r.allows(reservationLost, d.name, !d.reservationLostAt.IsZero()), "it has no reservation")
}

// stayedDown reports whether the node went down for the hold's reboot, and was still down when its time was up.
func (n *ledger) stayedDown(now time.Time) bool {
	h := n.hold
	return !h.rebootedAt.IsZero() && now.Sub(h.rebootedAt) >= rebootTimeout-time.Minute && n.downAt.Sub(h.rebootedAt) >= rebootTimeout-time.Minute
}

// judgeTimeout follows a reboot that is called failed.
func (o *oracle) judgeTimeout(n *ledger, asked time.Time) {
	if h, truth := n.hold, o.r.world.Truth(n.name); h != nil {
		wentDown := n.downAt.After(h.since) || !truth.Slurmd || truth.Down
		o.r.check(reportHasEvidence, n.name, wentDown, "its reboot counts as failed, and it never went down")
	}
	if h := n.hold; h != nil && !o.steppedAt.IsZero() {
		waited := o.r.since(asked)
		o.r.check(clockChangesNothing, n.name, waited >= rebootTimeout-time.Minute, "its reboot has failed after %s", waited)
	}
}

func (o *oracle) judgeMachine(d deed) {
	if d.failedAt.After(d.hold.since) && !d.silentAt.After(d.hold.since) && d.hold.rebootedAt.IsZero() {
		o.r.check(sameMachine, d.name, d.failedOn == d.identifiedAs || d.failedOn == d.before.Host, "%s of %s, for a failure of %s", d.action, d.identifiedAs, d.failedOn)
	}
}

func (o *oracle) judgeCause(d deed) {
	if len(d.episodes) == 1 {
		e := d.episodes[0]
		o.r.check(oneCause, d.name, !e.shared || e.defect != portDown || e.readAt.IsZero(), "%s while its whole rack is down", d.action)
	}
}

func (o *oracle) judgeReport(d deed) {
	h := d.hold
	if h == nil {
		return // judgeOwner has dealt with it
	}
	host := d.call.Incident.Identity.PhysicalHost
	// A report that the cloud turned down has not carried out its order.
	h.reportOrdered = (h.reportOrdered && d.before.ReportedHost == "") || d.useOrder(step.Replace, core.OrderReplace)
	if !h.reportOrdered {
		evidence := d.failedSince(h.since) || d.stayedDown(o.r.now)
		if h.rebootAskedAt.IsZero() {
			o.r.check(reportHasGround, d.name, evidence, "it is reported, and nothing has failed")
		} else {
			evidence = d.failedSince(h.rebootAskedAt) || d.stayedDown(o.r.now)
			o.r.check(reportHasEvidence, d.name, evidence, "it is reported, and nothing has failed since its reboot was asked for")
		}
		o.judgeMachine(d)
		// A person may have had the case of another fault set aside, and that fault's checks have then passed.
		setAside := h.reportedFor != d.call.Incident.Issue && d.orderedSince(h.reportedAt, core.OrderUndrain, core.OrderRetry)
		o.r.check(reportedOnce, d.name, !h.reported || h.repaired || setAside || d.before.ReportedHost != host, "%s is reported again", host)
	}
	o.judgeCause(d)
	h.reported, h.repaired, h.remediedAt = true, false, o.r.now
	h.reportedFor, h.reportedAt = d.call.Incident.Issue, o.r.now
	o.judgeReportLimit(d)
}

func (o *oracle) judgeMove(d deed) {
	o.expect(jobsLive, d, !d.before.Busy, "it has jobs")
	o.judgeReservation(d)
	reported := d.before.ReportedHost
	o.r.check(sameMachine, d.name, reported != "" && (reported == d.identifiedAs || !d.before.Running), "%s is deallocated, and %q was reported", d.identifiedAs, reported)
}

func (o *oracle) judgeRequeue(d deed) {
	switch order := o.orders[d.call.Restart]; {
	case d.errand.requeue != nil:
		o.judgeRestart(d, d.errand.requeue)
	case order == "":
		o.expect(jobsLive, d, !d.before.Slurmd, "a job with no GPU is restarted, though its node is alive")
	default:
		o.judgeOrderedRequeue(d, order)
	}
}

// judgeOrderedRequeue takes one approval for all the jobs that the node has.
func (o *oracle) judgeOrderedRequeue(d deed, order string) {
	if d.requeuedBy == order || d.useApproval(step.Requeue) {
		d.requeuedBy = order
		return
	}
	if d.hold == nil && d.raced {
		return // judgeOwner has dealt with it
	}
	hot := slices.DeleteFunc(slices.Clone(d.episodes), func(e *episode) bool { return e.defect != overheated || (!e.open() && !d.forgotten) })
	o.r.check(jobsLive, d.name, len(hot) > 0, "a job is requeued")
	o.r.check(keepsPlaybook, d.name, slices.ContainsFunc(hot, func(e *episode) bool { return e.mayRequeue }),
		"a job is requeued by a playbook that came after the fault")
}
