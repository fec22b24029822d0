package executor

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/lease"
	"github.com/nodemend/nodemend/internal/step"
)

// round runs one step on several nodes, or sets of nodes, at once. It lives in a memo, and is
// committed before any part starts, so that a stop after a crash knows what to stop.
type round struct {
	Number    int       `json:"number"`
	StartedAt time.Time `json:"started_at"`
	Parts     []*part   `json:"parts"`
}

// part runs on its first node, with the rest as peers.
type part struct {
	Nodes []string `json:"nodes"`
	// VMSize is nil until it has been read. It picks the baseline.
	VMSize *string `json:"vm_size,omitempty"`
	step.Part
	Blame step.Blame  `json:"blame,omitempty"`
	Blind string      `json:"blind,omitempty"`
	Speed *step.Speed `json:"speed,omitempty"`
}

func (r *round) next(now time.Time, sets ...[]string) {
	*r = round{Number: r.Number + 1, StartedAt: now}
	for _, nodes := range sets {
		r.Parts = append(r.Parts, &part{Nodes: nodes})
	}
}

// repeat runs some of the parts again.
func (r *round) repeat(now time.Time, parts []*part) {
	r.Number, r.StartedAt = r.Number+1, now
	for _, p := range parts {
		p.Verdict = ""
	}
}

func (r *round) describe(s stage) string {
	var runs []string
	for _, p := range r.Parts {
		runs = append(runs, cluster.Compress(p.Nodes))
	}
	return fmt.Sprintf("round %d, %s: %s", r.Number, s, strings.Join(runs, "; "))
}

// stage says, in words for people, what a round is for.
type stage string

// stagedTest is the part of a memo that a test keeps if each of its rounds depends on the last.
type stagedTest struct {
	Stage stage `json:"stage,omitempty"`
	round
	// Unsure counts this stage's rounds in which a run could not tell.
	Unsure int `json:"unsure,omitempty"`
}

// begin plans the first round of a stage, with one run for each set of nodes.
func (t *stagedTest) begin(req step.Request, s stage, sets ...[]string) {
	t.Stage, t.Unsure = s, 0
	t.next(req.Now, sets...)
}

// withPartners puts a good node before as many suspects as it can, and also returns the others.
func withPartners(suspects, good []string) (pairs [][]string, left []string) {
	for i := range min(len(suspects), len(good)) {
		pairs = append(pairs, []string{good[i], suspects[i]})
	}
	return pairs, suspects[len(pairs):]
}

func (r *round) with(verdict step.Verdict) []*part {
	var parts []*part
	for _, p := range r.Parts {
		if p.Verdict == verdict {
			parts = append(parts, p)
		}
	}
	return parts
}

func (p *part) String() string { return fmt.Sprintf("%s: %s", cluster.Compress(p.Nodes), p.Summary) }

// play calls each part that has no verdict yet. It answers Pass once all have one. With
// req.Stop that means once all load has ended.
func (e *Executor) play(ctx context.Context, req step.Request, name string, r *round) step.Result {
	var evidence []bus.Evidence
	var speeds []step.Speed
	var unsettled *step.Result
	call := func(p *part) step.Result { return e.playPart(ctx, req, name, r, p) }
	all := step.FanOut(r.Parts, e.OneByOne, call, func(p *part, result step.Result) {
		nodes := cluster.Compress(p.Nodes)
		switch {
		case result.Verdict == step.Again:
		case result.Verdict == step.Unknown && req.Loads && (req.Stop || result.Progress != step.NotYet):
			// Its load may still be running. The core then stops the whole step.
			result.Summary, result.Progress = nodes+": "+result.Summary, step.Maybe
			unsettled = &result
		default:
			p.End(result)
			p.Blame, p.Blind = result.Blame, result.Blind
			for _, speed := range result.Speeds {
				speeds = append(speeds, speed)
				speed.Peers = nil // Nodes has them
				p.Speed = &speed
			}
			if result.Verdict != step.Pass || req.Loads {
				evidence = append(evidence, bus.Evidence{Command: name + " on " + nodes, Output: fmt.Sprintf("%s: %s", p.Verdict, p.Summary)})
			}
		}
	})
	if unsettled != nil {
		unsettled.Speeds = speeds
		return *unsettled
	}
	all.Summary, all.Evidence, all.Speeds = "", evidence, speeds
	if all.Verdict == step.Again && req.Loads {
		all.Progress = step.Maybe
	}
	return all
}

func (e *Executor) playPart(ctx context.Context, req step.Request, name string, r *round, p *part) step.Result {
	req.ID = fmt.Sprintf("%s/%d/%s", req.ID, r.Number, p.Nodes[0])
	own := req.Node == p.Nodes[0]
	// A command replaces only the step that the playbook names: a pair's test still uses the built-in probe.
	run := e.Commands[req.Step]
	onNodes := run == nil && step.Lookup(name).Where == step.OnNode
	if run == nil {
		run = e.Steps[name]
	}
	req.Step, req.Node, req.Peers, req.Members = name, p.Nodes[0], p.Nodes[1:], nil
	// A part gets none of the actions that it wants: a rack is not mended node by node.
	req.StartedAt, req.Memo, req.Wanted = r.StartedAt, p.Memo, step.Unknown
	if !own && p.VMSize == nil && !req.Stop && onNodes {
		read := e.Steps[step.Identity](ctx, step.Request{
			ID: req.ID, Step: step.Identity, With: step.IdentityAlone(), Node: req.Node, Now: req.Now, Checks: req.Checks,
		})
		// After a crash the part may be running, which the progress says.
		if read.Verdict != step.Pass || read.Identity == nil {
			read.Verdict, read.Progress = step.Unknown, req.Progress
			return read
		}
		p.VMSize = &read.Identity.VMSize
	}
	if !own && p.VMSize != nil {
		req.Incident.Identity = bus.Identity{VMSize: *p.VMSize}
	}
	// Reading the identities takes time, in which another nodemend may have taken over.
	if req.Acts() && lease.Lapsed(ctx) {
		return step.Result{Verdict: step.Again, Progress: req.Progress}
	}
	return run(ctx, req)
}

// planned answers a call that has set up a round, or asked for nodes, and started nothing.
func planned[T any](req step.Request, memo T, summary string) step.Result {
	return step.Result{Verdict: step.Again, Summary: summary, Memo: step.Memo(memo), Progress: req.Progress}
}

// borrowing answers a call that needs nodes before it can go on.
func borrowing[T any](memo T, b step.Borrow) step.Result {
	return step.Result{Verdict: step.Again, Memo: step.Memo(memo), Borrow: &b}
}
