package core

import (
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/lists"
	"github.com/nodemend/nodemend/internal/lib/times"
	"github.com/nodemend/nodemend/internal/step"
)

// recoveries indexes the recoveries. It has the closed ones too, since they count against a job's limit.
type recoveries struct {
	byID    map[string]*recovery
	byJob   map[string][]*recovery
	open    []*recovery
	changed []*recovery
}

func newRecoveries() recoveries {
	return recoveries{byID: map[string]*recovery{}, byJob: map[string][]*recovery{}}
}

func (x *recoveries) add(r *recovery) {
	x.byID[r.view.ID] = r
	x.byJob[r.view.Job] = append(x.byJob[r.view.Job], r)
	if !r.view.Closed() {
		x.open = append(x.open, r)
	}
}

func (x *recoveries) forget(id string) {
	if r := x.byID[id]; r != nil {
		delete(x.byID, id)
		x.byJob[r.view.Job] = lists.Without(x.byJob[r.view.Job], r)
		if len(x.byJob[r.view.Job]) == 0 {
			delete(x.byJob, r.view.Job)
		}
	}
}

// of returns the recovery that speaks for the attempt, or nil. One that closed while the job ran on does not.
func (x *recoveries) of(job cluster.Attempt, observed bool) *recovery {
	for _, r := range x.byJob[job.ID] {
		same := r.Job.Restarts == job.Restarts && r.Job.User == job.User && r.view.Observed == observed
		if same && (!r.view.Closed() || ((observed || r.Progress == step.Done) && r.view.StartedAt.Equal(job.Start))) {
			return r
		}
	}
	return nil
}

// requeuesSince counts nodemend's requeues of the job after a moment in steady time.
func (x *recoveries) requeuesSince(job cluster.Attempt, moment time.Time) (count int) {
	for _, r := range x.byJob[job.ID] {
		if r.Job.User == job.User && r.RequeuedAt.After(moment) {
			count++
		}
	}
	return count
}

func (x *recoveries) polled() {
	for _, r := range x.open {
		if r.onPoll {
			r.due = time.Time{}
		}
	}
}

func (x *recoveries) nextDue() (next time.Time) {
	for _, r := range x.open {
		if !r.out {
			next = times.Earliest(next, r.due)
		}
	}
	return next
}
