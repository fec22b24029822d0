package executor

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/probe/compare"
	"github.com/nodemend/nodemend/internal/step"
)

// The findings of nccl-rack.
const (
	findingPairs = "nccl by pairs"
	findingRack  = "nccl by rack"
)

const (
	stageAllPairs stage = "testing pairs"
	stageAll      stage = "testing the good nodes together"
	// maxPairings bounds how often the nodes change partners, until there are enough pairs to compare each with.
	maxPairings = 3
)

// rackTest is the memo of nccl-rack, on the node that runs it for all.
type rackTest struct {
	Asked bool `json:"asked,omitempty"`
	stagedTest
	Pairings int `json:"pairings,omitempty"`

	Nodes []string `json:"nodes,omitempty"`
	// Suspects are still to be tested with a good node.
	Suspects []string `json:"suspects,omitempty"`
	// Pairs has each node's last run in a pair, and Rounds counts those.
	Pairs  map[string]*part `json:"pairs"`
	Rounds map[string]int   `json:"rounds"`

	// Alone is set for a node that has no other to be tested with, and borrows one. Borrowed is that test's memo.
	Alone    bool            `json:"alone,omitempty"`
	Borrowed json.RawMessage `json:"borrowed,omitempty"`
}

// testRack blames a node only if it is slow with a partner that has passed.
func (e *Executor) testRack(ctx context.Context, req step.Request) step.Result {
	t, err := step.Recall[rackTest](req)
	switch {
	case err != nil:
		return step.Impossible("%v", err)
	case t.Alone:
		return e.testAlone(ctx, req, t.Borrowed)
	case t.Stage != "" || req.Stop:
	case req.Outcome != nil:
		return req.Outcome.Result()
	case slices.Contains(req.Checks.Skip, step.NCCL):
		return nothingToRun(skippedFinding(findingPairs), skippedFinding(findingRack))
	case !t.Asked:
		return borrowing(rackTest{Asked: true}, step.Borrow{SameStep: true})
	case len(req.Peers) == 0:
		return e.testAlone(ctx, req, nil)
	default:
		t.Nodes = slices.SortedFunc(slices.Values(append([]string{req.Node}, req.Peers...)), cluster.CompareNames)
		t.Pairs, t.Rounds = map[string]*part{}, map[string]int{}
		t.pairUp(req)
		return planned(req, t, t.describe(t.Stage))
	}
	test := req
	if t.Stage != stageAll {
		test.With = map[string]string{step.OverNetwork: "yes"}
	}
	r := e.play(ctx, test, step.NCCL, &t.round)
	if r.Verdict == step.Pass && !req.Stop {
		played := r
		r = t.advance(req)
		if r.Verdict == step.Again {
			r.Summary, r.Progress = t.describe(t.Stage), step.Maybe
		}
		r.Evidence, r.Speeds = played.Evidence, played.Speeds
	}
	r.Memo = step.Memo(t)
	return r
}

func (e *Executor) testAlone(ctx context.Context, req step.Request, memo json.RawMessage) step.Result {
	req.Memo = memo
	r := e.testPair(ctx, req)
	if r.Memo != nil {
		memo = r.Memo
	}
	r.Memo = step.Memo(rackTest{Alone: true, Borrowed: memo})
	if r.Verdict == step.Pass || r.Verdict == step.Fail {
		run := &part{Part: step.Part{Verdict: r.Verdict, Summary: r.Summary}}
		if len(r.Speeds) > 0 {
			run.Speed = &r.Speeds[0]
		}
		r.Findings = []bus.Finding{findingOf(findingPairs, run, 1), {Step: findingRack, Verdict: step.Skipped, Summary: "no other node of its rack was being tested"}}
	}
	return r
}

// pairUp gives each node a new partner. An odd one is left over.
func (t *rackTest) pairUp(req step.Request) {
	shift := t.Pairings % len(t.Nodes)
	ring := slices.Concat(t.Nodes[shift:], t.Nodes[:shift])
	t.Pairings++
	t.begin(req, stageAllPairs, slices.Collect(slices.Chunk(ring[:len(ring)/2*2], 2))...)
}

// good lists the nodes that have passed in a pair.
func (t *rackTest) good() []string {
	return slices.DeleteFunc(slices.Clone(t.Nodes), func(node string) bool {
		return t.Pairs[node] == nil || t.Pairs[node].Verdict != step.Pass || slices.Contains(t.Suspects, node)
	})
}

