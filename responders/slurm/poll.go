package slurm

import (
	"context"
	"fmt"

	"github.com/nodemend/nodemend/internal/cluster"
)

const pollAttempts = 3

// showNodes includes the nodes of hidden partitions, and those in state FUTURE.
var showNodes = []string{"scontrol", "--all", "--future", "-o", "show", "node"}

// Poll reads the whole cluster, as one run of slurmctld saw it.
func (r *Responder) Poll(ctx context.Context) (cluster.Snapshot, error) {
	before, err := r.readController(ctx)
	if err != nil {
		return cluster.Snapshot{}, err
	}
	for range pollAttempts {
		nodes, err := r.readAllNodes(ctx)
		if err != nil {
			return cluster.Snapshot{}, err
		}
		after, err := r.readController(ctx)
		if err != nil {
			return cluster.Snapshot{}, err
		}
		// Under the wrong start time, a drain that a restart lost would look like a person's resume.
		if after.started.Equal(before.started) {
			r.markRacks(ctx, after.topologyPlugin, nodes)
			r.markSuspendable(ctx, after.power, nodes)
			return cluster.Snapshot{Nodes: nodes, ControllerStart: after.started, ResumeTimeout: after.resumeTimeout}, nil
		}
		before = after
	}
	return cluster.Snapshot{}, fmt.Errorf("%w: it restarted during each of %d polls", cluster.ErrAway, pollAttempts)
}

func (r *Responder) readAllNodes(ctx context.Context) ([]cluster.Node, error) {
	out, err := r.run(ctx, showNodes...)
	if err != nil {
		return nil, err
	}
	list, err := parseNodes(out)
	if err == nil && len(list.nodes) == 0 {
		err = errEmpty
	}
	if err != nil {
		return nil, fmt.Errorf("scontrol show node: %w", err)
	}
	reserved, err := r.readMaintenance(ctx)
	if err != nil {
		return nil, err
	}
	for i := range list.nodes {
		list.nodes[i].Maintenance = reserved.covers(list.nodes[i].Name)
	}
	return list.nodes, nil
}
