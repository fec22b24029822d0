package executor

import (
	"context"
	"fmt"
	"slices"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

const (
	// eventBadNode is raised for each node that a bisection convicts.
	eventBadNode = "NCCLBadNode"
	// A run needs two nodes, so a failing group smaller than this cannot be halved.
	smallestHalved = 4
	// maxUnsure is how often a run that could not tell is repeated.
	maxUnsure = 2
)

const (
	stageWhole    stage = "reproducing it on the rack"
	stageHalves   stage = "testing halves"
	stageTogether stage = "testing together the halves that passed apart"
	stagePairs    stage = "testing each suspect with a good node"
	stageRest     stage = "verifying the rest"
)

// bisection is the memo of nccl-bisect. Each borrowed node is in one of its lists, or in a run.
type bisection struct {
	Asked bool `json:"asked,omitempty"`
	stagedTest

	Failing  [][]string `json:"failing,omitempty"`
	Together [][]string `json:"together,omitempty"`
	Suspects []string   `json:"suspects,omitempty"`
	Good     []string   `json:"good,omitempty"`
	// Witnesses holds a node of each half that passed. They stay for the last run, which so crosses
	// every link between those halves.
	Witnesses []string `json:"witnesses,omitempty"`
	// Bad holds the slow pairs, partner first. Nobody is convicted until the rest has passed.
	Bad []*part `json:"bad,omitempty"`
	// Acquitted counts the suspects that passed with a good node.
	Acquitted int `json:"acquitted,omitempty"`
}

// bisect passes when the rack is fast, or is once its bad nodes are taken out. It fails when the rack
// is slow and no node is to blame.
func (e *Executor) bisect(ctx context.Context, req step.Request) step.Result {
	b, err := step.Recall[bisection](req)
	if err != nil {
		return step.Impossible("%v", err)
	}
	switch {
	case b.Stage != "" || req.Stop:
	case !b.Asked:
		if obstacle := e.cannotRun(ctx, req, req.Members); obstacle != nil {
			return *obstacle
		}
		return borrowing(bisection{Asked: true}, step.Borrow{Rack: true})
	case len(req.Peers) < 2:
		return step.Impossible("fewer than two nodes of the rack could be had for it")
	default:
		b.begin(req, stageWhole, req.Peers)
		return planned(req, b, b.describe(b.Stage))
	}
	played := e.play(ctx, req, step.NCCL, &b.round)
	if played.Verdict != step.Pass || req.Stop {
		played.Memo = step.Memo(b)
		return played
	}
	r := b.advance(req)
	r.Evidence, r.Speeds = played.Evidence, played.Speeds
	if r.Verdict == step.Again {
		r.Summary, r.Memo, r.Progress = b.describe(b.Stage), step.Memo(b), step.Maybe
	}
	return r
}

// advance takes in a finished round, and plans the next or gives the verdict.
func (b *bisection) advance(req step.Request) step.Result {
	if unsure := b.with(step.Unknown); len(unsure) > 0 {
		b.Unsure++
		if b.Unsure > maxUnsure || unsure[0].Permanent {
			return step.Impossible("a run could not tell, so nobody is blamed: %s", unsure[0])
		}
		b.repeat(req.Now, unsure)
		return step.Result{Verdict: step.Again}
	}
	failed := b.with(step.Fail)
	switch b.Stage {
	case stageWhole:
		if blind := b.Parts[0].Blind; blind != "" {
			return step.Result{Verdict: step.Pass, Summary: b.Parts[0].String(), Blind: blind}
		}
		if len(failed) == 0 {
			return step.Resultf(step.Pass, "the rack is fast: %s", b.Parts[0])
		}
		b.Failing = [][]string{b.Parts[0].Nodes}
	case stageHalves:
		b.takeHalves()
	case stageTogether, stageRest:
		if len(failed) > 0 {
			return b.blameRack(req, fmt.Sprintf("nodes that pass apart fail together (%s)", failed[0]))
		}
		for _, p := range b.Parts {
			b.addGood(p.Nodes)
		}
	case stagePairs:
		b.Bad = append(b.Bad, failed...)
		b.Acquitted += len(b.Parts) - len(failed)
		for _, pair := range b.with(step.Pass) {
			b.Good = append(b.Good, pair.Nodes[1])
		}
	}
	if b.Stage == stageRest {
		return b.verdict(req)
	}
	return b.plan(req)
}

func (b *bisection) takeHalves() {
	for halves := range slices.Chunk(b.Parts, 2) {
		if halves[0].Verdict == step.Pass && halves[1].Verdict == step.Pass {
			b.Together = append(b.Together, slices.Concat(halves[0].Nodes, halves[1].Nodes))
			continue
		}
		for _, half := range halves {
			if half.Verdict == step.Pass {
				b.addGood(half.Nodes)
			} else {
				b.Failing = append(b.Failing, half.Nodes)
			}
		}
	}
}

// addGood takes in nodes that have passed together.
func (b *bisection) addGood(nodes []string) {
	b.Witnesses = append(b.Witnesses, nodes[0])
	b.Good = append(b.Good, nodes[1:]...)
}

// plan sets up the next round, and gives back the good nodes that will not be needed as partners.
func (b *bisection) plan(req step.Request) step.Result {
	var halves [][]string
	for _, group := range b.Failing {
		if len(group) < smallestHalved {
			b.Suspects = append(b.Suspects, group...)
		} else {
			halves = append(halves, group[:len(group)/2], group[len(group)/2:])
		}
	}
	b.Failing = nil
	r := step.Result{Verdict: step.Again}
	wanted := len(b.Suspects) + (smallestHalved-1)*len(halves)/2
	if keep := max(0, wanted-len(b.Witnesses)); b.Stage != stagePairs && len(b.Good) > keep {
		r.Release, b.Good = b.Good[keep:], b.Good[:keep:keep]
	}
	switch good := slices.Concat(b.Witnesses, b.Good); {
	case len(halves) > 0:
		b.begin(req, stageHalves, halves...)
	case len(b.Together) > 0:
		b.begin(req, stageTogether, b.Together...)
		b.Together = nil
	case len(b.Suspects) > 0 && len(good) == 0:
		return b.blameRack(req, "every part of the rack is slow")
	case len(b.Suspects) > 0:
		var pairs [][]string
		pairs, b.Suspects = withPartners(b.Suspects, good)
		b.begin(req, stagePairs, pairs...)
	case len(b.Bad) > 0 && len(good) >= 2:
		b.begin(req, stageRest, good)
	default:
		return b.verdict(req)
	}
	return r
}

func (b *bisection) verdict(req step.Request) step.Result {
	var bad []string
	var events []bus.Event
	for _, pair := range b.Bad {
		bad = append(bad, pair.Nodes[1])
		events = append(events, bus.Event{
			At: req.Now, Name: eventBadNode, Status: bus.Firing, Node: pair.Nodes[1],
			Summary: fmt.Sprintf("the incident %s found it slow with the good node %s: %s", req.Incident.ID, pair.Nodes[0], pair.Summary),
		})
	}
	switch {
	case len(bad) > 0:
		verb := "is"
		if len(bad) > 1 {
			verb = "are"
		}
		r := step.Resultf(step.Pass, "%s %s to blame, and the rest passes; it took %s", cluster.Compress(bad), verb, text.Count(b.Number, "round"))
		r.Events = events
		return r
	case b.Acquitted > 0:
		return b.blameRack(req, "every suspect passes with a good node")
	}
	return step.Resultf(step.Pass, "it was slow once, and not when it was tested again")
}

func (b *bisection) blameRack(req step.Request, why string) step.Result {
	r := step.Resultf(step.Fail, "no node is to blame: %s", why)
	if name := req.With["raise"]; name != "" {
		r.Events = []bus.Event{{At: req.Now, Name: name, Status: bus.Firing, Labels: map[string]string{"rack": req.Incident.Rack}, Summary: r.Summary}}
	}
	return r
}
