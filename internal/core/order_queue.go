package core

import (
	"fmt"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core/inhibit"
	"github.com/nodemend/nodemend/internal/core/limits"
	"github.com/nodemend/nodemend/internal/lib/times"
	"github.com/nodemend/nodemend/internal/step"
)

// This file holds the orders that a run cannot take up yet, and tells their givers of any that it never does.

// maxQueuedOrders bounds the size of a stored incident.
const maxQueuedOrders = 16

// orders is what people have asked of an incident.
type orders struct {
	// Queued are oldest first.
	Queued  []nodeOrder   `json:"queued,omitempty"`
	Undrain *undrainOrder `json:"undrain,omitempty"`
	// Cancel is one that waits for a reboot to end.
	Cancel *ending `json:"cancel,omitempty"`
	// LastAt is when the latest order for an action came.
	LastAt time.Time `json:"last_at,omitzero"`
	// RepairedBy is who last gave a replace --done.
	RepairedBy string `json:"repaired_by,omitempty"`
	// Epoch changes with each order and each new wait. It is part of the stamp.
	Epoch uint32 `json:"epoch,omitempty"`
	// Silence is the one that the timeline last told of.
	Silence *inhibit.Silence `json:"silence,omitempty"`
}

// nodeOrder is an accepted order for one node.
type nodeOrder struct {
	Request request   `json:"request"`
	At      time.Time `json:"at"`
	// Undrain is set if it is one.
	Undrain *undrainOrder `json:"undrain,omitempty"`
}

// noteOrderTime keeps LastAt up to date, since an undrain leaves no other trace.
func (inc *incident) noteOrderTime() {
	o := &inc.orders
	if o.Undrain != nil && !o.Undrain.Retry {
		o.LastAt = times.Latest(o.LastAt, o.Undrain.At)
	}
	for _, f := range inc.faults {
		if f.Order != nil {
			o.LastAt = times.Latest(o.LastAt, f.Since)
		}
	}
}

// takeOrder gives the order to the incident. It is queued behind a cancel, and behind an order of its own
// kind that is running. Of an undrain and another order, the later one stands.
func (c *Core) takeOrder(inc *incident, o nodeOrder) {
	overruled := o.Request.By + " asked for " + o.Request.Verb
	switch leads := inc.run.Lead == o.Request.issue(); {
	case inc.orders.Cancel != nil:
		inc.orders.Queued = append(inc.orders.Queued, o)
	case o.Undrain != nil:
		c.dropQueued(inc, overruled)
		c.setUndrain(inc, o.Undrain)
		if !inc.drained() && (!leads || inc.interruptible()) {
			c.addOrderFault(inc, o)
		}
	case len(inc.orders.Queued) > 0 || leads:
		c.dropUndrain(inc, overruled)
		inc.orders.Queued = append(inc.orders.Queued, o)
	default:
		c.dropUndrain(inc, overruled)
		c.addOrderFault(inc, o)
	}
}

// takeUpOrders moves the orders that wait into the run, once no action is half done.
func (c *Core) takeUpOrders(inc *incident) progress {
	if inc.account.Approval.Action != step.Requeue && inc.lead().Cleared {
		c.lapseApproval(inc, inc.run.Lead+" is gone")
	}
	switch queued := inc.orders.Queued; {
	case inc.orders.Cancel != nil:
		return nothing
	case inc.stoppedCallGivesWay():
		c.logf(inc, bus.KindPlan, "%s has stopped, and is given up for the order", inc.calls.active().Step.Name)
		c.dropCall(inc)
		c.dropGrant(inc)
		return moved
	case len(queued) > 0 && inc.interruptible():
		c.addOrderFault(inc, queued[0])
		inc.orders.Queued = queued[1:]
		c.save(inc)
		return moved
	}
	return c.takeUpUndrain(inc)
}

// stoppedCall returns the step that was begun and now waits for a person, or nil.
func (inc *incident) stoppedCall() *call {
	if cl := inc.calls.active(); cl != nil && inc.isStopped() && !cl.flight.out && cl.begun() {
		return cl
	}
	return nil
}

// stoppedCallGivesWay reports whether an order waits on a step that has stopped, and can take its place. A report
// that may have been filed gives way only to an undrain, or the host could get a second.
func (inc *incident) stoppedCallGivesWay() bool {
	cl := inc.stoppedCall()
	if cl == nil || !inc.drained() || cl.Case != nil || cl.Step.Moves || cl.loading() {
		return false
	}
	if u := inc.orders.Undrain; u != nil && !u.Taken {
		return true
	}
	next := inc.worst(func(f *fault) bool { return f.Order != nil })
	return !cl.Step.Reports() && (len(inc.orders.Queued) > 0 || (next != nil && next.compare(inc.lead()) > 0))
}

