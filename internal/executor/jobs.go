package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

const jobsNamed = 5

// jobs passes for a node that has none, and otherwise fails with a description of them. A call with no node
// gets the jobs of its members.
func (e *Executor) jobs(ctx context.Context, calls []Call) []step.Result {
	var names []string
	for _, call := range calls {
		if call.Node == "" {
			names = append(names, call.Members...)
		} else {
			names = append(names, call.Node)
		}
	}
	slices.Sort(names)
	jobs, err := e.Slurm.Jobs(ctx, slices.Compact(names))
	if err != nil {
		return each(calls, func(Call) step.Result { return step.SlurmFailed(err) })
	}
	byNode := map[string][]cluster.Job{}
	for _, job := range jobs {
		for _, name := range job.Nodes {
			byNode[name] = append(byNode[name], job)
		}
	}
	return each(calls, func(call Call) step.Result {
		if call.Node == "" {
			return step.Result{Verdict: step.Pass, Jobs: jobs}
		}
		if jobs := byNode[call.Node]; len(jobs) > 0 {
			return step.Result{Verdict: step.Fail, Summary: describeJobs(jobs), Jobs: jobs}
		}
		return step.Resultf(step.Pass, "the node has no jobs")
	})
}

func describeJobs(jobs []cluster.Job) string {
	var named []string
	for i, job := range jobs {
		if i < jobsNamed {
			named = append(named, job.ID+" of "+job.User)
		} else if i == jobsNamed {
			named = append(named, "...")
		}
	}
	end := "with no time limit"
	if freeAt := cluster.FreeAt(jobs); !freeAt.IsZero() {
		end = "due to end by " + text.Time(freeAt)
	}
	return fmt.Sprintf("%s (%s), %s", text.Count(len(jobs), "job"), strings.Join(named, ", "), end)
}

// noteJobs lets the owner of each job on the node tell a bad node from a bad program.
func (e *Executor) noteJobs(ctx context.Context, call Call) step.Result {
	jobs, err := e.Slurm.Jobs(ctx, []string{call.Node})
	if err != nil {
		return step.SlurmFailed(err)
	}
	r := step.Result{Verdict: step.Pass, Summary: "the node has no jobs", Jobs: jobs}
	if len(jobs) > 0 {
		r.Summary = "a note is in the AdminComment of " + describeJobs(jobs)
	}
	note := fmt.Sprintf("nodemend drained %s for %s in incident %s", call.Node, call.Incident.Issue, call.Incident.ID)
	for _, job := range jobs {
		if call.lapsed() {
			return notStarted(call)
		}
		command, err := e.Slurm.Annotate(ctx, job.ID, note)
		if errors.Is(err, errors.ErrUnsupported) {
			r.Summary = err.Error()
			continue
		}
		if command != "" || err != nil {
			r.Evidence = append(r.Evidence, evidence(command, err))
		}
		if err != nil {
			r.Verdict, r.Summary = step.Unknown, fmt.Sprintf("job %s got no note: %v", job.ID, err)
		}
		if errors.Is(err, cluster.ErrAway) {
			break
		}
	}
	return r
}

// hitJobs reads the jobs that run on each node, and those that have failed there or are leaving it.
func (e *Executor) hitJobs(ctx context.Context, calls []Call) []step.Result {
	all, err := e.Slurm.Attempts(ctx, nil)
	return each(calls, func(call Call) step.Result {
		if err != nil {
			return step.SlurmFailed(err)
		}
		return e.attemptsOn(ctx, call.Node, all, func(job cluster.Attempt) bool {
			return job.Runs() || job.State == cluster.JobFailed || job.State == cluster.JobCompleting
		})
	})
}

// attemptsOn passes with the node's jobs that are wanted, each with its share of the node.
func (e *Executor) attemptsOn(ctx context.Context, node string, all []cluster.Attempt, wanted func(cluster.Attempt) bool) step.Result {
	r := step.Result{Verdict: step.Pass}
	for _, job := range all {
		if !wanted(job) || !slices.Contains(job.Nodes, node) {
			continue
		}
		var err error
		if job.Share, err = e.Slurm.Share(ctx, job, node); err != nil {
			return step.SlurmFailed(err)
		}
		r.Attempts = append(r.Attempts, job)
	}
	return r
}

// requeue finds the running jobs of a node that is to be cleared. The core then restarts each by itself.
// It fails if Slurm would refuse any of them.
func (e *Executor) requeue(ctx context.Context, call Call) step.Result {
	all, err := e.Slurm.Attempts(ctx, nil)
	if err != nil {
		return step.SlurmFailed(err).WithProgress(call.Progress)
	}
	r := e.attemptsOn(ctx, call.Node, all, cluster.Attempt.Runs)
	if r.Verdict != step.Pass {
		return r.WithProgress(call.Progress)
	}
	var refusals []string
	for _, job := range r.Attempts {
		if why := job.WhyNoRequeue(); why != "" {
			refusals = append(refusals, fmt.Sprintf("job %s of %s: %s", job.ID, job.User, why))
		}
	}
	r.Summary = fmt.Sprintf("restarting %d of %s", len(r.Attempts)-len(refusals), text.Count(len(r.Attempts), "job"))
	if len(refusals) > 0 {
		r.Verdict = step.Fail
		r.Summary += "; Slurm refuses " + strings.Join(refusals[:min(len(refusals), jobsNamed)], "; ")
	}
	return r
}
