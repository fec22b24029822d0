package executor

import (
	"context"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/step"
)

// guard looks at the node and its peers just before an action or a load test, and returns nil only
// if they are all still ours to use.
func (e *Executor) guard(ctx context.Context, call Call) *step.Result {
	names := call.Peers
	if call.Node != "" {
		names = append([]string{call.Node}, names...)
	}
	if len(names) == 0 {
		return nil
	}
	// A suspended job leaves its node looking idle. The jobs come first, since a reading of them may have to wait.
	var jobs []cluster.Job
	if call.NeedsIdle && call.Progress == step.NotYet {
		var err error
		if jobs, err = e.Slurm.Jobs(ctx, names); err != nil {
			return new(step.SlurmFailed(err))
		}
	}
	nodes, err := e.Slurm.Inspect(ctx, names)
	if err != nil {
		return new(step.SlurmFailed(err))
	}
	for _, name := range names {
		node, known := nodes[name]
		ours := node.StillHeld()
		if name == call.Node && call.Incident.DrainReason == "" {
			ours = !node.TakenOut() // the playbook does not drain
		}
		if call.Step == step.Reserve && (!known || node.Off) && !node.TakenBySomeone() && call.Incident.Report != "" {
			continue // it is to come back, and power saving may have taken its drain
		}
		if !known || !ours || node.Off || node.Maintenance {
			return new(stale(node, known))
		}
		if call.NeedsIdle && node.Busy {
			return new(step.Resultf(step.Stale, "not done: %s has jobs", name))
		}
	}
	if len(jobs) > 0 {
		return new(step.Resultf(step.Stale, "not done: job %s is still there", jobs[0].ID))
	}
	return nil
}
