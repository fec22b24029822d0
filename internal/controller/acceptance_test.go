package controller

import (
	"slices"
	"testing"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/controller/report"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/core/campaign"
	"github.com/nodemend/nodemend/internal/sim"
	"github.com/nodemend/nodemend/internal/step"
)

func acceptance(length time.Duration) core.Order {
	return core.Order{Verb: core.OrderRun, Nodes: []string{"gpu-1"}, Campaign: &campaign.Options{Playbook: campaign.Acceptance, Together: true, For: length}}
}

func TestTheEndOfAnAcceptanceDoesNotRecede(t *testing.T) {
	r := newClockRig(t)
	want := r.now.Add(4 * time.Hour)
	r.turn(nil, acceptance(4*time.Hour))
	for range 3 {
		r.run(time.Hour)
		if k := r.Status().Campaigns[0]; k.EndsAt.Sub(want).Abs() > time.Minute || !k.AtLeast {
			t.Fatalf("at %s it ends at %s, want at least %s", r.now, k.EndsAt, want)
		}
	}
}

func TestTheAuditHasAnAcceptanceAsItWasTyped(t *testing.T) {
	e := AuditEntry(acceptance(6*time.Second), core.Reply{})
	if got := e.Order + " " + e.Target + " " + e.Detail; got != "accept gpu-1 --for 6s" {
		t.Errorf("got %q", got)
	}
}

func TestTwoAcceptancesInOneIncidentEachKeepTheirResults(t *testing.T) {
	r := newClockRig(t)
	for _, verdict := range []step.Verdict{step.Fail, step.Pass} {
		r.world.Script("gpu-1", step.GPUState, sim.Script{Verdict: verdict})
		r.turn(nil, acceptance(time.Minute))
		r.run(2 * time.Hour)
	}
	r.restart()

	var got []string
	for _, k := range r.Status().Campaigns {
		node := report.AcceptanceOf(k, []bus.Incident{r.incident("gpu-1")}).Nodes[0]
		got = append(got, node.Verdict)
		for _, test := range node.Tests {
			if test.Step == step.GPUState {
				got = append(got, test.Verdict)
			}
		}
	}
	if want := []string{report.Rejected, "fail", report.Accepted, "pass"}; !slices.Equal(got, want) {
		t.Errorf("each campaign's verdict and that of its test: %q, want %q", got, want)
	}
}

func TestAnAcceptanceThatPassesIsPlannedWorkAndNoFalseAlarm(t *testing.T) {
	r := newClockRig(t)
	began := r.now
	r.turn(nil, acceptance(time.Minute))
	r.run(2 * time.Hour)
	incident := r.wantState("gpu-1", bus.Closed)
	got := report.Compute([]bus.Incident{incident}, nil, report.Fleet{}, report.Period{Since: began, Until: r.now})
	if got.Mending != (report.Mending{}) || got.Unplanned.Faults > 0 || got.Unplanned.NodeHours > 0 || got.Planned.NodeHours == 0 {
		t.Errorf("mending %+v, unplanned %+v, planned %+v", got.Mending, got.Unplanned, got.Planned)
	}
}

func TestTheChecksAfterARepairKeepTheRoundsOfAnAcceptance(t *testing.T) {
	r := newClockRig(t)
	r.world.Script("gpu-1", step.GEMM, sim.Script{Verdict: step.Fail})
	r.turn(nil, acceptance(time.Hour))
	r.run(2 * time.Hour)
	r.wantState("gpu-1", bus.Attention)
	r.world.Script("gpu-1", step.GEMM, sim.Script{Verdict: step.Pass})
	r.turn(nil, core.Order{Verb: core.OrderReplace, Nodes: []string{"gpu-1"}, Done: true})
	r.run(4 * time.Hour)

	tests := report.AcceptanceOf(r.Status().Campaigns[0], []bus.Incident{r.wantState("gpu-1", bus.Closed)}).Nodes[0].Tests
	if !slices.ContainsFunc(tests, func(f bus.Finding) bool { return f.Step == step.GEMM && f.Rounds > 1 }) {
		t.Errorf("no finding has the rounds of gemm: %+v", tests)
	}
}
