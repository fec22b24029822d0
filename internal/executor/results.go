package executor

import (
	"errors"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/step"
)

// This file has the results that several steps give.

func notStarted(call Call) step.Result {
	return step.Result{Verdict: step.Again, Progress: call.Progress}
}

func stale(node cluster.Node, known bool) step.Result {
	if !known {
		return step.Resultf(step.Stale, "not done: Slurm does not know the node")
	}
	return step.Resultf(step.Stale, "not done: Slurm shows %s", node)
}

// wrote is the result of a write that is safe to repeat.
func wrote(summary, command string, err error) step.Result {
	r := step.Result{Verdict: step.Pass, Summary: summary}
	if err != nil {
		r = step.SlurmFailed(err)
	}
	if command != "" {
		r.Evidence = []bus.Evidence{evidence(command, err)}
	}
	return r
}

// wroteIfPossible is for a safeguard that some backends cannot give. The backend's words say so.
func wroteIfPossible(summary, command string, err error) step.Result {
	if errors.Is(err, errors.ErrUnsupported) {
		return step.Resultf(step.Pass, "%v", err)
	}
	return wrote(summary, command, err)
}

func evidence(command string, err error) bus.Evidence {
	if err != nil {
		return bus.Evidence{Command: command, Exit: 1, Output: err.Error()}
	}
	return bus.Evidence{Command: command}
}

// write is a command that was given to Slurm for a batch.
type write struct {
	command string
	err     error
}

func (w write) evidence() []bus.Evidence { return []bus.Evidence{evidence(w.command, w.err)} }

// failed is for a write that the read-back does not show. One that timed out may still be applied.
func (w write) failed() step.Result {
	r := step.SlurmFailed(w.err)
	if r.Away != "" && !errors.Is(w.err, cluster.ErrBusy) {
		r.Progress = step.Maybe
	}
	return r
}
