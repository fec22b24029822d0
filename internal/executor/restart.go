package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

// This file is the fast restart of one job: keep its nodes, requeue it, lift Slurm's wait, and give the nodes back.
//
// The job is never held. Slurm's own wait of two minutes keeps it from starting too soon, and both that wait and the
// reservation end by themselves. So if nodemend dies for good at any point, the job is only slower to start.

const (
	// revokeMargin lies between the end of one attempt and the start of the next. A node refuses a launch
	// that comes in the second in which it revoked the job's credential, and the job then fails.
	revokeMargin = 2 * time.Second
	// Within eagerFor of a change the job is read every eagerEvery, and later every patientEvery or with each poll.
	eagerFor     = 10 * time.Second
	eagerEvery   = 200 * time.Millisecond
	patientEvery = 2 * time.Second
	// launchTakes is how long a new attempt gets to open its output, before a line is written there.
	launchTakes = time.Second
	// followEvery only matters if no poll comes.
	followEvery = time.Minute
)

type restartMemo struct {
	// Told is what the owner was last told.
	Told       string    `json:"told,omitempty"`
	RequeuedAt time.Time `json:"requeued_at,omitzero"`
	// PendingAt is when the old attempt was first seen to have left its nodes.
	PendingAt  time.Time `json:"pending_at,omitzero"`
	HastenedAt time.Time `json:"hastened_at,omitzero"`
	RunningAt  time.Time `json:"running_at,omitzero"`
	// Unkept is set once the job has no reservation of ours.
	Unkept bool `json:"unkept,omitempty"`
}

// restart is one call of the step.
type restart struct {
	Call
	slurm cluster.Scheduler
	memo  restartMemo
	// job is as Slurm shows it now. It has no id if Slurm has forgotten it.
	job      cluster.Attempt
	evidence []bus.Evidence
}

func (e *Executor) restartJobs(ctx context.Context, calls []Call) []step.Result {
	var ids []string
	for _, call := range calls {
		ids = append(ids, call.Restart.Job.ID)
	}
	jobs, err := e.Slurm.Attempts(ctx, ids)
	return each(calls, func(call Call) step.Result {
		if err != nil {
			return step.SlurmFailed(err).WithProgress(call.Progress)
		}
		memo, err := step.Recall[restartMemo](call.Request)
		if err != nil {
			return step.Impossible("%v", err).WithProgress(call.Progress)
		}
		r, hit := &restart{Call: call, slurm: e.Slurm, memo: memo}, call.Restart.Job
		if i := slices.IndexFunc(jobs, func(j cluster.Attempt) bool { return j.ID == hit.ID && j.User == hit.User }); i >= 0 {
			r.job = jobs[i]
		}
		result := r.next(ctx)
		result.Memo, result.Evidence, result.Progress = step.Memo(r.memo), r.evidence, r.Progress
		if r.job.ID != "" {
			result.Attempts = []cluster.Attempt{r.job}
		}
		return result
	})
}

// next goes by what Slurm shows, so it does not matter where an earlier call was cut off.
func (r *restart) next(ctx context.Context) step.Result {
	later := r.job.Restarts > r.Restart.Job.Restarts
	if later && r.Progress == step.Maybe {
		r.requeued()
	}
	switch {
	case r.lapsed():
		return notStarted(r.Call)
	case !later && r.Progress != step.Done && (r.job.Runs() || r.crashed()):
		return r.whileHit(ctx)
	case r.job.ID == "" || r.job.Ended():
		return r.ended(ctx, later)
	case later && r.job.Runs():
		return r.runsAgain(ctx)
	}
	return r.inBetween(ctx, later)
}

func (r *restart) crashed() bool { return r.job.State == cluster.JobFailed && r.Restart.EvenIfFailed }

func (r *restart) requeued() { r.Progress, r.memo.RequeuedAt = step.Done, r.Now }

