package core

import (
	"fmt"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core/explain"
	"github.com/nodemend/nodemend/internal/core/hold"
	"github.com/nodemend/nodemend/internal/lib/times"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// This file joins an incident to its hold: it starts the writes that package hold asks for, and takes their answers.

// beginHold follows the decision to drain the node.
func (c *Core) beginHold(inc *incident, issue string, loan hold.Loan) {
	inc.hold = &hold.Hold{Issue: issue, Loan: loan}
	inc.view.DrainReason = hold.Reason(issue, c.clock.Wall)
}

// relabel gives a held node the reason of another issue.
func (c *Core) relabel(inc *incident, issue string) progress {
	inc.view.DrainReason = hold.Reason(issue, c.clock.Wall)
	relabel := ownStep(step.Relabel)
	relabel.With = map[string]string{"issue": issue}
	return c.start(inc, relabel)
}

// drainLanded follows the drain that begins a hold.
func (c *Core) drainLanded(inc *incident, drain *call) {
	if inc.drainsWithRack() {
		inc.account.Redate(c.usageOf(inc), inc.key, c.clock.Now) // it was charged when its rack was allowed
	}
	c.confirmDrain(inc)
	c.noteJobs(inc)
	c.inherit(inc, drain)
}

// confirmDrain records that Slurm has just shown the node drained under our reason.
func (c *Core) confirmDrain(inc *incident) {
	if !inc.drained() {
		inc.view.DrainedAt = times.Earliest(inc.view.DrainedAt, c.clock.Now)
		c.recallDevices(inc)
	}
	inc.hold.Confirm(inc.view.Node, c.nodes, c.clock.Now)
	c.wantPollIf(c.nodes.JustRestarted())
	c.cover(inc, c.clock.Now)
	c.touchClaimant(inc)
}

// cover notes that the node was the incident's at that moment. Alerts that had come by then open no new incident.
func (c *Core) cover(inc *incident, moment time.Time) {
	if inc.hold.IsLent() && inc.ending == nil {
		return // a hold for a test deals with no fault
	}
	inc.evidence.CoveredAt = times.Latest(inc.evidence.CoveredAt, moment)
	for _, f := range inc.faults {
		for i, a := range f.Alerts {
			if a.Fresh && !a.Seen.After(moment) {
				f.Alerts[i].Fresh = false
				c.save(inc)
			}
		}
	}
}

// slurmAnswered takes the verdict of one of the core's own steps. A write that changes the hold passes or stays unknown.
func (c *Core) slurmAnswered(inc *incident, cl *call, r step.Result) {
	switch name, passed := cl.Step.Name, r.Verdict == step.Pass; {
	case name == step.Jobs:
		c.sawJobs(inc, passed, r.Summary)
	case name == step.Requeue:
		inc.jobs.Wait.RequeuedAt, inc.jobs.current = c.clock.Now, false
		c.noteRequeue(inc, cl, r)
	case !passed:
		c.stop(inc, stop{Why: name + " failed: " + r.Summary})
	case name == step.Relabel:
		inc.hold.Issue = cl.Step.With["issue"]
	case name == step.Reserve:
		inc.account.Grant.Reserved = true
	case name == step.Unreserve:
		inc.hold.Reservation.Made = false
	case name == step.LetSleep:
		inc.hold.Exemption = hold.NotExempt
		c.leftovers.Lift(inc.view.Node)
	case name == step.Undrain:
		c.endCleared(inc)
	}
}

// keepHold finishes a write to Slurm before the run goes on. Keeping a hold is no new action, so no pause or limit stops it.
func (c *Core) keepHold(inc *incident) progress {
	switch side := inc.calls.Side; {
	case c.leftovers.Removing(inc.view.Node):
		return c.wait(inc, explain.RemovingLeftover())
	case side == nil && (inc.undraining() || (inc.calls.hasBegun(step.Drain) && !inc.isStopped())):
		return c.drive(inc)
	case side == nil:
		return nothing
	case c.onlyObservesNow(inc):
		inc.calls.Side = nil
		c.wait(inc, explain.ObserveMode())
	case !side.flight.out:
		c.send(inc, side)
	}
	return waiting
}

func (c *Core) startSide(inc *incident, s rules.Step) {
	inc.calls.Side = c.newCall(inc, s)
	c.touch(inc)
}

func (c *Core) sideAnswered(inc *incident, r step.Result) {
	cl := inc.calls.Side
	defer func() { inc.calls.Side = nil }()
	if cl.Step.Name == step.HitJobs {
		c.sawHitJobs(inc, r)
		return
	}
	inc.live.pollAfter = c.clock.Now
	if inc.purposeOf(cl) == forIdentity {
		c.lookedAtHost(inc, cl, r)
		return
	}
	c.logResult(inc, cl, r)
	inc.hold.Answered(cl.Step.Name, r, c.clock.Now)
	switch name, passed := cl.Step.Name, r.Verdict == step.Pass; {
	case name == step.Redrain && passed:
		c.confirmDrain(inc)
	case name == step.Redrain:
		inc.live.awaitsPoll = true
	case name == step.Requeue:
		c.noteRequeue(inc, cl, r)
		c.out.WantPoll = true
	case name == step.KeepAwake && passed:
		c.setPowerWarning("")
	case name == step.KeepAwake && inc.hold.Exemption == hold.ExemptFailed:
		c.setPowerWarning("power saving will shut down the nodes that nodemend holds: " + r.Summary)
	}
}

func (c *Core) setPowerWarning(warning string) {
	if warning == c.notes.PowerWarning {
		return
	}
	if warning != "" {
		c.warn(warning)
	}
	c.notes.PowerWarning = warning
	c.saveNotes()
}

// reconcile compares a held node with a poll, and does what follows.
func (c *Core) reconcile(inc *incident, poll cluster.Snapshot) {
	if !inc.isNode() || !inc.holds() || inc.ending != nil {
		return
	}
	if inc.hold.WatchReservation(inc.view.Node, poll) {
		c.logf(inc, bus.KindSlurm, "slurmctld has restarted, and does not show the node's reservation")
	}
	if inc.calls.Side != nil || inc.undraining() {
		c.noteAway(inc)
		c.noteStillHeld(inc, poll.Began)
		return
	}
	node, before := c.nodeOf(inc), *inc.hold
	overwrite := c.overwrittenBy(node)
	found := inc.hold.Reconcile(hold.Poll{
		Nodes: c.nodes, Node: inc.view.Node, Now: c.clock.Now, Enforce: c.settings.Enforce, Overwritten: overwrite != nil,
		RebootEnded: !inc.evidence.Reboot.Until.IsZero(), Moving: inc.moving(), CaseOpen: inc.view.Report != "",
	})
	c.noteHoldChanges(inc, before)
	switch found.Status {
	case hold.Held:
		c.cover(inc, poll.Began)
	case hold.Overwritten:
		c.takeOverwrite(inc, node, overwrite)
	case hold.Lost:
		c.noteLoss(inc, found, before)
	case hold.TakenOver:
		c.end(inc, outcomeTakenOver, fmt.Sprintf("somebody else has taken the node over: Slurm shows %s", node))
	case hold.Resumed:
		c.end(inc, outcomeTakenOver, "somebody resumed the node")
	}
	c.startWrite(inc, found)
}

// noteAway notes that the node is powered down or gone, from a reading that is not reconciled. By the next one that
// is, the node may be back without its drain.
func (c *Core) noteAway(inc *incident) {
	if inc.isNode() && !c.nodes.IsUp(inc.view.Node) {
		c.markAway(inc)
	}
}

// noteStillHeld takes from a poll that is not reconciled that the node was still ours, and that Slurm has saved the drain.
func (c *Core) noteStillHeld(inc *incident, pollBegan time.Time) {
	if !c.nodeOf(inc).StillHeld() {
		return
	}
	if !inc.undraining() {
		c.cover(inc, pollBegan)
	}
	if rewriting := inc.calls.Side != nil && inc.calls.Side.Step.Name == step.Redrain; !rewriting && inc.hold.NoteSaved(pollBegan) {
		c.save(inc)
	}
}

// notePoweredDown is noteAway for a poll that is dropped.
func (c *Core) notePoweredDown(nodes []cluster.Node) {
	for _, node := range nodes {
		if inc := c.open[node.Name]; inc != nil && node.Off {
			c.markAway(inc)
		}
	}
}

func (c *Core) markAway(inc *incident) {
	if inc.holds() && !inc.hold.Away {
		inc.hold.Away, inc.hold.Disturbed = true, true
		c.save(inc)
	}
}

func (c *Core) noteHoldChanges(inc *incident, before hold.Hold) {
	h := inc.hold
	if *h != before {
		c.save(inc)
	}
	if before.Host != "" && before.Host != h.Host { // a pod on another host is another machine
		c.logf(inc, bus.KindSlurm, "the node has moved from the host %s to %s", before.Host, h.Host)
		inc.outdateEvidence()
		c.touch(inc)
	}
	if before.Registration != h.Registration {
		c.logf(inc, bus.KindSlurm, "slurmd has registered less than the node is configured with: Slurm shows %s", c.nodeOf(inc))
	}
}

func (c *Core) noteLoss(inc *incident, found hold.Finding, before hold.Hold) {
	switch {
	case found.Write != "":
		c.logf(inc, bus.KindSlurm, "the drain was lost to %s: Slurm shows %s; it is put back", found.Cause, c.nodeOf(inc))
		inc.jobs.Idle = false
	case !before.Missing:
		c.logf(inc, bus.KindSlurm, "the drain was lost to %s, and is not put back in observe mode: Slurm shows %s", found.Cause, c.nodeOf(inc))
	}
}

func (c *Core) startWrite(inc *incident, found hold.Finding) {
	write := ownStep(found.Write)
	if found.Status == hold.Overwritten {
		write.With = map[string]string{step.Adopting: c.nodeOf(inc).Reason}
	}
	switch found.Write {
	case "":
	case step.NoteJobs:
		c.noteJobs(inc)
	default:
		c.startSide(inc, write)
	}
}
