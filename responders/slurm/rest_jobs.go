package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/text"
)

type restJob struct {
	Number       int64      `json:"job_id"`
	Array        restNumber `json:"array_job_id"`
	Task         restNumber `json:"array_task_id"`
	PendingTasks string     `json:"array_task_string"`
	Leader       restNumber `json:"het_job_id"`
	Offset       restNumber `json:"het_job_offset"`
	// State is a base state, and then flags.
	State     []string   `json:"job_state"`
	Hostlist  string     `json:"nodes"`
	User      string     `json:"user_name"`
	UID       int64      `json:"user_id"`
	Partition string     `json:"partition"`
	Priority  restNumber `json:"priority"`
	Eligible  restNumber `json:"eligible_time"`
	End       restNumber `json:"end_time"`
	Limit     restNumber `json:"time_limit"`
	Comment   string     `json:"admin_comment"`
}

// id is the one that squeue shows.
func (j restJob) id() string {
	switch {
	case j.Array.Number != 0 && j.Task.Set:
		return fmt.Sprintf("%d_%d", j.Array.Number, j.Task.Number)
	case j.Leader.Number != 0:
		return fmt.Sprintf("%d+%d", j.Leader.Number, j.Offset.Number)
	}
	return strconv.FormatInt(j.Number, 10)
}

// owner falls back on the number, for a user whom slurmrestd's machine does not know.
func (j restJob) owner() string { return cmp.Or(j.User, strconv.FormatInt(j.UID, 10)) }

// holdingState is empty for a job that holds no nodes. As in squeue, a flag hides the base state.
func (j restJob) holdingState() string {
	for _, word := range slices.Backward(j.State) {
		if slices.Contains(strings.Split(holdingStates, ","), word) {
			return word
		}
	}
	return ""
}

func (r *REST) readJobs(ctx context.Context) ([]restJob, error) {
	return getJobs[restJob](ctx, r, "jobs/?flags=ALL")
}

// getJobs is for the readings that may fetch every job.
func getJobs[T any](ctx context.Context, r *REST, below string) ([]T, error) {
	return inTurn(ctx, r.turns.jobReads, func() ([]T, error) { return getList[T](ctx, r, below, "jobs") })
}

// Jobs lists the jobs that hold any of the nodes, each with all of its nodes.
func (r *REST) Jobs(ctx context.Context, names []string) ([]cluster.Job, error) {
	if err := checkNames(names...); err != nil {
		return nil, err
	}
	listed, err := r.readJobs(ctx)
	if err != nil {
		return nil, err
	}
	return jobsHolding(listed, setOf(names)), nil
}

func jobsHolding(listed []restJob, on map[string]bool) []cluster.Job {
	var jobs []cluster.Job
	for _, j := range listed {
		job := cluster.Job{ID: j.id(), User: j.owner(), State: j.holdingState()}
		if len(j.State) == 0 {
			job.State = unknownState
		}
		if job.State == "" {
			continue
		}
		if !j.Limit.Infinite { // which end_time gives as a year
			job.End = j.End.time()
		}
		if job, holds := placeJob(job, j.Hostlist, on); holds {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

type jobRequeue struct {
	Jobs  []string `json:"jobs"`
	Flags []string `json:"flags,omitempty"`
}

// Requeue puts a running job back into the queue, and a heterogeneous one with all of its
// components. Before v0.0.45 it fails, and leaves the job running.
func (r *REST) Requeue(ctx context.Context, jobID string) (string, error) {
	// Incomplete leaves a job alone that has finished since it was seen.
	return r.requeue(ctx, jobID, "Incomplete")
}

func (r *REST) requeue(ctx context.Context, jobID string, flags ...string) (string, error) {
	if err := checkJobID(jobID); err != nil {
		return "", err
	}
	v, err := r.version(ctx)
	if err != nil {
		return "", err
	}
	if v < firstRequeuingAPI {
		return noRequest, fmt.Errorf("%w; for now, run: scontrol requeue Incomplete %s", v.cannotRequeue(), leaderOf(jobID))
	}
	path, body := v.path("jobs/requeue"), encode(jobRequeue{Jobs: []string{leaderOf(jobID)}, Flags: flags})
	answer, err := inTurn(ctx, r.turns.writes, func() ([]byte, error) { return r.exchange(ctx, http.MethodPost, path, body) })
	if err == nil {
		err = taskRefusal(answer)
	}
	if refusal, ok := errors.AsType[*restRefusal](err); ok && strings.Contains(refusal.message, alreadyQueued) {
		err = nil
	}
	return fmt.Sprintf("POST %s %s", path, body), err
}

// taskRefusal finds the error of an array's task, which comes in an answer that is otherwise a success.
func taskRefusal(body []byte) error {
	type result struct {
		Code  int `json:"error_code"`
		Error string
	}
	results, err := decodeList[[]result](body, "status")
	for _, task := range slices.Concat(results...) {
		if task.Code != 0 {
			return &restRefusal{status: http.StatusOK, numbers: []int{task.Code}, message: text.Line(task.Error, maxErrorLength)}
		}
	}
	return err
}

type jobUpdate struct {
	Comment string `json:"admin_comment"`
}

func (r *REST) readComment(ctx context.Context, jobID string) (*adminComment, error) {
	number := familyOf(jobID)
	family, err := getList[restJob](ctx, r, "job/"+number, "jobs")
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(family, func(j restJob) bool { return j.id() == jobID })
	switch {
	case i < 0 && number == jobID && len(family) > 0:
		return nil, fmt.Errorf("%s is not the id of one job", jobID)
	case i < 0 || family[i].holdingState() == "":
		return nil, nil
	}
	job := family[i]
	return &adminComment{text: job.Comment, replace: func(comment string) (string, error) {
		if len(family) > 1 && job.Number == job.Array.Number {
			return "", unsupported("slurmrestd cannot give job %s a note without overwriting those of the rest of job %s; slurm.backend: cli can", jobID, number)
		}
		target := strconv.FormatInt(job.Number, 10)
		if job.Number == job.Leader.Number { // the leader's bare number can name every component
			target = url.QueryEscape(jobID)
		}
		return r.send(ctx, http.MethodPost, "job/"+target, encode(jobUpdate{comment}))
	}}, nil
}
