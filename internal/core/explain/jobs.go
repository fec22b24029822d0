package explain

import (
	"fmt"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

// Jobs describes a step's wait for the jobs on its node. Each method gives one stage of it.
type Jobs struct {
	Handle, Step string
	// Summary names the jobs.
	Summary string
}

func (j Jobs) wait(next string) Wait {
	return Wait{Kind: bus.WaitJobs, State: bus.Waiting, OwnDeadline: true, Reason: fmt.Sprintf("%s waits for %s", j.Step, j.Summary), Next: next}
}

// Running is the wait up to a deadline on the wall clock, at which the jobs are requeued or a person is asked.
func (j Jobs) Running(deadline time.Time, requeue bool) Wait {
	then := "a person is asked"
	if requeue {
		then = "they are requeued"
	}
	return j.wait(fmt.Sprintf("%s when they end; at %s %s", j.Step, text.Time(deadline), then))
}

func (j Jobs) askToRequeue() Wait {
	w := j.wait("it goes on when they end; to requeue them now: " + approve(j.Handle, step.Requeue))
	w.State, w.Action = bus.Approval, step.Requeue
	return w
}

// TooLong asks a person, after the deadline.
func (j Jobs) TooLong(waited time.Duration) Wait {
	w := j.askToRequeue()
	w.Reason = fmt.Sprintf("%s has waited %s for %s", j.Step, text.Duration(waited), j.Summary)
	return w
}

// MayHang asks a person before the deadline, since the node has got a fault.
func (j Jobs) MayHang(issue string) Wait {
	w := j.askToRequeue()
	w.Reason += fmt.Sprintf("; the node has got the fault %s meanwhile, so they may hang", issue)
	return w
}

// Requeued is the wait for requeued jobs to leave.
func (j Jobs) Requeued() Wait { return j.wait(j.Step + ", once the requeued jobs have left") }

// Stuck tells a person that they have not left.
func (j Jobs) Stuck() Wait {
	w := j.wait("the requeue did not free the node; end the jobs with scancel, and " + j.Step + " follows")
	w.State = bus.Attention
	return w
}

// NotRequeued tells a person that Slurm refused the requeue.
func (j Jobs) NotRequeued(why string) Wait {
	w := j.wait(j.Step + " follows when they end")
	w.Action = step.Requeue
	return w.WithFailedRequeue(j.Handle, why)
}

// WithFailedRequeue asks a person, since only one may overrule a job's owner.
func (w Wait) WithFailedRequeue(handle, why string) Wait {
	w.State = bus.Attention
	w.Reason = fmt.Sprintf("the requeue did not work (%s); %s", why, w.Reason)
	w.Next = fmt.Sprintf("end the jobs with scancel, or try again with: %s "+
		"(to overrule --no-requeue, first run: scontrol update JobId=ID Requeue=1); %s", approve(handle, step.Requeue), w.Next)
	return w
}

// WithLingeringJobs tells a person of jobs that are still on a node long after its drain.
func (w Wait) WithLingeringJobs(handle string, after time.Duration) Wait {
	w.Reason = fmt.Sprintf("jobs are still on the node %s after its drain, and may hang; %s", text.Duration(after), w.Reason)
	w.Next = fmt.Sprintf("to requeue the jobs: %s; %s", approve(handle, step.Requeue), w.Next)
	return w.needingPerson()
}

// needingPerson asks for attention, unless the wait already asks for an approval.
func (w Wait) needingPerson() Wait {
	if w.State != bus.Approval {
		w.State = bus.Attention
	}
	return w
}