// advance takes in a finished round, and plans the next or gives the verdict.
func (t *rackTest) advance(req step.Request) step.Result {
	if unsure := t.with(step.Unknown); t.Unsure < maxUnsure && slices.ContainsFunc(unsure, func(p *part) bool { return !p.Permanent }) {
		t.Unsure++
		t.repeat(req.Now, unsure)
		return step.Result{Verdict: step.Again, After: unsureDelay}
	}
	switch t.Stage {
	case stageAll:
		return t.verdict(req, t.Parts[0])
	case stagePairs:
		for _, p := range t.Parts {
			if summary, cut := strings.CutSuffix(p.Summary, compare.NoWitness); cut {
				p.Summary, p.Blame = summary, step.BlameHardware // its partner has just passed
			}
			t.note(p.Nodes[1], p)
		}
	default:
		if t.takePairs() {
			t.pairUp(req)
			return step.Result{Verdict: step.Again}
		}
	}
	switch good := t.good(); {
	case len(t.Suspects) > 0 && len(good) > 0:
		var pairs [][]string
		pairs, t.Suspects = withPartners(t.Suspects, good)
		t.begin(req, stagePairs, pairs...)
	case len(good) >= 2:
		t.begin(req, stageAll, good)
	default:
		return t.verdict(req, nil)
	}
	return step.Result{Verdict: step.Again}
}

func (t *rackTest) note(node string, run *part) {
	t.Pairs[node] = run
	t.Rounds[node]++
}

// takePairs reports whether the nodes should change partners, since a pair has passed with nothing to judge it by.
func (t *rackTest) takePairs() (again bool) {
	var passed []string
	for _, p := range t.Parts {
		for _, node := range p.Nodes {
			t.note(node, p)
		}
		if p.Verdict == step.Pass {
			passed = append(passed, p.Nodes...)
			again = again || (p.Speed != nil && !p.Speed.Compared)
		}
	}
	// Wrong values, or a hang, count even if the next partner does not bring them out.
	again = again && len(t.Parts) > 1 && t.Pairings < maxPairings && len(passed) == 2*len(t.Parts)
	if !again {
		t.Suspects = slices.DeleteFunc(slices.Clone(t.Nodes), func(node string) bool { return slices.Contains(passed, node) })
	}
	return again
}

// verdict takes the run of all good nodes, if there was one.
func (t *rackTest) verdict(req step.Request, all *part) step.Result {
	outcomes := map[string]step.Outcome{}
	for _, node := range t.Nodes {
		outcomes[node] = t.outcomeOf(node, all)
	}
	r := outcomes[req.Node].Result()
	delete(outcomes, req.Node)
	r.Outcomes = outcomes
	return r
}

func (t *rackTest) outcomeOf(node string, all *part) step.Outcome {
	pair := t.Pairs[node]
	if pair == nil {
		return step.Outcome{Verdict: step.Unknown, Summary: "no other node has passed, so it had no partner"}
	}
	o := step.Outcome{Verdict: pair.Verdict, Summary: pair.String(), Blame: pair.Blame, Findings: []bus.Finding{findingOf(findingPairs, pair, t.Rounds[node])}}
	switch {
	case pair.Verdict == step.Fail && slices.Contains(t.Suspects, node):
		o.Summary, o.Blame = "no pair passes, so no node is to blame; "+o.Summary, step.BlameSetting
	case pair.Verdict == step.Fail:
		o.Summary = fmt.Sprintf("it fails with the good node %s: %s", pair.Nodes[0], pair.Summary)
	case pair.Verdict == step.Pass && all != nil:
		o.Verdict, o.Summary = all.Verdict, all.String()
		o.Findings = append(o.Findings, findingOf(findingRack, all, 1))
		if all.Verdict == step.Fail {
			o.Summary, o.Blame = "nodes that pass in pairs fail together, so no node is to blame; "+o.Summary, step.BlameSetting
		}
	}
	return o
}

func findingOf(name string, run *part, rounds int) bus.Finding {
	t := tally{Finding: bus.Finding{Step: name, Rounds: rounds - 1}}
	t.add(run)
	if len(run.Nodes) > 0 {
		t.Summary = run.String()
	}
	return t.Finding
}
