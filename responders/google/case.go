package google

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/backoff"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/step/provider"
)

const (
	// stagePatience is for what takes Google minutes, and repairPatience for a repair, which it says takes 3 to 14 days.
	stagePatience  = 2 * time.Hour
	repairPatience = 14 * 24 * time.Hour
	// showsWithin is how long a request that was just taken may be missing from reads.
	showsWithin = 10 * time.Minute
	maxRefiles  = 3

	// ownPrefix starts the name of each report, so that nodemend knows its own among Google's operations.
	ownPrefix = "6e6f6465"
)

// hostCase is the replace step's memo.
type hostCase struct {
	// Name is a UUID, and the request's id at Google.
	Name      string    `json:"google_report"`
	Status    string    `json:"status,omitempty"`
	ChangedAt time.Time `json:"changed_at,omitzero"`

	// These are of the machine before the repair. Machine is the id of the VM, or of the node in Kubernetes.
	Machine      string `json:"machine,omitempty"`
	PhysicalHost string `json:"physical_host,omitempty"`
	// Reported is set once Google has said that it will repair the host.
	Reported bool `json:"reported,omitempty"`

	Compute computeCase `json:"compute,omitzero"`
	GKE     gkeCase     `json:"gke,omitzero"`
}

// follower is the replace step. It changes nothing, so every call is safe to repeat.
type follower struct {
	look func(context.Context, *watch) (step.Result, error)
	away string
	poll time.Duration
}

// watch is one call of it.
type watch struct {
	hostCase
	req step.Request
	// seen is what was read, for the timeline.
	seen bus.Evidence
}

func (f follower) run(ctx context.Context, req step.Request) step.Result {
	memo, err := step.Recall[hostCase](req)
	if err != nil || (memo.Name == "" && req.Progress == step.Done) {
		return step.Impossible("the report %s was not made to Google, and is no longer followed", req.Incident.Report).WithProgress(req.Progress)
	}
	w := &watch{hostCase: memo, req: req}
	if memo.Name == "" {
		w.Name = ownPrefix + uuid.NewString()[len(ownPrefix):]
	}
	result, err := f.look(ctx, w)
	switch {
	case err != nil && memo.Name == "":
		return provider.Failed(err, f.away, step.NotYet)
	case provider.NeedsPerson(err):
		result = step.Concernf("%v", err)
	case err != nil:
		result = provider.Failed(err, f.away, step.Done)
	default:
		result.Evidence = []bus.Evidence{w.seen}
	}
	if result.Verdict == step.Again && result.Wants == "" && !result.Void {
		result.After = f.poll
	}
	result.Report, result.Status, result.Progress, result.Memo = w.Name, w.Status, step.Done, step.Memo(w.hostCase)
	return result
}

// at notes the status, and gives how long it has lasted.
func (w *watch) at(status string) time.Duration {
	if status != w.Status {
		w.Status, w.ChangedAt = status, w.req.Now
	}
	return w.req.Now.Sub(w.ChangedAt)
}

// wait tells a person once the status has lasted longer than it should.
func (w *watch) wait(status string, patience time.Duration, summary, advice string) step.Result {
	if w.at(status) >= patience {
		return step.Concernf("after %s, %s; %s", text.Duration(patience), summary, advice)
	}
	return step.Resultf(step.Again, "%s", summary)
}

func (w *watch) awaitRepair(status, summary string) step.Result {
	return w.wait(status, cmp.Or(w.req.Duration("stall", 0), repairPatience), summary, askSupport)
}

const askSupport = "ask Google's support about the report"

// unsent is for a case of which Google shows nothing.
func (w *watch) unsent() step.Result {
	switch w.req.Wanted {
	case "":
		w.at(statusUnsent + w.req.With["category"])
		return step.Result{Verdict: step.Again, Summary: "the report to Google is ready, and stops the VM once it is sent", Wants: step.Deallocate}
	case step.Unknown:
		return step.Concernf("the report stops the VM, and nodemend may not send it; report the host by hand, or retry")
	}
	return w.wait("Sent", showsWithin, "Google does not show the report yet", "retry to send it again")
}

// statusUnsent is followed by the category. The move is a step of its own, and learns the category from there.
const statusUnsent = "NotSent: "

func categoryOf(req step.Request) string {
	if n := len(req.Incident.Reports); n > 0 {
		return strings.TrimPrefix(req.Incident.Reports[n-1].Status, statusUnsent)
	}
	return ""
}

// repaired is for a case with proof. The core ends it once the node answers.
func (w *watch) repaired(proof string) step.Result {
	result := w.wait("Repaired", stagePatience, proof+", and the node is awaited", "see why its slurmd or the transport does not answer")
	result.Repaired = true
	return result
}

func (w *watch) rejected(status, why, advice string) step.Result {
	w.at(status)
	result := step.Impossible("Google will not act on the report (%s); %s", why, advice)
	result.Void = true
	return result
}

// refile is for a report that Google had no room for. A new one is due after an hour, then two, then four.
func (w *watch) refile(status, why, advice string) step.Result {
	voided := 0
	for _, earlier := range w.req.Incident.Reports {
		if earlier.Void {
			voided++
		}
	}
	if voided >= maxRefiles {
		return w.rejected(status, why, advice)
	}
	pause := backoff.After(voided+1, time.Hour, backoff.NoLimit)
	result := step.Resultf(step.Again, "Google did not act on the report (%s), so a new one is due after %s", why, text.Duration(pause))
	result.Void = w.at(status) >= pause
	return result
}

// differ reports whether two names are both known, and not the same.
func differ(a, b string) bool { return a != "" && b != "" && a != b }
