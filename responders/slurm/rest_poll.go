package slurm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
)

// Poll reads the whole cluster, as one run of slurmctld saw it. The API does not show the topology,
// so the racks stay empty. So does ResumeTimeout before v0.0.45.
func (r *REST) Poll(ctx context.Context) (cluster.Snapshot, error) {
	before, err := r.readController(ctx)
	if err != nil {
		return cluster.Snapshot{}, err
	}
	for range pollAttempts {
		list, err := r.readAllNodes(ctx)
		if err != nil {
			return cluster.Snapshot{}, err
		}
		reserved, err := r.readMaintenance(ctx)
		if err != nil {
			return cluster.Snapshot{}, err
		}
		after, err := r.readController(ctx)
		if err != nil {
			return cluster.Snapshot{}, err
		}
		if after.started.Equal(before.started) {
			for i, node := range list.nodes {
				list.nodes[i].Maintenance = reserved.covers(node.Name)
			}
			r.markSuspendable(ctx, after.power, list)
			return cluster.Snapshot{Nodes: list.nodes, ControllerStart: after.started, ResumeTimeout: after.resumeTimeout, Reserved: reserved.own}, nil
		}
		before = after
	}
	return cluster.Snapshot{}, fmt.Errorf("%w: it restarted during each of %d polls", cluster.ErrAway, pollAttempts)
}

func (r *REST) markSuspendable(ctx context.Context, p powerSaving, list nodeList) {
	readPartitions := func() map[string]bool { return r.partitionSuspends.update(r.readPartitionSuspends(ctx)) }
	if p.release != "" {
		p.mark(list, readPartitions)
		return
	}
	// Without the configuration, only a CLOUD node gives away that the global SuspendTime is likely to be finite.
	partitions := readPartitions()
	for i, node := range list.nodes {
		list.nodes[i].Suspendable = powerSaving{byDefault: node.Cloud}.suspendsIn(node.Partitions, partitions)
	}
}

type restStatistics struct {
	Now       restNumber `json:"req_time"`
	Since     restNumber `json:"req_time_start"`
	Completed int        `json:"jobs_completed"`
}

func (s restStatistics) countingSince() time.Time {
	if s.Since.Number == 0 {
		// It is in its first second. The fraction keeps this from passing for the start of one that replaces it at once.
		return s.Now.time().Add(time.Second / 2)
	}
	return s.Since.time()
}

func (r *REST) readStatistics(ctx context.Context) (restStatistics, error) {
	body, err := r.get(ctx, "diag/")
	if err != nil {
		return restStatistics{}, err
	}
	return parseStatistics(body)
}

func parseStatistics(body []byte) (restStatistics, error) {
	var answer struct{ Statistics restStatistics }
	if err := json.Unmarshal(body, &answer); err != nil {
		return restStatistics{}, fmt.Errorf("slurmrestd's statistics: %w", err)
	}
	if !answer.Statistics.Since.Set {
		return restStatistics{}, errors.New("slurmrestd's statistics lack req_time_start")
	}
	return answer.Statistics, nil
}

// readPartitionSuspends says, for each partition with a SuspendTime of its own, whether that is finite.
func (r *REST) readPartitionSuspends(ctx context.Context) (map[string]bool, error) {
	type partition struct {
		Name        string
		SuspendTime restNumber `json:"suspend_time"`
	}
	partitions, err := getList[partition](ctx, r, "partitions/?flags=ALL", "partitions")
	suspends := map[string]bool{}
	for _, p := range partitions {
		if p.SuspendTime.Set || p.SuspendTime.Infinite {
			suspends[p.Name] = !p.SuspendTime.Infinite
		}
	}
	return suspends, err
}
