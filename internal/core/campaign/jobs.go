package campaign

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/times"
)

// This file chooses the nodes that go next, and works out how long the rest will take.

// never is the end of a job that has no time limit.
var never = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// Jobs has, for each busy node, the job that ends last.
type Jobs map[string]lastJob

type lastJob struct {
	id  string
	end time.Time
}

// JobsByNode indexes the running jobs.
func JobsByNode(all []cluster.Job) Jobs {
	jobs := Jobs{}
	for _, job := range all {
		end := cmp.Or(job.End, never)
		for _, name := range job.Nodes {
			if end.After(jobs[name].end) {
				jobs[name] = lastJob{job.ID, end}
			}
		}
	}
	return jobs
}

// inOrder sorts the nodes by when they are free, with those of one job side by side.
func (j Jobs) inOrder(names []string) []string {
	return slices.SortedStableFunc(slices.Values(names), func(a, b string) int {
		return cmp.Or(j[a].end.Compare(j[b].end), cmp.Compare(j[a].id, j[b].id))
	})
}

// Next chooses up to room of the candidates: the idle ones, and then those whose jobs end soonest. The nodes of one job
// go together, since the next job of that size would otherwise wait for a few, and keep the others idle.
// So they wait for room, unless they could never all have it.
func (j Jobs) Next(candidates []string, room, width int) (names []string) {
	rest := j.inOrder(candidates)
	for len(rest) > 0 && len(names) < room {
		size := 1
		for j[rest[0]].id != "" && size < len(rest) && j[rest[size]].id == j[rest[0]].id {
			size++
		}
		size = min(size, width)
		if len(names)+size > room {
			break
		}
		names, rest = append(names, rest[:size]...), rest[size:]
	}
	return names
}

// Estimate is how a campaign would go if each job ran to its time limit.
type Estimate struct {
	End time.Time
	// Unlimited counts the nodes under a job with no time limit. End leaves them out.
	Unlimited int
}

// Pace is what an estimate goes by.
type Pace struct {
	From    time.Time
	PerNode time.Duration
	// AtOnce nodes are worked on at a time, but the first alone if OneFirst is set.
	AtOnce   int
	OneFirst bool
}

// Estimate takes the nodes in the order that they are free.
func (j Jobs) Estimate(nodes []string, p Pace) Estimate {
	e := Estimate{End: p.From}
	var ends []time.Time
	for _, name := range j.inOrder(nodes) {
		free := j[name].end
		if free.Equal(never) {
			e.Unlimited++
			continue
		}
		start := times.Latest(p.From, free)
		if n := len(ends); n >= p.AtOnce {
			start = times.Latest(start, ends[n-p.AtOnce])
		} else if n > 0 && p.OneFirst {
			start = times.Latest(start, ends[0])
		}
		ends = append(ends, start.Add(p.PerNode))
		e.End = times.Latest(e.End, start.Add(p.PerNode))
	}
	return e
}
