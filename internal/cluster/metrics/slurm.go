package metrics

import (
	"math"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
)

func zeros(at time.Time, figures ...Figure) (row Row) {
	for _, f := range figures {
		row[f] = Sample{At: at, From: FromSlurm}
	}
	return row
}

// CountNodes works out the nodes' figures from a poll.
func CountNodes(s cluster.Snapshot) Reading {
	none := zeros(s.Began, Nodes, Available, Idle, Allocated, Draining, Drained, Down)
	r := Reading{Cluster: none, Unlisted: none}
	for i := range s.Nodes {
		n := &s.Nodes[i]
		r.Cluster.addNode(n)
		for _, partition := range n.Partitions {
			r.Row(partition).addNode(n)
		}
	}
	r.Unlisted = Row{}
	return r
}

func (r *Row) addNode(n *cluster.Node) {
	add := func(f Figure, counts bool) {
		if counts {
			r[f].Value++
		}
	}
	available := n.Available()
	add(Nodes, true)
	add(Available, available)
	add(Idle, available && !n.Busy)
	add(Allocated, n.Busy)
	add(Draining, n.Drain && n.Busy)
	add(Drained, n.Drain && !n.Busy)
	add(Down, n.Down)
}

// CountQueue works out the jobs' figures. A partition that no job names truly has none.
func CountQueue(jobs []cluster.QueuedJob, at time.Time) Reading {
	none := zeros(at, QueueLength, HeldJobs, RunningJobs, WaitingUsers, LongestWait, MeanWait)
	r := Reading{Cluster: none, Unlisted: none}
	tallies := map[string]*queueTally{}
	add := func(partition string, job *cluster.QueuedJob) {
		if tallies[partition] == nil {
			tallies[partition] = &queueTally{row: r.Row(partition), users: map[string]bool{}}
		}
		tallies[partition].add(job, at)
	}
	for i := range jobs {
		add("", &jobs[i])
		for _, partition := range jobs[i].Partitions {
			if partition != "" {
				add(partition, &jobs[i])
			}
		}
	}
	for _, t := range tallies {
		t.row[WaitingUsers].Value = float64(len(t.users))
		t.row[MeanWait].Value = math.Round(t.waited / max(1, t.eligible))
	}
	return r
}

type queueTally struct {
	row              *Row
	users            map[string]bool
	eligible, waited float64
}

func (t *queueTally) add(job *cluster.QueuedJob, now time.Time) {
	count := float64(job.Count)
	switch {
	case job.Running:
		t.row[RunningJobs].Value += count
	case job.Held:
		t.row[HeldJobs].Value += count
	default:
		t.row[QueueLength].Value += count
		t.users[job.User] = true
		if !job.Eligible.IsZero() && !job.Eligible.After(now) {
			wait := math.Floor(now.Sub(job.Eligible).Seconds())
			t.eligible += count
			t.waited += wait * count
			t.row[LongestWait].Value = max(t.row[LongestWait].Value, wait)
		}
	}
}
