package executor

import (
	"context"
	"slices"

	"github.com/nodemend/nodemend/internal/step"
)

type pairMemo struct {
	Asked bool `json:"asked,omitempty"`
	// Failed is the run with a first partner, which may itself be the bad one.
	Failed *part `json:"failed,omitempty"`
	round
}

// testPair runs NCCL between the node and a borrowed partner. It fails only if it does so with two.
func (e *Executor) testPair(ctx context.Context, req step.Request) step.Result {
	memo, err := step.Recall[pairMemo](req)
	if err != nil {
		return step.Impossible("%v", err)
	}
	partner := step.Borrow{SameRack: req.With["partner"] == "same-rack"}
	switch {
	case len(memo.Parts) > 0 || req.Stop:
	case !memo.Asked:
		if obstacle := e.cannotRun(ctx, req, []string{req.Node}); obstacle != nil {
			return *obstacle
		}
		return borrowing(pairMemo{Asked: true}, partner)
	case len(req.Peers) == 0 && memo.Failed != nil:
		return step.Impossible("it failed with one partner (%s), and no second could be had to rule that one out", memo.Failed)
	case len(req.Peers) == 0:
		return step.Impossible("no partner could be had")
	default:
		memo.next(req.Now, []string{req.Node, req.Peers[0]})
		return planned(req, memo, "running with "+req.Peers[0])
	}
	req.With = map[string]string{step.AsPair: "yes"}
	r := e.play(ctx, req, step.NCCL, &memo.round)
	if r.Verdict != step.Pass || req.Stop {
		r.Memo = step.Memo(memo)
		return r
	}
	run := memo.Parts[0]
	if run.Verdict == step.Fail && memo.Failed == nil {
		memo.Failed, memo.Parts = run, nil
		partner.Avoid = slices.Clone(req.Peers)
		again := borrowing(memo, partner)
		again.Summary = "slow with " + req.Peers[0] + "; trying a second partner"
		again.Evidence, again.Speeds = r.Evidence, r.Speeds
		again.Release = req.Peers
		return again
	}
	return step.Result{Verdict: run.Verdict, Summary: run.String(), Blame: run.Blame, Blind: run.Blind, Permanent: run.Permanent, Evidence: r.Evidence, Speeds: r.Speeds}
}
