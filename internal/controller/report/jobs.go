package report

import (
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/times"
)

// Jobs is what faults did to jobs. Each attempt of a job counts once.
type Jobs struct {
	Hit int `json:"hit"`
	// Observed is how many of those nodemend only watched, and Restarted how many it requeued.
	Observed  int `json:"observed"`
	Restarted int `json:"restarted"`
	// TimeToRunAgain is from the fault, for the jobs that started again in the period.
	TimeToRunAgain Spread `json:"time_to_run_again"`
	// Lost is of the jobs that were requeued, by anybody. AtRisk is of the others, which may have hung or worked on.
	Lost   JobHours `json:"lost"`
	AtRisk JobHours `json:"at_risk"`
}

// JobHours are hours times the size of each whole job.
type JobHours struct {
	NodeHours float64 `json:"node_hours"`
	GPUHours  float64 `json:"gpu_hours"`
}

// attempt identifies one run of a job. It has a second recovery if a later incident hits it again.
type attempt struct {
	job     string
	count   int
	started time.Time
}

// sumJobs takes the latest version of every recovery, in the order that they opened.
func sumJobs(recoveries []bus.Recovery, p Period) (jobs Jobs) {
	var downtimes []time.Duration
	seen := map[attempt]bool{}
	countedUntil := map[attempt]time.Time{}
	for _, r := range recoveries {
		key := attempt{r.Job, r.Attempt, r.StartedAt.UTC()}
		if !seen[key] && p.contains(r.OpenedAt) {
			jobs.Hit++
			if r.Observed {
				jobs.Observed++
			}
		}
		seen[key] = true
		if r.Observed {
			continue
		}
		if p.contains(r.RequeuedAt) {
			jobs.Restarted++
		}
		if p.contains(r.RanAgainAt) {
			downtimes = append(downtimes, r.Downtime())
		}
		from := times.Latest(times.Latest(r.HitAt, p.Since), countedUntil[key])
		until := times.Earliest(r.DownUntil(), p.Until)
		if !from.Before(until) {
			continue
		}
		countedUntil[key] = until
		sum := &jobs.AtRisk
		if r.Requeued() {
			sum = &jobs.Lost
		}
		sum.NodeHours += until.Sub(from).Hours() * float64(r.NodeCount)
		sum.GPUHours += until.Sub(from).Hours() * float64(r.GPUs)
	}
	jobs.TimeToRunAgain = spreadOf(downtimes)
	return jobs
}
