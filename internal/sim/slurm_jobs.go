package sim

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/step"
)

// minJobAge is how long Slurm remembers a job that has ended.
const minJobAge = 5 * time.Minute

var errNoSuchJob = errors.New("no such job")

// whileAnswering runs a call that Slurm takes, and then starts the jobs that it has let start.
func (s scheduler) whileAnswering(do func() error) error {
	defer s.c.enter()()
	if s.c.slurmAway {
		return cluster.ErrAway
	}
	defer s.c.scheduleJobs()
	return do()
}

func (s scheduler) onJob(what, id string, do func(*Job) error) (string, error) {
	return "(simulated) " + what + " job " + id, s.whileAnswering(func() error {
		if j := s.c.job(id); j != nil {
			return do(j)
		}
		return errNoSuchJob
	})
}

func (c *Cluster) attemptOf(j *Job) cluster.Attempt {
	refused := slices.ContainsFunc(j.On, func(name string) bool { return c.byName[name].scripts[step.Requeue].Verdict == step.Fail })
	a := cluster.Attempt{
		ID: j.ID, State: j.State, User: j.User, Account: j.Account, Partition: j.Partition, Parts: []cluster.Part{{ID: j.ID, Number: j.ID}},
		Nodes: j.On, GPUs: len(j.Nodes) * GPUsPerNode, Batch: !j.Interactive, Requeue: !j.NoRequeue && !refused,
		WantsRestart: strings.Contains(j.Comment, cluster.RestartComment), Restarts: j.Restarts, Reservation: j.reservation, Start: j.Start, End: j.End,
	}
	if len(j.GPUs) > 0 {
		a.GPUs = len(j.Nodes) * len(j.GPUs)
	}
	return a
}

func (s scheduler) Attempts(_ context.Context, ids []string) (attempts []cluster.Attempt, err error) {
	err = s.whileAnswering(func() error {
		for _, j := range s.c.jobs {
			a := s.c.attemptOf(j)
			listed := slices.Contains(ids, j.ID) || (len(ids) == 0 && (a.Runs() || a.State == cluster.JobFailed))
			if listed && (!a.Ended() || s.c.now.Sub(j.End) < minJobAge) {
				attempts = append(attempts, a)
			}
		}
		return nil
	})
	return attempts, err
}

func (s scheduler) Share(_ context.Context, job cluster.Attempt, _ string) (share cluster.Share, err error) {
	err = s.whileAnswering(func() error {
		share.NodeGPUs = GPUsPerNode
		if j := s.c.job(job.ID); j != nil && !j.filler {
			share.Whole, share.GPUs = len(j.GPUs) == 0 || len(j.GPUs) == GPUsPerNode, j.GPUs
		}
		return nil
	})
	return share, err
}

func (s scheduler) Requeue(_ context.Context, jobID string) (string, error) {
	return s.requeueIf(jobID, cluster.JobRunning)
}

func (s scheduler) Rerun(_ context.Context, jobID string) (string, error) {
	return s.requeueIf(jobID, cluster.JobFailed)
}

// requeueIf counts as an action on the first of the job's nodes that is drained.
func (s scheduler) requeueIf(jobID, state string) (string, error) {
	return s.onJob("requeue", jobID, func(j *Job) error {
		if why := s.c.attemptOf(j).WhyNoRequeue(); why != "" {
			return errors.New(why)
		}
		if j.State == state {
			n := s.c.byName[j.On[max(0, slices.IndexFunc(j.On, func(name string) bool { return s.c.byName[name].drain }))]]
			s.c.requeue(j)
			s.c.did(step.Requeue, n)
		}
		return nil
	})
}

func (s scheduler) Hasten(_ context.Context, job cluster.Attempt, reservation string) (string, error) {
	return s.onJob("lift the wait of", job.ID, func(j *Job) error {
		if j.State != cluster.JobPending {
			return errors.New("the job is no longer pending execution")
		}
		// The real one loses the job.
		if s.c.now.Sub(j.End) < time.Second {
			s.c.breaches = append(s.c.breaches, "job "+j.ID+" was let start in the second of its requeue")
		}
		j.eligible, j.reservation = s.c.now, reservation
		return nil
	})
}

func (s scheduler) Notify(_ context.Context, job cluster.Attempt, line string) (string, error) {
	return s.onJob("write to the output of", job.ID, func(j *Job) error {
		j.Told = append(j.Told, line)
		return nil
	})
}

func (s scheduler) Annotate(_ context.Context, jobID, note string) (string, error) {
	return "(simulated) note on job " + jobID + ": " + note, s.whileAnswering(func() error {
		if j := s.c.job(jobID); j != nil {
			j.Told = append(j.Told, note)
		}
		return nil
	})
}

func (s scheduler) Reservations(context.Context) (map[string][]string, error) {
	reserved := map[string][]string{}
	return reserved, s.whileAnswering(func() error {
		for _, n := range s.c.nodes {
			if name := s.c.keptFor(n); name != "" {
				reserved[name] = append(reserved[name], n.name)
			}
		}
		return nil
	})
}

// keptFor names the reservation that keeps the node for a job, or gives "".
func (c *Cluster) keptFor(n *node) string {
	if n.keptUntil.After(c.now) {
		return n.keptFor
	}
	return ""
}

func (s scheduler) Keep(_ context.Context, keep cluster.Keep) (string, error) {
	return "(simulated) keep " + cluster.Compress(keep.Nodes), s.whileAnswering(func() error {
		for _, name := range keep.Nodes {
			s.c.byName[name].keptFor = keep.Name
			s.c.byName[name].keptUntil = s.c.now.Add(keep.For)
		}
		return nil
	})
}

func (s scheduler) Unkeep(_ context.Context, job cluster.Attempt, reservation string) (string, error) {
	return "(simulated) remove " + reservation, s.whileAnswering(func() error {
		if j := s.c.job(job.ID); j != nil {
			j.reservation = ""
		}
		for _, n := range s.c.nodes {
			if n.keptFor == reservation {
				n.keptFor = ""
			}
		}
		return nil
	})
}
