package cluster

import "time"

// The states of a job that has not ended.
const (
	JobRunning   = "RUNNING"
	JobSuspended = "SUSPENDED"
	JobPending   = "PENDING"
	// JobExpediting is pending, after the requeue of a job with --requeue=expedite.
	JobExpediting = "EXPEDITING"
)

// The states of an ended job that decisions depend on.
const (
	JobCompleted  = "COMPLETED"
	JobTimeout    = "TIMEOUT"
	JobFailed     = "FAILED"
	JobNodeFail   = "NODE_FAIL"
	JobCompleting = "COMPLETING"
)

// FinalStates lists those of a job that has left its nodes, and will not run again by itself.
func FinalStates() []string {
	return []string{JobCompleted, JobTimeout, JobFailed, JobNodeFail, "CANCELLED", "PREEMPTED", "OUT_OF_MEMORY", "BOOT_FAIL", "DEADLINE"}
}

// Job is a job that holds nodes: running, suspended, configuring or completing.
type Job struct {
	ID    string
	User  string
	State string
	Nodes []string
	// End is the end of its time limit; zero if it has none.
	End time.Time
}

// FreeAt is when the last of the jobs' time limits ends; zero if one has none.
func FreeAt(jobs []Job) time.Time {
	var latest time.Time
	for _, job := range jobs {
		if job.End.IsZero() {
			return time.Time{}
		}
		if job.End.After(latest) {
			latest = job.End
		}
	}
	return latest.UTC()
}
