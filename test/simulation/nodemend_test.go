package simulation

import (
	"context"
	"errors"
	"runtime/debug"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/controller"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/executor"
	"github.com/nodemend/nodemend/internal/lib/lease"
	"github.com/nodemend/nodemend/internal/sim/runner"
	"github.com/nodemend/nodemend/internal/store"
	"github.com/nodemend/nodemend/rules"
)

const (
	pollEvery  = time.Minute
	minPollGap = 500 * time.Millisecond
	watchEvery = 250 * time.Millisecond
)

// process is one nodemend. It stands by, or has a term.
type process struct {
	name                                string
	downUntil, frozenUntil, cutOffUntil time.Time
	// renewsFrom lets what was frozen go on before the lease is tried again.
	renewsFrom time.Time
	watch      lease.Watch
	acting     *term
}

// term is the life of one controller, from its claim to its crash or its fencing.
type term struct {
	*run
	*process
	runner     *runner.Runner
	controller *controller.Controller
	executor   *executor.Executor
	slurm      cluster.Scheduler
	enforce    bool
	fence      uint64
	holding    lease.Holding

	ended, superseded bool
	writing           bool
	// unstored follows the next turn's commit, and deciding that of this one.
	unstored, deciding []func()
	turnBegan          time.Time
	calls              map[string][]*tracked
	// busy counts the jobs that run, by pool.
	busy map[string]int

	polledAt            time.Time
	polling, pollWanted bool
	pollFailures        int
}

// letter is an input. stored follows when the store has its commit, and committed when nodemend knows that.
type letter struct {
	input             core.Input
	stored, committed func()
	replied           func(core.Reply)
}

func (t *term) connectedAt() time.Time { return later(t.disk.awayUntil, t.cutOffUntil) }

func (t *term) leased() bool { return len(t.processes) == 1 || t.holding.Held(t.now) }

func (r *run) reachesStoreAt(p *process) time.Time {
	return later(later(p.downUntil, p.frozenUntil), later(p.cutOffUntil, r.disk.awayUntil))
}

// keepLeases comes before every step. So a holder that could have renewed since the last one has,
// and an hour of calm needs no 3,600 steps.
func (r *run) keepLeases() {
	for _, p := range r.processes {
		t := p.acting
		if t == nil || t.writing || later(r.reachesStoreAt(p), p.renewsFrom).After(r.now) || t.holding.Age(r.now) < lease.RenewAfter {
			continue
		}
		if t.write() {
			t.holding = lease.Renewed(r.now)
		} else {
			t.end("is fenced")
		}
	}
	for _, p := range r.processes {
		switch {
		case p.acting != nil || p.frozenUntil.After(r.now):
		case r.reachesStoreAt(p).After(r.now):
			p.watch.Missed()
		case p.watch.Saw(r.now, r.disk.sequence) || r.disk.sequence == 0 || len(r.processes) == 1:
			r.takeOver(p)
		}
	}
}

// watchLeases makes sure of a step for as long as nobody renews the lease.
func (r *run) watchLeases() {
	if t := r.holder; t != nil && !t.ended && !later(r.reachesStoreAt(t.process), t.renewsFrom).After(r.now) {
		return
	}
	var next time.Time
	for _, p := range r.processes {
		if at := later(r.reachesStoreAt(p), r.now.Add(watchEvery)); next.IsZero() || at.Before(next) {
			next = at
		}
	}
	if !r.watchAt.After(r.now) || next.Before(r.watchAt) {
		r.watchAt = next
		r.at(next, func() {})
	}
}

func (r *run) takeOver(p *process) {
	if old := r.holder; old != nil {
		if old.superseded = true; !old.ended {
			r.meet(onlyHolderActs, true)
		}
		// A store that has lost its latest commits may have lost when this machine last ran.
		// One that ended before its first poll has not stored that it ran.
		unstored := old.polledAt.IsZero() && r.oracle.movedAt.After(r.oracle.polledAt)
		if old.process != p || r.disk.loss.State || unstored {
			r.oracle.movedAt = r.now
		}
	}
	r.disk.sequence++
	t := &term{run: r, process: p, enforce: r.enforce, fence: r.disk.sequence, holding: lease.Renewed(r.now), calls: map[string][]*tracked{}, busy: map[string]int{}}
	t.runner = runner.New(context.Background(), runner.Options{
		Clock: r.timers, Limits: r.limits, Execute: t.execute, Poll: t.beginPoll, Gather: t.gather, Go: t.spawnTurn, Turned: t.turned,
		TickAt: func(wall time.Time) time.Time { return wall.Add(-r.ahead) },
	})
	t.connect()
	p.acting, p.watch, r.holder = t, lease.Watch{}, t
	r.note("", "%s takes over, enforce=%v", p.name, t.enforce)
	r.oracle.disturb()
	r.spawn(t, t.start)
}

