package executor

import (
	"errors"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	_ "github.com/nodemend/nodemend/internal/probe" // registers the steps that run on nodes
	"github.com/nodemend/nodemend/internal/step"
)

// This file has the results that several steps give.

func notStarted(call Call) step.Result {
	return step.Result{Verdict: step.Again, Progress: call.Progress}
}

func slurmFailed(err error) step.Result {
	r := step.Resultf(step.Unknown, "%v", err)
	if errors.Is(err, cluster.ErrAway) {
		r.Away = step.AwaySlurm
	}
	return r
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
		r = slurmFailed(err)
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
