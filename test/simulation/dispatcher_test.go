package simulation

import (
	"context"
	"time"

	"github.com/nodemend/nodemend/internal/controller"
	"github.com/nodemend/nodemend/internal/controller/dispatch"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/executor"
	"github.com/nodemend/nodemend/internal/lib/lease"
	"github.com/nodemend/nodemend/internal/step"
)

// The situations of the dispatcher that the seeds must reach.
const (
	fullCheckPool   = "dispatcher: the pool of checks is full"
	fullActionPool  = "dispatcher: the pool of an action is full"
	checkRunsAgain  = "dispatcher: a check was interrupted, and runs again"
	withdrawnInLine = "dispatcher: a call is withdrawn before it runs"
	batchOfTurns    = "dispatcher: the calls of several turns share a batch"
)

var dispatcherSituations = []string{fullCheckPool, fullActionPool, checkRunsAgain, withdrawnInLine, batchOfTurns}

// firstTryWithin is the longest that a check may wait for its first slot. Each node's hung check may have it first.
const firstTryWithin = clusterSize * 4 * time.Second

// tracked is a call, from its commit to that of its answer.
type tracked struct {
	request   step.Request
	startedAt time.Time
	// began is the start of its latest run.
	began time.Time
}

// watchedDispatcher shows the oracle each call as it is let go.
type watchedDispatcher struct {
	controller.Dispatcher
	t        *term
	prepared []step.Request
	// preparedAt is the store's sequence at that moment.
	preparedAt uint64
}

func (d *watchedDispatcher) Prepare(calls []step.Request) {
	d.prepared, d.preparedAt = calls, d.t.disk.sequence
	d.Dispatcher.Prepare(calls)
}

func (d *watchedDispatcher) Start() {
	for _, call := range d.prepared {
		if call.Step == step.Reboot && call.Progress == step.NotYet {
			d.t.check(rebootedOnce, "", d.t.disk.sequence > d.preparedAt, "a reboot is let go before it is stored, so a crash would repeat it")
		}
		if call.Restart != nil {
			d.t.oracle.orders[call.Restart] = d.t.disk.orderBehind(call)
		}
		d.t.oracle.dispatched(call, d.t.turnBegan)
		d.t.calls[call.ID] = append(d.t.calls[call.ID], &tracked{request: call, startedAt: d.t.now})
	}
	d.prepared = nil
	d.Dispatcher.Start()
}

// latest returns the newest call of that id. The turn that takes an answer may make the next call with the same.
func (t *term) latest(id string) *tracked { return t.calls[id][len(t.calls[id])-1] }

func (t *term) noteAnswers(turn controller.Turn) {
	for _, input := range turn.Inputs {
		answer, isAnswer := input.(core.Answer)
		if !isAnswer {
			continue
		}
		calls := t.calls[answer.ID]
		if len(calls) == 0 || calls[0].began.IsZero() {
			t.fail(sound, "", "%s is answered twice, or without a run", answer.ID)
			continue
		}
		t.calls[answer.ID] = calls[1:]
		t.oracle.answered(calls[0].request, calls[0].began, answer.Result)
		t.oracle.judgeCloudOutage(t, calls[0].request, answer.Result)
	}
}

func (t *term) execute(job *dispatch.Job) {
	calls := job.Calls(t.now, t.leased)
	pool := t.judgeStart(calls)
	t.busy[pool]++
	t.spawn(t, func() {
		t.carryOut(job, &errand{term: t, calls: calls})
		t.busy[pool]--
	})
}

// judgeStart follows the dispatcher's choice to run a job, and returns the pool that it counts against.
func (t *term) judgeStart(calls []executor.Call) (pool string) {
	first, call := calls[0], t.latest(calls[0].ID)
	t.arises(withdrawnInLine, first.Withdrawn() && call.began.IsZero())
	t.arises(checkRunsAgain, !call.began.IsZero())
	if executor.Batched(first.Step) {
		t.arises(batchOfTurns, !t.latest(calls[len(calls)-1].ID).startedAt.Equal(call.startedAt))
		return first.Step
	}
	pool, full := first.Step, fullActionPool
	if !first.Action && !first.Loads && !first.NeedsIdle && !first.Stop {
		if first.Withdrawn() {
			return "cancelled checks" // they need no slot
		}
		pool, full = "checks", fullCheckPool
		if call.began.IsZero() && t.limits.Slots >= fewSlots {
			waited := t.since(later(call.startedAt, t.oracle.calmSince))
			t.meet(hungHoldsUpNone, waited > t.limits.MaxYield)
			t.check(hungHoldsUpNone, first.Node, waited <= firstTryWithin, "%s has waited %s for its first try", first.Step, waited)
		}
	}
	t.arises(full, t.busy[pool]+1 == t.limits.Slots && t.limits.Slots > 1)
	t.check(sound, "", t.busy[pool] < t.limits.Slots, "%d jobs run in the pool of %s", t.busy[pool]+1, pool)
	return pool
}

func (r *run) arises(situation string, arose bool) {
	if arose {
		r.met.add(situation)
	}
}

func (t *term) carryOut(job *dispatch.Job, e *errand) {
	t.running.errand = e
	t.trap(beforeLook)
	t.sleep(t.latency(5 * time.Millisecond))
	t.awaitLease()
	e.calls = job.Calls(t.now, t.leased)
	for _, call := range e.calls {
		t.latest(call.ID).began = t.now
	}
	results := t.executor.Run(lease.Within(job.Context(), t.leased), e.calls)
	if t.ended || t.stopped {
		return // the executor has recovered from the panic that ends a task
	}
	if !job.Interrupted() {
		t.oracle.judgeResults(e, results)
	}
	t.runner.Finish(job, results)
}

// hang lasts until a check's timeout, or until it is cancelled.
func (r *run) hang(ctx context.Context, req step.Request) step.Result {
	for end := r.now.Add(time.Minute); r.now.Before(end) && ctx.Err() == nil; {
		r.sleep(time.Second)
	}
	return step.Result{Verdict: step.Unknown, Summary: "it timed out", Progress: req.Progress}
}

// hangChecks is a fault of many nodes whose checks then hang, and one of a node whose checks answer.
func (r *run) hangChecks() {
	hung := r.nodes[2:]
	r.note("", "the checks of %v hang", hung)
	until := r.now.Add(r.between(time.Minute, 10*time.Minute))
	for _, node := range hung {
		r.hangUntil[node] = until
	}
	r.fire(unhealthy, r.alertLength(), hung...)
	r.after(r.between(time.Second, time.Minute), func() { r.fire(unhealthy, r.alertLength(), r.nodes[0]) })
}
