// Package dispatch decides when each of the core's calls runs, and with which others. Its Queue has no
// goroutine and reads no clock, so the controller and the simulations use the same one.
package dispatch

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/executor"
	"github.com/nodemend/nodemend/internal/lib/times"
	"github.com/nodemend/nodemend/internal/step"
)

// Limits bounds and paces the calls. With the zero value, every call runs at once.
type Limits struct {
	// Slots bounds the checks that run together, and likewise the calls of each step that is not batched.
	Slots int
	// A check that has run for FirstSlice gives its slot to one that waits: see checkPool.
	FirstSlice time.Duration
	// InterruptEvery spreads those interruptions out, so that a free slot is never far away.
	InterruptEvery time.Duration

	// MaxBatch bounds the calls in a batch, and MaxBatches the batches of one step that run together.
	MaxBatch, MaxBatches int
	// A batch holds the next one back until it ends, but for no longer than BatchHold.
	BatchHold time.Duration
	// BatchRest follows a batch of several. Batches back to back would spend the CPU on starting Slurm's commands.
	BatchRest time.Duration
	// Undrains can wait, so the rest after a batch of them is UndrainRest for each of its nodes, up to MaxYield.
	UndrainRest time.Duration

	// Other work yields to drains until none has started for DrainLull, but for no longer than MaxYield.
	// A job can land on a faulty node for as long as it is in service, whereas its checks can wait.
	DrainLull, MaxYield time.Duration
}

// Live returns the limits of a running nodemend.
func Live() Limits {
	return Limits{
		Slots: 512, FirstSlice: 3 * time.Second, InterruptEvery: 10 * time.Millisecond,
		MaxBatches: 16, BatchHold: 250 * time.Millisecond, BatchRest: 40 * time.Millisecond, UndrainRest: 20 * time.Millisecond,
		DrainLull: 100 * time.Millisecond, MaxYield: 2 * time.Second,
	}
}

// Queue holds each call from its decision to its answer. Call Next after any other method, and at the
// time that Next gives. It is not safe for concurrent use, but a running Job's methods are.
type Queue struct {
	limits   Limits
	commands []string
	byID     map[string]*call
	serial   int
	stopping atomic.Bool

	prepared []*call
	// yielding waits for the drains, in the order of yieldUntil. A call there may have its result already.
	yielding []*call
	lullAt   time.Time
	// pools has the checks, the unbounded one, and those of single steps.
	pools     []pool
	checks    *checkPool
	unbounded *slotPool
	ofStep    map[string]pool
	answered  []*call
}

// pool is the calls that compete for the same room.
type pool interface {
	add(c *call)
	// take appends the jobs that may start now. It also gives when to ask again, or zero.
	take(now time.Time, jobs []*Job) (_ []*Job, wake time.Time)
	release(now time.Time, job *Job)
}

// Due is what has to be done now.
type Due struct {
	// Jobs are in the order in which the core made their calls. Each must be given to Finish.
	Jobs    []*Job
	Answers []core.Answer
	// Wake is when Next must be called even if nothing happens; zero for never.
	Wake time.Time
}

// NewQueue returns an empty queue. The site's commands may have taken the place of built-in steps.
func NewQueue(limits Limits, commands ...string) *Queue {
	q := &Queue{
		limits: limits, commands: commands, byID: map[string]*call{},
		checks: &checkPool{limits: limits}, unbounded: &slotPool{}, ofStep: map[string]pool{},
	}
	q.pools = []pool{q.checks, q.unbounded}
	return q
}

// Prepare takes calls that are not committed yet. They can be withdrawn, and none runs until Start.
func (q *Queue) Prepare(now time.Time, requests []step.Request) {
	for i := range requests {
		q.serial++
		c := &call{Request: &requests[i], serial: q.serial, decidedAt: now}
		c.builtinLoad = c.Loads && step.Lookup(c.Step).IsLoadTest() && !slices.Contains(q.commands, c.Step)
		q.byID[c.ID] = c
		q.prepared = append(q.prepared, c)
	}
}

// Start lets the prepared calls run. They must have been committed.
func (q *Queue) Start(now time.Time) {
	for _, c := range q.prepared {
		c.started = true
		if c.Step == step.Drain {
			q.lullAt = now.Add(q.limits.DrainLull)
		}
		if executor.Batched(c.Step) {
			q.poolFor(c).add(c)
		} else {
			q.yield(now, c)
		}
	}
	q.prepared = nil
}

