package cluster

import (
	"context"
	"strconv"
	"time"
)

// EndedReader is the part of a backend that reads how jobs have ended.
type EndedReader interface {
	// Ended lists the jobs that had nodes and have ended, for as long as slurmctld keeps them: MinJobAge,
	// 5 minutes by default. It is one request. A job that was requeued is pending, and not among them.
	Ended(ctx context.Context) ([]EndedJob, error)
}

// EndedJob is the last attempt of a job. While its state is JobCompleting, neither its outcome nor its nodes are known.
type EndedJob struct {
	// ID is the one that squeue shows, as in Job.
	ID                       string
	State                    string
	User, Account, Partition string
	Nodes                    []string
	// GPUs counts those that Slurm gave it or that it asked for, on all of its nodes.
	GPUs int
	// Comment is the owner's, from --comment.
	Comment string
	// Batch is false for srun and salloc. Requeue is false for --no-requeue.
	Batch, Requeue bool
	Restarts       int
	Start, End     time.Time
}

// Attempt tells this run of the job from its others.
func (j EndedJob) Attempt() string { return j.ID + "#" + strconv.Itoa(j.Restarts) }

// UsedHardware reports whether the job had GPUs or several nodes, and so could tell of a faulty GPU or link.
func (j EndedJob) UsedHardware() bool { return j.GPUs > 0 || len(j.Nodes) > 1 }

// Failed reports whether a faulty node may have ended the job. One that was cancelled or preempted, or
// that ran out of time or memory, has not failed.
func (j EndedJob) Failed() bool {
	return j.State == JobNodeFail || (j.State == JobFailed && j.UsedHardware())
}
