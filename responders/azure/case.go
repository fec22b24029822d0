package azure

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/lib/backoff"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

const (
	// statusAccepted stands in until Azure has said anything.
	statusAccepted = "Accepted"
	defaultStall   = 24 * time.Hour
	// showsWithin is how long a report that was just accepted may be missing from reads.
	showsWithin = 10 * time.Minute

	// A report that Azure was too busy for is filed anew after firstRefile, then twice that, and so on.
	firstRefile = time.Hour
	maxRefiles  = 3
)

// followCase reads what Azure says of an accepted report, and answers with what follows from it.
func (r *Responder) followCase(ctx context.Context, req step.Request, f filing) step.Result {
	f.AcceptedAt = cmp.Or(f.AcceptedAt, req.Now)
	insights, x := r.readInsights(ctx, f.Subscription, f.Name)

	var result step.Result
	if x.succeeded() {
		news := f.note(insights, req.Now)
		result = f.judge(req)
		result.Summary = fmt.Sprintf("%s: %s; %s", f.title(), cmp.Or(strings.Join(news, ", then "), f.status()), result.Summary)
	} else {
		result = f.unread(x, req.Now)
		result.Summary = f.title() + ": " + result.Summary
	}
	if result.Concern != "" {
		result.Concern = f.title() + ": " + result.Concern
	}
	if result.Verdict == step.Again {
		f.Concerned = result.Concern != ""
		if result.Wants == "" && !result.Void {
			result.After = min(cmp.Or(result.After, r.poll), r.poll)
		}
	}
	result.Evidence = evidenceOf([]exchange{x})
	return f.stamp(result)
}

// stamp adds what every result says once there is a report.
func (f filing) stamp(result step.Result) step.Result {
	result.Report, result.Status, result.Progress, result.Memo = f.Name, f.status(), step.Done, step.Memo(f)
	return result
}

func (f filing) status() string { return cmp.Or(f.Standing.Code, statusAccepted) }

// note takes in the insights, and returns the statuses that are new.
func (f *filing) note(insights []insight, now time.Time) (news []string) {
	for _, i := range insights {
		if !slices.Contains(f.Seen, i.Code) && len(f.Seen) < maxInsights {
			f.Seen = append(f.Seen, i.Code)
			f.ChangedAt = now
			news = append(news, i.Code)
		}
	}
	// What was read before still counts, since a read can be behind an earlier one.
	standing := standingOf(append([]insight{f.Standing}, insights...))
	if standing.Code != f.Standing.Code || standing.meaning() != f.Standing.meaning() {
		f.Standing, f.ChangedAt = standing, now
	}
	return news
}

func (f filing) judge(req step.Request) step.Result {
	switch f.Standing.meaning() {
	case hostRemoved:
		return f.leaveHost(req)
	case throttled:
		return f.refile(req)
	case rejected:
		return void(step.Impossible("Azure will not act on it; ask Azure support why, then retry to file a new one"))
	case unknownEnd:
		return step.Concernf("Azure ended the case with %s, which nodemend does not know; "+
			"read the report's insights, and deallocate and start the VM by hand if they ask for that", f.status())
	}
	if stall := cmp.Or(req.Duration("stall", 0), defaultStall); req.Now.Sub(cmp.Or(f.ChangedAt, f.AcceptedAt)) >= stall {
		return step.Concernf("Azure has said nothing new for %s; ask Azure support about the report", text.Duration(stall))
	}
	return step.Resultf(step.Again, "waiting for Azure to take the host out of service")
}

// leaveHost wants the move until req.Wanted has its verdict. An operator's retry clears that.
func (f filing) leaveHost(req step.Request) step.Result {
	switch host := req.Incident.Identity.PhysicalHost; {
	case req.Wanted == step.Fail:
		return step.Concernf("the VM was deallocated, but came back on the same host; ask Azure support, or deallocate and start it again later")
	case req.Wanted == step.Unknown:
		return step.Concernf("the VM must leave the host, and nodemend has not moved it; deallocate and start the VM by hand")
	case req.Wanted == step.Pass:
		return step.Resultf(step.Again, "the VM has left the host")
	case !strings.EqualFold(host, f.host()):
		return step.Concernf("the node is no longer known to be on that host, so it is not deallocated; see where the VM runs, and retry")
	}
	return step.Result{Verdict: step.Again, Summary: "the VM must leave the host", Wants: step.Deallocate}
}

func (f filing) refile(req step.Request) step.Result {
	refiles := 0
	for _, earlier := range req.Incident.Reports {
		if earlier.Void && earlier.Name != f.Name && strings.EqualFold(cmp.Or(earlier.Host, f.host()), f.host()) {
			refiles++
		}
	}
	if refiles >= maxRefiles {
		return void(step.Impossible("Azure has acted on none of %d reports; ask Azure support about the subscription's quota, "+
			"then retry to file a new one", refiles+1))
	}
	due := f.ChangedAt.Add(backoff.After(refiles+1, firstRefile, backoff.NoLimit))
	if !req.Now.Before(due) {
		return void(step.Resultf(step.Again, "Azure did not act on it, so a new one is due"))
	}
	result := step.Resultf(step.Again, "Azure will not act on it, so a new one is due at %s", text.Time(req.Wall(due)))
	result.After = due.Sub(req.Now)
	return result
}

// unread is the result of a poll that failed. The report stands, so no refusal ends the step.
func (f filing) unread(x exchange, now time.Time) step.Result {
	switch {
	case x.notFound() && now.Sub(f.AcceptedAt) < showsWithin:
		return step.Resultf(step.Again, "Azure does not show it yet")
	case x.notFound():
		return step.Concernf("Azure no longer shows the report (%s); see whether somebody deleted it, or ask Azure support", x.answer())
	}
	failure := failureOf(x, now, "show the report's status", adviseOnReports)
	if failure.Permanent {
		return step.Concernf("%s", failure.Summary)
	}
	return failure
}

func void(result step.Result) step.Result {
	result.Void = true
	return result
}
