package slurm

import (
	"context"
	"fmt"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
)

const pollAttempts = 3

// lastPoll is what spares the next poll some work.
type lastPoll struct {
	controllerStart time.Time
	nodes           int
}

// Poll reads the whole cluster, as one run of slurmctld saw it.
func (r *Responder) Poll(ctx context.Context) (cluster.Snapshot, error) {
	// Any earlier reading of the start time will do: if it is the same afterwards, no restart came between.
	// Only a poll that succeeds leaves one, since a failure is often the start of a restart.
	last := r.lastPoll.Swap(nil)
	if last == nil {
		before, err := r.readController(ctx)
		if err != nil {
			return cluster.Snapshot{}, err
		}
		last = &lastPoll{controllerStart: before.started}
	}
	for range pollAttempts {
		list, err := r.readAllNodes(ctx, last.nodes)
		if err != nil {
			return cluster.Snapshot{}, err
		}
		reserved, err := r.readMaintenance(ctx)
		if err != nil {
			return cluster.Snapshot{}, err
		}
		nodes := list.nodes
		for i := range nodes {
			nodes[i].Maintenance = reserved.covers(nodes[i].Name)
		}
		after, err := r.readController(ctx)
		if err != nil {
			return cluster.Snapshot{}, err
		}
		restarted := !after.started.Equal(last.controllerStart)
		last = &lastPoll{after.started, len(nodes)}
		// Under the wrong start time, a drain that a restart lost would look like a person's resume.
		if !restarted {
			r.lastPoll.Store(last)
			r.markRacks(ctx, after, nodes)
			after.power.mark(list, func() map[string]bool { return r.partitionSuspends.update(r.readPartitionSuspends(ctx)) })
			return cluster.Snapshot{Nodes: nodes, ControllerStart: after.started, ResumeTimeout: after.resumeTimeout, Reserved: reserved.own}, nil
		}
	}
	return cluster.Snapshot{}, fmt.Errorf("%w: it restarted during each of %d polls", cluster.ErrAway, pollAttempts)
}

func (r *Responder) readAllNodes(ctx context.Context, expected int) (nodeList, error) {
	parser := newNodeParser(expected)
	if err := r.listNodes(ctx, parser); err != nil {
		return nodeList{}, err
	}
	list, err := parser.finish()
	if err == nil && len(list.nodes) == 0 {
		err = errEmpty
	}
	if err != nil {
		return nodeList{}, fmt.Errorf("scontrol show node: %w", err)
	}
	return list, nil
}
