package core

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/lib/times"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// This file says which jobs a node's fault has hit, and opens a recovery for each.

// alertLag is how long before its alert a fault may have crashed a job.
const alertLag = 5 * time.Minute

// cause is why a job is to be restarted. It is that of one node's incident.
type cause struct {
	// Ground is rules.RestartConfirmed or rules.RestartDead, or empty if Order is set.
	Ground string `json:"ground,omitempty"`
	// Order is the id of the node's requeue, which is for all of its jobs. ByPerson is set if a person approved that.
	Order    string `json:"order,omitempty"`
	ByPerson bool   `json:"by_person,omitempty"`
	// EvenIfFailed is set if the job is restarted though it has crashed.
	EvenIfFailed bool `json:"even_if_failed,omitempty"`
	// Objection says why the job is left alone nonetheless.
	Objection string `json:"objection,omitempty"`
}

// groundOf says on what ground the fault restarts the jobs that it has hit, or gives "".
func (c *Core) groundOf(inc *incident, f *fault) string {
	switch {
	case f.Cleared || !f.needsDrain() || !inc.drained() || inc.hold.IsLent() || inc.ending != nil:
	case inc.evidence.Dead && slices.Contains(f.Plan.Restart, rules.RestartDead):
		return rules.RestartDead
	case slices.Contains(f.Plan.Restart, rules.RestartConfirmed) && c.isConfirmed(f):
		return rules.RestartConfirmed
	}
	return ""
}

// isConfirmed reports whether the node's own evidence shows the fault. A check that cannot see it may have failed
// for something harmless to a job, such as heat, so it counts only where it is ground enough for a report.
func (c *Core) isConfirmed(f *fault) bool {
	e := f.Evidence
	if e.Failed == nil || !e.Blame.IsHardware() || e.MayBeGone || c.clock.Since(e.FailedAt) > f.Plan.FailureLasts() {
		return false
	}
	sees := func(a alert) bool { return len(a.SeenBy) == 0 || slices.Contains(a.SeenBy, e.Failed.Name) }
	return slices.ContainsFunc(f.Alerts, sees) || (len(f.Plan.Remedies) > 0 && f.Plan.Remedies[0].Replaces())
}

// hittingFault returns the worst fault that restarts jobs now, or nil. The mark changes whenever the jobs must be read again.
func (c *Core) hittingFault(inc *incident) (f *fault, mark string) {
	f = inc.worst(func(f *fault) bool { return inc.isNode() && c.groundOf(inc, f) != "" })
	if f == nil {
		return nil, ""
	}
	return f, fmt.Sprint(f.Issue, " ", c.groundOf(inc, f), " ", len(f.subject().All()), " ", inc.observed)
}

// seekHitJobs reads the node's jobs, once for each fault that restarts them.
func (c *Core) seekHitJobs(inc *incident) progress {
	if _, mark := c.hittingFault(inc); mark == "" || mark == inc.jobs.Sought || inc.jobs.seeksAtPoll || c.onlyObservesNow(inc) {
		return nothing
	}
	c.startSide(inc, ownCheck(step.HitJobs))
	return moved
}

// sawHitJobs takes the answer to the call of seekHitJobs.
func (c *Core) sawHitJobs(inc *incident, r step.Result) {
	f, mark := c.hittingFault(inc)
	inc.jobs.seeksAtPoll = r.Verdict != step.Pass
	if inc.jobs.seeksAtPoll || f == nil {
		return
	}
	inc.jobs.Sought = mark
	c.save(inc)
	for _, job := range r.Attempts {
		why, isHit := c.causeFor(inc, f, job)
		if isHit {
			c.recoverJob(inc, f, job, why)
		}
	}
}

func (c *Core) causeFor(inc *incident, f *fault, job cluster.Attempt) (why cause, isHit bool) {
	why = cause{Ground: c.groundOf(inc, f), EvenIfFailed: job.WantsRestart || slices.Contains(f.Plan.Restart, rules.RestartCrashed)}
	if !c.mayBeHit(f, job, why.EvenIfFailed) {
		return why, false
	}
	has, known := hasFaultyPart(job.Share, f.subject())
	switch {
	case why.Ground != rules.RestartDead && known && !has:
		return why, false
	case job.WhyNoRequeue() != "":
		why.Objection = job.WhyNoRequeue()
	case !job.Runs() && !why.EvenIfFailed:
		why.Objection = "it has crashed, and was not submitted with --comment=" + cluster.RestartComment
	case why.Ground != rules.RestartDead && !known:
		why.Objection = "it is not known to have the faulty device or the whole node"
	case c.recoveries.requeuesSince(job, f.Since) > 0:
		why.Objection = "it has been restarted once since this fault began"
	}
	return why, true
}

