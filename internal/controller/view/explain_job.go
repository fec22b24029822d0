package view

import (
	"context"
	"slices"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
)

// maxJobStories bounds the answer for a large array.
const maxJobStories = 50

// JobAccount is all that nodemend knows of a job. Both lists are oldest first, and empty for a job that it never met.
type JobAccount struct {
	Recoveries []RecoveryAccount `json:"recoveries"`
	// Incidents are those that found the job on their node, and have no recovery of it.
	Incidents []bus.Incident `json:"incidents"`
	// LeftOut counts the older recoveries and incidents for which there was no room.
	LeftOut int `json:"left_out,omitempty"`
}

// RecoveryAccount is the whole story of one recovery.
type RecoveryAccount struct {
	bus.Recovery
	Timeline []bus.Entry `json:"timeline"`
}

// ExplainJob tells what happened to the jobs.
func (v *View) ExplainJob(ctx context.Context, jobs cluster.JobSelector) (JobAccount, error) {
	recoveries := slices.DeleteFunc(v.Recoveries(), func(r bus.Recovery) bool {
		return !jobs.Matches(r.Job) && !slices.ContainsFunc(r.Numbers, jobs.Matches)
	})
	incidents := v.incidentsWithoutRecovery(jobs, recoveries)
	extraRecoveries := max(0, len(recoveries)-maxJobStories)
	extraIncidents := max(0, len(incidents)-maxJobStories)
	shown, err := v.complete(ctx, incidents[extraIncidents:])
	if err != nil {
		return JobAccount{}, err
	}
	account := JobAccount{Recoveries: []RecoveryAccount{}, Incidents: shown, LeftOut: extraRecoveries + extraIncidents}
	for _, r := range recoveries[extraRecoveries:] {
		changes, err := v.jobChanges(ctx, r.ID)
		if err != nil {
			return JobAccount{}, err
		}
		story := RecoveryAccount{Recovery: r}
		for _, change := range changes {
			story.Recovery = change.Recovery
			story.Timeline = append(story.Timeline, change.Entries...)
		}
		account.Recoveries = append(account.Recoveries, story)
	}
	return account, nil
}

// incidentsWithoutRecovery lists the incidents that met one of the jobs, and led to none of the recoveries.
func (v *View) incidentsWithoutRecovery(jobs cluster.JobSelector, recoveries []bus.Recovery) (found []entry) {
	recovered := map[string]bool{}
	for _, r := range recoveries {
		recovered[r.Incident] = true
	}
	v.mu.RLock()
	defer v.mu.RUnlock()
	for e, incident := range v.incidents.oldestFirst() {
		if !recovered[incident.ID] && slices.ContainsFunc(jobsMetBy(incident), func(job bus.Job) bool { return jobs.Matches(job.ID) }) {
			found = append(found, *e)
		}
	}
	return found
}
