package core

import (
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core/explain"
	"github.com/nodemend/nodemend/internal/core/limits"
	"github.com/nodemend/nodemend/internal/lib/lists"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// This file runs the recovery of a job: one step, called until the job runs again or has ended. Until the requeue,
// each call needs what an action of the faulty node's incident needs. After it the recovery goes on by itself.

const (
	// followJobFor is how long a requeued job is followed while it waits for nodes.
	followJobFor = 7 * 24 * time.Hour
	// retryJobAfter follows a call that Slurm did not answer, unless a poll comes first.
	retryJobAfter = 5 * time.Second
	// extraSpares are offered beyond those that a job needs, since the last poll may be behind.
	extraSpares = 16
)

// recovery is what is done about one attempt of a job.
type recovery struct {
	// view has its times on the wall clock.
	view bus.Recovery
	StoredRecovery

	sequence int
	entries  []bus.Entry
	dirty    bool
	// out is set while a call is unanswered, and armed if that call may requeue the job.
	out, armed bool
	// leaving is set while the job was last seen on its way out of its nodes.
	leaving bool
	// due is when the next call goes out, or with onPoll at the next poll if that is sooner.
	due    time.Time
	onPoll bool
}

func (c *Core) advanceRecoveries() {
	for _, r := range c.recoveries.open {
		c.isolate("the recovery "+r.view.ID, func() { c.advanceRecovery(r) })
	}
}

func (c *Core) advanceRecovery(r *recovery) {
	inc := c.byID[r.view.Incident]
	if r.out && r.armed && (inc == nil || inc.ending != nil || c.obstacle(inc, acts) != nil) {
		c.out.Withdrawn = append(c.out.Withdrawn, r.callID())
		r.armed = false
	}
	if r.out || !c.clock.Passed(r.due) {
		return
	}
	r.due, r.onPoll = c.clock.Now.Add(time.Minute), true // in case of a panic below
	c.moveRecovery(r, inc)
}

// moveRecovery closes a recovery that is due, or sends its next call. inc is nil once the node's incident has closed.
func (c *Core) moveRecovery(r *recovery, inc *incident) {
	switch untouched := r.Progress == step.NotYet && r.view.State != bus.JobQueued; {
	case untouched && inc == nil:
		c.closeRecovery(r, bus.JobEnded, "the incident of "+r.view.Node+" has ended, and the job was not restarted")
	case !c.settings.Enforce && !r.view.Observed:
		c.observeRecovery(r, untouched)
	case r.view.State == bus.JobQueued && c.clock.Wall.Sub(r.view.OpenedAt) > followJobFor && r.Progress != step.Maybe:
		c.closeRecovery(r, bus.JobEnded, "the job still waits in the queue, and nodemend follows it no longer")
	case r.Progress == step.Done || r.view.State == bus.JobQueued || r.leaving || inc == nil:
		c.sendRestart(r, nil, false)
	default:
		c.decideRestart(r, inc)
	}
}

// observeRecovery is for one that began in enforce mode. If it has touched nothing, it waits for that mode to come back.
func (c *Core) observeRecovery(r *recovery, untouched bool) {
	if !untouched {
		c.closeRecovery(r, bus.JobEnded, "nodemend now only observes, and leaves the job to Slurm; if the reservation "+r.Job.KeepName()+" exists, it ends by itself")
	} else if r.view.State != bus.JobLeft {
		reason, next := explain.JobHit(r.view, bus.JobWaiting, explain.ObserveMode().Reason)
		c.showJob(r, bus.JobWaiting, reason, next)
	}
}

// isStillHit judges the job again if the fault's ground has changed, as when a dead node answers again.
func (c *Core) isStillHit(r *recovery, inc *incident) bool {
	f := inc.fault(r.view.Issue)
	if f == nil || r.Cause.Order != "" || c.groundOf(inc, f) == "" || c.groundOf(inc, f) == r.Cause.Ground {
		return true
	}
	why, isHit := c.causeFor(inc, f, r.Job)
	if isHit {
		r.Cause = why
		c.saveJob(r)
	}
	return isHit
}

// decideRestart is for a job that has not been seen requeued.
func (c *Core) decideRestart(r *recovery, inc *incident) {
	switch {
	case c.isStillHit(r, inc):
	case r.Progress == step.NotYet:
		c.closeRecovery(r, bus.JobEnded, "the node answers again, and the job does not have its faulty device")
		return
	default:
		c.sendRestart(r, nil, false) // to learn whether the requeue has happened
		return
	}
	state, why := c.judgeRestart(r, inc)
	if r.view.Observed {
		c.closeRecovery(r, state, explain.WouldDoToJob(r.view, state, why))
		return
	}
	if state != bus.JobRestarting || r.view.State != state {
		reason, next := explain.JobHit(r.view, state, why)
		c.showJob(r, state, reason, next)
	}
	c.sendRestart(r, inc, state == bus.JobRestarting)
}

// judgeRestart says whether the job is restarted now, waits or is left alone, and why.
func (c *Core) judgeRestart(r *recovery, inc *incident) (bus.RecoveryState, string) {
	switch f, obstacle := inc.fault(r.view.Issue), c.obstacle(inc, acts); {
	case r.Cause.Objection != "":
		return bus.JobLeft, r.Cause.Objection
	case obstacle != nil:
		return bus.JobWaiting, obstacle.Reason
	case inc.ending != nil || !inc.drained() || (r.Cause.Order == "" && (f == nil || c.groundOf(inc, f) == "")):
		return bus.JobWaiting, "the fault has to be confirmed again"
	}
	switch d := c.askAboutJob(r, inc); d.Verdict {
	case rules.Allow:
		return bus.JobRestarting, ""
	case rules.Wait:
		return bus.JobWaiting, r.Account.Decided.Reason
	default:
		return bus.JobLeft, d.Reason
	}
}

func (c *Core) askAboutJob(r *recovery, inc *incident) rules.Decision {
	q, job := c.question(c.usageOf(inc), inc, step.Requeue), r.Job
	q.Job = &rules.GateJob{
		ID: job.ID, User: job.User, Account: job.Account, Partition: job.Partition, Nodes: len(job.Nodes), GPUs: job.GPUs, Restarts: job.Restarts,
		Requeues: c.recoveries.requeuesSince(job, c.clock.Now.Add(-q.Limits.Requeue.Window())), Crashed: !job.Runs(),
	}
	d, _ := c.policy.Decide(q) // an error comes with a denial that says so
	if r.Cause.ByPerson {
		d = limits.Approval{Action: step.Requeue, PastLimits: true}.Apply(d)
	}
	if r.Account.Decide(step.Requeue, d, true) {
		c.logJob(r, bus.Entry{Kind: bus.KindGate, Step: step.Requeue, Verdict: string(d.Verdict), Text: d.Reason})
	}
	return d
}

// showJob also wakes the node's incident, which asks a person about a job that is left.
func (c *Core) showJob(r *recovery, state bus.RecoveryState, reason, next string) {
	v := &r.view
	reason = text.Line(reason, maxEntryText)
	if v.State == state && v.Reason == reason {
		return
	}
	if inc := c.byID[v.Incident]; inc != nil && (v.State == bus.JobLeft) != (state == bus.JobLeft) {
		c.touch(inc)
	}
	v.State, v.Reason, v.Next = state, reason, next
	c.logJob(r, bus.Entry{Kind: bus.KindState, Verdict: string(state), Text: reason})
}

func (c *Core) closeRecovery(r *recovery, state bus.RecoveryState, reason string) {
	c.showJob(r, state, reason, "")
	r.view.ClosedAt = c.clock.Wall
	c.recoveries.open = lists.Without(c.recoveries.open, r)
	c.saveJob(r)
}

func (c *Core) logJob(r *recovery, entry bus.Entry) {
	entry.At, entry.Revision, entry.Text = c.clock.Wall, c.policy.Revision, text.Line(entry.Text, maxEntryText)
	r.entries = append(r.entries, entry)
	c.saveJob(r)
}

func (c *Core) saveJob(r *recovery) {
	if !r.dirty {
		r.dirty = true
		c.recoveries.changed = append(c.recoveries.changed, r)
	}
}