// mayBeHit leaves out a job that ended long before the fault. One that is still leaving its nodes may have
// ended well, so it is followed only if a crash would restart it.
func (c *Core) mayBeHit(f *fault, job cluster.Attempt, evenIfFailed bool) bool {
	if job.State == cluster.JobCompleting && !evenIfFailed {
		return false
	}
	return job.Runs() || !job.End.Before(c.clock.ToWall(f.Since).Add(-alertLag))
}

// hasFaultyPart reports whether a job with that share of the node has what is faulty, and whether that can be told.
func hasFaultyPart(share cluster.Share, subject step.Subject) (has, known bool) {
	named := subject.All()
	allByIndex := len(named) > 0
	for _, device := range named {
		index, err := strconv.Atoi(device.GPU)
		if err == nil && slices.Contains(share.GPUs, index) {
			return true, true
		}
		allByIndex = allByIndex && err == nil
	}
	switch {
	case len(share.GPUs) > 0 && allByIndex:
		return false, true
	case share.Whole:
		return true, true
	}
	return false, len(share.GPUs) == 0 && share.NodeGPUs > 0
}

// requeueStep is the node's requeue, which finds its jobs for requeueAll.
func (inc *incident) requeueStep() rules.Step {
	s := ownStep(step.Requeue)
	if inc.account.Approval.Action == step.Requeue {
		s.With = map[string]string{step.ByPerson: "true"}
	}
	return s
}

// requeueAll restarts the jobs that the node's requeue has found.
func (c *Core) requeueAll(inc *incident, cl *call, jobs []cluster.Attempt) {
	for _, job := range jobs {
		c.recoverJob(inc, inc.lead(), job, cause{Order: cl.ID, ByPerson: cl.Step.With[step.ByPerson] != "", Objection: job.WhyNoRequeue()})
	}
}

// recoverJob opens the attempt's recovery. If it has one that has touched nothing yet, a stronger cause takes that over.
func (c *Core) recoverJob(inc *incident, f *fault, job cluster.Attempt, why cause) {
	r := c.recoveries.of(job, inc.observed)
	switch {
	case r == nil:
		r = c.openRecovery(inc, f, job)
		if r == nil {
			return
		}
	case r.view.Closed() || r.Progress == step.Done || (why.Order == "" && (why.Objection != "" || r.view.State != bus.JobLeft)):
		return
	}
	r.view.Node, r.view.Incident, r.view.Issue = inc.view.Node, inc.view.ID, f.Issue
	r.Job, r.Cause, r.due = job, why, time.Time{}
	c.logJob(r, bus.Entry{Kind: bus.KindPlan, Text: fmt.Sprintf("its node %s is out for %s, in incident %s", inc.view.Node, f.Issue, inc.view.ID)})
	c.logf(inc, bus.KindPlan, "job %s of %s is hit; to follow it: nodemend explain --job %s", job.ID, r.view.User, job.ID)
}

// openRecovery returns nil if the incident has had one for the job.
func (c *Core) openRecovery(inc *incident, f *fault, job cluster.Attempt) *recovery {
	id := fmt.Sprintf("%s%s-%d-%s", bus.RecoveryPrefix, job.ID, job.Restarts, inc.view.ID)
	if inc.observed {
		id += "-observed"
	}
	if c.recoveries.byID[id] != nil {
		return nil
	}
	r := &recovery{view: bus.Recovery{
		ID: id, Job: job.ID, Attempt: job.Restarts, User: text.Line(job.User, 64), Account: text.Line(job.Account, 64), Partition: text.Line(job.Partition, 64),
		Nodes: cluster.Compress(job.Nodes), NodeCount: len(job.Nodes), GPUs: job.GPUs, State: bus.JobWaiting, Observed: inc.observed,
		StartedAt: job.Start, HitAt: times.Latest(c.clock.ToWall(f.Since), job.Start), OpenedAt: c.clock.Wall,
	}}
	for _, part := range job.Parts {
		if part.Number != job.ID {
			r.view.Numbers = append(r.view.Numbers, part.Number)
		}
	}
	if f.Order != nil {
		r.view.HitAt = c.clock.Wall // it ran well until now
	}
	r.Job = job
	c.recoveries.add(r)
	return r
}

// leftJob returns a job that the incident's fault has hit, and that waits for a person; or nil.
func (c *Core) leftJob(inc *incident) *bus.Recovery {
	for _, r := range c.recoveries.open {
		if r.view.Incident == inc.view.ID && r.view.State == bus.JobLeft && r.Job.Runs() {
			return &r.view
		}
	}
	return nil
}
