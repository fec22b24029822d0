package core

import (
	"strings"
	"testing"

	"github.com/nodemend/nodemend/internal/step"
)

func TestAPersonWhoTakesANodeInItsPowerCycleIsToldThatItMayBeOff(t *testing.T) {
	for _, stillOff := range []bool{true, false} {
		b := newBench(t)
		b.apply(Order{Verb: OrderReboot, Nodes: []string{"gpu-1"}})
		inc := b.open["gpu-1"]
		answer := func(r step.Result) { b.apply(Answer{ID: inc.calls.active().ID, Result: r}) }
		for !inc.calls.runs(step.Reboot) {
			answer(step.Result{Verdict: step.Pass})
		}
		answer(step.Result{Verdict: step.Again, Progress: step.Done, Memo: step.Memo("off"), MayBeOff: true})
		if !stillOff {
			answer(step.Result{Verdict: step.Again, Progress: step.Done, Memo: step.Memo("on")})
		}

		b.nodes[0].Reason = "I am on it"
		b.poll()
		answer(step.Result{Verdict: step.Pass}) // the reservation is removed
		if got := b.latest["gpu-1"]; got.Outcome != outcomeTakenOver || strings.Contains(got.Reason, "has not been started again") != stillOff {
			t.Errorf("with the machine still off: %t, it ends as %q: %s", stillOff, got.Outcome, got.Reason)
		}
	}
}
