package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
)

// The grounds on which a playbook can restart the jobs that its fault has hit.
const (
	// RestartConfirmed: a check has failed on the node's hardware.
	RestartConfirmed = "confirmed"
	// RestartDead: the node answers neither Slurm nor the transport.
	RestartDead = "dead"
	// RestartCrashed adds the jobs that have failed already, whether or not their owners asked for that.
	RestartCrashed = "crashed"
)

var restartGrounds = []string{RestartConfirmed, RestartDead, RestartCrashed}

type requeueText struct {
	PerJob count             `yaml:"per_job"`
	Per    window            `yaml:"per"`
	Keep   yamlfile.Duration `yaml:"keep"`
	Spares string            `yaml:"spares"`
}

// RequeueLimit bounds the restarts of one job.
type RequeueLimit struct {
	PerJob     int    `json:"per_job"`
	PerSeconds int    `json:"per_seconds"`
	Per        string `json:"per"`
}

// Window is the length of time over which the limit counts.
func (l RequeueLimit) Window() time.Duration { return time.Duration(l.PerSeconds) * time.Second }

func (t requeueText) limit() RequeueLimit {
	c := t.Per.apply(Ceiling{})
	return RequeueLimit{PerJob: int(t.PerJob), PerSeconds: c.PerSeconds, Per: c.Per}
}

// KeepFor is how long nodes are kept for a job that restarts.
func (l Limits) KeepFor() time.Duration { return time.Duration(l.text.Requeue.Keep) }

// Spares names the site's reservation of spare nodes, or gives "".
func (l Limits) Spares() string { return l.text.Requeue.Spares }

// holdRequeue keeps a job to its limit whatever the gate's files say, since a site's own limits.rego may not know that limit.
func holdRequeue(q Question, d Decision) Decision {
	limit := q.Limits.Requeue
	if q.Job == nil || q.Job.Requeues < limit.PerJob {
		return d
	}
	reason := fmt.Sprintf("requeue allows %d for a job in %s, and it has had %d", limit.PerJob, limit.Per, q.Job.Requeues)
	return stricter(d, Decision{Verdict: Approval, Reason: reason})
}

func (r playbookReader) restartGrounds(words []yamlfile.At[string]) (grounds []string) {
	for _, word := range words {
		word = yamlfile.Keyword(word)
		if !slices.Contains(restartGrounds, word.Value) {
			r.fail(word.Line, "jobs.restart has %q; want confirmed, dead or crashed", word.Value)
		}
		grounds = append(grounds, word.Value)
	}
	switch {
	case len(grounds) > 0 && !r.drains:
		r.fail(words[0].Line, "jobs.restart needs a drain, or the job would start on the same node again")
	case slices.Equal(grounds, []string{RestartCrashed}):
		r.fail(words[0].Line, "jobs.restart needs confirmed or dead beside crashed")
	}
	return grounds
}
