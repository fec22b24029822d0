package core

import (
	"fmt"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
)

// maxQueuedOrders bounds the size of a stored incident.
const maxQueuedOrders = 16

// nodeOrder is an accepted order for one node.
type nodeOrder struct {
	Hand hand      `json:"hand"`
	At   time.Time `json:"at"`
	// Release is set for an undrain.
	Release *release `json:"release,omitempty"`
}

// takeOrder gives the order to the incident. It is queued behind a cancel, and behind an order of its own
// kind that is running. Of an undrain and another order, the later one stands.
func (c *Core) takeOrder(inc *incident, o nodeOrder) {
	overruled := o.Hand.By + " asked for " + o.Hand.Verb
	switch {
	case inc.Cancelling != nil:
		inc.Queued = append(inc.Queued, o)
	case o.Release != nil:
		c.dropQueued(inc, overruled)
		c.setRelease(inc, o.Release)
		if !inc.drained() && (inc.Lead != o.Hand.issue() || inc.interruptible()) {
			c.addByHand(inc, o)
		}
	case len(inc.Queued) > 0 || inc.Lead == o.Hand.issue():
		c.dropRelease(inc, overruled)
		inc.Queued = append(inc.Queued, o)
	default:
		c.dropRelease(inc, overruled)
		c.addByHand(inc, o)
	}
}

// takeUpOrders moves the orders that wait into the plan, once no action is half done.
func (c *Core) takeUpOrders(inc *incident) bool {
	if inc.Approved != step.Requeue && inc.lead().Cleared {
		c.lapseApproval(inc, inc.Lead+" is gone")
	}
	switch {
	case inc.Cancelling != nil:
		return false
	case inc.orderWaitsOnStoppedCall():
		c.logf(inc, bus.KindPlan, "%s has stopped, and is given up for the order", inc.Call.Step.Name)
		c.dropCall(inc)
		c.dropGrant(inc)
		return true
	case len(inc.Queued) > 0 && inc.interruptible():
		c.addByHand(inc, inc.Queued[0])
		inc.Queued = inc.Queued[1:]
		c.save(inc)
		return true
	}
	return c.applyRelease(inc)
}

// stoppedCall returns the step that was begun and now waits for a person, or nil.
func (inc *incident) stoppedCall() *call {
	if cl := inc.Call; cl != nil && inc.Parked != nil && !cl.inFlight && cl.Progress != step.NotYet {
		return cl
	}
	return nil
}

// orderWaitsOnStoppedCall reports whether a step that has stopped can give way to an order. A report
// that may have been filed gives way only to an undrain, or the host could get a second.
func (inc *incident) orderWaitsOnStoppedCall() bool {
	cl := inc.stoppedCall()
	if cl == nil || !inc.drained() || cl.Reported || cl.Step.Moves || cl.loading() {
		return false
	}
	if r := inc.Release; r != nil && !r.Taken {
		return true
	}
	next := inc.worst(func(f *fault) bool { return f.Hand != nil })
	return cl.Step.Name != step.Replace && (len(inc.Queued) > 0 || (next != nil && next.compare(inc.lead()) > 0))
}

// passOrdersOn follows the close of an incident. The orders that came after its cancel open the next one.
func (c *Core) passOrdersOn(closed *incident) {
	queued := closed.Queued
	closed.Queued = nil
	for _, o := range queued {
		if objection := c.objection(Order{Verb: o.Hand.Verb}, closed.view.Node); objection != "" {
			c.tellDropped(closed, o.Hand.Verb, o.Hand.By, objection)
			continue
		}
		next := c.nodeIncident(closed.view.Node)
		c.takeOrder(next, o)
		c.logOrder(next, o.Hand.order(), fmt.Sprintf("asked for %s as the incident %s ended", o.Hand.Verb, closed.view.ID))
		if !slices.Contains(closed.view.HandedTo, next.view.ID) {
			closed.view.HandedTo = append(closed.view.HandedTo, next.view.ID)
		}
	}
}
