package core

import (
	"strings"
	"testing"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
)

// rebooting is a bench whose node gpu-1 is at the step reboot.
type rebooting struct{ *bench }

func newRebooting(t *testing.T) rebooting {
	t.Helper()
	b := rebooting{newBench(t)}
	b.apply(Order{Verb: OrderReboot, Nodes: []string{"gpu-1"}})
	for !b.open["gpu-1"].calls.runs(step.Reboot) {
		b.answer(step.Result{Verdict: step.Pass})
	}
	return b
}

func (b rebooting) answer(r step.Result) {
	b.apply(Answer{ID: b.open["gpu-1"].calls.active().ID, Result: r})
}

const saysOff = "has not been started again"

var switchedOff = step.Result{Verdict: step.Again, Progress: step.Done, Memo: step.Memo("off"), MayBeOff: true}

func TestAPersonWhoTakesANodeInItsPowerCycleIsToldThatItMayBeOff(t *testing.T) {
	for _, stillOff := range []bool{true, false} {
		b := newRebooting(t)
		b.answer(switchedOff)
		if !stillOff {
			b.answer(step.Result{Verdict: step.Again, Progress: step.Done, Memo: step.Memo("on")})
		}
		b.nodes[0].Reason = "I am on it"
		b.poll()
		b.answer(step.Result{Verdict: step.Pass}) // the reservation is removed
		if got := b.latest["gpu-1"]; got.Outcome != outcomeTakenOver || strings.Contains(got.Reason, saysOff) != stillOff {
			t.Errorf("with the machine still off: %t, it ends as %q: %s", stillOff, got.Outcome, got.Reason)
		}
	}
}

func TestObserveModeDoesNotFinishAPowerCycle(t *testing.T) {
	b := newRebooting(t)
	b.answer(switchedOff)
	b.settings.Enforce = false
	b.restart()
	if got := b.latest["gpu-1"]; got.State != bus.Attention || !strings.Contains(got.Reason, saysOff) || b.open["gpu-1"].calls.active().flight.out {
		t.Errorf("it is %s: %s", got.State, got.Reason)
	}
}

func TestARebootThatTookTheNodeDownCountsThoughItsHarderMethodNeverRuns(t *testing.T) {
	for _, wentDown := range []bool{true, false} {
		b := newRebooting(t)
		b.answer(step.Result{Verdict: step.Again, Progress: step.Done, Memo: step.Memo("asked")})
		b.apply(Order{Verb: OrderPause, Reason: "a change window"})
		b.answer(step.Result{Verdict: step.Again, Memo: step.Memo("again"), NoEffect: true, WentDown: wentDown})
		if inc := b.open["gpu-1"]; inc.calls.active() != nil || inc.account.Remedied() != wentDown {
			t.Errorf("with the node down: %t, its uses are %v", wentDown, inc.account.Uses)
		}
	}
}

func TestAnOrderThatIsDoneIsOnlyCheckedWhenItLeadsAgain(t *testing.T) {
	b := newRebooting(t)
	inc := b.open["gpu-1"]
	for !inc.lead().Cleared {
		b.answer(step.Result{Verdict: step.Pass})
	}
	done := inc.lead()
	done.Led, done.Cleared = false, false // as for one that took a borrowed node over, once its checks have grown old
	if b.takeLead(inc, done, nil); inc.run.State != rechecking {
		t.Errorf("it starts at %s", inc.run.State)
	}
}

func TestANodeIsCheckedAfterARebootThatWasCutShortAndCannotBeRepeated(t *testing.T) {
	b := rebooting{newBench(t)}
	b.apply(b.alerts("gpu-1"))
	inc := b.open["gpu-1"]
	for range 2 { // as many as per_node allows
		for !inc.calls.runs(step.Reboot) {
			if inc.calls.runs(step.GPUState) {
				b.answer(step.Result{Verdict: step.Fail})
			} else {
				b.answer(step.Result{Verdict: step.Pass})
			}
		}
		b.answer(step.Result{Verdict: step.Again, Progress: step.Done, Memo: step.Memo("asked")})
		b.apply(Order{Verb: OrderPause, Reason: "a change window"})
		b.answer(step.Result{Verdict: step.Again, Memo: step.Memo("again"), NoEffect: true, WentDown: true})
		b.apply(Order{Verb: OrderUnpause})
	}
	for b.open["gpu-1"] != nil {
		if inc.calls.runs(step.Replace) {
			t.Fatal("it is reported, though no check has failed since it went down")
		}
		b.answer(step.Result{Verdict: step.Pass})
	}
}
