package slurm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
)

// Rerun requeues a job that has failed.
func (r *Responder) Rerun(ctx context.Context, jobID string) (string, error) {
	if err := checkJobID(jobID); err != nil {
		return "", err
	}
	return r.write(ctx, "requeue", leaderOf(jobID))
}

// Hasten lets a requeued job start now, and in the reservation if one is named.
func (r *Responder) Hasten(ctx context.Context, job cluster.Attempt, reservation string) (string, error) {
	if reservation == "" {
		return r.updateJob(ctx, job, "StartTime=now")
	}
	return r.updateJob(ctx, job, "ReservationName="+reservation, "StartTime=now")
}

func (r *Responder) updateJob(ctx context.Context, job cluster.Attempt, changes ...string) (string, error) {
	return eachPart(job, func(part cluster.Part) (string, error) {
		return r.write(ctx, append([]string{"update", "JobId=" + part.ID}, changes...)...)
	})
}

// eachPart stops at the first failure.
func eachPart(job cluster.Attempt, write func(cluster.Part) (string, error)) (string, error) {
	var commands []string
	for _, part := range job.Parts {
		if err := cmp.Or(checkJobID(part.ID), checkJobID(part.Number)); err != nil {
			return "", err
		}
		command, err := write(part)
		commands = append(commands, command)
		if err != nil {
			return strings.Join(commands, "; "), err
		}
	}
	return strings.Join(commands, "; "), nil
}

// Notify writes a line to a running job's own output.
func (r *Responder) Notify(ctx context.Context, job cluster.Attempt, line string) (string, error) {
	// Given 7_1, scontrol would write to the task whose number is 7.
	number := job.Parts[0].Number
	if err := cmp.Or(checkJobID(number), checkText("line", line)); err != nil {
		return "", err
	}
	return r.write(ctx, "notify", number, line)
}

// Reservations gives the nodes of each active reservation, by its name.
func (r *Responder) Reservations(ctx context.Context) (map[string][]string, error) {
	out, err := r.run(ctx, "scontrol", "--all", "-o", "show", "reservation")
	if err != nil {
		return nil, err
	}
	var all []reservation
	for line := range bytes.Lines(out) {
		if res, ok := parseReservation(bytes.TrimSuffix(line, []byte("\n"))); ok {
			all = append(all, res)
		}
	}
	return nodesOfActive(all), nil
}

func nodesOfActive(all []reservation) map[string][]string {
	nodes := map[string][]string{}
	for _, res := range all {
		if res.state == "ACTIVE" {
			nodes[res.name], _ = cluster.ExpandReadable(unlessNull(res.hostlist))
		}
	}
	return nodes
}

// keepFlags let the job outlast the reservation, use nodes outside it, and stay in the queue when it ends.
func keepFlags(keep cluster.Keep) []string {
	flags := []string{"IGNORE_JOBS", "FLEX", "NO_HOLD_JOBS_AFTER_END"}
	if keep.Overlap {
		return append(flags, "OVERLAP")
	}
	return flags
}

func keepMinutes(keep cluster.Keep) int64 { return int64((keep.For + time.Minute - 1) / time.Minute) }

// Keep reserves nodes for a job.
func (r *Responder) Keep(ctx context.Context, keep cluster.Keep) (string, error) {
	if err := checkNames(keep.Nodes...); err != nil {
		return "", err
	}
	return r.writeReservation(ctx, "create", "reservation", "ReservationName="+keep.Name, "StartTime=now", fmt.Sprint("Duration=", keepMinutes(keep)),
		"Flags="+strings.Join(keepFlags(keep), ","), "Users="+keep.User, "Nodes="+cluster.Compress(keep.Nodes))
}

// Unkeep takes the job out of the reservation, since Slurm deletes none that is in use, and removes it.
func (r *Responder) Unkeep(ctx context.Context, job cluster.Attempt, reservation string) (string, error) {
	var first string
	if job.Reservation == reservation && !job.Ended() {
		command, err := r.updateJob(ctx, job, "ReservationName=")
		if errors.Is(err, cluster.ErrAway) {
			return command, err
		}
		first = command + "; " // after a refusal, the job may well not be in the reservation
	}
	command, err := r.deleteReservation(ctx, reservation)
	return first + command, err
}
