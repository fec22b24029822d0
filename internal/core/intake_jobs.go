package core

import (
	"fmt"
	"slices"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/times"
)

// This file counts the jobs that have ended towards the suspects, and puts those that failed to the rules.

// EndedJobs is one reading of all the ended jobs that Slurm still keeps.
type EndedJobs []cluster.EndedJob

func (jobs EndedJobs) applyTo(c *Core) {
	if !c.Ready() {
		return // the next reading has them too
	}
	fresh, mark := c.ended.Take(jobs, c.notes.Ended)
	for _, job := range fresh {
		c.suspects.Take(job)
		if job.Failed() {
			c.jobFailed(job)
		}
	}
	c.suspects.Expire(c.clock.Wall)
	if slices.ContainsFunc(fresh, cluster.EndedJob.Failed) {
		c.notes.Ended, c.notes.JobRates = mark, c.suspects.StoredRates()
		c.saveNotes()
	}
}

// jobFailed is called once for each attempt that has failed, also across a restart.
func (c *Core) jobFailed(job cluster.EndedJob) {
	if !c.policy.HearsOfJobs() {
		return
	}
	event := bus.Event{
		At: times.Earliest(job.End, c.clock.Wall).UTC(), Name: cluster.EventJobFailed, Status: bus.Firing,
		Labels:  map[string]string{"job": job.ID, "user": job.User, "state": job.State},
		Summary: fmt.Sprintf("job %s of %s ended as %s", job.ID, job.User, job.State),
	}
	for _, node := range job.Nodes {
		if c.nodes.IsUp(node) {
			event.Node = node
			c.takeEvent(sourceSlurm, event)
		}
	}
}
