package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// Restarter is the part of a backend that restarts jobs. Each write is safe to repeat unless it says otherwise.
// One that the backend cannot make fails with [errors.ErrUnsupported].
type Restarter interface {
	// Attempts reads the jobs with these ids in one request, and leaves out those that Slurm has forgotten.
	// With no ids it reads all that hold nodes or have failed.
	Attempts(ctx context.Context, ids []string) ([]Attempt, error)
	// Share reads how much of one of its nodes the job has.
	Share(ctx context.Context, job Attempt, node string) (Share, error)
	// Rerun is Requeue for a job that has just been seen to have failed. It is not safe to repeat.
	Rerun(ctx context.Context, jobID string) (string, error)
	// Hasten lets a requeued job start now, and in the reservation if one is named.
	Hasten(ctx context.Context, job Attempt, reservation string) (string, error)
	// Notify writes a line to a running job's own output.
	Notify(ctx context.Context, job Attempt, line string) (string, error)

	// Reservations gives the nodes of each active reservation, by its name.
	Reservations(ctx context.Context) (map[string][]string, error)
	// Keep reserves nodes for a job. Slurm may refuse a repeat. The reservation ends by itself, and its end neither holds nor kills a job.
	Keep(ctx context.Context, keep Keep) (string, error)
	// Unkeep takes the job out of that reservation, and removes it.
	Unkeep(ctx context.Context, job Attempt, reservation string) (string, error)
}

// Attempt is a job's latest run, or its wait for the next. A heterogeneous job is one, under its leader's id.
type Attempt struct {
	ID        string `json:"id"`
	State     string `json:"state"`
	User      string `json:"user"`
	Account   string `json:"account,omitempty"`
	Partition string `json:"partition,omitempty"`
	// Parts has each component of a heterogeneous job, and otherwise the job itself.
	Parts []Part   `json:"parts"`
	Nodes []string `json:"nodes,omitempty"`
	// Required are the nodes that it asks for by name.
	Required []string `json:"required,omitempty"`
	GPUs     int      `json:"gpus,omitempty"`
	// Batch is false for srun and salloc. Requeue is false for --no-requeue.
	Batch   bool `json:"batch,omitempty"`
	Requeue bool `json:"requeue,omitempty"`
	// WantsRestart is set if its owner's comment holds RestartComment.
	WantsRestart bool      `json:"wants_restart,omitempty"`
	Restarts     int       `json:"restarts,omitempty"`
	Reservation  string    `json:"reservation,omitempty"`
	Start        time.Time `json:"start,omitzero"`
	End          time.Time `json:"end,omitzero"`
	// Share is of the node that a step was asked about.
	Share Share `json:"share,omitzero"`
}

// RestartComment is how an owner asks for a restart of a job that a faulty node has crashed.
const RestartComment = "nodemend:restart"

// Part is one of Slurm's records of a job.
type Part struct {
	// ID is the one that squeue shows, and Number the record's own.
	ID     string `json:"id"`
	Number string `json:"number"`
}

// Share is what a job has of one node.
type Share struct {
	// Whole is set if it has all of the node's CPUs, or all of its GPUs.
	Whole bool `json:"whole,omitempty"`
	// GPUs are the indexes of those that Slurm gave it, and NodeGPUs counts those that Slurm knows the node to have.
	GPUs     []int `json:"gpus,omitempty"`
	NodeGPUs int   `json:"node_gpus,omitempty"`
}

// Keep is a reservation of nodes for one job.
type Keep struct {
	Name, User string
	Nodes      []string
	For        time.Duration
	// Overlap is set if one of the nodes is in the site's reservation of spares.
	Overlap bool
}

// Runs reports whether the attempt has its nodes, and has not begun to end.
func (a Attempt) Runs() bool { return a.State == JobRunning || a.State == JobSuspended }

// Waits reports whether the job is in the queue, or its nodes are starting.
func (a Attempt) Waits() bool {
	return slices.Contains([]string{JobPending, "CONFIGURING", JobExpediting, "REQUEUED", "REQUEUE_HOLD", "REQUEUE_FED", "SPECIAL_EXIT", "RESV_DEL_HOLD"}, a.State)
}

// Ended reports whether the job will not run again by itself.
func (a Attempt) Ended() bool { return slices.Contains(FinalStates(), a.State) }

// WhyNoRequeue says why Slurm would refuse to requeue the job, or gives "".
func (a Attempt) WhyNoRequeue() string {
	switch {
	case !a.Batch:
		return "it is interactive"
	case !a.Requeue:
		return "it has --no-requeue"
	}
	return ""
}

// KeepName names the reservation for the restart of this attempt.
func (a Attempt) KeepName() string {
	return fmt.Sprintf("%sjob-%s-%d", ReservationPrefix, a.Parts[0].Number, a.Restarts)
}
