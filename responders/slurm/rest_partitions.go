package slurm

import "context"

type restPartition struct {
	Name        string
	SuspendTime restNumber `json:"suspend_time"`
	Nodes       struct {
		Hostlist string `json:"configured"`
	}
}

// readPartitions includes the hidden ones.
func (r *REST) readPartitions(ctx context.Context) ([]restPartition, error) {
	return getList[restPartition](ctx, r, "partitions/?flags=ALL", "partitions")
}

// addConfig marks the nodes that power saving may shut down. The API does not show the topology.
func (r *REST) addConfig(ctx context.Context, c controller, list nodeList) {
	readSuspends := func() map[string]bool { return r.partitionSuspends.update(r.readPartitionSuspends(ctx)) }
	if c.power.release != "" {
		c.power.mark(list, readSuspends)
		return
	}
	// Without the configuration, only a CLOUD node gives away that the global SuspendTime is likely to be finite.
	partitions := readSuspends()
	for i, node := range list.nodes {
		list.nodes[i].Suspendable = powerSaving{byDefault: node.Cloud}.suspendsIn(node.Partitions, partitions)
	}
}

// readPartitionSuspends says, for each partition with a SuspendTime of its own, whether that is finite.
func (r *REST) readPartitionSuspends(ctx context.Context) (map[string]bool, error) {
	partitions, err := r.readPartitions(ctx)
	suspends := map[string]bool{}
	for _, p := range partitions {
		if p.SuspendTime.Set || p.SuspendTime.Infinite {
			suspends[p.Name] = !p.SuspendTime.Infinite
		}
	}
	return suspends, err
}
