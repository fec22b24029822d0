package slurm

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/cluster"
)

// attemptColumns follow those of an ended job.
var attemptColumns = slices.Concat(endedColumns, []string{"JobID", "ReqNodes", "Reservation"})

// maxIDsListed keeps a command line short. For more, squeue lists every job, which it fetches anyway.
const maxIDsListed = 1000

// Attempts reads the jobs with these ids, or with none all that hold nodes or have failed.
func (r *Responder) Attempts(ctx context.Context, ids []string) ([]cluster.Attempt, error) {
	selection := []string{"-t", "all"}
	var leaders []string
	for _, id := range ids {
		if err := checkJobID(id); err != nil {
			return nil, err
		}
		leaders = append(leaders, leaderOf(id))
	}
	if len(ids) == 0 {
		selection[1] = holdingStates + "," + cluster.JobFailed
	} else if len(ids) <= maxIDsListed {
		selection = append(selection, "-j", strings.Join(leaders, ","))
	}
	format, separator := rowFormat(attemptColumns)
	out, err := r.squeue(ctx, append([]string{"--array", "-O", format}, selection...)...)
	if jobHasFinished(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	rows, err := splitRows(string(out), separator, len(attemptColumns))
	if err != nil {
		return nil, fmt.Errorf("squeue: %w", err)
	}
	var parts []cluster.Attempt
	for _, row := range rows {
		if job, own := endedJobOf(row), row[len(endedColumns):]; !isTestJob(job) {
			parts = append(parts, attemptOf(job, own[0], own[1], own[2]))
		}
	}
	return joinParts(parts, ids), nil
}

func attemptOf(j cluster.EndedJob, number, required, reservation string) cluster.Attempt {
	a := cluster.Attempt{
		ID: j.ID, State: j.State, User: j.User, Account: j.Account, Partition: j.Partition, Parts: []cluster.Part{{ID: j.ID, Number: number}},
		Nodes: j.Nodes, GPUs: j.GPUs, Batch: j.Batch, Requeue: j.Requeue, WantsRestart: strings.Contains(j.Comment, cluster.RestartComment),
		Restarts: j.Restarts, Reservation: reservation, Start: j.Start, End: j.End,
	}
	a.Required, _ = cluster.ExpandReadable(required)
	return a
}

// joinParts makes one attempt of the components of each heterogeneous job, and keeps those with the ids, if there are any.
func joinParts(parts []cluster.Attempt, ids []string) []cluster.Attempt {
	var jobs []cluster.Attempt
	places, wanted := map[string]int{}, setOf(ids)
	isComponent := func(a cluster.Attempt) bool { return strings.Contains(a.ID, "+") && !strings.HasSuffix(a.ID, "+0") }
	for _, part := range parts {
		if !isComponent(part) && oneJob.MatchString(part.ID) && (len(ids) == 0 || wanted[part.ID]) {
			places[part.ID] = len(jobs)
			jobs = append(jobs, part)
		}
	}
	for _, part := range parts {
		if place, found := places[leaderOf(part.ID)+"+0"]; found && isComponent(part) {
			join(&jobs[place], part)
		}
	}
	return jobs
}

func join(job *cluster.Attempt, component cluster.Attempt) {
	job.Parts = append(job.Parts, component.Parts...)
	job.Required = append(job.Required, component.Required...)
	job.GPUs += component.GPUs
	job.Requeue = job.Requeue && component.Requeue
	for _, node := range component.Nodes {
		if !slices.Contains(job.Nodes, node) {
			job.Nodes = append(job.Nodes, node)
		}
	}
	if component.State == cluster.JobCompleting {
		job.State = component.State
	}
}
