// Package executor carries out the core's calls: it looks at the node in Slurm, and then hands the
// step to a responder. The steps that hold, return and reboot a node are here too, since they span
// responders and are the same for every backend of Slurm.
package executor

import (
	"context"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	_ "github.com/nodemend/nodemend/internal/probe" // registers the steps that run on nodes
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/step/provider"
)

// Executor holds the responders. It keeps no state, and is safe for concurrent use if they are.
type Executor struct {
	Slurm cluster.Scheduler
	// Transport is nil when there is no way to the nodes.
	Transport step.Transport
	// Steps holds the responders' steps, by name.
	Steps map[string]step.Func
	// Commands holds the site's own. Each takes the place of any built-in step of its name.
	Commands map[string]step.Func

	RebootMethods []string
	RebootTimeout time.Duration
	// Restarts are the reboot methods of the providers and of Kubernetes. Each sends one request, and only its Progress says what came of it.
	Restarts map[string]step.Func
	// Mounts checks the mounts of a node, or of a login node.
	Mounts  step.Func
	Storage Storage
	// OnIdle runs a load test on a node that is in service. It looks at the node by itself.
	OnIdle step.Func

	// Move says how a reported VM is taken off its host.
	Move provider.Move
	// Router is set if the providers share the cluster out. It then has each node's Move.
	Router *provider.Router
	// OneByOne asks several nodes in order and not at once, so that a simulation is repeatable.
	OneByOne bool
}

// Use gives the provider the work that it can do, in place of any earlier one.
func (e *Executor) Use(name string, p provider.Provider) {
	if p.Restart != nil {
		e.Restarts[provider.MethodOf(name)] = p.Restart
	}
	if p.Report != nil {
		e.Steps[step.Replace] = p.Report
	}
	if p.Move != nil {
		e.Move = *p.Move
	}
}

// Storage is the responder for shared filesystems.
type Storage interface {
	// Check is the built-in storage check.
	Check(ctx context.Context, req step.Request) step.Result
	// Sweep checks the mounts of a node that has no incident.
	Sweep(ctx context.Context, req step.Request) step.Result
}

// CheckMounts calls Mounts as it is at that moment. The agents take it over after Storage is built.
func (e *Executor) CheckMounts(ctx context.Context, req step.Request) step.Result {
	return e.Mounts(ctx, req)
}

// Call is a request that the core can take back until the moment it changes something.
type Call struct {
	step.Request
	Withdrawn func() bool
	// Leased says whether this nodemend may still act. Nil means that it always may.
	Leased func() bool
}

func (c Call) lapsed() bool { return c.Leased != nil && !c.Leased() }

// withdrawn is asked after the look, and just before the effect.
func (c Call) withdrawn() bool { return c.lapsed() || (c.Withdrawn != nil && c.Withdrawn()) }

type batchFunc func(e *Executor, ctx context.Context, calls []Call) []step.Result

var batched = map[string]batchFunc{
	step.Drain:   (*Executor).drain,
	step.Redrain: (*Executor).drain,
	step.Relabel: (*Executor).drain,
	step.Undrain: (*Executor).undrain,
	step.Jobs:    (*Executor).jobs,

	step.HitJobs:    (*Executor).hitJobs,
	step.RestartJob: (*Executor).restartJobs,
}

// Batched reports whether calls of the step are cheaper together than apart.
func Batched(name string) bool { return batched[name] != nil }

// Run carries out calls of one step, and returns their results in the same order.
func (e *Executor) Run(ctx context.Context, calls []Call) []step.Result {
	if batch := batched[calls[0].Step]; batch != nil {
		return contained(calls, func() []step.Result { return batch(e, ctx, calls) })
	}
	return each(calls, func(call Call) step.Result {
		return contained([]Call{call}, func() []step.Result { return []step.Result{e.runOne(ctx, call)} })[0]
	})
}

