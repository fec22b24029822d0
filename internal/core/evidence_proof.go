package core

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core/limits"
	"github.com/nodemend/nodemend/internal/step"
)

// This file says when checks that pass do not show that a fault is gone. Only a check that can see the
// fault clears it: one that failed for it and now passes, or one that its rule names in seen_by.

// ChecksSkip comes before the name of a check that checks.yaml takes out, in the reason why a node stays out.
const ChecksSkip = "checks.yaml skips "

// whyPassIsNotEnough says why passing checks do not clear a fault that has had no remedy, or gives "".
func (c *Core) whyPassIsNotEnough(inc *incident, f *fault) string {
	if f.Evidence.TrustPass || f.Order != nil || inc.run.State == verifying || !inc.holds() {
		return ""
	}
	if reboot, _ := c.lastReboot(inc); f.Latch && f.Since.Before(reboot.From) && !f.Plan.Reboots() {
		return fmt.Sprintf("nodemend's own reboot has wiped the evidence of %s since, and a reboot does not mend it (to report it: nodemend replace %s)", f.Issue, inc.handle())
	}
	allowed := c.limits.Allowance()
	earlier := c.limits.OnNode(c.usageOf(inc), limits.Request{Action: step.Drain, Key: inc.key, Uses: inc.account.Uses}, allowed)
	if earlier > allowed.Remedy.PerNode && !inc.account.Remedied() {
		return fmt.Sprintf("the node has been drained %d times before within %s, and nothing was found this time either", earlier, allowed.Remedy.Per)
	}
	return ""
}

// unseen follows a round that passed. It marks the alerts that the round has answered. If another still fires, it says
// why the checks cannot see that one; otherwise it gives "".
func (inc *incident) unseen(f *fault) string {
	if inc.run.State == triage {
		return "" // the playbook's author lets these checks decide
	}
	e := f.Evidence
	if inc.run.State == verifying || (!e.FailedAt.IsZero() && e.Blame.IsHardware()) || (e.Unseen != "" && e.TrustPass) {
		f.needNoProof()
	}
	for i, a := range f.Alerts {
		if inc.answers(f, a) {
			f.Alerts[i].NeedsProof = false
		}
	}
	if a := f.unproven(); a != nil {
		return inc.whyUnseen(f, *a)
	}
	return ""
}

// answers reports whether the round that passed shows the alert to be dealt with.
func (inc *incident) answers(f *fault, a alert) bool {
	seen := slices.ContainsFunc(a.SeenBy, func(name string) bool { return slices.Contains(inc.run.Round.Passed, name) })
	responds := a.Source == sourceSlurm && f.Labels["reason"] == cluster.ReasonNotResponding
	return seen || responds || inc.remediedSince(f, a)
}

// remediedSince reports whether a remedy for the fault has begun since the alert came, whichever fault it ran for.
func (inc *incident) remediedSince(f *fault, a alert) bool {
	if (a.Source == sourceSlurm || f.Plan.Reboots()) && !inc.evidence.Reboot.From.Before(a.Seen) {
		return true
	}
	// A health tool's reason names no remedy, and is taken to be about the fault that was mended.
	anyWillDo := a.Source == sourceSlurm && len(f.Plan.Confirm) > 0
	return slices.ContainsFunc(inc.account.Made(), func(u limits.Use) bool {
		return step.IsSoftFix(u.Action) && !u.At.Before(a.Seen) && (anyWillDo || f.Plan.RungOf(u.Action) >= 0)
	})
}

// unproven returns an alert that still fires and that nothing has answered, or nil.
func (f *fault) unproven() *alert {
	if i := slices.IndexFunc(f.Alerts, func(a alert) bool { return a.NeedsProof && !a.Resolved }); i >= 0 {
		return &f.Alerts[i]
	}
	return nil
}

// needNoProof lets any passing checks clear the alerts that the fault has now.
func (f *fault) needNoProof() {
	for i := range f.Alerts {
		f.Alerts[i].NeedsProof = false
	}
}

func (inc *incident) whyUnseen(f *fault, a alert) string {
	if len(a.SeenBy) == 0 {
		return fmt.Sprintf("the rule %s names no check that can see %s (seen_by)", f.Rule, f.Issue)
	}
	reasons := make([]string, len(a.SeenBy))
	for i, name := range a.SeenBy {
		reasons[i] = fmt.Sprintf("the playbook %s does not run %s here", f.Playbook, name)
		if slices.Contains(f.Plan.Skipped, name) {
			reasons[i] = ChecksSkip + name
		} else if blind := inc.run.Round.Blind[name]; blind != "" {
			reasons[i] = name + ": " + blind
		}
	}
	return fmt.Sprintf("none of them can see %s (%s)", f.Issue, strings.Join(reasons, "; "))
}

// keepUnseen goes on with a fault whose checks pass but cannot see it.
func (c *Core) keepUnseen(inc *incident, f *fault, why string) progress {
	e := &f.Evidence
	if c.settling(inc, f) {
		e.Unseen, e.TrustPass = why, false
		inc.run.Lead = "" // it leads again if it lasts
		return c.enter(inc, returning)
	}
	// A playbook with nothing to confirm takes the alert's word, also when another fault has led so far.
	if len(f.Plan.Confirm) == 0 && f.Ladder.Skipped == nil && f.hasRung() && !f.rung().Confirmed {
		c.logf(inc, bus.KindPlan, "every check passes, but %s, so its remedy follows", why)
		return c.enter(inc, remedying)
	}
	e.Unseen, e.TrustPass = "every check passes, but "+why, false
	if inc.observed {
		c.observerOf(inc).wouldStop(e.Unseen)
		return c.enter(inc, observing)
	}
	inc.run.Round = nil
	ends := "it returns by itself once " + cmp.Or(f.Alert, f.Issue) + " resolves"
	if source := f.unproven().Source; source == sourceSlurm {
		ends = fmt.Sprintf("Slurm had the reason %.120q", f.Labels["reason"])
	} else if !fromOutside(source) {
		ends = "nodemend's own test found it, so only a person can end it"
	}
	return c.stop(inc, stop{Why: e.Unseen + "; " + ends})
}
