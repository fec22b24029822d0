package core

import (
	"fmt"
	"slices"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// This file has the state remedying: the ladder, and what must come before each step.

// ladder is how far a fault has climbed its playbook's remedies.
type ladder struct {
	Rung    int `json:"rung,omitempty"`
	Attempt int `json:"attempt,omitempty"`
	// LeftAt is the step of its rung at which an order gave up the lead. It goes on there, since no check can tell
	// that an order is only half done.
	LeftAt int `json:"left_at,omitempty"`
	// Checks are those of the last rung that it began, where that rung has its own.
	Checks []rules.Step `json:"checks,omitempty"`
	// Replaced is set once its hardware has come back. The next check that fails, in any round, then ends the attempt.
	Replaced bool `json:"replaced,omitempty"`
	// Skipped is set if a rule made it start at a later rung.
	Skipped *skipped `json:"skipped,omitempty"`
}

// skipped names that rule, and the host whose history it went by.
type skipped struct {
	Rule     string `json:"rule"`
	Host     string `json:"host,omitempty"`
	Observed bool   `json:"observed,omitempty"`
}

func (l *ladder) restart() { l.Rung, l.Attempt, l.Skipped = 0, 0, nil }

func (f *fault) hasRung() bool { return f.Ladder.Rung < len(f.Plan.Remedies) }

func (f *fault) rung() rules.Rung { return f.Plan.Remedies[f.Ladder.Rung] }

// remedy runs the state remedying.
func (c *Core) remedy(inc *incident) progress {
	f, shelved := inc.lead(), inc.calls.shelved()
	switch ruledOut := inc.ruledOut(f.Ladder.Rung); {
	case shelved == nil && c.waitIfGrouped(inc):
		return waiting
	case f.Order.keeps():
		return c.keepNode(inc)
	case inc.observed:
		return c.observerOf(inc).climb()
	case ruledOut != "" && (shelved == nil || shelved.repaired()):
		return c.stop(inc, stop{Why: ruledOut})
	case shelved != nil: // the checks still fail, so the open case goes on
		shelved.Shelved, shelved.Case.Repaired = false, false
		c.save(inc)
		return moved
	case !f.hasRung():
		return c.stop(inc, stop{Why: c.scopeOf(inc).whyNoRemedy()})
	}
	return c.runRung(inc, f)
}

func (c *Core) runRung(inc *incident, f *fault) progress {
	rung := f.rung()
	if (rung.Confirmed || f.Ladder.Skipped != nil) && f.Evidence.FailedAt.IsZero() && !inc.evidence.Dead {
		c.logf(inc, bus.KindPlan, "only the alert speaks for %s, so the checks run before %s", f.Issue, rung)
		return c.enter(inc, rechecking)
	}
	if c.skipFinishedWork(inc, f) {
		return moved
	}
	if inc.run.Step >= len(rung.Do) {
		f.noteWorked()
		return c.enter(inc, verifying)
	}
	return c.scopeOf(inc).remedy(c.asReboot(inc, rung.Do[inc.run.Step]))
}

// remedyNode carries out one step of a node's rung.
func (c *Core) remedyNode(inc *incident, s rules.Step) progress {
	if s.Reboots && !inc.drained() {
		c.logf(inc, bus.KindPlan, "%s reboots the node, so it is drained first", s.Name)
		inc.lead().Plan = inc.playbook().WithDrain()
		return c.enter(inc, draining)
	}
	if p := c.ruleOutStorage(inc, s); p != nothing {
		return p
	}
	if s.Before != nil && !inc.run.Prepared {
		if c.waitIfBlocked(inc, acts) { // whatever holds back the action holds back its preparation
			return waiting
		}
		return c.perform(inc, *s.Before)
	}
	return c.perform(inc, c.aboutReplacement(inc, s))
}

// asReboot gives a site's reboot method what a reboot needs: an idle node, a reservation and a boot.
// It asks the live policy, so it also covers a playbook that an open incident has kept.
func (c *Core) asReboot(inc *incident, s rules.Step) rules.Step {
	s.Reboots = !inc.isFilesystem() && s.Kind == step.KindAction && c.policy.Steps()[s.Name].Reboots
	if s.Reboots {
		s.NeedsIdle, s.Disrupts = true, true
	}
	return s
}

// perform does what must come before a step, one thing at a time, and then starts it. The jobs come
// before the gate, so that waiting for them takes up no room in a limit.
func (c *Core) perform(inc *incident, s rules.Step) progress {
	isAction := s.Kind == step.KindAction
	switch {
	case s.NeedsIdle && !inc.jobs.Idle && !inc.isRack(): // a rack's test borrows idle nodes
		return c.awaitJobs(inc, s)
	case c.waitIfBlocked(inc, intent(isAction || s.NeedsIdle)):
		return waiting
	case isAction && !inc.account.Granted(s.Name):
		return c.ask(inc, s.Name)
	case (inc.calls.caller() == nil || s.Name == step.Requeue) && c.failureIsOld(inc):
		return c.recheckOldFailure(inc)
	case c.needsIdentity(inc, s):
		return c.start(inc, rules.BeforeAction())
	case s.Disrupts && !inc.account.Grant.Reserved:
		inc.hold.Reservation.Made = true
		return c.start(inc, ownStep(step.Reserve))
	}
	return c.start(inc, s)
}

// takeRungVerdict takes the verdict of a rung's step.
func (c *Core) takeRungVerdict(inc *incident, passed bool) {
	f := inc.lead()
	f.Ladder.Checks, inc.run.Prepared = f.rung().Verify, false
	if passed {
		inc.run.Step++
		return
	}
	f.Evidence.FailedAt = c.clock.Now
	// A fix of storage that is refused says nothing of whose fault it is by now.
	f.Evidence.MayBeGone = f.Evidence.MayBeGone || f.groupsByFilesystem()
	c.climb(inc)
}

// climb ends a failed attempt at the lead's rung.
func (c *Core) climb(inc *incident) progress {
	f := inc.lead()
	l := &f.Ladder
	l.Attempt++
	if l.Attempt >= f.rung().Attempts {
		l.Rung, l.Attempt = l.Rung+1, 0
	} else {
		c.logf(inc, bus.KindPlan, "the rung gets another try, after %s", text.Count(l.Attempt, "attempt"))
	}
	inc.run.Step, l.Replaced = 0, false
	f.noteMoreWork()
	return c.enter(inc, remedying)
}

// skipDenied leaves out an action that the gate has denied with "skip", such as a third reboot in a day.
func (c *Core) skipDenied(inc *incident) {
	switch f := inc.lead(); {
	case inc.calls.caller() != nil:
		c.answerCaller(inc, step.Unknown)
	case inc.run.Step > 0:
		c.enter(inc, verifying) // the rung's earlier steps may have been enough
	case f.Order == nil && !f.Evidence.FailedAt.IsZero() && inc.evidence.Reboot.From.After(f.Evidence.FailedAt):
		c.enter(inc, verifying) // so may a reboot that was cut short before its harder method
	default:
		c.logf(inc, bus.KindPlan, "the rung %s is skipped", f.rung())
		f.Ladder.Rung, f.Ladder.Attempt = f.Ladder.Rung+1, 0
		inc.jobs.Wait, inc.run.Prepared = nil, false
		c.dropOrder(inc, f, inc.account.Decided.Reason)
	}
}

// ruledOut says why the lead's last failure does not allow the rung, or gives "". Only a failure of the
// hardware is ground for a report, and no remedy changes a setting.
func (inc *incident) ruledOut(rung int) string {
	f := inc.lead()
	switch e := f.Evidence; {
	case e.Blame.IsHardware() || e.Failed == nil || rung >= len(f.Plan.Remedies):
		return ""
	case f.Order != nil && f.Ladder.Attempt == 0:
		return "" // a person has asked for it
	case e.Blame == step.BlameSetting:
		return "a setting is at fault, which only a person can change" + inc.lastFailure()
	case f.Plan.Remedies[rung].Replaces():
		return "software is at fault, which is no ground for a report" + inc.lastFailure()
	}
	return ""
}

// isAtReport reports whether the next step of a held node is to report its hardware.
func (inc *incident) isAtReport() bool {
	f := inc.lead()
	if !inc.drained() || inc.run.workingState() != remedying || !f.hasRung() || inc.ruledOut(f.Ladder.Rung) != "" {
		return false
	}
	return inc.run.Step < len(f.rung().Do) && f.rung().Do[inc.run.Step].Reports()
}

// whyLadderEnds is for a lead that has no rung left.
func (inc *incident) whyLadderEnds() string {
	f := inc.lead()
	none := "there is no remedy left for "
	switch {
	case f.Ladder.Rung > 0 && cameBack(inc.lastReport()):
		none = fmt.Sprintf("the hardware still fails after %s, and %s", text.Count(len(inc.view.Reports), "report"), none)
	case f.Order != nil:
		return fmt.Sprintf("it has failed after %s, so it stays out of service", f.words()) + inc.lastFailure()
	case f.Ladder.Rung == 0:
		none = "only a person can mend "
	}
	return none + f.words() + inc.lastFailure()
}

// lastFailure quotes the latest failure. After one that is not the hardware's, later checks may have failed too.
func (inc *incident) lastFailure() string {
	e := inc.lead().Evidence
	for _, f := range slices.Backward(inc.view.Findings) {
		if f.Verdict == string(step.Fail) && (e.Blame.IsHardware() || e.Failed == nil || f.Step == e.Failed.Name) {
			return fmt.Sprintf(" (%s: %s)", f.Step, f.Summary)
		}
	}
	return ""
}

// addRebootForSoftware is for a playbook that goes straight to a report, when the very check that can see
// the fault blames software that has had no remedy. It then gets the reboot of the general playbook.
func (c *Core) addRebootForSoftware(inc *incident) {
	f := inc.lead()
	if f.Evidence.Blame != step.BlameSoftware || f.Ladder.Rung > 0 || !inc.isNode() || !inc.drained() || inc.account.Remedied() {
		return
	}
	sees := func(failed failure) bool {
		return slices.ContainsFunc(f.Alerts, func(a alert) bool { return slices.Contains(a.SeenBy, failed.Step.Name) })
	}
	if plan := c.policy.WithRebootFirst(f.Plan); plan != nil && slices.ContainsFunc(inc.run.Round.Failures, sees) {
		f.Plan = plan
		c.logf(inc, bus.KindPlan, "software is at fault, so %s gets a reboot and no report", f.Issue)
	}
}

// skipRungs starts a new fault's ladder where a rule about the machine's history says.
func (c *Core) skipRungs(inc *incident, f *fault, skip *rules.Skip) {
	f.Ladder.Rung = skip.Rung
	f.Ladder.Skipped = &skipped{Rule: skip.Rule, Host: c.nodes.Machine(inc.view.Node).Identity.PhysicalHost, Observed: !c.settings.Enforce}
	c.logf(inc, bus.KindRule, "the rule %s starts its ladder at %s, if the checks confirm it", skip.Rule, f.rung())
}

// unskip gives the faults that pass the filter their lower rungs back, unless the later one has begun.
func (c *Core) unskip(inc *incident, why string, filter func(*skipped) bool) {
	for _, f := range inc.faults {
		leads, s := f == inc.lead(), f.Ladder.Skipped
		if s == nil || !filter(s) || (leads && (!inc.interruptible() || inc.run.Step > 0 || len(inc.view.Reports) > 0)) {
			continue
		}
		c.logf(inc, bus.KindPlan, "%s, so the rule %s no longer holds, and %s starts at its first rung", why, s.Rule, f.Issue)
		f.Ladder.restart()
		if leads && inc.run.workingState() == remedying {
			c.enter(inc, remedying)
		}
		c.touch(inc)
	}
}
