package slurm

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
)

type restAttempt struct {
	restEndedJob
	Required    string `json:"required_nodes"`
	Reservation string `json:"resv_name"`
}

func (j restAttempt) attempt() cluster.Attempt {
	return attemptOf(j.ended(), strconv.FormatInt(j.Number, 10), j.Required, j.Reservation)
}

// Attempts reads the jobs with these ids, or with none all that hold nodes or have failed.
func (r *REST) Attempts(ctx context.Context, ids []string) ([]cluster.Attempt, error) {
	path := "jobs/?flags=ALL"
	if len(ids) == 1 {
		if err := checkJobID(ids[0]); err != nil {
			return nil, err
		}
		path = "job/" + familyOf(ids[0])
	}
	listed, err := getJobs[restAttempt](ctx, r, path)
	if jobHasFinished(err) {
		return nil, nil
	}
	var parts []cluster.Attempt
	for _, j := range listed {
		if part := j.attempt(); len(ids) > 0 || j.holdingState() != "" || part.State == cluster.JobFailed {
			parts = append(parts, part)
		}
	}
	return joinParts(parts, ids), err
}

// familyOf gives the bare number by which the API finds a job, with all of its tasks or components.
func familyOf(jobID string) string {
	number, _, _ := strings.Cut(strings.ReplaceAll(jobID, "+", "_"), "_")
	return number
}

// Rerun requeues a job that has failed.
func (r *REST) Rerun(ctx context.Context, jobID string) (string, error) { return r.requeue(ctx, jobID) }

type jobSchedule struct {
	Begin       *restNumber `json:"begin_time,omitempty"`
	Reservation *string     `json:"reservation,omitempty"`
}

// Hasten lets a requeued job start now, and in the reservation if one is named.
func (r *REST) Hasten(ctx context.Context, job cluster.Attempt, reservation string) (string, error) {
	// Slurm takes any time in the past for now, so the clocks need not agree.
	change := jobSchedule{Begin: &restNumber{Set: true, Number: time.Now().Add(-time.Hour).Unix()}}
	if reservation != "" {
		change.Reservation = &reservation
	}
	return r.updateJob(ctx, job, change)
}

func (r *REST) updateJob(ctx context.Context, job cluster.Attempt, change jobSchedule) (string, error) {
	if strings.HasPrefix(job.ID, job.Parts[0].Number+"_") {
		return "", unsupported("slurmrestd cannot change job %s without changing the rest of its array; slurm.backend: cli can", job.ID)
	}
	return eachPart(job, func(part cluster.Part) (string, error) {
		return r.send(ctx, http.MethodPost, "job/"+part.Number, encode(change))
	})
}

// Notify always fails.
func (r *REST) Notify(context.Context, cluster.Attempt, string) (string, error) {
	return "", unsupported("slurmrestd cannot write to a job's output")
}

// Reservations gives the nodes of each active reservation, by its name.
func (r *REST) Reservations(ctx context.Context) (map[string][]string, error) {
	read, err := r.readReservations(ctx)
	var all []reservation
	for _, res := range read.list {
		all = append(all, res.at(read.now))
	}
	return nodesOfActive(all), err
}

// Keep reserves nodes for a job.
func (r *REST) Keep(ctx context.Context, keep cluster.Keep) (string, error) {
	if err := checkNames(keep.Nodes...); err != nil {
		return "", err
	}
	if v, err := r.version(ctx); err != nil {
		return "", err
	} else if v < firstRequeuingAPI {
		return "", unsupported("%w", v.cannotRequeue())
	}
	before, err := r.readReservations(ctx)
	if err != nil {
		return "", err
	}
	return r.send(ctx, http.MethodPost, "reservation", encode(newReservation{
		Name: keep.Name, Nodes: keep.Nodes, Users: []string{keep.User}, Flags: keepFlags(keep),
		Start: restNumber{Set: true, Number: before.now.Unix()}, Minutes: restNumber{Set: true, Number: keepMinutes(keep)},
	}))
}

// Unkeep takes the job out of the reservation, and removes it.
func (r *REST) Unkeep(ctx context.Context, job cluster.Attempt, reservation string) (string, error) {
	all, err := r.readReservations(ctx)
	if err != nil || !slices.ContainsFunc(all.list, func(res restReservation) bool { return res.Name == reservation }) {
		return "", err
	}
	var first string
	if job.Reservation == reservation && !job.Ended() {
		request, err := r.updateJob(ctx, job, jobSchedule{Reservation: new("")})
		if errors.Is(err, cluster.ErrAway) {
			return request, err
		} else if request != "" {
			first = request + "; " // after a refusal, the job may well not be in the reservation
		}
	}
	request, err := r.send(ctx, http.MethodDelete, "reservation/"+reservation, nil)
	return first + request, err
}
