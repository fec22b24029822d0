// Package providers is the suite of tests that every provider must pass. A provider joins it with a test in
// this folder that calls [Run]; azure_test.go is the model. The suite tests the parts that the provider has.
// Where a report wants [provider.Move.Ask], the two count as the one call [Report].
package providers

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/step/provider"
)

// Subject is a provider and a new fake, in which one machine runs. The fake's operations end by themselves.
type Subject struct {
	// Open builds the provider anew, as a start of nodemend does. [Configured] gives one.
	Open func() provider.Provider
	// Request is about the machine. The suite sets its step, times, memo and progress.
	Request step.Request
	// Spoil queues a fault for the next request of the call.
	Spoil func(Call, Fault)
	// Count says how often the fake has carried out the call: the cases opened, the restarts, and so on.
	Count func(Call) int
	// Garble changes the fake's answers. Only [Fuzz] needs it.
	Garble func(change func(body []byte) []byte)
	// Stop stops the machine, for a provider that has Start and no Deallocate.
	Stop func()
	// Rights has, for each call, the words by which a refusal names the missing right.
	Rights map[Call]string
	// Secrets must show in no result.
	Secrets []string

	// Never lists the faults that cannot happen to this provider.
	Never []Fault
	// CannotLook is set if the provider cannot find out whether a report was made. It must then ask a person.
	CannotLook bool
}

// Configured opens the one provider that the text of a nodemend.yaml turns on.
func Configured(t *testing.T, text string) func() provider.Provider {
	t.Helper()
	file := filepath.Join(t.TempDir(), config.FileName)
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := config.Load(file)
	if err != nil || len(c.Providers) != 1 {
		t.Fatalf("the text must turn on one provider: %v", err)
	}
	return func() provider.Provider {
		p, err := c.Providers[0].Open()
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
}

// Run tests a provider. It calls join for each test, one after the other.
func Run(t *testing.T, join func(*testing.T) Subject) {
	first := join(t)
	p := first.Open()
	for _, call := range []Call{Report, Restart, Deallocate, Start} {
		if partOf(p, call) == nil {
			continue
		}
		tests := repeatedTests
		if call == Restart {
			tests = restartTests
		}
		for _, test := range tests {
			if slices.Contains(first.Never, test.fault) || (test.only != "" && test.only != call) {
				continue
			}
			t.Run(string(call)+"/"+strings.TrimSpace(string(test.fault)+" "+test.name), func(t *testing.T) {
				r := begin(t, join(t), call)
				if test.fault != "" {
					r.Spoil(call, test.fault)
				}
				test.run(r)
			})
		}
	}
}

type test struct {
	name string
	// fault awaits the first request.
	fault Fault
	only  Call
	run   func(*run)
}

// repeatedTests are for the parts that are called until they have done their work.
var repeatedTests = []test{
	{name: "no fault", run: (*run).happensOnce},
	{fault: LostReply, run: (*run).outlastsDoubt},
	{fault: LostRequest, run: (*run).outlastsDoubt},
	{fault: Throttled, run: (*run).waitsOutThrottling},
	{fault: Forbidden, run: (*run).namesTheRight},
	{name: "a crash before the request", run: (*run).crashesBefore},
	{name: "a crash after the request", run: (*run).crashesAfter},
	{fault: LostReply, name: "and then a crash", run: (*run).crashesAfter},
	{name: "a second incident", only: Report, run: (*run).joinsTheOpenCase},
}

// restartTests check the progress of the one call. It alone keeps nodemend from a second reboot.
var restartTests = []test{
	{name: "no fault", run: func(r *run) { r.restarts(step.Done, 1) }},
	{fault: LostRequest, run: func(r *run) { r.restartsInDoubt(0) }},
	{fault: LostReply, run: func(r *run) { r.restartsInDoubt(1) }},
	{fault: Throttled, run: func(r *run) { r.restarts(step.NotYet, 0) }},
	{fault: Forbidden, run: func(r *run) { r.expectRight(r.restarts(step.NotYet, 0)) }},
}

func (r *run) happensOnce() {
	r.expectSuccess(r.finish())
	r.expectNoSecond()
}

func (r *run) outlastsDoubt() {
	result := r.until(func(result step.Result) bool {
		return result.Verdict == step.Unknown || result.Progress != step.NotYet
	})
	if result.Progress == step.NotYet && !result.Permanent {
		r.t.Errorf("a request was sent, and the result says that nothing has changed: %s", result.Summary)
	}
	if !over(result) {
		result = r.finish()
	}
	r.expectEndOfDoubt(result)
}

func (r *run) waitsOutThrottling() {
	result := r.until(func(result step.Result) bool { return result.Verdict == step.Unknown })
	if result.Away == "" || result.Permanent || result.Progress != step.NotYet {
		r.t.Errorf("want a provider that is away, and no progress; got %+v", result)
	}
	r.expectCount(0)
	r.happensOnce()
}

func (r *run) namesTheRight() {
	result := r.finish()
	if !result.Permanent || result.Progress != step.NotYet {
		r.t.Errorf("want a person to be asked, and no progress; got %+v", result)
	}
	r.expectRight(result)
	r.expectCount(0)
	r.happensOnce() // the right is given, and a person orders a retry
}

// crashesBefore stops nodemend at the start of the call that would have sent the request.
func (r *run) crashesBefore() {
	r.Spoil(r.call, LostRequest)
	r.crashWhen(func(result step.Result) bool { return result.Verdict == step.Unknown || result.Progress != step.NotYet })
	r.expectCount(0)
	r.expectEndOfDoubt(r.finish())
}

// crashesAfter stops nodemend when the request has been carried out, and its result is not yet stored.
func (r *run) crashesAfter() {
	r.crashWhen(func(step.Result) bool { return r.count() > 0 })
	r.expectEndOfDoubt(r.finish())
	r.expectCount(1)
}

// joinsTheOpenCase reports the machine again with no memo, as after the loss of the store.
func (r *run) joinsTheOpenCase() {
	if r.CannotLook {
		r.t.Skip("the provider cannot see its cases")
	}
	r.expectSuccess(r.finish())
	r.req.ID, r.req.Incident.ID = "second", "second"
	r.req.Memo, r.req.Progress, r.req.StartedAt, r.req.Wanted = nil, step.NotYet, r.req.Now, ""
	r.req.Incident.Report, r.req.Incident.Reports = "", nil
	r.provider = r.Open()
	r.happensOnce()
}

func (r *run) restarts(want step.Progress, times int) step.Result {
	r.req.Progress = step.Maybe // of the reboot, and not of this request
	result := r.next()
	if result.Progress != want {
		r.t.Errorf("the progress is %q, want %q: %s", result.Progress, want, result.Summary)
	}
	r.expectCount(times)
	return result
}

// restartsInDoubt accepts the truth as well, from a provider that looks.
func (r *run) restartsInDoubt(times int) {
	result := r.next()
	if truth := []step.Progress{step.NotYet, step.Done}[times]; result.Progress != step.Maybe && result.Progress != truth {
		r.t.Errorf("the progress is %q after %d restarts: %s", result.Progress, times, result.Summary)
	}
	r.expectCount(times)
}
