package core

import (
	"fmt"
	"slices"

	"github.com/nodemend/nodemend/internal/core/explain"
	"github.com/nodemend/nodemend/internal/step"
)

// This file has the state returning: the last checks, the undrain, and the outcome of an incident whose faults are gone.

// giveBack runs the state returning, whenever no fault leads. The node stays out while an
// alert is settling, or its rack holds it.
func (c *Core) giveBack(inc *incident) progress {
	if f := inc.worstUncleared(); f != nil {
		c.dropUnstarted(inc)
		return c.wait(inc, explain.Settling(f.Issue, f.Plan.Settle))
	}
	if inc.claims.Held != nil {
		return c.restWithRack(inc)
	}
	if !inc.holds() {
		return c.endCleared(inc)
	}
	return c.scopeOf(inc).undrain()
}

// undrainNode returns a held node to service, if what its checks showed is still fresh.
func (c *Core) undrainNode(inc *incident) progress {
	switch {
	case inc.isStopped():
		return c.wait(inc, c.stopWait(inc))
	case inc.calls.active() != nil:
		return c.drive(inc)
	case c.waitIfBlocked(inc, acts) || c.waitIfBackingOff(inc):
		return waiting
	case inc.run.State != returning:
		return c.enter(inc, returning)
	}
	if p := c.recheckOldPasses(inc); p != nothing {
		return p
	}
	if check, due := c.returnCheck(inc); due {
		return c.start(inc, check.Step)
	}
	c.cover(inc, c.clock.Now)
	return c.start(inc, ownStep(step.Undrain))
}

// takeReturnVerdict takes the verdict of the check before the return. After a failure, that check's own event makes a fault.
func (c *Core) takeReturnVerdict(inc *incident, r step.Result) {
	if r.Verdict == step.Pass {
		inc.run.ReturnCheckedAt = c.clock.Now
		return
	}
	check, _ := c.policy.BeforeReturn(inc.view.Node)
	c.stop(inc, stop{Why: fmt.Sprintf("its other checks pass, but not its %s: %s", check.Of, r.Summary)})
}

// endCleared ends an incident whose faults need nothing more.
func (c *Core) endCleared(inc *incident) progress {
	var back string
	if inc.holds() {
		back = ", and is back in service"
	}
	checked := slices.ContainsFunc(inc.faults, func(f *fault) bool { return f.Evidence.Verified || f.firing() })
	switch {
	case inc.orders.Undrain.forced():
		c.end(inc, outcomeReturned, inc.orders.Undrain.By+" returned it to service unchecked")
	case len(inc.faults) == 1 && inc.lead().Order.withdrawn():
		c.end(inc, outcomeReturned, "the order was taken back before its work began"+back)
	case len(inc.faults) == 0 || inc.onLoan():
		c.end(inc, outcomeReturned, "the incident that held the node needs it no more"+back)
	case !checked && inc.observed:
		c.end(inc, outcomeResolved, "the alert resolved; nothing was changed")
	case !checked:
		c.end(inc, outcomeResolved, "the alert resolved before anything was done")
	case inc.neededNoWork():
		c.end(inc, outcomeUnneeded, "the node passed the playbook's triage, so the work was not needed"+back)
	case inc.account.Remedied() && !inc.observed:
		c.end(inc, outcomeMended, inc.howItPassed("was mended, passed", back))
	case inc.orders.RepairedBy != "":
		c.end(inc, outcomeMended, inc.orders.RepairedBy+" said that the repair is done; the node passed its checks"+back)
	default:
		c.end(inc, outcomeTransient, inc.howItPassed("needed no remedy: it passed", back))
	}
	return moved
}

func (inc *incident) howItPassed(passed, back string) string {
	v := inc.view
	switch {
	case inc.observed:
	case !inc.isNode() && len(v.Findings) > 0:
		last := v.Findings[len(v.Findings)-1]
		return fmt.Sprintf("the %s passed its checks%s (%s: %s)", v.Scope, back, last.Step, last.Summary)
	case inc.lead().Order != nil && inc.account.Remedied():
		return "what was asked for is done; the node passed its checks" + back
	}
	return fmt.Sprintf("the %s %s its checks%s", v.Scope, passed, back)
}
