package simulation

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/step"
)

// These start the issues that no alert of the node's own has raised.
const (
	rackIssue    = "rack_"
	testIssue    = "test_"
	plannedIssue = "manual_"
	windowIssue  = "maintenance_window"
)

func isPlanned(issue string) bool {
	return strings.HasPrefix(issue, plannedIssue) || strings.HasPrefix(issue, windowIssue)
}

var plainReason = regexp.MustCompile(`^(\w+)_\d{8} \[nodemend\]$`)

// resent reports whether the call has drained the node before, and nodemend never stored that.
func (d deed) resent() bool {
	return d.taken != nil && d.taken.call == d.call.ID && d.taken.knownAt.IsZero()
}

// redone reports whether the incident has drained the node before, by any call, and nodemend never stored that.
func (d deed) redone() bool {
	return d.resent() || (d.taken != nil && strings.HasPrefix(d.taken.call, d.call.Incident.ID+"/") && d.taken.firstKnownAt.IsZero())
}

func (o *oracle) judgeDrain(d deed) {
	match := plainReason.FindStringSubmatch(d.errand.reason)
	if match == nil {
		o.r.fail(labelIsText, d.name, "the reason is %q", d.errand.reason)
		return
	}
	issue, begins := match[1], d.call.Step == step.Drain
	switch {
	case d.hold != nil && (!begins || !d.hold.cancelled):
	case o.r.allows(drainUnstored, d.name, d.resent()):
		d.revive()
	case begins || d.taken == nil:
		if o.r.allows(drainUnstored, d.name, d.redone()) {
			d.reopenReasons()
		}
		unstored := d.taken != nil && d.taken.issue == issue && d.taken.firstKnownAt.IsZero()
		d.hold, d.taken = &hold{issue: issue, call: d.call.ID, asked: d.asked, since: o.r.now}, nil
		d.hold.planned = isPlanned(issue)
		d.hold.fromService = !d.before.Drain && !d.before.Down && d.before.Slurmd && !d.shownDown
		o.judgeGround(d, unstored)
		o.judgeDrainLimits(d)
	case d.call.Step == step.Undrain: // its slurmd did not answer after the resume
		d.revive()
	default:
		o.judgePutBack(d, d.taken)
		d.revive()
	}
	if _, adopts := d.call.With[step.Adopting]; adopts && begins && (!d.hold.planned || d.leadsWithoutOrder()) {
		d.inherit()
	}
	h := d.hold
	if h.forTest() && !strings.HasPrefix(issue, testIssue) {
		h.planned, h.uncounted = isPlanned(issue), d.useApproval(step.Drain)
	}
	h.issue = issue
	h.withRack = h.withRack || strings.HasPrefix(issue, rackIssue)
	if d.action != step.Relabel || begins {
		h.writtenAt, h.knownAt, h.lostAt = o.r.now, time.Time{}, time.Time{}
		h.mayLapse, h.unseenCycle = d.before.Away, false
		h.blurred = h.blurred || o.polledAt.Before(o.slurmctldStart) || o.r.since(o.restartSeenAt) < cluster.SavesWithin
	}
}

// judgePutBack is for a drain that nodemend thinks was lost, though a person ended it.
func (o *oracle) judgePutBack(d deed, h *hold) {
	// Slurm can write its own reason on a resumed node before any poll has shown the resume.
	slurmSetDown := d.before.Down && cluster.Node{Reason: d.before.Reason}.AutomaticReason()
	forgiven := o.r.allows(lookToWrite, d.name, d.raced) ||
		o.r.allows(resumeMissed, d.name, h.blurred || h.moved || slurmSetDown) ||
		o.r.allows(resumeInReboot, d.name, h.rebooting || h.rebootAskedAt.After(h.seenAt)) ||
		o.r.allows(resumeOnPod, d.name, o.r.kube.hidesResume(d.before, h)) ||
		o.r.allows(drainUnstored, d.name, h.knownAt.IsZero())
	o.r.check(staysResumed, d.name, forgiven, "the drain is put back")
}

