package executor

import (
	"context"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
)

func TestAPanicInAStepCostsOneCall(t *testing.T) {
	check := func(_ context.Context, req step.Request) step.Result {
		if req.Node != "gpu-2" {
			panic("out of range")
		}
		return step.Resultf(step.Pass, "fine")
	}
	// It has no Slurm, so a drain panics too.
	e := &Executor{Steps: map[string]step.Func{"site-check": check}}
	run := func(requests ...step.Request) []step.Result {
		var calls []Call
		for _, req := range requests {
			calls = append(calls, Call{Request: req})
		}
		return e.Run(t.Context(), calls)
	}
	wantBug := func(what string, r step.Result, progress step.Progress) {
		t.Helper()
		if r.Verdict != step.Unknown || r.Progress != progress || !strings.Contains(r.Summary, "hit a bug") || !strings.Contains(r.Evidence[0].Output, "goroutine") {
			t.Errorf("%s: got %+v", what, r)
		}
	}

	results := run(step.Request{Step: "site-check", Node: "gpu-1"}, step.Request{Step: "site-check", Node: "gpu-2"})
	wantBug("a check", results[0], step.NotYet)
	if results[1].Verdict != step.Pass {
		t.Errorf("the call after it: got %+v", results[1])
	}
	wantBug("an action", run(step.Request{Step: step.Drain, Node: "gpu-1", Action: true})[0], step.Maybe)

	rack := step.Request{Step: "site-check", Members: []string{"gpu-1", "gpu-2"}, Incident: bus.Incident{Scope: bus.ScopeRack}}
	r := run(rack)[0]
	if r.Verdict == step.Again {
		rack.Memo = r.Memo
		r = run(rack)[0]
	}
	wantBug("a check of a rack, whose nodes run side by side", r, step.NotYet)
}
