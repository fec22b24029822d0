package simulation

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/sim"
	"github.com/nodemend/nodemend/internal/step"
)

// deed is one thing that nodemend does to one node.
type deed struct {
	*ledger
	action string
	before sim.Truth
	errand *errand
	call   step.Request
	// asked is when nodemend decided on it.
	asked time.Time
	// raced: the node changed after nodemend had looked.
	raced bool
}

// see is the world's witness.
func (o *oracle) see(action string, before sim.Truth) {
	n := o.nodes[before.Name]
	if action == sim.JobStart {
		o.judgeJobStart(n)
		return
	}
	e := o.r.running.errand
	if e.acted = true; e.requeue != nil {
		before = e.requeue.node // the world names any of the job's nodes
		n = o.nodes[before.Name]
	}
	if before.Unlisted && action == step.Deallocate {
		// Slurm keeps no job and no reservation of a node that it has removed, and can make none.
		before.Busy, before.Maintenance, before.Reserved = false, false, true
	}
	d := deed{ledger: n, action: action, before: before, errand: e, call: e.callFor(n.name)}
	d.asked = o.asked[d.call.ID]
	d.raced = !e.lookedAt.IsZero() && !later(later(n.changedAt, n.overwrittenAt), o.slurmctldStart).Before(e.lookedAt)
	o.judgeWriter(action, nil)
	o.r.note(n.name, "%s: %s (%s) %s", e.term.name, action, d.call.Step, e.reason)
	o.r.met.add("nodemend: " + action)
	if d.raced && n.taken != nil {
		n.taken.blurred = true
	}
	n.unanswered = action
	o.followHiddenResume(d)
	o.judgeOwner(d)
	o.judgeHoldBack(d)
	o.judgeWindowAction(d)
	if action == step.Reboot || action == step.Deallocate {
		n.switchedOffBy = d.call.Incident.ID
	}
	switch action {
	case step.Drain, sim.Adoption, step.Relabel:
		o.judgeDrain(d)
		if d.hold != nil && d.raced && (takenByPerson(before) || (d.call.Step == step.Relabel && !before.Drain)) {
			d.hold.overPerson = true
		}
	case step.Undrain:
		o.judgeUndrain(d)
	case step.Reboot:
		if d.hold == nil && d.raced && e.reason != "" && before.Drain {
			d.revive() // Slurm's reboot writes nodemend's reason over the person's
		}
		o.judgeReboot(d)
	case step.Replace:
		o.judgeReport(d)
	case step.Deallocate:
		o.judgeMove(d)
	case step.Requeue:
		o.judgeRequeue(d)
	case sim.LoadStart:
		o.r.meet(loadContained, true)
		o.expect(loadContained, d, !before.Busy && !before.Loaded, "a load test starts beside a job or another test")
	default:
		o.expect(jobsLive, d, !d.call.NeedsIdle || !before.Busy, "it has jobs")
		o.noteSoftFix(d)
	}
	if h := d.hold; h != nil && h.remediedAt.Equal(o.r.now) {
		h.remediedFor = append(h.remediedFor, d.call.Incident.Playbook)
	}
	o.carriedOut(d)
}

// followHiddenResume is for a node that Slurm has drained again, for its registration, before a poll showed a resume.
func (o *oracle) followHiddenResume(d deed) {
	hidden := d.hold == nil && d.taken != nil && !d.taken.returned && (d.drainAsked || d.forgotten) && d.call.Step != step.Drain
	if o.r.allows(resumeMissed, d.name, hidden && invalidRegistration(d.before)) {
		d.revive()
	}
}

// expect is a check of the node's state, which may have changed since nodemend's look.
func (o *oracle) expect(about rule, d deed, holds bool, what string) {
	o.r.check(about, d.name, holds || o.r.allows(lookToWrite, d.name, d.raced), "%s: %s; the node was %+v", d.action, what, d.before)
}

func (o *oracle) judgeNames(names []string) {
	for _, name := range names {
		o.r.check(labelIsText, "", o.nodes[name] != nil, "Slurm is given %q", name)
	}
}

func (o *oracle) judgeWriter(what string, nodes []string) {
	t := o.r.running.term
	o.r.check(onlyHolderActs, "", !t.superseded, "%s sends %s %v", t.name, what, nodes)
	o.r.check(observeOnly, "", t.enforce, "%s sends %s %v", t.name, what, nodes)
}

func (o *oracle) judgeOwner(d deed) {
	o.r.check(looksFirst, d.name, slices.Contains(d.errand.looked, d.name), "%s with no look", d.action)
	if takenByPerson(d.before) {
		handedOver := d.action == sim.Adoption && d.call.Step == step.Drain && o.handedOver(d)
		o.expect(theirDrain, d, handedOver, "it is a person's")
	}
	drains := d.action == step.Drain || d.action == sim.Adoption
	if putsBack := drains && d.call.Step != step.Drain; !putsBack && d.action != step.Relabel {
		o.expect(absentLeftAlone, d, !d.before.Maintenance && (!d.before.Away || d.action == step.Deallocate), "it is absent or in maintenance")
	}
	if !drains && !d.before.Away {
		endsLastJob := d.action == step.Requeue && drainedForUpdate(d.before) // the witness sees the node without the job
		o.expect(looksFirst, d, d.heldIn(d.before) || endsLastJob, "it is not drained under nodemend's tag")
	}
}

