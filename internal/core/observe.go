package core

import (
	"fmt"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core/explain"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// observedFor is how long an observed incident stays open if its alert never resolves.
const observedFor = 24 * time.Hour

// verdictWould marks the timeline entry of an action that was only pretended.
const verdictWould = "would"

// observer stands in for the actions of an observed incident. It runs none, and records each with "would".
// The checks that only read, the gate and the limits are as in enforce mode.
type observer struct {
	c   *Core
	inc *incident
}

func (c *Core) observerOf(inc *incident) observer { return observer{c, inc} }

func (o observer) would(action, words string) {
	o.c.log(o.inc, bus.Entry{Kind: bus.KindAction, Step: action, Verdict: verdictWould, Text: "would " + words})
}

func (o observer) wouldStop(why string) {
	o.c.logf(o.inc, bus.KindPlan, "enforce would stop here and ask a person: %s", why)
}

func (o observer) drain() progress {
	o.would(step.Drain, fmt.Sprintf("drain it as %q", o.inc.view.DrainReason))
	o.c.spend(o.inc)
	o.inc.hold.Drained = true
	return o.c.enter(o.inc, confirming)
}

func (o observer) skipLoadTest(s rules.Step) progress {
	o.c.checkUnknown(o.inc, doubt{Why: s.Name + " is a load test, which is not run while observing"})
	return moved
}

// climb records each rung with what the gate says of it now. Only the first rung that the gate lets
// run is sure to be reached, so only that one counts against the limits.
func (o observer) climb() progress {
	sure := true
	for i := o.inc.lead().Ladder.Rung; i < len(o.inc.playbook().Remedies); i++ {
		if why := o.inc.ruledOut(i); why != "" {
			o.wouldStop(why)
			break
		}
		sure = o.tryRung(i, sure) && sure
	}
	return o.c.enter(o.inc, observing)
}

func (o observer) tryRung(i int, sure bool) (skipped bool) {
	c, inc := o.c, o.inc
	for _, s := range inc.playbook().Remedies[i].Do {
		if s.Kind != step.KindAction {
			continue
		}
		d := c.consult(inc, s.Name)
		c.log(inc, bus.Entry{Kind: bus.KindGate, Step: s.Name, Verdict: string(d.Verdict), Text: d.Reason})
		if d.Skip {
			return true
		}
		when := "run it if the checks still failed"
		if sure {
			when = "run it"
		}
		if sure && d.Verdict == rules.Allow {
			c.charge(inc, s.Name)
			c.noteRepair(inc, s.Name)
		}
		o.would(s.Name, fmt.Sprintf("%s (rung %d)", when, i+1))
	}
	return false
}

// wait runs the state observing.
func (o observer) wait() progress {
	inc, f := o.inc, o.inc.lead()
	var plan []string
	if inc.drained() {
		plan = append(plan, step.Drain)
	}
	for i := f.Ladder.Rung; i < len(f.Plan.Remedies) && f.Evidence.Unseen == ""; i++ {
		plan = append(plan, f.Plan.Remedies[i].String())
	}
	w := explain.Observed(plan)
	if !inc.isFilesystem() || f.Plan.Recheck == 0 {
		return o.c.wait(inc, w)
	}
	// No alert need ever resolve a filesystem's fault, and its clients wait for it.
	if due := inc.run.MovedAt.Add(f.Plan.Recheck); !o.c.clock.Passed(due) {
		return o.c.wait(inc, w.Till(due))
	}
	return o.c.enter(inc, rechecking)
}

// expiresAt is zero for an incident that is not observed.
func (o observer) expiresAt() time.Time {
	if !o.inc.observed {
		return time.Time{}
	}
	return o.inc.view.OpenedAt.Add(observedFor)
}

// expired returns the end of an incident that has been observed for long enough, or nil.
func (o observer) expired() *ending {
	if !o.inc.observed || !o.c.clock.Passed(o.expiresAt()) {
		return nil
	}
	return &ending{Outcome: outcomeObserved, Reason: "it was observed for a day; nothing was changed"}
}

// observeLead follows the gate's verdict observe. Another fault of the node's may still be acted on.
func (c *Core) observeLead(inc *incident, action string) {
	inc.lead().ObservedOnly = true
	inc.observed = inc.worst(func(f *fault) bool { return !f.ObservedOnly && f.isOpen() }) == nil
	if inc.observed && action == step.BorrowNodes {
		c.enter(inc, inc.run.workingState()) // drops the test's call, which would borrow for real
	}
}

// decideAfresh takes back all that an observed incident pretended, and starts it again for real.
func (c *Core) decideAfresh(inc *incident, why string) {
	if inc.ending != nil {
		return
	}
	c.logf(inc, bus.KindPlan, "%s, so the open faults are decided afresh", why)
	c.dropResolved(inc)
	c.enter(inc, opened)
	for _, u := range inc.account.Uses {
		c.limits.Observed.Remove(inc.key, u)
	}
	*inc = incident{
		view: inc.view, serial: inc.serial, key: inc.key, faults: inc.faults, live: inc.live,
		run: run{MovedAt: c.clock.Now}, calls: calls{Count: inc.calls.Count}, claims: claims{members: inc.claims.members},
	}
	inc.view.DrainReason, inc.view.Findings, inc.view.Repairs = "", nil, nil
	for _, f := range inc.faults {
		f.Cleared = f.Cleared && (!f.firing() || f.Order.withdrawn())
		f.Evidence.Verified, f.Led, f.ObservedOnly = false, false, false
		f.Evidence.FailedAt = time.Time{} // a check must fail again before a job is restarted for it
	}
	c.unskip(inc, "what was only observed is no history", func(s *skipped) bool { return s.Observed })
	c.recount(inc)
}