func (e *Executor) runOne(ctx context.Context, call Call) step.Result {
	// These come when the node may no longer be ours, and undo only what is.
	if (call.Step == step.Unreserve || call.Step == step.LetSleep) && call.lapsed() {
		return notStarted(call)
	}
	switch call.Step {
	case step.Unreserve:
		command, err := e.Slurm.Unreserve(ctx, call.Node)
		return wroteIfPossible("the maintenance reservation is removed", command, err)
	case step.ReserveWindow, step.UnreserveWindow:
		return e.writeWindow(ctx, call)
	case step.LetSleep:
		command, err := e.Slurm.Exempt(ctx, call.Node, false)
		return wroteIfPossible("power saving applies to the node again", command, err)
	}
	if call.Step == step.Mounts && call.Incident.ID == "" {
		return e.Storage.Sweep(ctx, call.Request)
	}
	if call.OnIdle {
		return e.testIdle(ctx, call)
	}
	if call.Moves {
		return e.move(ctx, call)
	}
	if call.Acts() {
		if refusal := e.guard(ctx, call); refusal != nil {
			return refusal.WithProgress(call.Progress)
		}
		if call.withdrawn() {
			return notStarted(call)
		}
	}
	if call.Step == step.Reboot || call.Reboots {
		return e.reboot(ctx, call)
	}
	if command := e.Commands[call.Step]; command != nil {
		return e.runInScope(ctx, call.Request, command)
	}
	switch call.Step {
	case step.Reserve:
		command, err := e.Slurm.Reserve(ctx, call.Node)
		return wroteIfPossible("a maintenance reservation keeps jobs off, even if the boot outlasts ResumeTimeout", command, err)
	case step.KeepAwake:
		command, err := e.Slurm.Exempt(ctx, call.Node, true)
		return wrote("power saving leaves the node alone while it is held", command, err)
	case step.StartVM:
		return e.startVM(ctx, call.Request)
	case step.NoteJobs:
		return e.noteJobs(ctx, call)
	case step.Requeue:
		return e.requeue(ctx, call)
	case step.NCCLPair:
		return e.testPair(ctx, call.Request)
	case step.NCCLBisect:
		return e.bisect(ctx, call.Request)
	case step.NCCLRack:
		return e.testRack(ctx, call.Request)
	case step.BurnIn:
		return e.burnIn(ctx, call.Request)
	case step.CheckStorage:
		return e.Storage.Check(ctx, call.Request)
	}
	switch run := e.Steps[call.Step]; {
	case run != nil:
		return giveWay(call, e.runInScope(ctx, call.Request, run))
	case call.Stop:
		return step.Resultf(step.Pass, "the command has ended")
	}
	return step.Impossible("no command of this name is in the configuration any more").WithProgress(call.Progress)
}

func (e *Executor) testIdle(ctx context.Context, call Call) step.Result {
	if call.Acts() && call.withdrawn() {
		return notStarted(call)
	}
	return e.OnIdle(ctx, call.Request)
}

// giveWay turns "it can never run" into a failure, for an action that declares so.
func giveWay(call Call, r step.Result) step.Result {
	if step.Lookup(call.Step).GivesWay && r.Verdict == step.Unknown && r.Permanent && r.Progress == step.NotYet {
		r.Verdict, r.Permanent = step.Fail, false
	}
	return r
}

// runInScope runs a rack's check on the rack's nodes, and any other step once.
func (e *Executor) runInScope(ctx context.Context, req step.Request, run step.Func) step.Result {
	if req.Node == "" && !req.Action && req.Incident.Scope != bus.ScopeFilesystem {
		return e.checkRack(ctx, req)
	}
	return e.Move.Forbid(run(ctx, req))
}

func each(calls []Call, result func(Call) step.Result) []step.Result {
	results := make([]step.Result, len(calls))
	for i, call := range calls {
		results[i] = result(call)
	}
	return results
}

func nodesOf(calls []Call) []string {
	names := make([]string, len(calls))
	for i, call := range calls {
		names[i] = call.Node
	}
	return names
}
