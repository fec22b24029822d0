package executor

import (
	"context"

	"github.com/nodemend/nodemend/internal/step"
)

// A provider may restart a machine in stages, such as off and then on. This file sees those through.

// goesOn reports whether a provider's restart wants another call.
func goesOn(result step.Result) bool { return result.Verdict == step.Again && result.Memo != nil }

// keepStage has the provider's memo committed before its next call.
func (r *rebooter) keepStage(result step.Result) step.Result {
	r.memo.Stage, r.memo.RequestedAt = result.Memo, r.Now
	result.Memo, result.MayBeOff = step.Memo(r.memo), true
	return result
}

// dropStage follows a provider's refusal after its first stage, and has that committed before the next method
// is asked. After a crash the provider would otherwise say that nothing has happened.
func (r *rebooter) dropStage(refusal step.Result, next int) step.Result {
	r.memo.Stage = nil
	if refusal.Away == "" { // one that is only away keeps its place
		r.memo.Method = next
	}
	return step.Result{Verdict: step.Again, Summary: r.memo.StagedBy + ": " + refusal.Summary, Evidence: refusal.Evidence, Memo: step.Memo(r.memo)}
}

// finishStages comes before any look at Slurm, so that an outage of Slurm leaves no machine off.
// The wait for the boot begins when the provider has ended.
func (r *rebooter) finishStages(ctx context.Context) step.Result {
	method := r.memo.StagedBy
	restart := r.Restarts[method]
	if restart == nil {
		return step.Impossible("%s had begun and is no longer configured, so see whether the machine is off", method).WithProgress(r.Progress)
	}
	if r.lapsed() {
		return notStarted(r.Call)
	}
	req := r.Request
	req.Memo = r.memo.Stage
	result := restart(ctx, req)
	switch {
	case goesOn(result):
		return r.keepStage(result)
	case result.Progress == step.NotYet:
		r.memo.Stage = nil
		return r.repeat("it did not happen, so it is asked for")
	case result.Verdict != step.Pass:
		result.Memo = nil
		return result
	}
	return r.asked(method, result.Progress, result.Evidence)
}
