package providers

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/step/provider"
)

const maxCalls = 40

// run calls one part of a provider as the core does: each result's memo and progress go into the next request.
type run struct {
	Subject
	t        *testing.T
	call     Call
	provider provider.Provider
	req      step.Request
	// waiting is the report's request while req is that of [provider.Move.Ask].
	waiting *step.Request
	// earlier is the fake's count before the test.
	earlier int
}

func begin(t *testing.T, s Subject, call Call) *run {
	if call == Start && s.Stop != nil {
		s.Stop()
	} else if call == Start {
		begin(t, s, Deallocate).happensOnce()
	}
	r := &run{Subject: s, t: t, call: call, provider: s.Open(), req: s.Request, earlier: s.Count(call)}
	r.req.Step = map[Call]string{Report: step.Replace, Restart: step.Reboot, Deallocate: step.Deallocate, Start: step.Deallocate}[call]
	r.req.ID, r.req.Incident.ID = cmp.Or(r.req.ID, "first"), cmp.Or(r.req.Incident.ID, "first")
	r.req.Action, r.req.Now = true, time.Now()
	r.req.StartedAt = r.req.Now
	return r
}

func partOf(p provider.Provider, call Call) step.Func {
	parts := map[Call]step.Func{Report: p.Report, Restart: p.Restart}
	if p.Move != nil {
		parts[Deallocate], parts[Start] = p.Move.Deallocate, p.Move.Start
		if p.Move.Ask != nil {
			parts[Report] = ReportAndAsk(p)
		}
	}
	return parts[call]
}

func (r *run) count() int { return r.Count(r.call) - r.earlier }

// next makes one call, stores its result, and lets a minute pass.
func (r *run) next() step.Result {
	part := partOf(r.provider, r.call)
	if r.waiting != nil {
		part = r.provider.Move.Ask
	}
	result := part(r.t.Context(), r.req)
	r.t.Logf("%s, progress %q: %s", result.Verdict, result.Progress, result.Summary)
	shown := fmt.Sprint(result.Summary, result.Concern, result.Evidence, string(result.Memo))
	for _, secret := range r.Secrets {
		if strings.Contains(shown, secret) {
			r.t.Errorf("a secret is shown: %s", shown)
		}
	}
	if result.Memo != nil {
		r.req.Memo = result.Memo
	}
	if result.Report != "" {
		r.req.Incident.Report = result.Report
		r.req.Incident.Reports = []bus.Report{{Name: result.Report, Status: result.Status, At: r.openedAt(result.Report)}}
	}
	r.req.Progress, r.req.Now = result.Progress, r.req.Now.Add(time.Minute)
	return r.throughAsk(result)
}

// openedAt gives a new case the real time, since the fakes go by that.
func (r *run) openedAt(name string) time.Time {
	if reports := r.req.Incident.Reports; len(reports) > 0 && reports[0].Name == name {
		return reports[0].At
	}
	return time.Now()
}

// throughAsk makes one step of a report and the Ask that it wants, so that the tests see the request that matters.
func (r *run) throughAsk(result step.Result) step.Result {
	switch {
	case r.waiting != nil && result.Verdict == step.Pass:
		now := r.req.Now
		r.req, r.waiting = *r.waiting, nil
		r.req.Now, r.req.Wanted = now, step.Fail
		return step.Result{Verdict: step.Again, Summary: result.Summary, Progress: step.Done}
	case result.Wants == step.Deallocate && r.provider.Move != nil && r.provider.Move.Ask != nil:
		r.waiting = new(r.req)
		r.req.Step, r.req.StartedAt, r.req.With = step.Deallocate, r.req.Now, nil
		r.req.Memo, r.req.Progress = nil, step.NotYet
		return step.Result{Verdict: step.Again, Summary: result.Summary}
	}
	return result
}

// over reports whether a case is open, the work is done, or a person is asked.
func over(result step.Result) bool {
	return result.Report != "" || result.Verdict == step.Pass || result.Verdict == step.Fail || result.Permanent
}

func (r *run) until(reached func(step.Result) bool) step.Result {
	for range maxCalls {
		if result := r.next(); reached(result) || over(result) {
			return result
		}
	}
	r.t.Fatalf("it has not ended after %d calls", maxCalls)
	return step.Result{}
}

func (r *run) finish() step.Result { return r.until(over) }

// crashWhen loses the first result that matches, and starts nodemend anew.
func (r *run) crashWhen(matches func(step.Result) bool) {
	for range maxCalls {
		stored, waiting := r.req, r.waiting
		if matches(r.next()) {
			stored.Now, stored.Progress = r.req.Now, step.Maybe
			r.req, r.waiting, r.provider = stored, waiting, r.Open()
			return
		}
	}
	r.t.Fatalf("nothing was sent in %d calls", maxCalls)
}

func (r *run) expectCount(want int) {
	r.t.Helper()
	if got := r.count(); got != want {
		r.t.Errorf("it was carried out %d times, want %d", got, want)
	}
}

func (r *run) expectSuccess(result step.Result) {
	r.t.Helper()
	switch {
	case r.call != Report && result.Verdict != step.Pass:
		r.t.Errorf("want a pass; got %+v", result)
	case r.call == Report && (result.Report == "" || result.Verdict != step.Again || result.Progress != step.Done || result.Concern != ""):
		r.t.Errorf("want an open case; got %+v", result)
	}
	r.expectCount(1)
}

// expectNoSecond follows an open case, through a restart of nodemend.
func (r *run) expectNoSecond() {
	r.t.Helper()
	if r.call != Report {
		return
	}
	name := r.req.Incident.Report
	for range 3 {
		r.provider = r.Open()
		if result := r.next(); result.Progress != step.Done || r.req.Incident.Report != name {
			r.t.Errorf("the case %s is no longer followed: %+v", name, result)
		}
	}
	r.expectCount(1)
}

func (r *run) expectEndOfDoubt(result step.Result) {
	r.t.Helper()
	if asks := result.Permanent || result.Concern != ""; !r.CannotLook || !asks {
		r.expectSuccess(result)
		r.expectNoSecond()
	} else if r.count() > 1 {
		r.expectCount(1)
	}
}

func (r *run) expectRight(result step.Result) {
	r.t.Helper()
	if right := r.Rights[r.call]; right == "" || !strings.Contains(result.Summary, right) {
		r.t.Errorf("%q does not name the right %q", result.Summary, right)
	}
}
