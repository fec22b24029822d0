package slurm

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/cluster"
)

const (
	// holdingStates are the states in which a job has processes or an allocation on its nodes.
	holdingStates = "RUNNING,COMPLETING,SUSPENDED,CONFIGURING,STOPPED,SIGNALING,RESIZING"
	// squeueFormat has nothing that a user writes. Its id is %i, since the %A of one task of an
	// array can also be the id of the whole array.
	squeueFormat = "%i|%u|%T|%e|%N"
)

// oneJob matches a job, one task of an array, or one part of a heterogeneous job.
var oneJob = regexp.MustCompile(`^[0-9]+([_+][0-9]+)?$`)

// Jobs lists the jobs that hold any of the nodes, each with all of its nodes.
func (r *Responder) Jobs(ctx context.Context, names []string) ([]cluster.Job, error) {
	if err := checkNames(names...); err != nil {
		return nil, err
	}
	// No -w: squeue fetches every job anyway, and one unknown name would fail the call.
	out, err := r.run(ctx, "squeue", "--all", "-h", "-t", holdingStates, "-o", squeueFormat)
	if err != nil {
		return nil, err
	}
	jobs, err := parseJobs(out, setOf(names))
	if err != nil {
		return nil, fmt.Errorf("squeue: %w", err)
	}
	return jobs, nil
}

func parseJobs(out []byte, on map[string]bool) ([]cluster.Job, error) {
	var jobs []cluster.Job
	for line := range strings.Lines(string(out)) {
		row, whole := strings.CutSuffix(line, "\n")
		if !whole {
			return nil, errCutShort
		}
		columns := strings.Split(strings.Clone(row), "|")
		if len(columns) != 5 {
			return nil, fmt.Errorf("%.80q is not a job", row)
		}
		if columns[4] == "" { // a completing job that has left its last node
			continue
		}
		nodes, err := cluster.Expand(columns[4])
		if err != nil {
			return nil, fmt.Errorf("job %.40q: %w", columns[0], err)
		}
		if slices.ContainsFunc(nodes, func(name string) bool { return on[name] }) {
			jobs = append(jobs, cluster.Job{ID: columns[0], User: columns[1], State: columns[2], End: parseTime(columns[3]), Nodes: nodes})
		}
	}
	return jobs, nil
}

// Requeue puts a running job back into the queue. It is not safe to repeat: Slurm would run a
// finished job again.
func (r *Responder) Requeue(ctx context.Context, jobID string) (string, error) {
	if err := checkJobID(jobID); err != nil {
		return "", err
	}
	return r.write(ctx, "requeue", jobID)
}

func checkJobID(jobID string) error {
	if !oneJob.MatchString(jobID) {
		return fmt.Errorf("%.40q is not the id of one job", jobID)
	}
	return nil
}
