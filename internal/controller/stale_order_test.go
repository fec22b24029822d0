package controller

import (
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/core/campaign"
	"github.com/nodemend/nodemend/internal/sim"
	"github.com/nodemend/nodemend/internal/step"
)

// orderAsShown gives the order from a view that has the stamp, or from none if that is empty.
func (r *clockRig) orderAsShown(verb, target, stamp string) {
	r.turn(nil, core.Order{Verb: verb, By: "ada", Nodes: []string{target}, Shown: stamp})
}

func (r *clockRig) wantState(node string, want bus.State) bus.Incident {
	r.t.Helper()
	incident := r.incident(node)
	if incident.State != want {
		r.t.Fatalf("%s is %s, want %s: %s", node, incident.State, want, incident.Reason)
	}
	return incident
}

func TestAnOldViewApprovesNoLaterRequestWithTheSameWords(t *testing.T) {
	r := newClockRig(t)
	r.orderAsShown(core.OrderDrain, "gpu-1", "") // which keeps the incident open
	for range 5 {                                // until it has had its reboots
		r.orderAsShown(core.OrderReboot, "gpu-1", "")
		r.run(10 * time.Minute)
	}
	first := r.wantState("gpu-1", bus.Approval)
	r.turn(nil, core.Order{Verb: core.OrderReboot, By: "bo", Nodes: []string{"gpu-1"}})
	r.run(time.Minute)
	later := r.wantState("gpu-1", bus.Approval)
	if later.ID != first.ID || later.Action != first.Action || later.Reason != first.Reason {
		t.Fatalf("the two requests can be told apart by their words:\n%+v\n%+v", first, later)
	}

	r.orderAsShown(core.OrderApprove, first.ID, first.Stamp)
	r.run(10 * time.Minute)
	r.wantState("gpu-1", bus.Approval)
	r.orderAsShown(core.OrderApprove, later.ID, later.Stamp)
	r.run(10 * time.Minute)
	r.wantState("gpu-1", bus.Waiting)
}

func TestAnOldViewRetriesAndCancelsNothing(t *testing.T) {
	r := newClockRig(t)
	r.world.Script("gpu-1", step.GPUState, sim.Script{Verdict: step.Fail})
	r.orderAsShown(core.OrderReboot, "gpu-1", "")
	r.run(10 * time.Minute)
	first := r.wantState("gpu-1", bus.Attention)
	r.orderAsShown(core.OrderRetry, first.ID, first.Stamp)
	r.run(10 * time.Minute)
	later := r.wantState("gpu-1", bus.Attention)

	r.world.Script("gpu-1", step.GPUState, sim.Script{Verdict: step.Pass})
	for _, verb := range []string{core.OrderRetry, core.OrderCancel} {
		r.orderAsShown(verb, first.ID, first.Stamp)
		r.wantState("gpu-1", bus.Attention)
	}
	r.orderAsShown(core.OrderCancel, later.ID, later.Stamp)
	r.wantState("gpu-1", bus.Closed)
}

func TestAViewOfAPausedCampaignDoesNotAnswerItsLaterStop(t *testing.T) {
	r := newClockRig(t)
	shown := func() campaign.View { return r.Status().Campaigns[0] }
	r.world.Script("gpu-1", step.GPUState, sim.Script{Verdict: step.Fail})
	r.turn(nil, core.Order{Verb: core.OrderReboot, Nodes: []string{"gpu-1", "gpu-2"}, Campaign: &campaign.Options{Max: "1"}})
	r.orderAsShown(core.OrderPause, shown().ID, "")
	paused := shown()
	r.orderAsShown(core.OrderUnpause, paused.ID, paused.Stamp)
	r.run(10 * time.Minute)

	for _, verb := range []string{core.OrderUnpause, core.OrderRetry, core.OrderCancel} {
		r.orderAsShown(verb, paused.ID, paused.Stamp)
		if state := shown().State; state != campaign.Stopped {
			t.Fatalf("after an outdated %s it is %s", verb, state)
		}
	}
	r.orderAsShown(core.OrderCancel, paused.ID, shown().Stamp)
	if state := shown().State; state != campaign.Cancelled {
		t.Errorf("it is %s", state)
	}
}

func TestAnApprovalWithACampaignsStampSaysWhyItIsRefused(t *testing.T) {
	r := newClockRig(t)
	r.turn(nil, acceptance(time.Hour))
	k := r.Status().Campaigns[0]
	var reply core.Reply
	batch := &Batch{}
	batch.Add(Message{Input: core.Order{Verb: core.OrderApprove, Nodes: []string{k.ID}, Shown: k.Stamp}, Done: func(got core.Reply) { reply = got }})
	_, err := r.Loop.Turn(t.Context(), batch)
	must(t, err)
	if got := strings.Join(reply.Refused, " "); !strings.Contains(got, "its own stamp") {
		t.Errorf("refused with %q", got)
	}
}
