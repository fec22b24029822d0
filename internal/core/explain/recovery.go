package explain

import (
	"fmt"
	"strings"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
)

// JobHit gives the reason and the next step of a job's recovery, before any requeue.
func JobHit(r bus.Recovery, state bus.RecoveryState, why string) (reason, next string) {
	switch state {
	case bus.JobLeft:
		return "the job is not restarted: " + why, fmt.Sprintf("if it hangs, cancel it and submit it again; %s takes no new job", r.Node)
	case bus.JobWaiting:
		return "the restart waits: " + why, "the job is requeued once that has passed"
	}
	return "the job is being requeued", JobNext(state)
}

// JobNext says what follows for a job that is requeued.
func JobNext(state bus.RecoveryState) string {
	if state == bus.JobQueued {
		return "it starts again from the top of its script, once Slurm has nodes for it"
	}
	return "it starts again from the top of its script, on healthy nodes"
}

// WouldDoToJob is the reason of a recovery that is only observed.
func WouldDoToJob(r bus.Recovery, state bus.RecoveryState, why string) string {
	switch state {
	case bus.JobLeft:
		return "would not restart the job: " + why
	case bus.JobWaiting:
		return "would have the restart wait: " + why
	}
	return "would requeue the job, to run again without " + r.Node
}

// ToOwner is the line for a job's output and AdminComment. Slurm garbles quotes.
func ToOwner(r bus.Recovery) string {
	line := fmt.Sprintf("nodemend: node %s is out of service for %s, which is no fault of your program; %s", r.Node, r.Issue, r.Reason)
	if r.Next != "" {
		line += "; " + r.Next
	}
	return strings.NewReplacer(`"`, "", "'", "").Replace(line)
}

// WithLeftJob asks a person about a job that the fault has hit, and that nodemend does not restart by itself.
func (w Wait) WithLeftJob(handle string, job bus.Recovery) Wait {
	w.Reason = fmt.Sprintf("job %s of %s may hang, and %s; %s", job.Job, job.User, job.Reason, w.Reason)
	w.Next = fmt.Sprintf("ask its owner, or requeue every job on the node with: %s "+
		"(to overrule --no-requeue, first run: scontrol update JobId=%s Requeue=1); %s", approve(handle, step.Requeue), job.Job, w.Next)
	return w.needingPerson()
}

// Left asks about such a job while a step waits for the node's jobs.
func (j Jobs) Left(job bus.Recovery) Wait {
	w := j.wait(j.Step + " follows when they end")
	w.State, w.Action = bus.Approval, step.Requeue
	return w.WithLeftJob(j.Handle, job)
}
