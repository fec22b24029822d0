package core

import (
	"fmt"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// observedFor is how long an observed incident stays open if its alert never resolves.
const observedFor = 24 * time.Hour

// verdictWould marks the timeline entry of an action that was only pretended.
const verdictWould = "would"

func (c *Core) pretendDrain(inc *incident) {
	c.log(inc, bus.Entry{Kind: bus.KindAction, Step: step.Drain, Verdict: verdictWould, Text: fmt.Sprintf("would drain it as %q", inc.view.DrainReason)})
	c.spend(inc)
	inc.Hold.Drained = true
	c.enter(inc, phaseConfirm)
}

// pretendLadder records each rung with what the gate says of it now. Only the first rung that the
// gate lets run is sure to be reached, so only that one counts against the limits.
func (c *Core) pretendLadder(inc *incident) {
	sure := true
	for i, rung := range inc.playbook().Remedies {
		if i < inc.lead().Rung {
			continue
		}
		if why := inc.ruledOut(i); why != "" {
			c.logf(inc, bus.KindPlan, "enforce would stop here and ask a person: %s", why)
			break
		}
		skipped := false
		for _, s := range rung.Do {
			if s.Kind != step.KindAction {
				continue
			}
			d := c.consult(c.question(inc, s.Name))
			c.log(inc, bus.Entry{Kind: bus.KindGate, Step: s.Name, Verdict: string(d.Verdict), Text: d.Reason})
			if skipped = d.Skip; skipped {
				break
			}
			if sure && d.Verdict == rules.Allow {
				c.charge(inc, s.Name)
				c.noteRepair(inc, s.Name)
			}
			when := "would run it"
			if !sure {
				when += " if the checks still failed"
			}
			c.log(inc, bus.Entry{Kind: bus.KindAction, Step: s.Name, Verdict: verdictWould, Text: fmt.Sprintf("%s (rung %d)", when, i+1)})
		}
		sure = sure && skipped
	}
	c.enter(inc, phaseObserved)
}

func (c *Core) showObserved(inc *incident) {
	var plan []string
	if inc.drained() {
		plan = append(plan, step.Drain)
	}
	for _, rung := range inc.playbook().Remedies[min(inc.lead().Rung, len(inc.playbook().Remedies)):] {
		plan = append(plan, rung.String())
	}
	if f := inc.lead(); f.Unseen != "" {
		plan = plan[:oneIf(inc.drained())]
	}
	c.show(inc, status{
		state: bus.Working, ownDeadline: true,
		reason: "only observed; the plan would be " + strings.Join(append(plan, "a person"), ", then "),
		next:   "it closes when the alert resolves, or after a day",
	})
}

// decideAfresh takes back all that an observed incident pretended, and starts it again for real.
func (c *Core) decideAfresh(inc *incident, why string) {
	if inc.Ending != nil {
		return
	}
	c.logf(inc, bus.KindPlan, "%s, so the open faults are decided afresh", why)
	c.dropResolved(inc)
	c.enter(inc, phaseTriage)
	for _, u := range inc.Uses {
		c.observed.remove(inc.Key, u)
	}
	inc.work = work{Serial: inc.Serial, Key: inc.Key, Faults: inc.Faults, Calls: inc.Calls, MovedAt: c.now, KeepsRepairs: true}
	inc.view.DrainReason, inc.view.Findings, inc.view.Repairs = "", nil, nil
	inc.forgetIdentity()
	for _, f := range inc.Faults {
		f.Cleared, f.Verified, f.Led, f.OnTrial = !f.firing() && f.Cleared, false, false, false
	}
	c.unskip(inc, "what was only observed is no history", func(s *skipped) bool { return s.Observed })
	c.book(inc)
}