// judgeGround is for a new hold. unstored: a person ended the last before nodemend knew that it had begun.
func (o *oracle) judgeGround(d deed, unstored bool) {
	switch h := d.hold; {
	case h.forTest():
	case h.planned:
		o.r.check(drainHasGround, d.name, d.useOrder(step.Drain, byHand...) || o.r.allows(drainUnstored, d.name, unstored), "nobody ordered %s", h.issue)
	case strings.HasPrefix(h.issue, rackIssue):
		o.r.check(drainHasGround, d.name, d.inRack && o.rackSuspect(), "nothing is wrong with its rack")
	default:
		o.judgeAlerts(d)
	}
}

// rackSuspect reports whether the rack as a whole, or each of its nodes, has had an alert since its last incident.
func (o *oracle) rackSuspect() bool {
	unalerted := func(name string) bool {
		return !slices.ContainsFunc(o.nodes[name].episodes, func(e *episode) bool {
			return !e.readAt.IsZero() && (e.closedAt.IsZero() || e.closedAt.After(o.rackClosedAt))
		})
	}
	return o.rackAlerted || !slices.ContainsFunc(o.r.nodes[:rackSize], unalerted)
}

// judgeAlerts drops the alerts that are no ground for the drain, rule by rule. One must be left.
func (o *oracle) judgeAlerts(d deed) {
	issue := d.hold.issue
	grounds := slices.DeleteFunc(slices.Clone(d.episodes), func(e *episode) bool { return e.issue != issue || e.readAt.IsZero() })
	o.r.check(drainHasGround, d.name, len(grounds) > 0, "it is drained for %s, with no such alert", issue)
	narrow := func(about rule, what string, drop func(*episode) bool) {
		if left := slices.DeleteFunc(slices.Clone(grounds), drop); len(left) > 0 {
			grounds = left
		} else {
			o.r.check(about, d.name, o.forgivesOldAlert(d, grounds), "it is drained for %s, %s", issue, what)
		}
	}
	narrow(onlyOpenFaults, "which had resolved", func(e *episode) bool { return e.endedBefore(d.asked) })
	if d.changedAt.IsZero() {
		narrow(drainHasGround, "whose alerts were all dealt with", func(e *episode) bool { return e.spent })
	} else {
		narrow(staysResumed, "with no new alert", func(e *episode) bool { return e.spent })
	}
	narrow(ownAlertNoFault, "which its reboot set off", func(e *episode) bool {
		setOff := e.setOff && o.r.since(e.start) < bootLength+time.Minute && d.changedAt.Before(e.start.Add(-time.Minute))
		return setOff && !o.r.allows(senderBehind, d.name, o.r.ahead > 0 && e.readAt.After(d.returnedAt))
	})
	if dead := d.silentAt.After(d.asked.Add(-pollEvery)); issue == staleMount.issue && !dead {
		narrow(oneCause, "while the filesystem is full", func(e *episode) bool { return e.shared })
	}
	for _, e := range grounds {
		if e.lost {
			e.closedAt = time.Time{} // nodemend has taken it up anew
		}
	}
	if o.r.allows(endBeforeStart, d.name, !slices.ContainsFunc(grounds, func(e *episode) bool { return !e.endedBeforeRead() })) {
		for _, e := range grounds {
			e.closedAt = time.Time{} // the hold goes on with its playbook
		}
	}
}

// forgivesOldAlert takes one of the alerts for a new one, if an allowance lets it.
func (o *oracle) forgivesOldAlert(d deed, alerts []*episode) bool {
	for _, e := range slices.Backward(alerts) {
		if o.r.allows(alertAtResume, d.name, e.spent && e.lateForResume) || o.r.allows(clockBehind, d.name, o.wentBackUnseen()) {
			e.spent, e.lateForResume, e.closedAt = false, false, time.Time{}
			return true
		}
	}
	return false
}
