package simulation

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/sim"
	"github.com/nodemend/nodemend/internal/step"
)

// This file has the jobs that use GPUs, and judges their restarts.

// These are the defaults of requeue.per_job and requeue.keep.
const (
	restartsPerJob = 3
	keepsNodesFor  = 10 * time.Minute
)

// training is one such job.
type training struct {
	id string
	// restartedFor has the hold of each requeue that a fault was the ground for.
	restartedFor []*hold
	// unapproved counts the requeues that no person allowed.
	unapproved int
}

// requeue is a job and its faulty node, as they were just before.
type requeue struct {
	*training
	job  sim.Job
	node sim.Truth
	call step.Request
}

// startTraining returns the job's nodes. It starts none if too few are free.
func (r *run) startTraining() []string {
	free := slices.DeleteFunc(slices.Clone(r.nodes), func(name string) bool {
		view, reserved, _ := r.world.Node(name)
		return !view.Available() || view.Busy || reserved || r.isKept(name)
	})
	size := 1 + r.random.IntN(3)
	if len(free) < size {
		return nil
	}
	first := r.random.IntN(len(free) - size + 1)
	spec := sim.JobSpec{
		ID: fmt.Sprint(9000 + len(r.trainings)), Nodes: free[first : first+size], Length: r.between(10*time.Minute, time.Hour),
		GPUs: pick(r, nil, nil, nil, []int{0, 1}), NoRequeue: r.random.IntN(6) == 0, Interactive: r.random.IntN(10) == 0,
		Comment: pick(r, "", "", cluster.RestartComment),
	}
	r.note("", "job %s starts: %+v", spec.ID, spec)
	r.trainings = append(r.trainings, &training{id: spec.ID})
	r.world.Submit(spec)
	return spec.Nodes
}

func (r *run) isKept(node string) bool {
	kept, _ := r.slurm.Reservations(context.Background()) // none while Slurm is away
	for _, nodes := range kept {
		if slices.Contains(nodes, node) {
			return true
		}
	}
	return false
}

// hitTraining has some of a new job's nodes fail. The job hangs, or crashes.
func (r *run) hitTraining() {
	nodes := r.startTraining()
	if nodes == nil {
		return
	}
	id, hit := r.trainings[len(r.trainings)-1].id, nodes[r.random.IntN(len(nodes)):]
	r.after(r.between(time.Second, 3*time.Minute), func() {
		d := pick(r, fallenGPU, stuckGPU)
		for _, node := range hit {
			r.breakNode(node, d)
		}
		if r.random.IntN(4) == 0 {
			r.note("", "job %s crashes", id)
			r.world.FailJob(id)
		}
		r.fire(d, r.alertLength(), hit...)
	})
}

func (r *run) endJobs() {
	for _, t := range r.trainings {
		r.world.CancelJob(t.id)
	}
	for _, node := range r.nodes {
		r.world.EndJobs(node)
	}
}

// aboutToRequeue returns nil for a job that only keeps a node busy.
func (r *run) aboutToRequeue(id string) *requeue {
	i := slices.IndexFunc(r.trainings, func(t *training) bool { return t.id == id })
	for _, call := range r.running.errand.calls {
		if i >= 0 && call.Restart != nil && call.Restart.Job.ID == id {
			job, _ := r.world.Job(id)
			r.check(jobsLive, call.Node, !job.NoRequeue && !job.Interactive, "Slurm is asked to requeue job %s, which does not allow it", id)
			return &requeue{r.trainings[i], job, r.world.Truth(call.Node), call.Request}
		}
	}
	return nil
}

// judgeRestart is for the requeue of a job that has GPUs.
func (o *oracle) judgeRestart(d deed, q *requeue) {
	o.r.meet(restartedOnce, true)
	// Slurm can requeue a job and start it again between nodemend's look and its write.
	same := q.job.Restarts == q.call.Restart.Job.Restarts && slices.Contains(q.job.On, d.name)
	o.r.check(restartedOnce, d.name, same || o.r.allows(lookToWrite, d.name, q.job.Start.After(d.errand.lookedAt)), "a later attempt of job %s is requeued", q.id)
	if q.job.State == cluster.JobFailed {
		o.r.check(jobsLive, d.name, q.job.Comment == cluster.RestartComment, "job %s has crashed, and its owner asked for no restart", q.id)
	}
	if order := o.orders[q.call.Restart]; order != "" {
		o.judgeOrderedRequeue(d, order)
		return
	}
	h := d.hold
	if h == nil {
		return // judgeOwner has dealt with it
	}
	dead := d.silentAt.After(h.since)
	o.r.check(jobsLive, d.name, dead || d.failedAt.After(h.since), "job %s is restarted, and nothing has failed", q.id)
	o.r.check(jobsLive, d.name, dead || len(q.job.GPUs) == 0, "job %s is restarted, and nothing says that it has the faulty GPU", q.id)
	o.r.check(restartedOnce, d.name, !slices.Contains(q.restartedFor, h), "job %s is restarted again for one fault", q.id)
	q.restartedFor = append(q.restartedFor, h)
	q.unapproved++
	o.r.check(restartedOnce, d.name, q.unapproved <= restartsPerJob, "job %s is restarted %d times", q.id, q.unapproved)
}

// judgeJobsAtRest wants nothing left of any restart.
func (o *oracle) judgeJobsAtRest() {
	for _, t := range o.r.trainings {
		job, _ := o.r.world.Job(t.id)
		o.r.meet(jobNotHeld, len(t.restartedFor) > 0)
		o.r.check(jobNotHeld, "", job.State != cluster.JobPending || job.Reservation() == "", "job %s waits for a reservation that has ended", t.id)
	}
	for _, breach := range o.r.world.Breaches() {
		o.r.check(jobNotHeld, "", !strings.Contains(breach, "the second of its requeue"), "%s", breach)
	}
}
