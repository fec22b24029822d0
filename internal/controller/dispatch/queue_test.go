package dispatch

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/internal/step"
)

// rig drives a queue by hand. A call's id is its step and its node.
type rig struct {
	*Queue
	t       *testing.T
	began   time.Time
	now     time.Time
	running map[string]*Job
}

func newRig(t *testing.T, slots int) *rig {
	limits := Live()
	limits.Slots = slots
	began := time.Date(2026, 3, 4, 9, 0, 0, 0, time.UTC)
	return &rig{Queue: NewQueue(limits), t: t, began: began, now: began, running: map[string]*Job{}}
}

func (r *rig) start(ids ...string) {
	var requests []step.Request
	for _, id := range ids {
		name, node, _ := strings.Cut(id, "/")
		requests = append(requests, step.Request{ID: id, Step: name, Node: node, Action: name != "xids"})
	}
	r.Prepare(r.now, requests)
	r.Start(r.now)
}

func (r *rig) finish(id string) {
	job := r.running[id]
	r.Finish(r.now, job, make([]step.Result, len(job.calls)))
}

// expect moves to a time since the start, and compares the jobs, the answers and the next wake.
func (r *rig) expect(at time.Duration, want string) {
	r.t.Helper()
	r.now = r.began.Add(at)
	due := r.Next(r.t.Context(), r.now)
	var got []string
	for _, job := range due.Jobs {
		var ids []string
		for _, c := range job.calls {
			ids = append(ids, c.ID)
		}
		r.running[ids[0]] = job
		got = append(got, "run "+strings.Join(ids, "+"))
	}
	for _, answer := range due.Answers {
		got = append(got, "answer "+answer.ID)
	}
	if !due.Wake.IsZero() {
		got = append(got, fmt.Sprint("wake ", due.Wake.Sub(r.began)))
	}
	if strings.Join(got, ", ") != want {
		r.t.Fatalf("at %s: got %q, want %q", at, strings.Join(got, ", "), want)
	}
}

const ms = time.Millisecond

func TestNothingRunsBeforeStart(t *testing.T) {
	r := newRig(t, 4)
	r.Prepare(r.now, []step.Request{{ID: "drain/1", Step: step.Drain, Action: true}})
	r.expect(time.Hour, "")
	r.Start(r.now)
	r.expect(time.Hour, "run drain/1")
}

func TestDrainsGoFirstAndTogether(t *testing.T) {
	r := newRig(t, 4)
	r.start("xids/9", "drain/1")
	r.expect(0, "run drain/1, wake 100ms")
	r.expect(50*ms, "wake 100ms")
	r.start("drain/2")
	r.start("drain/3")
	r.expect(60*ms, "wake 150ms")
	r.finish("drain/1")
	r.expect(60*ms, "run drain/2+drain/3, answer drain/1, wake 150ms")
	r.finish("drain/2")
	r.expect(70*ms, "wake 150ms")
	r.expect(150*ms, "run xids/9, answer drain/2, answer drain/3")
}

func TestAWaveOfUndrainsGoesInFewBatches(t *testing.T) {
	r := newRig(t, 4)
	var wave []string
	for node := range 50 {
		wave = append(wave, fmt.Sprint("undrain/", node))
	}
	r.start(wave...)
	r.expect(0, "run "+strings.Join(wave, "+"))
	r.finish(wave[0])
	r.expect(0, "answer "+strings.Join(wave, ", answer "))
	r.start("undrain/a", "drain/b")
	r.expect(0, "run drain/b, wake 1s")
	r.expect(time.Second, "run undrain/a")
}

func TestACheckYieldsToEndlessDrainsForOnlySoLong(t *testing.T) {
	r := newRig(t, 4)
	r.start("xids/9", "drain/1")
	r.now = r.began.Add(1950 * ms)
	r.start("drain/2")
	r.expect(1950*ms, "run drain/1+drain/2, wake 2s")
	r.expect(2*time.Second, "run xids/9")
}

func TestABatchThatHangsHoldsTheNextOnlyBriefly(t *testing.T) {
	r := newRig(t, 4)
	r.start("undrain/1")
	r.expect(0, "run undrain/1")
	r.start("undrain/2")
	r.expect(0, "wake 250ms")
	r.expect(250*ms, "run undrain/2")
}

func TestAFullPoolHoldsUpOnlyItsOwnStep(t *testing.T) {
	r := newRig(t, 1)
	r.start("remount/1", "remount/2", "reboot/3")
	r.expect(0, "run remount/1, run reboot/3")
	r.Withdraw([]string{"remount/1", "remount/2"})
	if r.running["remount/1"].Context().Err() != nil {
		t.Error("an action is cut off half way")
	}
	r.finish("remount/1")
	r.expect(time.Hour, "run remount/2, answer remount/1")
	if !r.running["remount/2"].Calls(r.now, nil)[0].Withdrawn() {
		t.Error("the action that waited is not withdrawn")
	}
}

func TestACheckThatHangsGivesWayAndRunsAgain(t *testing.T) {
	r := newRig(t, 1)
	r.start("xids/1")
	r.expect(0, "run xids/1")
	r.start("xids/2")
	r.expect(0, "wake 3s")
	r.expect(3*time.Second, "wake 3.01s")
	if r.running["xids/1"].Context().Err() == nil {
		t.Fatal("it is not interrupted")
	}
	r.finish("xids/1")
	r.expect(3*time.Second, "run xids/2, wake 3.01s")
	r.finish("xids/2")
	r.expect(4*time.Second, "run xids/1, answer xids/2")
	r.expect(time.Hour, "")
}

func TestAWithdrawnCheckNeedsNoSlot(t *testing.T) {
	r := newRig(t, 1)
	r.start("xids/1", "xids/2")
	r.expect(0, "run xids/2, wake 3s")
	r.Withdraw([]string{"xids/1"})
	r.expect(0, "run xids/1")
	if r.running["xids/1"].Context().Err() == nil {
		t.Error("it is not cancelled")
	}
}

func TestAStopAnswersActionsAndDropsChecks(t *testing.T) {
	r := newRig(t, 4)
	r.start("xids/1", "reboot/2")
	r.expect(0, "run xids/1, run reboot/2")
	if actions := r.Stop(); actions != 1 || r.running["xids/1"].Context().Err() == nil {
		t.Fatalf("%d actions are out, or the check goes on", actions)
	}
	r.finish("xids/1")
	r.finish("reboot/2")
	r.expect(0, "answer reboot/2")
	if !r.Empty() {
		t.Error("a call is left")
	}
}

func TestOnlyACommandsLoadIsKilledWhenItIsWithdrawn(t *testing.T) {
	q := NewQueue(Limits{}, step.Thermal)
	for name, killed := range map[string]bool{step.GEMM: false, step.NCCLPair: false, step.Thermal: true, "burn-in": true} {
		q.Prepare(time.Time{}, []step.Request{{ID: name, Step: name, Loads: true, NeedsIdle: true}})
		if q.Withdraw([]string{name}); q.byID[name].cancelled != killed {
			t.Errorf("%s: killed is %t", name, !killed)
		}
	}
}
