package core

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/step"
)

// ChecksSkip comes before the name of a check that would have seen the fault, in the reason why a node stays out.
const ChecksSkip = "checks.yaml skips "

// fromOutside reports whether something other than nodemend's own checks and history raised an event.
func fromOutside(source string) bool {
	return !slices.Contains([]string{"", sourceStep, SourceSweep, SourceCheck, sourceHistory}, source)
}

// unseen follows a round that passed. It says why that does not show that the fault is gone, or gives "".
func (c *Core) unseen(inc *incident, f *fault) string {
	if inc.Phase == phaseTriage {
		return "" // its author has left it to these checks whether anything is done
	}
	if inc.Phase == phaseVerify || (!f.FailedAt.IsZero() && f.Blame.IsHardware()) || (f.Unseen != "" && f.Excused) {
		f.needNoProof()
	}
	for i, a := range f.Alerts {
		seen := slices.ContainsFunc(a.SeenBy, func(name string) bool { return slices.Contains(inc.Round.Passed, name) })
		answers := a.Source == sourceSlurm && f.Labels["reason"] == cluster.ReasonNotResponding
		if seen || answers || inc.remediedSince(f, a) {
			f.Alerts[i].NeedsProof = false
		}
	}
	if a := f.unproven(); a != nil {
		return inc.whyUnseen(f, *a)
	}
	return ""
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

// remediedSince reports whether a remedy for the fault has begun since the alert came, whichever fault it ran for.
func (inc *incident) remediedSince(f *fault, a alert) bool {
	if (a.Source == sourceSlurm || f.Plan.Reboots()) && !inc.Reboot.From.Before(a.Seen) {
		return true
	}
	// A health tool's reason names no remedy, and is taken to be about the fault that was mended.
	anyWillDo := a.Source == sourceSlurm && len(f.Plan.Confirm) > 0
	return slices.ContainsFunc(inc.usesMade(), func(u use) bool {
		softFix := isRemedy(u.Action) && u.Action != step.Reboot && u.Action != step.Replace
		return softFix && !u.At.Before(a.Seen) && (anyWillDo || f.Plan.RungOf(u.Action) >= 0)
	})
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
		} else if blind := inc.Round.Blind[name]; blind != "" {
			reasons[i] = name + ": " + blind
		}
	}
	return fmt.Sprintf("none of them can see %s (%s)", f.Issue, strings.Join(reasons, "; "))
}

// keepUnseen goes on with a fault whose checks pass but cannot see it.
func (c *Core) keepUnseen(inc *incident, f *fault, why string) {
	if c.settling(inc, f) {
		f.Unseen, f.Excused, inc.Lead = why, false, "" // it leads again if it lasts
		c.enter(inc, phaseRecheck)
		return
	}
	// A playbook with nothing to confirm takes the alert's word, also when another fault has led so far.
	if len(f.Plan.Confirm) == 0 && f.Skipped == nil && f.Rung < len(f.Plan.Remedies) && !f.Plan.Remedies[f.Rung].Confirmed {
		c.logf(inc, bus.KindPlan, "every check passes, but %s, so its remedy follows", why)
		c.enter(inc, phaseRemedy)
		return
	}
	f.Unseen, f.Excused = "every check passes, but "+why, false
	if inc.Observed {
		c.logf(inc, bus.KindPlan, "enforce would stop here and ask a person: %s", f.Unseen)
		c.enter(inc, phaseObserved)
		return
	}
	inc.Round = nil
	ends := "it returns by itself once " + cmp.Or(f.Alert, f.Issue) + " resolves"
	if source := f.unproven().Source; source == sourceSlurm {
		ends = fmt.Sprintf("Slurm had the reason %.120q", f.Labels["reason"])
	} else if !fromOutside(source) {
		ends = "nodemend's own test found it, so only a person can end it"
	}
	c.park(inc, parked{Why: f.Unseen + "; " + ends})
}

// unseenHasResolved reports whether the incident has stopped only for an alert that no longer fires.
func (inc *incident) unseenHasResolved() bool {
	f := inc.lead()
	return inc.Parked != nil && inc.Call == nil && f.Unseen != "" && f.unproven() == nil
}
