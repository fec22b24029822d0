package core

import (
	"fmt"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/text"
)

// requeueGrace is how long requeued jobs get to leave the node.
const requeueGrace = 10 * time.Minute

type jobsWait struct {
	Since      time.Time `json:"since"`
	Summary    string    `json:"summary"`
	RequeuedAt time.Time `json:"requeued_at,omitzero"`
}

// awaitJobs holds a step back until the node is idle. It looks again with every poll.
func (c *Core) awaitJobs(inc *incident, name string) bool {
	if inc.Jobs == nil || !inc.jobsAreKnown {
		return c.start(inc, ownStep(step.Jobs, step.KindCheck), roleJobs)
	}
	jobs, playbook := inc.Jobs, inc.playbook()
	deadline := jobs.Since.Add(playbook.JobsWait)
	s := status{state: bus.Waiting, reason: fmt.Sprintf("%s waits for %s", name, jobs.Summary), ownDeadline: true}
	switch {
	case !jobs.RequeuedAt.IsZero():
		s.next = name + ", once the requeued jobs have left"
		if c.reached(inc, jobs.RequeuedAt.Add(requeueGrace)) {
			s.state, s.next = bus.Attention, "the requeue did not free the node; end the jobs with scancel, and "+name+" follows"
		}
	case inc.Approved == step.Requeue || (playbook.Requeue && c.reached(inc, deadline)):
		return c.perform(inc, ownStep(step.Requeue, step.KindAction), roleRequeue)
	case c.reached(inc, deadline):
		s.state, s.action = bus.Approval, step.Requeue
		s.reason = fmt.Sprintf("%s has waited %s for %s", name, text.Duration(playbook.JobsWait), jobs.Summary)
		s.next = fmt.Sprintf("it goes on when they end; to requeue them now: nodemend approve %s --action requeue", inc.view.Node)
	case playbook.Requeue:
		s.next = fmt.Sprintf("%s when they end; at %s they are requeued", name, text.Time(deadline))
	default:
		s.next = fmt.Sprintf("%s when they end; at %s a person is asked", name, text.Time(deadline))
	}
	c.show(inc, s)
	return false
}

func (c *Core) sawJobs(inc *incident, idle bool, summary string) {
	inc.jobsAreKnown = true
	if !idle && inc.Grant != nil && inc.Grant.Action != step.Requeue {
		c.dropGrant(inc)
	}
	switch {
	case idle:
		if inc.Jobs != nil {
			c.logf(inc, bus.KindSlurm, "the jobs have ended")
			inc.MovedAt = c.now
		}
		inc.Jobs, inc.Idle = nil, true
	case inc.Jobs == nil:
		inc.Jobs = &jobsWait{Since: c.now, Summary: summary}
	default:
		inc.Jobs.Summary = summary
	}
}
