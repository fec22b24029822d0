package core

import (
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core/explain"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// This file has the states that run checks: triage, confirming, verifying and rechecking.

// round is one pass over a list of checks. The first failure of the hardware's ends it. Any other
// failure, and a check that is unknown, waits until the rest have run, since one of them may settle the matter.
type round struct {
	Began   time.Time    `json:"began,omitzero"`
	Pending []rules.Step `json:"pending,omitempty"`
	// Passed names the checks that have passed. Those that had nothing to look at are in Blind instead, with the reason.
	Passed []string          `json:"passed,omitempty"`
	Blind  map[string]string `json:"blind,omitempty"`
	// Failures are those that are not the hardware's.
	Failures []failure `json:"failures,omitempty"`
	// Unknown are the checks that could not tell. They have been retried Tries times, and are again at Due.
	Unknown []rules.Step `json:"unknown,omitempty"`
	Doubt   doubt        `json:"doubt,omitzero"`
	Tries   int          `json:"tries,omitempty"`
	Due     time.Time    `json:"due,omitzero"`
	// Outdated is set if a new alert or a maintenance came during the round, so that a pass proves nothing.
	Outdated bool `json:"outdated,omitempty"`
}

// failure is a check that failed.
type failure struct {
	Step  rules.Step `json:"step"`
	Blame step.Blame `json:"blame,omitempty"`
}

// check runs the state's checks one by one, and then draws the conclusion.
func (c *Core) check(inc *incident) progress {
	if inc.run.Round == nil && !c.beginRound(inc) {
		return c.faultStands(inc)
	}
	switch r := inc.run.Round; {
	case len(r.Pending) > 0:
		return c.nextCheck(inc, r)
	case len(r.Unknown) > 0:
		return c.roundUnknown(inc)
	case len(r.Failures) > 0:
		return c.roundFailed(inc, r.worstFailure())
	case r.Outdated:
		c.logf(inc, bus.KindPlan, "something happened to the node during the checks, so they run again")
		inc.run.Round = nil
		return moved
	}
	return c.roundPassed(inc)
}

// beginRound reports whether the state has any checks to run.
func (c *Core) beginRound(inc *incident) bool {
	checks := inc.checksOfState()
	if len(checks) == 0 || (inc.run.State != triage && inc.lead().Order.skipsChecks()) {
		return false
	}
	if general := c.policy.General(); general != nil && inc.run.State != triage && c.nodeOf(inc).Invalid() {
		checks = union(checks, general.Verify) // Slurm misses something, which the fault's own checks may not look for
	}
	inc.run.Round = &round{Pending: slices.Clone(checks), Began: c.clock.Now}
	inc.lead().Evidence.MayBeGone = false
	return true
}

func (inc *incident) checksOfState() []rules.Step {
	f := inc.lead()
	switch inc.run.State {
	case triage:
		return f.Plan.Triage
	case confirming:
		return f.Plan.Confirm
	case rechecking:
		return f.recheckSteps()
	}
	checks := f.rung().Verify
	if f.Ladder.Replaced {
		checks = f.clearingChecks()
	} else if len(checks) == 0 {
		checks = f.Plan.Verify
	}
	// The remedy may have undone what the other faults' checks showed.
	for _, other := range inc.faults {
		if !other.verified() {
			continue
		}
		theirs := other.clearingChecks()
		if other.groupsByFilesystem() {
			theirs = slices.DeleteFunc(theirs, rules.Step.AsksClients) // that one comes before the undrain
		}
		checks = union(checks, theirs)
	}
	return checks
}

// clearingChecks returns what must pass for the fault to count as gone, with no remedy in between.
func (f *fault) clearingChecks() []rules.Step { return union(f.Plan.Verify, f.Ladder.Checks) }

// recheckSteps adds the check that last showed the fault, since no other can show that it has gone.
func (f *fault) recheckSteps() []rules.Step {
	checks, failed := f.clearingChecks(), f.Evidence.Failed
	if failed == nil || slices.ContainsFunc(checks, func(s rules.Step) bool { return s.Name == failed.Name }) {
		return checks
	}
	return append([]rules.Step{*failed}, checks...)
}

func union(a, b []rules.Step) []rules.Step {
	all := slices.Clone(a)
	for _, s := range b {
		if !slices.ContainsFunc(all, s.Same) {
			all = append(all, s)
		}
	}
	return all
}

func (c *Core) nextCheck(inc *incident, r *round) progress {
	switch next := r.Pending[0]; {
	case inc.observed && next.NeedsIdle:
		return c.observerOf(inc).skipLoadTest(next)
	case !c.clock.Passed(r.Due):
		return c.wait(inc, c.callWait(inc, &call{Step: next, Summary: explain.Retry}).Till(r.Due))
	default:
		return c.perform(inc, next)
	}
}

// takeCheckVerdict takes the verdict of the round's first pending check, which has passed or failed.
func (c *Core) takeCheckVerdict(inc *incident, result step.Result) {
	r := inc.run.Round
	inc.lead().blameFilesystem(result)
	switch failed := (failure{Step: r.Pending[0], Blame: result.Blame}); {
	case result.Verdict == step.Pass:
		r.pass(result.Blind)
	case failed.Blame.IsHardware():
		c.roundFailed(inc, failed)
	default:
		r.setAside(failed)
		c.save(inc)
	}
}

func (r *round) pass(blind string) {
	name := r.Pending[0].Name
	r.Pending = r.Pending[1:]
	if blind == "" {
		r.Passed = append(r.Passed, name)
		return
	}
	if r.Blind == nil {
		r.Blind = map[string]string{}
	}
	r.Blind[name] = text.Line(blind, maxSummary)
}

// setAside keeps a failure that is not the hardware's, so that the other checks still run. Load tests
// do not run on broken software, since the hardware would get the blame for their failure.
func (r *round) setAside(failed failure) {
	r.Failures = append(r.Failures, failed)
	r.Pending = r.Pending[1:]
	if failed.Blame == step.BlameSoftware {
		r.Pending = slices.DeleteFunc(slices.Clone(r.Pending), func(s rules.Step) bool { return s.NeedsIdle })
	}
}

// worstFailure returns the first of the failures whose blame decides.
func (r *round) worstFailure() failure {
	worst := r.Failures[0]
	for _, other := range r.Failures[1:] {
		if worst.Blame.Worse(other.Blame) != worst.Blame {
			worst = other
		}
	}
	return worst
}

// retryFailures follows a soft fix that a check wanted, which may have mended what failed before it.
func (r *round) retryFailures() {
	for _, failed := range r.Failures {
		r.Pending = append(slices.Clip(r.Pending), failed.Step)
	}
	r.Failures = nil
}

// roundPassed clears the lead, unless passing checks do not show that it is gone.
func (c *Core) roundPassed(inc *incident) progress {
	f := inc.lead()
	if why := c.whyPassIsNotEnough(inc, f); why != "" {
		inc.run.Round = nil
		return c.stop(inc, stop{Why: "every check passes, but " + why})
	}
	why := inc.unseen(f)
	if e := &f.Evidence; !e.Blame.IsHardware() {
		e.Blame, e.Failed, e.FailedAt = "", nil, time.Time{}
	}
	if why != "" {
		return c.keepUnseen(inc, f, why)
	}
	c.notePass(inc, f)
	f.Cleared = true
	over := "gone"
	if f.Order != nil {
		over = "done"
	}
	c.logf(inc, bus.KindPlan, "every check passes, so %s is %s%s", f.words(), over, text.Suffix("; "+ChecksSkip, strings.Join(f.Plan.Skipped, ", ")))
	c.disbandCleared(inc, f)
	if inc.calls.shelved().repaired() {
		c.endReport(inc, func(*bus.Report) {})
	}
	inc.calls.dropShelved()
	return c.enter(inc, returning)
}

// roundFailed ends the round with a failure.
func (c *Core) roundFailed(inc *incident, failed failure) progress {
	f := inc.lead()
	f.Evidence.Failed, f.Evidence.FailedAt = &failed.Step, c.clock.Now
	f.Evidence.Blame, f.Evidence.MayBeGone = failed.Blame, false
	if skipped := f.Ladder.Skipped; skipped != nil && !failed.Blame.IsHardware() && len(inc.view.Reports) == 0 {
		c.logf(inc, bus.KindPlan, "the hardware is not at fault, so the rule %s does not hold, and %s starts at its first rung", skipped.Rule, f.Issue)
		f.Ladder.restart()
		return c.enter(inc, remedying)
	}
	c.addRebootForSoftware(inc)
	c.noteRepair(inc, "")
	return c.faultStands(inc)
}

// faultStands leaves a state whose checks have failed, or that has none.
func (c *Core) faultStands(inc *incident) progress {
	switch f, state := inc.lead(), inc.run.workingState(); {
	case state == triage:
		return c.enter(inc, draining)
	case f.Ladder.Replaced && !f.Evidence.Blame.IsHardware():
		return c.enter(inc, remedying) // the new hardware has not failed, so it uses up no report
	case state == verifying, f.Ladder.Replaced && f.hasRung():
		return c.climb(inc)
	}
	return c.enter(inc, remedying)
}