// Withdraw holds back the actions that have not begun, and cancels the checks. Each is still answered.
func (q *Queue) Withdraw(ids []string) {
	for _, id := range ids {
		if c := q.byID[id]; c != nil {
			c.withdrawn.Store(true)
			if c.endsWhenWithdrawn() {
				q.cancel(c)
			}
		}
	}
}

// cancel also takes a check out of the line for a slot, since it now ends at once.
func (q *Queue) cancel(c *call) {
	c.cancelled = true
	if c.job != nil {
		c.job.cancel()
	} else if q.checks.remove(c) {
		q.unbounded.add(c)
	}
}

// Stop holds back every action that has not begun. It cancels all that only looks, which then gets no
// answer. It counts the actions that are still out.
func (q *Queue) Stop() (actions int) {
	q.stopping.Store(true)
	for _, c := range q.byID {
		if c.endsAtStop() {
			q.cancel(c)
		} else if c.started && c.Acts() {
			actions++
		}
	}
	return actions
}

// Empty reports whether every call has ended, and Next has given its answer.
func (q *Queue) Empty() bool { return len(q.byID) == 0 }

// Next returns what is due. The jobs run within ctx.
func (q *Queue) Next(ctx context.Context, now time.Time) Due {
	due := Due{Wake: q.endYields(now)}
	for _, p := range q.pools {
		var wake time.Time
		due.Jobs, wake = p.take(now, due.Jobs)
		due.Wake = times.Earliest(due.Wake, wake)
	}
	slices.SortFunc(due.Jobs, func(a, b *Job) int { return cmp.Compare(a.calls[0].serial, b.calls[0].serial) })
	for _, job := range due.Jobs {
		job.begin(ctx, &q.stopping)
	}
	for _, c := range q.answered {
		delete(q.byID, c.ID)
		if !q.stopping.Load() || !c.endsAtStop() {
			due.Answers = append(due.Answers, core.Answer{ID: c.ID, Result: *c.result})
		}
	}
	q.answered = nil
	return due
}

// Finish takes a job's results, in the order of its calls. If the job was interrupted, they are dropped
// and its call runs again. With nil, the calls are forgotten, for a caller that answers them by itself.
func (q *Queue) Finish(now time.Time, job *Job, results []step.Result) {
	job.cancel()
	job.pool.release(now, job)
	for i, c := range job.calls {
		c.job = nil
		switch {
		case results == nil:
			delete(q.byID, c.ID)
		case job.interrupted:
			q.poolFor(c).add(c)
		case c.Step == step.Drain && len(job.calls) > 1:
			c.result = &results[i]
			q.yield(now, c) // to store these results would hold up the drains that are still to come
		default:
			c.result = &results[i]
			q.answered = append(q.answered, c)
		}
	}
}

func (q *Queue) yield(now time.Time, c *call) {
	c.yieldUntil = now.Add(q.limits.MaxYield)
	q.yielding = append(q.yielding, c)
}

// endYields lets go what has waited long enough for the drains, and returns when the next has.
func (q *Queue) endYields(now time.Time) (wake time.Time) {
	for len(q.yielding) > 0 {
		c := q.yielding[0]
		if now.Before(q.lullAt) && now.Before(c.yieldUntil) {
			return times.Earliest(q.lullAt, c.yieldUntil)
		}
		q.yielding = q.yielding[1:]
		if c.result != nil {
			q.answered = append(q.answered, c)
		} else {
			q.poolFor(c).add(c)
		}
	}
	q.yielding = nil
	return time.Time{}
}

// poolFor gives each action a pool of its own, so that soft fixes that hang hold up no reboot.
func (q *Queue) poolFor(c *call) pool {
	switch {
	case c.repeatable() && (c.cancelled || q.limits.Slots == 0):
		return q.unbounded
	case c.repeatable():
		return q.checks
	case q.ofStep[c.Step] != nil:
		return q.ofStep[c.Step]
	}
	var p pool = &slotPool{slots: q.limits.Slots}
	if executor.Batched(c.Step) {
		p = &batchPool{batcher[*call]{limits: q.limits}}
	}
	q.ofStep[c.Step] = p
	q.pools = append(q.pools, p)
	return p
}

// hasRoom takes a limit of 0 for none.
func hasRoom(used, limit int) bool { return limit == 0 || used < limit }