func (t *term) start() {
	policy := t.policy
	t.oracle.mayRun(policy)
	c, err := controller.New(context.Background(), controller.Options{
		Store: connection{t}, Executor: t.executor, Policy: policy.Policy, Poll: pollEvery, Log: zerolog.Nop(),
		Settings:   core.Settings{Enforce: t.enforce, RunsJobs: true, NodeLabels: cluster.DefaultNodeLabels(), RackSources: cluster.RackSources(), RackLabel: "rack"},
		LoadPolicy: func() (*rules.Policy, error) { return nil, errors.New("it does not load") },
		Now:        t.wall, Uptime: func() core.Uptime { return core.Uptime{Boot: t.name, Elapsed: t.since(epoch) + time.Hour} },
		Dispatcher: &watchedDispatcher{Dispatcher: t.runner.Dispatcher(), t: t}, Leased: t.leased,
	})
	if err != nil {
		t.stopFor(err)
		return
	}
	t.controller = c
	t.runner.Drive(c.Loop)
	t.send(core.Silences{All: slices.Clone(t.silences)}, nil)
	t.beginPoll()
}

func (t *term) stopFor(err error) {
	if !errors.Is(err, store.ErrFenced) {
		t.fail(sound, "", "the controller stopped: %v", err)
	}
	t.end("is fenced")
}

func (t *term) panicked(cause any) { t.fail(sound, "", "panic: %v\n%s", cause, debug.Stack()) }

func (t *term) end(how string) {
	if !t.ended {
		t.note("", "%s %s", t.name, how)
		t.ended, t.acting = true, nil
		t.runner.Stop()
		t.oracle.crashed()
	}
}

func (t *term) send(input core.Input, committed func()) {
	t.post(letter{input: input, committed: committed})
}

func (t *term) post(l letter) {
	if l.stored != nil {
		t.unstored = append(t.unstored, l.stored)
	}
	t.runner.Send(controller.Message{Input: l.input, Done: func(reply core.Reply) {
		t.noteStored() // a turn that changes nothing commits nothing
		if l.committed != nil {
			l.committed()
		}
		if l.replied != nil {
			l.replied(reply)
		}
	}})
}

// gather adds the events that are on disk and not read yet.
func (t *term) gather(batch *controller.Batch) {
	t.deciding, t.unstored, t.turnBegan = t.unstored, nil, t.now
	if loop := t.controller.Loop; loop.Core.Ready() && (connection{t}).Connected() {
		for _, delivery := range t.disk.events[loop.Cursor():] {
			batch.AddDelivery(delivery)
		}
	}
}

func (t *term) spawnTurn(turn func()) {
	t.spawn(t, func() {
		turn()
		if err := t.runner.Err(); err != nil {
			t.stopFor(err)
		}
	})
}

func (t *term) turned(turn controller.Turn) {
	t.noteAnswers(turn)
	t.pollWanted = t.pollWanted || turn.WantPoll
	if t.pollWanted && !t.polling {
		t.pollIn(0)
	}
}

func (t *term) noteStored() {
	for _, stored := range t.deciding {
		stored()
	}
	t.deciding = nil
}

func (t *term) awaitLease() {
	for !t.leased() {
		t.sleep(max(50*time.Millisecond, t.connectedAt().Sub(t.now)))
	}
}

func (t *term) beginPoll() {
	t.polling = true
	t.spawn(t, t.poll)
}

func (t *term) poll() {
	t.awaitLease()
	began, beganOnWall := t.now, t.wall()
	snapshot, err := t.slurm.Poll(lease.Within(context.Background(), t.leased))
	t.stayDead()
	t.sleep(t.latency(100 * time.Millisecond))
	t.controller.SetPollError(err)
	if err != nil {
		t.oracle.judgeOutage(t, outageShown, "slurm")
		t.oracle.disturb()
		t.polledAt = t.now
		t.pollIn(min(pollEvery, time.Second<<min(t.pollFailures, 10)))
		t.pollFailures++
		return
	}
	for i, node := range snapshot.Nodes {
		snapshot.Nodes[i] = t.skewed(node)
	}
	snapshot.ControllerStart = snapshot.ControllerStart.Add(t.slurmAhead)
	sent := core.Poll{Snapshot: snapshot}
	sent.Began, snapshot.Began, t.pollFailures = beganOnWall, began, 0
	t.post(letter{input: sent, stored: func() { t.oracle.polled(snapshot) }, committed: func() {
		t.oracle.meetRestraints()
		t.oracle.judgeStatus(t)
		t.polledAt = t.now
		t.pollIn(pollEvery)
	}})
}

func (t *term) pollIn(wait time.Duration) {
	if t.pollWanted {
		wait, t.pollWanted = 0, false
	}
	t.polling = false
	t.runner.PollBy(later(t.now.Add(wait), t.polledAt.Add(minPollGap)))
}