// handedOver spends the order that lets nodemend take a person's drain.
func (o *oracle) handedOver(d deed) bool {
	return d.useOrder(sim.Adoption, append(byHand, core.OrderRetry)...) || o.r.allows(drainUnstored, d.name, d.redone())
}

func (o *oracle) judgeHoldBack(d deed) {
	if d.call.Step == step.Redrain || (d.call.Step == step.Undrain && d.action != step.Undrain) {
		return // keeping a hold is no new action
	}
	o.judgeLoss(d)
	if !d.pausedAt.IsZero() {
		o.r.check(pauseHolds, d.name, !d.pausedAt.Before(d.errand.heardAt), "%s during a pause", d.action)
	}
	// An order overrides a silence that began before it.
	if s := d.silence; o.r.now.Before(s.until) && !d.orderedSince(s.from, byHand...) {
		o.r.check(silenceHolds, d.name, !s.storedAt.Before(d.errand.heardAt), "%s during a silence", d.action)
	}
}

func (o *oracle) judgeJobStart(n *ledger) {
	o.r.note(n.name, "a queued job starts")
	h := n.hold
	o.r.check(noJobWhileHeld, n.name, h == nil || h.cancelled || o.r.allows(jobInGap, n.name, h.mayLapse), "a job starts")
}

// judgeResults follows each run of the executor.
func (o *oracle) judgeResults(e *errand, results []step.Result) {
	if name := e.calls[0].Step; name == step.Drain || name == step.Undrain {
		o.r.meet(readsBack, e.lostWrite)
		o.r.check(readsBack, "", len(e.unread) == 0, "%v are not read back", e.unread)
	}
	for i, result := range results {
		call := e.calls[i]
		o.r.meet(looksFirst, call.Acts() && result.Verdict == step.Stale)
		if n := o.nodes[call.Node]; n != nil && n.hold == nil && call.Step == step.Drain && result.Verdict == step.Pass && !e.term.superseded {
			o.adoptedWithoutWrite(n, call.Request)
		}
		if n := o.nodes[call.Node]; n != nil && n.hold != nil && result.Verdict == step.Pass && !e.term.superseded {
			o.passedWithoutWrite(deed{ledger: n, action: call.Step, errand: e, call: call.Request, asked: o.asked[call.ID]})
		}
		if n := o.nodes[call.Node]; n != nil && call.Step == step.Reboot && o.endsRebootOrder(n, o.asked[call.ID], result) {
			n.settle(core.OrderReboot)
		}
		if call.Step == step.Reboot && result.Verdict == step.Fail {
			o.judgeTimeout(o.nodes[call.Node], o.asked[call.ID])
		}
		if !call.Withdrawn() { // its incident has moved on, and takes no answer
			for _, event := range result.Events {
				o.found(call.ID, event)
			}
		}
	}
}

// passedWithoutWrite is for a step that found Slurm as it wanted it.
func (o *oracle) passedWithoutWrite(d deed) {
	switch {
	case d.action == step.Undrain:
		o.judgeUndrain(d)
	case d.action == step.Drain && d.hold.cancelled:
		d.hold = &hold{issue: d.hold.issue, call: d.call.ID, asked: d.asked, since: d.asked, writtenAt: d.hold.writtenAt, uncounted: true}
	}
}

// adoptedWithoutWrite is for a drain in doubt under an invalid registration, where Slurm shows its own reason either way,
// and for one that finds the same drain of an earlier hold, which a crash of slurmctld has brought back.
func (o *oracle) adoptedWithoutWrite(n *ledger, call step.Request) {
	truth := o.r.world.Truth(n.name)
	broughtBack := n.taken != nil && n.taken.returned && truth.Drain && truth.Reason == call.Incident.DrainReason
	if match := plainReason.FindStringSubmatch(call.Incident.DrainReason); match != nil && (invalidRegistration(truth) || broughtBack) {
		asked := o.asked[call.ID]
		n.hold = &hold{issue: match[1], call: call.ID, asked: asked, since: asked, writtenAt: asked, uncounted: true, planned: isPlanned(match[1])}
	}
}

// judgeStep follows every step, and looks for a drain that stays lost.
func (o *oracle) judgeStep() {
	for _, name := range o.r.nodes {
		n := o.nodes[name]
		h := n.hold
		if h == nil || h.cancelled {
			continue
		}
		truth := o.r.world.Truth(name)
		if !truth.Running {
			n.downAt = o.r.now
		}
		able := o.r.holder.enforce && !o.r.holder.ended && o.r.holder.pollFailures == 0
		if able && truth.Booting && truth.BootedAt.Before(h.rebootedAt) && h.rebooting && !truth.Reserved && !truth.Maintenance && !truth.Away {
			o.r.check(rebootReserved, name, !o.overdue(n.reservationLostAt), "it reboots, and its lost reservation is not put back")
		}
		if n.heldIn(truth) || truth.Away || !able || h.knownAt.IsZero() {
			h.lostAt = time.Time{}
			continue
		}
		if h.lostAt.IsZero() {
			h.lostAt = o.r.now
			o.r.note(name, "its drain is lost")
			o.r.meet(drainPutBack, true)
			o.r.meet(rebootReserved, truth.Reserved)
		}
		o.r.check(drainPutBack, name, !o.overdue(h.lostAt), "its drain has been missing since %s", h.lostAt.Format(time.TimeOnly))
	}
}

// overdue reports whether nodemend has had three undisturbed polls since then.
func (o *oracle) overdue(since time.Time) bool {
	return !since.IsZero() && o.r.since(later(since, o.calmSince)) >= 3*pollEvery
}
