package core

import (
	"fmt"
	"slices"

	"github.com/nodemend/nodemend/bus"
)

// tellDropped records that an accepted order will not be carried out. The feed and --wait pass that on.
func (c *Core) tellDropped(inc *incident, verb, by, why string) {
	c.log(inc, bus.Entry{
		Kind: bus.KindOperator, Verdict: bus.OrderDropped, By: by, Order: verb,
		Text: fmt.Sprintf("%s's %s was not carried out: %s", by, verb, why),
	})
}

// dropOrder gives up the fault's order, if it is one that has not been carried out.
func (c *Core) dropOrder(inc *incident, f *fault, why string) {
	if !f.Hand.isPending() {
		return
	}
	f.Hand.Pending, f.Hand.Approved = false, false
	if held := inc.drained() && !inc.Observed && !inc.Hold.Lent; f.Hand.Verb != OrderDrain || !held {
		c.tellDropped(inc, f.Hand.Verb, f.Hand.By, why)
	}
}

func (c *Core) dropQueued(inc *incident, why string) {
	for _, o := range inc.Queued {
		c.tellDropped(inc, o.Hand.Verb, o.Hand.By, why)
	}
	inc.Queued = nil
}

// dropRelease gives up an undrain or a retry that has not returned the node yet.
func (c *Core) dropRelease(inc *incident, why string) {
	r := inc.Release
	if r == nil {
		return
	}
	inc.Release = nil
	c.tellDropped(inc, r.verb(), r.By, why)
	for _, f := range inc.Faults {
		if f.Hand != nil && f.Hand.Verb == OrderUndrain {
			f.Hand.Keep, f.Led = false, true // it took the node over only to return it
		}
	}
}

// dropReplaceOrder stops for a person when the machine that an order meant to report has gone.
func (c *Core) dropReplaceOrder(inc *incident) {
	const why = "another machine has the node's name"
	if f := inc.lead(); f.Hand.isPending() && f.Hand.Verb == OrderReplace {
		c.dropOrder(inc, f, why)
		c.park(inc, parked{Why: fmt.Sprintf("%s since %s asked for replace (to report this one: nodemend replace %s)", why, f.Hand.By, inc.handle())})
	}
}

// lapseApproval ends an approval whose action has not come to pass.
func (c *Core) lapseApproval(inc *incident, why string) {
	if inc.Approved == "" {
		return
	}
	c.log(inc, bus.Entry{
		Kind: bus.KindOperator, Verdict: bus.OrderDropped, Order: OrderApprove,
		Text: fmt.Sprintf("the approval of %s was not used: %s", inc.Approved, why),
	})
	inc.Approved, inc.PastLimits = "", false
}

// tellUnfinished is for an ordered reboot or report that may have begun, and was not seen to take effect.
func (c *Core) tellUnfinished(inc *incident, why string) {
	f := inc.lead()
	begun := f.Hand != nil && !f.Hand.Pending && f.Rung < len(f.Plan.Remedies)
	if begun && inc.Phase == phaseRemedy && inc.StepIndex == 0 && len(inc.view.Reports) == 0 {
		c.log(inc, bus.Entry{
			Kind: bus.KindOperator, Verdict: bus.OrderDropped, By: f.Hand.By, Order: f.Hand.Verb,
			Text: fmt.Sprintf("%s's %s may not have been carried out: %s", f.Hand.By, f.Hand.Verb, why),
		})
	}
}

// dropWhatIsLeft tells of the orders that end with the incident. Those of the late faults go on in the next.
func (c *Core) dropWhatIsLeft(inc *incident, late []*fault) {
	why := inc.Ending.Reason
	c.tellUnfinished(inc, why)
	for _, f := range inc.Faults {
		if !slices.ContainsFunc(late, func(l *fault) bool { return l.Hand == f.Hand }) {
			c.dropOrder(inc, f, why)
		}
	}
	if inc.Ending.Outcome != outcomeCancelled {
		c.dropQueued(inc, why)
	}
	if !inc.Ending.returnsNode() {
		c.dropRelease(inc, why)
	}
	c.lapseApproval(inc, why)
}
