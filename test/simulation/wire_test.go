package simulation

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/executor"
	"github.com/nodemend/nodemend/internal/sim"
	"github.com/nodemend/nodemend/internal/step"
)

// errand is one run of the executor, as the wire saw it.
type errand struct {
	term  *term
	calls []executor.Call
	// looked is the nodes that Slurm has shown it, first at lookedAt. heardAt is Slurm's latest answer to a look.
	looked            []string
	lookedAt, heardAt time.Time
	// unread is the nodes that it has drained or resumed, and not asked about since.
	unread []string
	// reason is that of the drain which is being written, and acted says that it has changed something.
	reason string
	acted  bool
	// lostWrite: Slurm did not answer one of its writes.
	lostWrite bool
	// requeue is set while Slurm requeues a job that has GPUs.
	requeue *requeue
}

func (e *errand) callFor(node string) step.Request {
	if i := slices.IndexFunc(e.calls, func(c executor.Call) bool { return c.Node == node }); i >= 0 {
		return e.calls[i].Request
	}
	return e.calls[0].Request
}

// wire lies between the executor and the world. A request lands as it is sent; its reply takes time,
// and either can be lost.
type wire struct {
	cluster.Scheduler
	r         *run
	transport step.Transport
}

func (r *run) connect(e *executor.Executor) {
	w := wire{e.Slurm, r, e.Transport}
	r.slurm, r.executor = e.Slurm, e
	e.Slurm, e.Transport, e.Mounts = w, sshWire{w}, w.step(e.Mounts)
	e.OnIdle = w.testIdle
	w.connectCloud(e)
	for name, do := range e.Steps {
		e.Steps[name] = w.step(do)
	}
	for name, do := range e.Commands {
		e.Commands[name] = w.step(do)
	}
}

func (w wire) reply(longest time.Duration) {
	if e := w.r.running.errand; e.acted {
		e.acted = false
		w.r.trap(afterEffect)
	} else if e.calls[0].Acts() {
		w.r.trap(afterLook)
	}
	w.r.sleep(w.r.latency(longest))
}

func (w wire) Look(ctx context.Context, names []string) (map[string]cluster.Node, error) {
	e := w.r.running.errand
	w.r.oracle.judgeNames(names)
	nodes, err := w.Scheduler.Look(ctx, names)
	for name, node := range nodes {
		nodes[name] = w.r.skewed(node)
	}
	if e.unread = nil; w.r.strikes(lostLook, 0.01) {
		nodes, err = nil, cluster.ErrAway
	}
	if err != nil {
		w.r.oracle.disturb()
	} else if e.looked = append(e.looked, names...); e.lookedAt.IsZero() {
		e.lookedAt = w.r.now
	}
	w.reply(5 * time.Millisecond)
	e.heardAt = w.r.now
	return nodes, err
}

func (w wire) Inspect(ctx context.Context, names []string) (map[string]cluster.Node, error) {
	return w.Look(ctx, names)
}

func (w wire) Jobs(ctx context.Context, names []string) ([]cluster.Job, error) {
	jobs, err := w.Scheduler.Jobs(ctx, names)
	w.reply(5 * time.Millisecond)
	return jobs, err
}

func (w wire) write(what string, names []string, do func() (string, error)) (string, error) {
	w.r.oracle.judgeNames(names)
	w.r.oracle.judgeWriter(what, names)
	command, err := what, cluster.ErrAway
	if !w.r.strikes(lostRequest, 0.03) {
		if command, err = do(); w.r.strikes(lostReply, 0.06) {
			err = cluster.ErrAway
		}
	}
	if errors.Is(err, cluster.ErrAway) {
		w.r.note("", "%s %v: no answer", what, names)
		w.r.running.errand.lostWrite = true
		w.r.oracle.disturb()
	}
	w.r.running.errand.acted = true
	w.reply(20 * time.Millisecond)
	return command, err
}

func (w wire) Drain(ctx context.Context, names []string, reason string) (string, error) {
	e := w.r.running.errand
	if e.reason = reason; e.calls[0].Step != step.Undrain {
		e.unread = append(e.unread, names...)
	}
	return w.write(step.Drain, names, func() (string, error) { return w.Scheduler.Drain(ctx, names, reason) })
}

func (w wire) Resume(ctx context.Context, names []string) (string, error) {
	w.r.running.errand.unread = slices.Clone(names)
	return w.write(step.Undrain, names, func() (string, error) { return w.Scheduler.Resume(ctx, names) })
}

func (w wire) Reboot(ctx context.Context, name, reason string) (string, error) {
	w.r.running.errand.reason = reason
	return w.write(step.Reboot, []string{name}, func() (string, error) {
		if !w.r.strikes(lostReboot, 0.2) {
			return w.Scheduler.Reboot(ctx, name, reason)
		}
		w.r.note(name, "slurmctld accepts its reboot, and loses it")
		w.r.meet(reportHasEvidence, true)
		w.r.after(time.Millisecond, w.r.crashSlurmctld)
		return step.Reboot, nil
	})
}

func (w wire) onNode(ctx context.Context, what, name string, do func(context.Context, string) (string, error)) (string, error) {
	return w.write(what, []string{name}, func() (string, error) { return do(ctx, name) })
}

func (w wire) PowerDown(ctx context.Context, name string) (string, error) {
	return w.onNode(ctx, "power-down", name, w.Scheduler.PowerDown)
}