// whileHit is for the attempt that the fault has hit, which nothing has requeued.
func (r *restart) whileHit(ctx context.Context) step.Result {
	if !r.Stop && !r.withdrawn() {
		return r.requeue(ctx)
	}
	if err := r.giveUp(ctx); err != nil {
		return step.SlurmFailed(err)
	}
	if r.Stop {
		r.tell(ctx, r.Restart.Tell)
	}
	return step.Result{Verdict: step.Again, After: followEvery, OnPoll: true, Summary: "the job is as it was"}
}

// giveUp undoes what a call may have done ahead of a requeue that has not happened.
func (r *restart) giveUp(ctx context.Context) error {
	if err := r.unkeep(ctx); err != nil {
		return err
	}
	r.Progress, r.memo.Unkept = step.NotYet, false
	return nil
}

func (r *restart) requeue(ctx context.Context) step.Result {
	if why := r.job.WhyNoRequeue(); why != "" {
		return r.refused(ctx, step.Impossible("%s", why))
	}
	if !slices.Contains(r.job.Nodes, r.Node) {
		return r.refused(ctx, step.Resultf(step.Fail, "the job no longer has the node %s, and is not restarted", r.Node))
	}
	keep, node, err := r.planKeep(ctx)
	switch {
	case err != nil:
		return step.SlurmFailed(err)
	case !node.StillHeld() || node.Maintenance:
		return r.refused(ctx, stale(node, node.Name != ""))
	}
	r.Progress = step.Maybe
	if err := r.keep(ctx, keep); err != nil {
		return step.SlurmFailed(err)
	}
	r.tell(ctx, r.Restart.Tell)
	if r.withdrawn() {
		return notStarted(r.Call)
	}
	requeue := r.slurm.Requeue
	if r.crashed() {
		requeue = r.slurm.Rerun
	}
	if err := r.note(requeue(ctx, r.job.ID)); errors.Is(err, cluster.ErrAway) {
		return step.SlurmFailed(err)
	} else if err != nil {
		return r.refused(ctx, step.Impossible("Slurm refused the requeue: %s", text.Line(err.Error(), 300)))
	}
	// It stays Maybe until Slurm shows it: a requeue of a job that has just finished does nothing, and succeeds.
	return step.Result{Verdict: step.Again, After: eagerEvery, Recovery: bus.JobRestarting, Summary: "the job is being requeued"}
}

func (r *restart) refused(ctx context.Context, refusal step.Result) step.Result {
	if err := r.giveUp(ctx); err != nil {
		return step.SlurmFailed(err)
	}
	return refusal
}

// inBetween is for a job that is leaving its nodes, or waits for new ones.
func (r *restart) inBetween(ctx context.Context, later bool) step.Result {
	m := &r.memo
	if r.Progress != step.Done {
		return r.notByUs(later)
	}
	if r.Now.Sub(m.RequeuedAt) >= r.Restart.KeepFor {
		if err := r.unkeep(ctx); err != nil {
			return step.SlurmFailed(err)
		}
	}
	switch {
	case !m.HastenedAt.IsZero():
		return r.soon(m.HastenedAt, bus.JobQueued, "the job waits for nodes")
	case !r.job.Waits():
		return r.soon(m.RequeuedAt, bus.JobRestarting, "the job is requeued, and is leaving its nodes")
	case m.PendingAt.IsZero():
		m.PendingAt = r.Now
	}
	if left := m.PendingAt.Add(revokeMargin).Sub(r.Now); left > 0 {
		return step.Result{Verdict: step.Again, After: left, Recovery: bus.JobRestarting, Summary: "the job is requeued, and has left its nodes"}
	}
	if err := r.hasten(ctx); err != nil {
		return step.SlurmFailed(err)
	}
	m.HastenedAt = r.Now
	return r.soon(r.Now, bus.JobQueued, "the job waits for nodes")
}

// notByUs is for a job that is ending by itself, or that Slurm or a person has requeued.
func (r *restart) notByUs(requeued bool) step.Result {
	if requeued {
		return step.Result{Verdict: step.Again, After: followEvery, OnPoll: true, Recovery: bus.JobQueued, Summary: "Slurm or a person has requeued the job"}
	}
	if r.Progress == step.NotYet && !r.Restart.EvenIfFailed {
		return step.Result{Verdict: step.Again, After: followEvery, OnPoll: true}
	}
	return step.Result{Verdict: step.Again, After: patientEvery}
}

