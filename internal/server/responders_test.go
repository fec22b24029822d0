package server

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/internal/executor"
	"github.com/nodemend/nodemend/internal/sim"
	"github.com/nodemend/nodemend/internal/step"
)

// withCommand returns the responders of a site that has one command, on a simulated Slurm, and a count of its runs.
func withCommand(t *testing.T, name string) (e *executor.Executor, spec step.Spec, runs func() int) {
	text := "nodes: {transport: none}\ncommands: {" + name + ": {argv: [sh, -c, 'echo ran >>runs']}}"
	c, responders, err := respondersOf(t, text)
	must(t, err)
	policy, err := SitePolicy(c)
	if err != nil {
		t.Fatalf("the shipped policy does not load: %v", err)
	}
	e = responders.Executor
	e.Slurm = sim.New(sim.Settings{Nodes: 1}, time.Now).Executor(nil, time.Minute).Slurm
	return e, policy.Steps()[name], func() int {
		data, _ := os.ReadFile(filepath.Join(c.Dir, "runs")) // there is none before the first run
		return strings.Count(string(data), "ran")
	}
}

func requestFor(name string, spec step.Spec) step.Request {
	return step.Request{
		Step: name, Node: "gpu-1", Now: time.Now(), Action: step.Lookup(name).Kind == step.KindAction,
		NeedsIdle: spec.NeedsIdle, Loads: spec.IsLoadTest(), Reboots: spec.Reboots,
	}
}

// callTwice makes the first call of a step, and a second with its memo, since a reboot asks only in that one.
func callTwice(ctx context.Context, e *executor.Executor, req step.Request) {
	first := e.Run(ctx, []executor.Call{{Request: req}})[0]
	if first.Verdict == step.Again {
		req.Memo, req.Progress = first.Memo, first.Progress
		e.Run(ctx, []executor.Call{{Request: req}})
	}
}

func TestACommandTakesThePlaceOfAnyBuiltinStep(t *testing.T) {
	for name := range step.Builtin() {
		t.Run(name, func(t *testing.T) {
			e, spec, runs := withCommand(t, name)
			if callTwice(t.Context(), e, requestFor(name, spec)); runs() != 1 {
				t.Errorf("the command ran %d times", runs())
			}
		})
	}
}

func TestACommandInPlaceOfAnActionIsNotRepeatedAfterACrash(t *testing.T) {
	for name, builtin := range step.Builtin() {
		if builtin.Kind != step.KindAction {
			continue
		}
		t.Run(name, func(t *testing.T) {
			e, spec, runs := withCommand(t, name)
			req := requestFor(name, spec)
			if spec.Reboots { // its first call only notes the boot
				req.Memo = e.Run(t.Context(), []executor.Call{{Request: req}})[0].Memo
			}
			req.Progress = step.Maybe
			if callTwice(t.Context(), e, req); runs() != 0 {
				t.Error("the command ran again")
			}
		})
	}
}

func TestEveryProbeThatAPlaybookCanNameHasATransport(t *testing.T) {
	e, _, _ := withCommand(t, "site-check")
	for _, d := range step.Definitions() {
		if d.Internal || !slices.ContainsFunc([]step.Place{step.OnNode, step.OnClient}, d.IsProbe) {
			continue
		}
		r := e.Run(t.Context(), []executor.Call{{Request: requestFor(d.Name, d.Spec)}})[0]
		if !strings.Contains(r.Summary, "nodes.transport is none") {
			t.Errorf("%s gave %s: %s", d.Name, r.Verdict, r.Summary)
		}
	}
}
