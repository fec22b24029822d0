package executor

import (
	"context"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

// A resumed node shows NOT_RESPONDING until slurmctld has pinged it: usually for under a second.
const (
	resumeTimeout   = 2 * time.Minute
	resumeLookEvery = 500 * time.Millisecond
)

type undrainMemo struct {
	ResumedAt time.Time `json:"resumed_at"`
}

// undrain resumes the nodes that are still ours in one call, and watches them until they answer.
func (e *Executor) undrain(ctx context.Context, calls []Call) []step.Result {
	before, err := e.Slurm.Look(ctx, nodesOf(calls))
	if err != nil {
		return each(calls, func(call Call) step.Result { return step.SlurmFailed(err).WithProgress(call.Progress) })
	}
	results := make([]step.Result, len(calls))
	var ready []int
	var names []string
	for i, call := range calls {
		node, known := before[call.Node]
		switch {
		case !known || node.Off:
			results[i] = stale(node, known)
		case node.Invalid() && node.StillHeld():
			results[i] = step.Impossible("the checks pass, but slurmd registers less than the node is configured with; "+
				"compare slurmd -C and slurmd -G with slurm.conf and gres.conf, and restart slurmd: Slurm shows %s", node)
		case !node.Held() && call.Progress != step.NotYet:
			results[i] = e.watchResumed(ctx, call, node)
		case !node.Held() || node.Maintenance:
			results[i] = stale(node, known)
		case node.NotResponding || node.Rebooting:
			results[i] = step.Resultf(step.Unknown, "the node is not resumed while its slurmd is absent: Slurm shows %s", node)
		case call.Progress != step.NotYet || call.withdrawn():
			// The resume never landed, or slurmctld lost it. A fault or a pause may have come since, so the core decides again.
			results[i] = step.Result{Verdict: step.Again, Memo: step.Memo(undrainMemo{})}
		default:
			ready = append(ready, i)
			names = append(names, call.Node)
		}
	}
	if len(ready) == 0 {
		return results
	}

	var w write
	w.command, w.err = e.Slurm.Resume(ctx, names)
	after, err := e.Slurm.Look(ctx, names)
	for _, i := range ready {
		node, known := after[calls[i].Node]
		switch {
		case err != nil:
			results[i] = step.SlurmFailed(err).WithProgress(step.Maybe)
		case node.Held() && w.err != nil:
			results[i] = w.failed()
		case !known || node.Held():
			results[i] = stale(node, known)
		default:
			results[i] = e.watchResumed(ctx, calls[i], node)
		}
		results[i].Evidence = append(w.evidence(), results[i].Evidence...)
	}
	return results
}

func (e *Executor) watchResumed(ctx context.Context, call Call, node cluster.Node) step.Result {
	if node.TakenOut() {
		return stale(node, true)
	}
	if !node.Down && !node.NotResponding {
		r := step.Resultf(step.Pass, "Slurm shows %s", node.State)
		if strings.Contains(node.State, "MAINT") && !node.Maintenance {
			r.Summary += "; that reservation is nodemend's own, and goes next"
		}
		r.Node = &node
		return r
	}
	memo, err := step.Recall[undrainMemo](call.Request)
	if err != nil || memo.ResumedAt.IsZero() {
		memo.ResumedAt = call.Now
	}
	if waited := call.Now.Sub(memo.ResumedAt); waited < resumeTimeout {
		return step.Result{
			Verdict: step.Again, Summary: "resumed; waiting for slurmd to answer", Progress: step.Done,
			After: max(resumeLookEvery, waited/4), Memo: step.Memo(memo),
		}
	}
	if call.lapsed() {
		return notStarted(call).WithProgress(step.Done)
	}
	command, err := e.Slurm.Drain(ctx, []string{call.Node}, call.Incident.DrainReason)
	r := step.Impossible("slurmd did not answer within %s of the resume, so the node is drained again", text.Duration(resumeTimeout))
	if err != nil {
		r = step.SlurmFailed(err).WithProgress(step.Done)
	} else {
		node.Drain, node.Reason = true, call.Incident.DrainReason
		r.Node = &node
	}
	r.Evidence = []bus.Evidence{evidence(command, err)}
	return r
}
