package executor

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

type rackMemo struct {
	Asked bool `json:"asked,omitempty"`
	round
}

// checkRack runs a node's check on every node of a rack, or NCCL across them all.
func (e *Executor) checkRack(ctx context.Context, req step.Request) step.Result {
	memo, err := step.Recall[rackMemo](req)
	if err != nil {
		return step.Impossible("%v", err)
	}
	nodes := req.Members
	if req.Loads {
		nodes = req.Peers
	}
	switch {
	case memo.Number > 0 || req.Stop:
	case req.Loads && !memo.Asked:
		return borrowing(rackMemo{Asked: true}, step.Borrow{Rack: true})
	case len(nodes) == 0:
		return step.Impossible("no node of the rack could be had for it")
	case e.Commands[req.Step] == nil && step.Lookup(req.Step).SpansNodes:
		memo.next(req.Now, nodes)
		return planned(req, memo, "")
	default:
		memo.next(req.Now, slices.Collect(slices.Chunk(nodes, 1))...)
		return planned(req, memo, "")
	}
	r := e.play(ctx, req, req.Step, &memo.round)
	if r.Verdict != step.Pass || req.Stop {
		r.Memo = step.Memo(memo)
		return r
	}
	verdict := judgeRack(req, &memo.round, r.Evidence)
	verdict.Speeds = r.Speeds
	return verdict
}

// judgeRack passes a rack on which no more nodes than tolerated did not pass. Each of those becomes
// an event, so that one bad node neither keeps the rest out nor goes back with them.
func judgeRack(req step.Request, r *round, evidence []bus.Evidence) step.Result {
	tolerated, _ := strconv.Atoi(req.With["tolerate"]) // the loader has checked it
	failed, unknown := r.with(step.Fail), r.with(step.Unknown)
	others := slices.Concat(failed, unknown)
	var names []string
	for _, p := range others {
		names = append(names, p.Nodes...)
	}
	var result step.Result
	switch {
	case len(others) == 0:
		result = step.Resultf(step.Pass, "it passes on the whole rack")
	case len(others) <= tolerated && len(others) < len(r.Parts):
		result = step.Resultf(step.Pass, "it passes on all but %s, left to their own incidents", cluster.Compress(names))
		for _, p := range others {
			result.Events = append(result.Events, bus.Event{
				At: req.Now, Name: step.EventCheckFailed, Status: bus.Firing, Node: p.Nodes[0],
				Labels: map[string]string{"check": req.Step}, Summary: p.Summary,
			})
		}
	case len(failed) > tolerated || len(unknown) == 0:
		result = step.Resultf(step.Fail, "it fails on %s, such as %s", describeShare(failed, r), failed[0])
		result.Blame = failed[0].Blame
		for _, p := range failed {
			result.Blame = result.Blame.Worse(p.Blame)
		}
	default:
		result = step.Resultf(step.Unknown, "it cannot tell on %s, such as %s", describeShare(unknown, r), unknown[0])
		result.Permanent = unknown[0].Permanent
	}
	result.Evidence = evidence
	return result
}

func describeShare(parts []*part, r *round) string {
	if len(r.Parts) == 1 {
		return "the rack"
	}
	return fmt.Sprintf("%d of %s", len(parts), text.Count(len(r.Parts), "node"))
}