// passOrdersOn follows the close of an incident. The orders that came after its cancel open the next one.
func (c *Core) passOrdersOn(closed *incident) {
	queued := closed.orders.Queued
	closed.orders.Queued = nil
	for _, o := range queued {
		r := o.Request
		if r.Campaign != "" {
			continue
		}
		if objection := c.objection(Order{Verb: r.Verb}, closed.view.Node); objection != "" {
			c.tellDropped(closed, r.Verb, r.By, objection)
			continue
		}
		next := c.nodeIncident(closed.view.Node)
		c.takeOrder(next, o)
		c.logOrder(next, r.order(), fmt.Sprintf("asked for %s as the incident %s ended", r.Verb, closed.view.ID))
		if !slices.Contains(closed.view.HandedTo, next.view.ID) {
			closed.view.HandedTo = append(closed.view.HandedTo, next.view.ID)
		}
	}
}

// logDropped records that an accepted order will not be carried out. The feed and --wait pass that on.
func (c *Core) logDropped(inc *incident, verb, by, words string) {
	c.log(inc, bus.Entry{Kind: bus.KindOperator, Verdict: bus.OrderDropped, By: by, Order: verb, Text: words})
}

func (c *Core) tellDropped(inc *incident, verb, by, why string) {
	c.logDropped(inc, verb, by, fmt.Sprintf("%s's %s was not carried out: %s", by, verb, why))
}

// tellUnfinished is for an ordered reboot or report that may have begun, and was not seen to take effect.
func (c *Core) tellUnfinished(inc *incident, why string) {
	f := inc.lead()
	begun := f.Order != nil && !f.Order.Pending && f.hasRung()
	reported := len(inc.view.Reports) > 0 && !f.Order.is(OrderReboot) // an earlier fault's report says nothing of a reboot
	if r := f.Order; begun && inc.run.workingState() == remedying && inc.run.Step == 0 && !reported {
		c.logDropped(inc, r.Verb, r.By, fmt.Sprintf("%s's %s may not have been carried out: %s", r.By, r.Verb, why))
	}
}

// lapseApproval ends an approval whose action has not come to pass.
func (c *Core) lapseApproval(inc *incident, why string) {
	if action := inc.account.Approval.Action; action != "" {
		c.logDropped(inc, OrderApprove, "", fmt.Sprintf("the approval of %s was not used: %s", action, why))
		inc.account.Approval = limits.Approval{}
	}
}

// dropOrder gives up the fault's order, if it is one that has not been carried out.
func (c *Core) dropOrder(inc *incident, f *fault, why string) {
	if !f.Order.isPending() {
		return
	}
	f.Order.Pending, f.Order.Approved = false, false
	if f.Cleared && !f.Evidence.PassedAt.IsZero() {
		return // its triage has found nothing to do
	}
	f.Order.Dropped = true
	if held := inc.holds() && !inc.hold.IsLent(); f.Order.Verb != OrderDrain || !held {
		c.tellDropped(inc, f.Order.Verb, f.Order.By, why)
	}
}

func (c *Core) dropQueued(inc *incident, why string) {
	for _, o := range inc.orders.Queued {
		c.tellDropped(inc, o.Request.Verb, o.Request.By, why)
	}
	inc.orders.Queued = nil
}

// dropReplaceOrder stops for a person when the machine that an order meant to report has gone.
func (c *Core) dropReplaceOrder(inc *incident) {
	const why = "another machine has the node's name"
	if f := inc.lead(); f.Order.isPending() && f.Order.Verb == OrderReplace {
		c.dropOrder(inc, f, why)
		c.stop(inc, stop{Why: fmt.Sprintf("%s since %s asked for replace (to report this one: nodemend replace %s)", why, f.Order.By, inc.handle())})
	}
}

// dropWhatIsLeft tells of the orders that end with the incident. Those of the late faults go on in the next.
func (c *Core) dropWhatIsLeft(inc *incident, late []*fault) {
	why := inc.ending.Reason
	c.tellUnfinished(inc, why)
	for _, f := range inc.faults {
		if !slices.ContainsFunc(late, func(l *fault) bool { return l.Order == f.Order }) {
			c.dropOrder(inc, f, why)
		}
	}
	if inc.ending.Outcome != outcomeCancelled {
		c.dropQueued(inc, why)
	}
	if !inc.ending.returnsNode() {
		c.dropUndrain(inc, why)
	}
	c.lapseApproval(inc, why)
}