// soon has the job read often while it is likely to change, and then with each poll.
func (r *restart) soon(since time.Time, state bus.RecoveryState, summary string) step.Result {
	result := step.Result{Verdict: step.Again, After: followEvery, OnPoll: true, Recovery: state, Summary: summary}
	if waited := r.Now.Sub(since); waited < eagerFor {
		result.After = eagerEvery
	} else if waited < followEvery {
		result.After = patientEvery
	}
	return result
}

// hasten lifts Slurm's wait. If Slurm refuses, the job starts when the wait is over, and its nodes are not kept from it.
func (r *restart) hasten(ctx context.Context) error {
	hit := r.Restart.Job
	if (r.job.State != cluster.JobPending && r.job.State != cluster.JobExpediting) || r.job.Restarts != hit.Restarts+1 {
		return r.unkeep(ctx)
	}
	reserved, err := r.slurm.Reservations(ctx)
	if err != nil {
		return err
	}
	if r.lapsed() {
		return errLapsed
	}
	name := hit.KeepName()
	if reserved[name] == nil || (r.job.Reservation != "" && r.job.Reservation != name) {
		name = ""
	}
	err = r.note(r.slurm.Hasten(ctx, r.job, name))
	if err == nil || errors.Is(err, cluster.ErrAway) {
		return err
	}
	r.job.Reservation = name // one component may have got it
	return r.unkeep(ctx)
}

func (r *restart) runsAgain(ctx context.Context) step.Result {
	if err := r.unkeep(ctx); err != nil {
		return step.SlurmFailed(err)
	}
	on := cluster.Compress(r.job.Nodes)
	if r.Progress == step.Done {
		if r.memo.RunningAt.IsZero() {
			r.memo.RunningAt = r.Now
		}
		if left := r.memo.RunningAt.Add(launchTakes).Sub(r.Now); left > 0 {
			return step.Result{Verdict: step.Again, After: left, Summary: "the job has started"}
		}
		// The new attempt may have overwritten the output that had the first line.
		r.notify(ctx, fmt.Sprintf("nodemend: this job was restarted because its node %s had a fault, and not because of your program", r.Node))
	}
	return step.Resultf(step.Pass, "the job runs again, on %s", on)
}

func (r *restart) ended(ctx context.Context, later bool) step.Result {
	if err := r.unkeep(ctx); err != nil {
		return step.SlurmFailed(err)
	}
	switch {
	case r.job.ID == "":
		return step.Resultf(step.Fail, "the job has ended")
	case later && len(r.job.Nodes) > 0 && r.job.Start.After(r.Restart.Job.Start):
		return step.Resultf(step.Pass, "the job ran again on %s, and has ended as %s", cluster.Compress(r.job.Nodes), r.job.State)
	}
	return step.Resultf(step.Fail, "the job has ended as %s", r.job.State)
}

// tell writes to the job's output and AdminComment. A failure holds nothing up.
func (r *restart) tell(ctx context.Context, words string) {
	if words == "" || words == r.memo.Told {
		return
	}
	if r.job.Runs() {
		r.notify(ctx, words)
	}
	if r.lapsed() {
		return
	}
	if err := r.note(r.slurm.Annotate(ctx, r.job.ID, words)); !errors.Is(err, cluster.ErrAway) {
		r.memo.Told = words
	}
}

// notify writes a line to the job's output. A failure holds nothing up.
func (r *restart) notify(ctx context.Context, line string) {
	if !r.lapsed() {
		_ = r.note(r.slurm.Notify(ctx, r.job, line))
	}
}

// note adds a write to the evidence, and returns its error.
func (r *restart) note(command string, err error) error {
	if command != "" {
		r.evidence = append(r.evidence, evidence(command, err))
	}
	return err
}
