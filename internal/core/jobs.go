package core

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core/explain"
	"github.com/nodemend/nodemend/internal/core/limits"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/lib/times"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// This file waits for a node's jobs. A running job is never ended unless the policy or a person says so.

const (
	// requeueGrace is how long requeued jobs get to leave the node.
	requeueGrace  = 10 * time.Minute
	maxJobsListed = 100
)

// jobs is what an incident knows of the jobs on its node.
type jobs struct {
	// Idle is set once the drained node has been seen to have none.
	Idle bool      `json:"idle,omitempty"`
	Wait *jobsWait `json:"wait,omitempty"`
	// RequeueFailed says why the last requeue left jobs on the node.
	RequeueFailed string `json:"requeue_failed,omitempty"`
	// Requeued is set once lingering jobs have had their one requeue by policy.
	Requeued bool `json:"requeued,omitempty"`
	// MultiNode is set while one of the jobs has several nodes.
	MultiNode bool `json:"multi_node,omitempty"`
	// Sought is the mark from hittingFault for which the jobs have been read.
	Sought string `json:"sought,omitempty"`

	// current is set from a look at the jobs to the next poll.
	current bool
	// seeksAtPoll is set from a reading of the hit jobs that failed to the next poll.
	seeksAtPoll bool
}

type jobsWait struct {
	Since      time.Time `json:"since"`
	Summary    string    `json:"summary"`
	RequeuedAt time.Time `json:"requeued_at,omitzero"`
}

func (j jobs) needLook() bool { return j.Wait == nil || !j.current }

// requeuePossible reports whether a person could end the wait by a requeue.
func (j jobs) requeuePossible() bool {
	return j.Wait != nil && (j.Wait.RequeuedAt.IsZero() || j.RequeueFailed != "")
}

// waitForJobs is how long the node's jobs are waited for.
func (inc *incident) waitForJobs() time.Duration {
	if playbook := inc.playbook(); inc.jobs.MultiNode && playbook.MultiNodeWait > 0 {
		return playbook.MultiNodeWait
	}
	return inc.playbook().JobsWait
}

func (c *Core) lookAtJobs(inc *incident) progress {
	return c.start(inc, ownCheck(step.Jobs))
}

// awaitJobs holds a step back until the node is idle. It looks again with every poll.
func (c *Core) awaitJobs(inc *incident, s rules.Step) progress {
	if inc.jobs.needLook() {
		return c.lookAtJobs(inc)
	}
	wait, playbook := inc.jobs.Wait, inc.playbook()
	requeues := playbook.Requeue && wait.RequeuedAt.IsZero() && c.clock.Since(wait.Since) >= inc.waitForJobs()
	// No job is waited for, let alone requeued, for an action that the gate would not let follow.
	if s.Kind == step.KindAction && (requeues || !inc.run.gateConsulted) {
		d := c.consult(inc, s.Name)
		inc.run.gateConsulted = !d.Skip
		if d.Skip {
			c.logDecision(inc, s.Name, d)
			c.skipDenied(inc)
			return moved
		}
		requeues = requeues && (d.Verdict == rules.Allow || d.Limit != "")
	}
	if requeues || inc.account.Approval.Action == step.Requeue {
		return c.perform(inc, inc.requeueStep())
	}
	return c.wait(inc, c.jobsWait(inc, s.Name))
}

func (c *Core) jobsWait(inc *incident, name string) explain.Wait {
	wait, playbook := inc.jobs.Wait, inc.playbook()
	words := explain.Jobs{Handle: inc.handle(), Step: name, Summary: wait.Summary}
	deadline, leftBy := wait.Since.Add(inc.waitForJobs()), wait.RequeuedAt.Add(requeueGrace)
	switch left := c.leftJob(inc); {
	case inc.jobs.RequeueFailed != "":
		return words.NotRequeued(inc.jobs.RequeueFailed).Till(deadline)
	case left != nil:
		return words.Left(*left).Till(deadline)
	case !wait.RequeuedAt.IsZero() && c.clock.Passed(leftBy):
		return words.Stuck()
	case !wait.RequeuedAt.IsZero():
		return words.Requeued().Till(leftBy)
	case c.clock.Passed(deadline):
		return words.TooLong(inc.waitForJobs())
	}
	w := words.Running(c.clock.ToWall(deadline), playbook.Requeue).Till(deadline)
	// An order can wait for days, but not for jobs that hang on a fault which has come since.
	f := inc.worst(func(f *fault) bool { return f.needsDrain() && f.Plan.AlwaysJobs })
	if f == nil || inc.lead().Order == nil {
		return w
	}
	if hangsAt := times.Latest(wait.Since, f.Since).Add(f.Plan.JobsWait); !c.clock.Passed(hangsAt) {
		return w.Till(hangsAt)
	}
	return words.MayHang(f.Issue).Till(deadline)
}

// sawJobs takes the verdict of a look at the jobs.
func (c *Core) sawJobs(inc *incident, idle bool, summary string) {
	j := &inc.jobs
	j.current = true
	if !idle {
		if inc.account.Grant != nil && !inc.account.Granted(step.Requeue) {
			c.dropGrant(inc)
		}
		j.Wait = cmp.Or(j.Wait, &jobsWait{Since: c.clock.Now})
		j.Wait.Summary = summary
		return
	}
	inc.view.FreeAt = time.Time{}
	c.touchClaimant(inc)
	if j.Wait != nil {
		c.logf(inc, bus.KindSlurm, "the jobs have ended")
		inc.run.MovedAt = c.clock.Now
	}
	if inc.account.Approval.Action == step.Requeue {
		c.lapseApproval(inc, "the jobs have ended")
	}
	j.Wait, j.Idle, j.RequeueFailed = nil, true, ""
}

