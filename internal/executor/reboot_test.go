package executor

import (
	"context"
	"testing"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/step"
)

// slowBoots has a node that never comes back from a reboot.
type slowBoots struct {
	cluster.Scheduler
	asked bool
}

func (s *slowBoots) Inspect(_ context.Context, names []string) (map[string]cluster.Node, error) {
	return map[string]cluster.Node{names[0]: {Name: names[0], Rebooting: s.asked}}, nil
}

func (s *slowBoots) Reboot(context.Context, string, string) (string, error) {
	s.asked = true
	return "scontrol reboot", nil
}

func TestARebootThatWaitedForTheStoreHasItsWholeTimeout(t *testing.T) {
	for _, outage := range []time.Duration{time.Minute, time.Hour} {
		slurm := &slowBoots{}
		e := &Executor{Slurm: slurm, RebootMethods: []string{RebootBySlurm}, RebootTimeout: 15 * time.Minute}
		call := Call{Request: step.Request{Node: "gpu-1", Now: time.Now()}}
		after := func(d time.Duration) step.Result {
			call.Now = call.Now.Add(d)
			r := e.reboot(t.Context(), call)
			if call.Progress = r.Progress; r.Memo != nil {
				call.Memo = r.Memo
			}
			return r
		}
		after(0)
		if after(outage); slurm.asked != (outage <= maxMemoAge) {
			t.Errorf("with a memo of %s ago, asked is %t", outage, slurm.asked)
		}
		after(0)
		if r := after(e.RebootTimeout - time.Second); !slurm.asked || r.Verdict != step.Again {
			t.Errorf("after an outage of %s: %s: %s", outage, r.Verdict, r.Summary)
		}
	}
}

func TestARebootThatTheLeaseHeldBackIsNoFailedTry(t *testing.T) {
	leased := true
	e := &Executor{Slurm: &slowBoots{}, RebootMethods: []string{"cloud"}, Restarts: map[string]step.Func{
		"cloud": func(context.Context, step.Request) step.Result {
			leased = false
			return step.Resultf(step.Unknown, "not sent")
		},
	}}
	now := time.Now()
	request := step.Request{Node: "gpu-1", Now: now, Memo: step.Memo(rebootMemo{RequestedAt: now, Unreachable: "no route"})}
	if r := e.reboot(t.Context(), Call{Request: request, Leased: func() bool { return leased }}); r.Verdict != step.Again || r.Progress != step.NotYet {
		t.Errorf("got %+v", r)
	}
}

func TestADeadNodeIsNotGivenUpWhileItsCloudIsUnreachable(t *testing.T) {
	e := &Executor{Slurm: &slowBoots{}, RebootMethods: []string{RebootByNode, "cloud"}, Restarts: map[string]step.Func{
		"cloud": func(context.Context, step.Request) step.Result {
			return step.Result{Verdict: step.Unknown, Summary: "429", Away: "cloud"}
		},
	}}
	now := time.Now()
	for _, memo := range []rebootMemo{{RequestedAt: now, Unreachable: "no route"}, {RequestedAt: now, Repeat: true, Hung: true}} {
		r := e.reboot(t.Context(), Call{Request: step.Request{Node: "gpu-1", Now: now, Memo: step.Memo(memo)}})
		if r.Verdict != step.Unknown || r.Away != "cloud" || r.Unreachable || r.Progress != step.NotYet {
			t.Errorf("after %+v: got %+v", memo, r)
		}
	}
}

func TestAStagedRestartThatIsRefusedIsStoredAsOverBeforeTheNextMethod(t *testing.T) {
	slurm := &slowBoots{}
	e := &Executor{Slurm: slurm, RebootMethods: []string{"bmc", RebootBySlurm}, RebootTimeout: 15 * time.Minute, Restarts: map[string]step.Func{
		"bmc": func(_ context.Context, req step.Request) step.Result {
			if req.Memo == nil {
				return step.Result{Verdict: step.Again, Memo: step.Memo("seen on")}
			}
			return step.Impossible("it is not switched off")
		},
	}}
	call := Call{Request: step.Request{Node: "gpu-1", Now: time.Now()}}
	for range 5 {
		if r := e.reboot(t.Context(), call); !slurm.asked {
			call.Memo = r.Memo
			continue
		}
		call.Progress = step.Maybe // which, with the last memo, is what a crash leaves
		if r := e.reboot(t.Context(), call); r.NoEffect || r.Progress == step.NotYet {
			t.Errorf("after a crash the reboot is taken for undone: %s", r.Summary)
		}
		return
	}
	t.Error("Slurm is never asked")
}
