package core

import (
	"slices"
	"testing"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/step"
)

func TestAPollDuringAWriteShowsThatAnAlertCameBeforeAPersonsWord(t *testing.T) {
	b := newBench(t)
	b.nodes[0].Busy = true // so that a note for its jobs is written
	b.apply(b.alerts("gpu-1"))
	inc := b.open["gpu-1"]
	write := inc.calls.Side
	if write == nil {
		t.Fatal("no write is out")
	}
	b.apply(Delivery{Source: sourceAlertmanager, Events: []bus.Event{{At: b.at, Name: "GPUThermalFailure", Node: "gpu-1", Status: bus.Firing}}})
	b.at = b.at.Add(time.Minute)
	b.poll()
	if !inc.hold.Write.At.IsZero() {
		t.Error("the poll has not shown that Slurm has saved the drain")
	}

	b.nodes[0].Drain, b.nodes[0].Reason = false, ""
	b.apply(Answer{ID: write.ID, Result: step.Result{Verdict: step.Pass}})
	b.poll()
	b.apply(Answer{ID: inc.calls.active().ID, Result: step.Result{Verdict: step.Stale}}) // the new fault's relabel
	if got := b.latest["gpu-1"]; got.ID != inc.view.ID || got.Outcome != outcomeTakenOver || b.nodes[0].Drain {
		t.Errorf("the node's incident is %s, %s: %s; Slurm shows %s", got.ID, got.State, got.Reason, b.nodes[0])
	}
}

func TestAPollDuringAnUndrainShowsThatSlurmHasSavedTheDrain(t *testing.T) {
	b := newBench(t)
	b.nodes[0].Busy = true // so that a note for its jobs is written
	b.apply(b.alerts("gpu-1"))
	inc := b.open["gpu-1"]
	b.apply(Answer{ID: inc.calls.Side.ID, Result: step.Result{Verdict: step.Pass}})
	undrain := b.apply(Order{Verb: OrderUndrain, Force: true, Nodes: []string{"gpu-1"}}).Calls
	if len(undrain) != 1 || undrain[0].Step != step.Undrain {
		t.Fatalf("the calls are %v", undrain)
	}
	b.at = b.at.Add(time.Minute)
	b.poll()

	b.nodes[0].Drain, b.nodes[0].Reason = false, ""
	b.apply(Answer{ID: undrain[0].ID, Result: step.Result{Verdict: step.Stale, Node: &b.nodes[0]}})
	out := b.apply(Poll{cluster.Snapshot{Began: b.at.Add(time.Second), ControllerStart: b.at, Nodes: slices.Clone(b.nodes)}})
	if got := b.latest["gpu-1"]; got.State != bus.Closed || len(out.Calls) > 0 {
		t.Errorf("after a resume and a restart of slurmctld it is %s, with %d calls: %s", got.State, len(out.Calls), got.Reason)
	}
}

func TestANodeThatItsRackTakesOnItsWayBackGetsChecksOfItsOwn(t *testing.T) {
	b := newBench(t)
	b.Core = New(Settings{Enforce: true, RackSources: cluster.RackSources(), RackLabel: "rack"}, b.policy)
	for i := range 6 {
		b.nodes[i].Rack = "r1"
	}
	b.poll()
	b.apply(b.alerts("gpu-1"))
	undrain := b.apply(Order{Verb: OrderUndrain, Force: true, Nodes: []string{"gpu-1"}}).Calls[0]
	b.apply(Delivery{Source: sourceAlertmanager, Events: []bus.Event{{At: b.at, Name: "RackFault", Status: bus.Firing, Labels: map[string]string{"rack": "r1"}}}})
	rack := b.open[rackKey("r1")]
	b.apply(Order{Verb: OrderApprove, Action: step.Drain, Nodes: []string{rack.view.ID}})
	if rack.run.State != confirming {
		t.Fatalf("the rack's checks have not begun: %s", rack.view.Reason)
	}

	b.nodes[0].Drain, b.nodes[0].Reason = false, ""
	b.apply(Answer{ID: undrain.ID, Result: step.Result{Verdict: step.Pass, Node: &b.nodes[0]}})
	if late, other := b.open["gpu-1"], b.open["gpu-2"]; !late.drained() || !late.hold.Disturbed || other.hold.Disturbed {
		t.Errorf("the late node's hold is %+v, and another's %+v", late.hold, other.hold)
	}
}