func (w wire) PowerUp(ctx context.Context, name string) (string, error) {
	return w.onNode(ctx, "power-up", name, w.Scheduler.PowerUp)
}

func (w wire) Reserve(ctx context.Context, name string) (string, error) {
	return w.write(step.Reserve, []string{name}, func() (string, error) {
		n := w.r.oracle.nodes[name]
		n.reservedAt, n.reservationLostAt = w.r.now, time.Time{}
		return w.Scheduler.Reserve(ctx, name)
	})
}

func (w wire) Unreserve(ctx context.Context, name string) (string, error) {
	w.r.oracle.nodes[name].releasedAt = w.r.now
	return w.onNode(ctx, step.Unreserve, name, w.Scheduler.Unreserve)
}

func (w wire) ReserveWindow(ctx context.Context, window cluster.Window) (string, error) {
	w.r.note("", "%s is reserved for %v", window.Name, window.Nodes)
	w.r.oracle.windowReservedAt = w.r.now
	return w.write(step.ReserveWindow, window.Nodes, func() (string, error) { return w.Scheduler.ReserveWindow(ctx, window) })
}

func (w wire) UnreserveWindow(ctx context.Context, name string) (string, error) {
	w.r.note("", "%s is removed", name)
	return w.write(step.UnreserveWindow, nil, func() (string, error) { return w.Scheduler.UnreserveWindow(ctx, name) })
}

func (w wire) Exempt(ctx context.Context, name string, exempt bool) (string, error) {
	return w.write("exempt", []string{name}, func() (string, error) { return w.Scheduler.Exempt(ctx, name, exempt) })
}

func (w wire) Annotate(ctx context.Context, job, note string) (string, error) {
	return w.write(step.NoteJobs, nil, func() (string, error) { return w.Scheduler.Annotate(ctx, job, note) })
}

func (w wire) Requeue(ctx context.Context, job string) (string, error) {
	return w.requeue(ctx, job, w.Scheduler.Requeue)
}

func (w wire) Rerun(ctx context.Context, job string) (string, error) {
	return w.requeue(ctx, job, w.Scheduler.Rerun)
}

func (w wire) requeue(ctx context.Context, job string, do func(context.Context, string) (string, error)) (string, error) {
	return w.write(step.Requeue, nil, func() (string, error) {
		e := w.r.running.errand
		e.requeue = w.r.aboutToRequeue(job)
		defer func() { e.requeue = nil }()
		return do(ctx, job)
	})
}

func (w wire) Notify(ctx context.Context, job cluster.Attempt, line string) (string, error) {
	return w.write("notify", nil, func() (string, error) { return w.Scheduler.Notify(ctx, job, line) })
}

func (w wire) Attempts(ctx context.Context, ids []string) ([]cluster.Attempt, error) {
	jobs, err := w.Scheduler.Attempts(ctx, ids)
	w.reply(5 * time.Millisecond)
	return jobs, err
}

func (w wire) Hasten(ctx context.Context, job cluster.Attempt, reservation string) (string, error) {
	return w.write("hasten", nil, func() (string, error) { return w.Scheduler.Hasten(ctx, job, reservation) })
}

func (w wire) Keep(ctx context.Context, keep cluster.Keep) (string, error) {
	return w.write("keep", keep.Nodes, func() (string, error) { return w.Scheduler.Keep(ctx, keep) })
}

func (w wire) Unkeep(ctx context.Context, job cluster.Attempt, reservation string) (string, error) {
	return w.write("unkeep", nil, func() (string, error) { return w.Scheduler.Unkeep(ctx, job, reservation) })
}

func (w wire) step(do step.Func) step.Func {
	return func(ctx context.Context, req step.Request) step.Result {
		if !req.Action && !req.Loads && w.r.hangUntil[req.Node].After(w.r.now) {
			return w.r.hang(ctx, req)
		}
		result := do(ctx, req)
		acted := w.r.running.errand.acted
		w.r.oracle.told(req, result)
		if acted && w.r.strikes(lostReply, 0.06) {
			result = step.Result{Verdict: step.Unknown, Summary: "the connection was cut", Progress: step.Maybe}
			if req.Step == step.Replace || req.Moves {
				result.Away = cloudName
			}
		}
		if !req.Action && !req.Loads && w.r.strikes(hungNode, 0.005) {
			return w.r.hang(ctx, req)
		}
		w.reply(500 * time.Millisecond)
		return result
	}
}

type sshWire struct{ wire }

func (w sshWire) BootID(ctx context.Context, name string) (string, error) {
	id, err := w.transport.BootID(ctx, name)
	w.reply(200 * time.Millisecond)
	return id, err
}

func (w sshWire) Reboot(ctx context.Context, name string) (step.Progress, bus.Evidence, error) {
	progress, shown, err := step.Maybe, bus.Evidence{Command: "ssh"}, error(nil)
	if !w.r.strikes(lostRequest, 0.1) {
		progress, shown, err = w.transport.Reboot(ctx, name)
	}
	w.reply(200 * time.Millisecond)
	return progress, shown, err
}

// happen does one of the world's own happenings.
func (r *run) happen(name, reason string, nodes ...string) {
	happening, known := sim.FindHappening(name)
	if !known {
		panic("no happening is called " + name)
	}
	if len(nodes) == 1 {
		r.note(nodes[0], "%s %s", name, reason)
	} else {
		r.note("", "%s %v", name, nodes)
	}
	r.world.Happen(happening, nodes, reason)
}
