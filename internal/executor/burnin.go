package executor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

const (
	defaultBurnIn = 4 * time.Hour
	// betweenTests keeps a test that ends at once from spinning, and unsureDelay comes before one that could not tell is repeated.
	betweenTests = time.Second
	unsureDelay  = 10 * time.Second
)

// burnIn is the memo of load-loop.
type burnIn struct {
	Tests []*tally `json:"tests,omitempty"`
	// Current is the index of the test that runs.
	Current int `json:"current,omitempty"`
	// Lasted sums the tests' times, so that a long absence of nodemend is not taken for time under load.
	Lasted time.Duration `json:"lasted,omitempty"`
	Unsure int           `json:"unsure,omitempty"`
	round
}

// tally is the runs of one test so far.
type tally struct {
	bus.Finding
	// Uncompared is set if nothing could judge its last speed.
	Uncompared bool `json:"uncompared,omitempty"`
}

func (t *tally) add(p *part) {
	t.Verdict, t.Summary = string(p.Verdict), p.Summary
	t.Uncompared = p.Speed != nil && !p.Speed.Compared
	t.Rounds++
	if p.Speed == nil {
		return
	}
	lowest := slices.Clone(p.Speed.Values)
	for i := range min(len(lowest), len(t.Speeds)) {
		lowest[i] = min(lowest[i], t.Speeds[i])
	}
	t.Speeds, t.Unit = lowest, p.Speed.Unit()
}

// burnIn ends at the first test that does not pass.
func (e *Executor) burnIn(ctx context.Context, req step.Request) step.Result {
	b, err := step.Recall[burnIn](req)
	switch {
	case err != nil:
		return step.Impossible("%v", err)
	case b.Number == 0 && req.Stop:
		return step.Resultf(step.Pass, "no test has started")
	case b.Number == 0:
		return b.begin(req)
	}
	test := req
	test.Step, test.With = b.Tests[b.Current].Step, nil // a site's command of that name takes its place
	r := e.play(ctx, test, test.Step, &b.round)
	if r.Verdict == step.Pass && !req.Stop {
		played := r
		r = b.advance(req)
		r.Evidence, r.Speeds = played.Evidence, played.Speeds
	}
	if r.Verdict == step.Again {
		r.Summary, r.Progress = b.describeTest(req), step.Maybe
	}
	r.Memo = step.Memo(b)
	return r
}

func (b *burnIn) begin(req step.Request) step.Result {
	if why := req.Checks.NoLoad(req.With); why != "" {
		return step.Impossible("%s", why)
	}
	var skipped []bus.Finding
	for _, name := range step.TestsOfLoop(req.With) {
		if slices.Contains(req.Checks.Skip, name) {
			skipped = append(skipped, skippedFinding(name))
		} else {
			b.Tests = append(b.Tests, &tally{Finding: bus.Finding{Step: name}})
		}
	}
	if len(b.Tests) == 0 {
		return nothingToRun(skipped...)
	}
	b.next(req.Now, []string{req.Node})
	r := planned(req, b, b.describeTest(req))
	r.Findings = skipped
	return r
}

func skippedFinding(name string) bus.Finding {
	return bus.Finding{Step: name, Verdict: step.Skipped, Summary: "checks.yaml skips it"}
}

func nothingToRun(skipped ...bus.Finding) step.Result {
	const why = "checks.yaml skips its tests"
	return step.Result{Verdict: step.Pass, Summary: "nothing was run, since " + why, Blind: why, Findings: skipped}
}

// burnInLength is the order's, or else the playbook's.
func burnInLength(req step.Request) time.Duration {
	return cmp.Or(req.OrderedLength, req.Duration("for", 0), defaultBurnIn)
}

func (b *burnIn) describeTest(req step.Request) string {
	t := b.Tests[b.Current]
	return fmt.Sprintf("%s, round %d, after %s of %s", t.Step, t.Rounds+1, text.Duration(b.Lasted.Round(time.Second)), text.Duration(burnInLength(req)))
}

// advance takes in a test that has ended, and plans the next or gives the verdict.
func (b *burnIn) advance(req step.Request) step.Result {
	t, run := b.Tests[b.Current], b.Parts[0]
	if run.Verdict == step.Unknown && !run.Permanent && b.Unsure < maxUnsure {
		b.Unsure++
		b.next(req.Now, run.Nodes)
		return step.Result{Verdict: step.Again, After: unsureDelay}
	}
	b.Unsure = 0
	b.Lasted += min(req.Now.Sub(b.StartedAt), cmp.Or(req.Checks.LongestLoad(), time.Hour))
	t.add(run)
	r := step.Result{Verdict: step.Again, After: betweenTests}
	switch {
	case run.Verdict != step.Pass:
		r = step.Outcome{Verdict: run.Verdict, Summary: fmt.Sprintf("%s, round %d: %s", t.Step, t.Rounds, run.Summary), Blame: run.Blame}.Result()
	case b.pickNext(burnInLength(req)):
		b.next(req.Now, run.Nodes)
	default:
		var passed []string
		for _, t := range b.Tests {
			passed = append(passed, text.Count(t.Rounds, "round")+" of "+t.Step)
		}
		r = step.Resultf(step.Pass, "it passed %s, in %s", strings.Join(passed, ", "), text.Duration(b.Lasted.Round(time.Second)))
	}
	r.Findings = []bus.Finding{t.Finding}
	return r
}

// pickNext reports whether a test is left. However short the time, each runs once. One that nothing could judge
// runs twice, since the other new nodes have been measured by then.
func (b *burnIn) pickNext(length time.Duration) bool {
	for range b.Tests {
		b.Current = (b.Current + 1) % len(b.Tests)
		if t := b.Tests[b.Current]; b.Lasted < length || t.Rounds == 0 || (t.Rounds == 1 && t.Uncompared) {
			return true
		}
	}
	return false
}