// noteRequeue restarts the jobs that a requeue has found, and keeps its words if it leaves any running.
func (c *Core) noteRequeue(inc *incident, cl *call, r step.Result) {
	c.requeueAll(inc, cl, r.Attempts)
	inc.jobs.RequeueFailed = ""
	if r.Verdict != step.Pass {
		inc.jobs.RequeueFailed = cmp.Or(r.Summary, "it was not started")
	}
	c.save(inc)
}

// noteJobs tells the owners of the jobs on a node that was just drained for a fault.
func (c *Core) noteJobs(inc *incident) {
	if c.nodeOf(inc).Busy && !inc.hold.IsLent() && inc.lead().Order == nil && inc.ending == nil {
		c.startSide(inc, ownStep(step.NoteJobs))
	}
}

// listJobs adds the jobs that a step saw to those that the incident shows.
func (c *Core) listJobs(inc *incident, seen []cluster.Job) {
	if len(seen) == 0 {
		return
	}
	inc.jobs.MultiNode = slices.ContainsFunc(seen, func(job cluster.Job) bool { return len(job.Nodes) > 1 })
	listed := slices.Clip(inc.view.Jobs)
	for _, job := range seen {
		if entry := (bus.Job{ID: job.ID, User: text.Line(job.User, 64)}); len(listed) < maxJobsListed && !slices.Contains(listed, entry) {
			listed = append(listed, entry)
		}
	}
	if freeAt := cluster.FreeAt(seen); len(listed) != len(inc.view.Jobs) || !freeAt.Equal(inc.view.FreeAt) {
		inc.view.Jobs, inc.view.FreeAt = listed, freeAt
		c.save(inc)
	}
}

// jobsLingerAt is when the node's jobs have stayed too long, under a playbook that limits that even if no step needs
// an idle node; zero for never. A job that hangs on dead hardware would otherwise hold the node, unseen, to its time
// limit.
func (c *Core) jobsLingerAt(inc *incident) time.Time {
	playbook := inc.playbook()
	if !playbook.AlwaysJobs || !inc.holds() || inc.hold.IsLent() || !c.nodeOf(inc).Busy {
		return time.Time{}
	}
	return inc.hold.Since.Add(inc.waitForJobs())
}

func (c *Core) jobsLinger(inc *incident) bool {
	at := c.jobsLingerAt(inc)
	return !at.IsZero() && c.clock.Passed(at)
}

// jobsNeedPerson reports whether jobs linger, or one that the fault has hit is left alone.
func (c *Core) jobsNeedPerson(inc *incident) bool { return c.jobsLinger(inc) || c.leftJob(inc) != nil }

// atRest reports whether the run has no step of its own coming that could end the jobs.
func (inc *incident) atRest() bool {
	if cl := inc.calls.active(); cl != nil || inc.isStopped() {
		return inc.isStopped() || cl.Case != nil
	}
	return inc.run.State == remedying && inc.account.Grant == nil && inc.jobs.Wait == nil
}

// endLingeringJobs requeues them once, if the policy or a person says so, and the gate agrees.
func (c *Core) endLingeringJobs(inc *incident) progress {
	asked := inc.account.Approval.Action == step.Requeue
	byPolicy := inc.playbook().Requeue && !inc.jobs.Requeued && c.jobsLinger(inc)
	if (!asked && !byPolicy) || !inc.atRest() || !c.jobsNeedPerson(inc) || c.obstacle(inc, acts) != nil {
		return nothing
	}
	requeue, d := inc.requeueStep(), c.consult(inc, step.Requeue)
	c.logDecision(inc, step.Requeue, d)
	inc.jobs.Requeued = true
	if asked {
		inc.account.Approval = limits.Approval{}
	}
	c.save(inc)
	if d.Verdict == rules.Allow || (asked && !d.Verdict.Final()) {
		c.startSide(inc, requeue)
	}
	return moved
}

// tellOfJobs adds lingering jobs to the wait of an incident that waits for something else.
func (c *Core) tellOfJobs(inc *incident, w explain.Wait) explain.Wait {
	switch left := c.leftJob(inc); {
	case !c.jobsNeedPerson(inc):
		return w
	case inc.jobs.RequeueFailed != "":
		return w.WithFailedRequeue(inc.handle(), inc.jobs.RequeueFailed)
	case left != nil:
		return w.WithLeftJob(inc.handle(), *left)
	}
	return w.WithLingeringJobs(inc.handle(), inc.waitForJobs())
}

// askAboutJobs asks for an approval to requeue them, in an incident that has nothing else to do.
func (c *Core) askAboutJobs(inc *incident, w explain.Wait) explain.Wait {
	if !c.jobsNeedPerson(inc) {
		return w
	}
	if w.State != bus.Attention {
		w.State = bus.Approval
	}
	w.Action = step.Requeue
	return c.tellOfJobs(inc, w)
}
