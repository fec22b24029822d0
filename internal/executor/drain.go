package executor

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/step"
)

// drain looks at the nodes, drains those that share a reason in one call, and reads them back.
func (e *Executor) drain(ctx context.Context, calls []Call) []step.Result {
	before, err := e.Slurm.Look(ctx, nodesOf(calls))
	if err != nil {
		return each(calls, func(call Call) step.Result { return step.SlurmFailed(err).WithProgress(call.Progress) })
	}
	results := make([]step.Result, len(calls))
	byReason := map[string][]int{}
	for i, call := range calls {
		node, known := before[call.Node]
		switch {
		case known && drainedAs(node, call) && (call.Step != step.Drain || call.Progress == step.Maybe):
			results[i] = drained(node)
		case !known || !mayDrain(node, call):
			results[i] = stale(node, known)
		case call.Step == step.Drain && call.Progress == step.Maybe:
			// It never landed, and was decided before a crash or an outage. The core decides again.
			results[i] = step.Result{Verdict: step.Again, NoEffect: true}
		case call.withdrawn():
			results[i] = notStarted(call).WithProgress(step.NotYet)
		default:
			byReason[call.Incident.DrainReason] = append(byReason[call.Incident.DrainReason], i)
		}
	}

	var written []string
	writes := map[int]write{}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		if calls[0].lapsed() {
			for _, i := range byReason[reason] {
				results[i] = notStarted(calls[i]).WithProgress(step.NotYet)
			}
			continue
		}
		first := len(written)
		for _, i := range byReason[reason] {
			written = append(written, calls[i].Node)
		}
		command, err := e.Slurm.Drain(ctx, written[first:], reason)
		for _, i := range byReason[reason] {
			writes[i] = write{command, err}
		}
	}
	if len(written) == 0 {
		return results
	}
	after, err := e.Slurm.Look(ctx, written)
	for i, w := range writes {
		node, known := after[calls[i].Node]
		switch {
		case err != nil:
			results[i] = step.SlurmFailed(err).WithProgress(step.Maybe)
		case drainedAs(node, calls[i]):
			results[i] = drained(node)
		case w.err != nil:
			results[i] = w.failed()
		default:
			results[i] = stale(node, known)
		}
		results[i].Evidence = w.evidence()
	}
	return results
}

func drainedAs(node cluster.Node, call Call) bool {
	return node.Drain && (strings.HasPrefix(node.Reason, call.Incident.DrainReason) || node.RegistrationReason())
}

func mayDrain(node cluster.Node, call Call) bool {
	adopted, adopting := call.With[step.Adopting]
	switch call.Step {
	case step.Relabel:
		return node.Held()
	case step.Redrain:
		return !node.TakenBySomeone() || (adopting && node.Reason == adopted)
	}
	ours := !node.TakenOut() || (adopting && node.Reason == adopted && !node.Rebooting)
	return ours && !node.Off && !node.Maintenance
}

func drained(node cluster.Node) step.Result {
	r := step.Resultf(step.Pass, "Slurm shows %s", node)
	r.Node = &node
	return r
}
