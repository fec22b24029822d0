package core

import (
	"testing"
	"time"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/policies"
	"github.com/nodemend/nodemend/rules"
)

func TestAReservationThatWasNotStartedGuardsNothing(t *testing.T) {
	policy, err := rules.Load(policies.FS, rules.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for verdict, guarded := range map[step.Verdict]bool{step.Again: false, step.Pass: true} {
		c := New(Settings{Enforce: true}, policy)
		inc := c.nodeIncident("gpu-1")
		inc.Hold = &hold{Drained: true}
		c.startUpkeep(inc, step.Reserve)
		if c.keptUp(inc, step.Result{Verdict: verdict}); inc.Hold.Guarded != guarded {
			t.Errorf("after %s, guarded is %t", verdict, inc.Hold.Guarded)
		}
	}
}

func TestADrainThatWasPutBackWithNoAnswerCanStillBeLostToACrash(t *testing.T) {
	policy, err := rules.Load(policies.FS, rules.Options{})
	if err != nil {
		t.Fatal(err)
	}
	c := New(Settings{Enforce: true}, policy)
	c.now = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	inc := c.nodeIncident("gpu-1")
	inc.Hold = &hold{Drained: true, WrittenAt: c.now.Add(-time.Minute)}
	c.startUpkeep(inc, step.Redrain)
	c.keptUp(inc, step.Result{Verdict: step.Unknown, Away: step.AwaySlurm, Progress: step.Maybe})
	if !inc.Hold.WrittenAt.Equal(c.now) {
		t.Errorf("the drain counts as written at %s, and so as saved", inc.Hold.WrittenAt)
	}
}
