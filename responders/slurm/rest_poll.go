package slurm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
)

// Poll reads the whole cluster, as one run of slurmctld saw it. The API shows neither slurm.conf
// nor the topology, so ResumeTimeout and the racks stay empty.
func (r *REST) Poll(ctx context.Context) (cluster.Snapshot, error) {
	before, err := r.readStatistics(ctx)
	if err != nil {
		return cluster.Snapshot{}, err
	}
	for range pollAttempts {
		nodes, err := r.readAllNodes(ctx)
		if err != nil {
			return cluster.Snapshot{}, err
		}
		reserved, err := r.readMaintenance(ctx)
		if err != nil {
			return cluster.Snapshot{}, err
		}
		after, err := r.readStatistics(ctx)
		if err != nil {
			return cluster.Snapshot{}, err
		}
		if after.Since == before.Since {
			partitions := r.partitionSuspends.update(r.readPartitionSuspends(ctx))
			for i, node := range nodes {
				nodes[i].Maintenance = reserved.covers(node.Name)
				// Only a CLOUD node gives away that the global SuspendTime is likely to be finite.
				nodes[i].Suspendable = powerSaving{byDefault: node.Cloud}.suspendsIn(node.Partitions, partitions)
			}
			return cluster.Snapshot{Nodes: nodes, ControllerStart: after.controllerStart(), Reserved: reserved.own}, nil
		}
		before = after
	}
	return cluster.Snapshot{}, fmt.Errorf("%w: it restarted during each of %d polls", cluster.ErrAway, pollAttempts)
}

type restStatistics struct {
	Now       restNumber `json:"req_time"`
	Since     restNumber `json:"req_time_start"`
	Completed int        `json:"jobs_completed"`
}

// controllerStart is when the counting began. That also moves at midnight UTC and with
// "sdiag --reset", which at worst undoes a person's resume of a drain that is only seconds old.
func (s restStatistics) controllerStart() time.Time {
	if s.Since.Number == 0 { // in slurmctld's first second
		return s.Now.time()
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
