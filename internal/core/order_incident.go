package core

import (
	"cmp"
	"fmt"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core/hold"
	"github.com/nodemend/nodemend/internal/core/limits"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// This file has the orders about an open incident: approve, retry and cancel.

const justEnding = "its incident is just ending"

func (c *Core) orderIncidents(o Order, reply *Reply) {
	if o.Rack != "" {
		rack := cmp.Or(c.nodes.FindRack(o.Rack), o.Rack)
		done, words := c.orderIncident(o, cmp.Or(c.open[rackOrderKey(rack)], c.open[rackKey(rack)]))
		reply.add(done, "rack "+rack, words)
		return
	}
	for _, name := range o.Nodes {
		node := c.nodes.Index.Find(name)
		done, words := c.orderIncident(o, cmp.Or(c.open[name], c.open[node], c.byID[name]))
		if !done && o.Shown != "" { // it was about that incident, and nothing else of the node's
			reply.add(false, name, words)
			continue
		}
		if !done && o.Verb == OrderCancel && !c.settings.OpenOrders && c.leaveCampaigns(node) {
			done, words = true, "it has no open incident, and is taken out of the campaign in which it waited"
		}
		if !done && o.Verb == OrderCancel && !c.settings.OpenOrders && c.dropFiring(node, func(*firingFault) bool { return true }) {
			done, words = true, "it has no open incident; its alerts that still fire are no longer shown"
		}
		done, words = c.fallBackOnWindows(o, node, done, words)
		reply.add(done, name, words)
	}
}

func (c *Core) orderIncident(o Order, inc *incident) (done bool, words string) {
	if inc == nil {
		return false, "it has no open incident"
	}
	if objection := c.objectionToAnonymous(o, inc); objection != "" {
		return false, objection
	}
	defer func() {
		if cause := recover(); cause != nil {
			c.stopForBug(inc, cause)
			done, words = o.Verb == OrderCancel, HitABug+"; see nodemend explain "+inc.view.ID
			if done {
				words = c.abandon(inc, o.By)
			}
		}
	}()
	if o.outdated(inc.stamp()) {
		return false, changedSinceShown + ": " + inc.view.Reason
	}
	switch o.Verb {
	case OrderApprove:
		done, words = c.approve(inc, o)
	case OrderRetry:
		done, words = c.retry(inc, o)
	case OrderCancel:
		done, words = true, c.cancel(inc, o)
	default:
		words = fmt.Sprintf("%.20q is no order", o.Verb)
	}
	if done {
		c.logOrder(inc, o, words)
	}
	return done, words
}

func (c *Core) approve(inc *incident, o Order) (done bool, words string) {
	pending, account := inc.view.Action, &inc.account
	if o.Action == step.Requeue && (c.jobsNeedPerson(inc) || (inc.jobs.requeuePossible() && inc.claims.Held == nil)) {
		pending = step.Requeue
	}
	if objection := inc.objectionToApproval(pending, o.Action); objection != "" {
		return false, objection
	}
	// The gate may object to this approver. About a requeue it has not been asked yet, since only the approval makes that a step.
	by := &rules.GatePerson{By: o.By, OwnLogin: o.OwnLogin}
	q := c.question(c.usageOf(inc), inc, pending)
	q.Approval = by
	if d, _ := c.policy.Decide(q); d.Verdict.Final() { // an error comes with a denial that says so
		return false, "the gate does not allow " + pending + ": " + d.Reason
	}
	if account.Approval.Action != pending {
		c.lapseApproval(inc, o.By+" approved "+pending+" in its place")
	}
	account.Approval = limits.Approval{Action: pending, By: by, PastLimits: account.Decided.Action == pending && account.Decided.Verdict == rules.Wait}
	return true, "approved " + pending
}

// objectionToApproval says why the pending action cannot be approved by an order that names one, or gives "".
func (inc *incident) objectionToApproval(pending, named string) string {
	switch last := inc.account.Decided; {
	case inc.ending != nil || inc.orders.Cancel != nil:
		return justEnding
	case pending == "":
		return fmt.Sprintf("no action awaits an approval (%s: %s)", inc.view.State, inc.view.Reason)
	case last.Action == pending && last.Verdict.Final():
		return "an approval cannot undo this: " + inc.view.Reason
	case named == "" && inc.view.State != bus.Approval:
		return fmt.Sprintf("to go past a limit, name the action: --action %s", pending)
	case named != "" && named != pending:
		return fmt.Sprintf("what waits is %s, not %.40s", pending, named)
	}
	return ""
}

const retryingChecks = "trying again, starting with its checks"

// retry takes up a run that has stopped or has a case open, or hands over a node that somebody else has drained.
func (c *Core) retry(inc *incident, o Order) (done bool, words string) {
	node, cl := c.nodeOf(inc), inc.calls.active()
	switch caseOpen := cl != nil && cl.Case != nil; {
	case inc.orders.Cancel != nil || (inc.ending != nil && !inc.isStopped()):
		return false, justEnding
	case inc.canBeHanded(node):
		inc.lead().Drain.Adopts = &node.Reason
		return true, "handed the node over; Slurm shows " + node.String()
	case caseOpen && cl.flight.out && inc.drained():
		c.setUndrain(inc, &undrainOrder{By: o.By, At: c.clock.Now, Retry: true}) // it is taken up once the provider has answered
		return true, retryingChecks
	case !inc.isStopped() && (!caseOpen || cl.flight.out):
		return false, fmt.Sprintf("it has not stopped, and goes on by itself (%s: %s)", inc.view.State, inc.view.Reason)
	}
	return true, c.takeUpAgain(inc)
}

func (inc *incident) canBeHanded(node cluster.Node) bool {
	return node.TakenOut() && !inc.drained() && len(inc.faults) > 0 && inc.interruptible() && inc.adopted(node) == nil
}

// takeUpAgain goes on with a step that was begun. Otherwise the checks come first, since a person may have mended the node.
func (c *Core) takeUpAgain(inc *incident) (words string) {
	inc.run.unstop()
	inc.run.MovedAt = c.clock.Now
	inc.evidence.Dead, inc.lead().Evidence.TrustPass = false, true
	inc.forgetIdentity()
	cl := inc.calls.active()
	if cl != nil {
		cl.Tries, cl.flight.due = 0, time.Time{}
	}
	switch {
	case inc.ending != nil || (cl != nil && cl.Case == nil) || inc.wantsMove():
		return "trying again"
	case c.retryMove(inc):
		return "trying again to take the machine off its host"
	}
	c.retryState(inc)
	return retryingChecks
}

// cancel ends the incident, and leaves the node as it is. A reboot that is under way is seen through first.
func (c *Core) cancel(inc *incident, o Order) (words string) {
	if words := c.cancelCleanup(inc, o); words != "" {
		return words
	}
	c.dropQueued(inc, o.By+" cancelled it")
	var stays string
	if inc.hold != nil && !inc.observed && inc.begun() {
		stays = "; what it drained stays drained until: nodemend undrain " + cmp.Or(inc.view.Node, "--rack "+inc.view.Rack)
	}
	cancelled := &ending{Outcome: outcomeCancelled, Reason: o.By + " cancelled it" + stays}
	switch {
	case inc.moving() && inc.orders.Cancel == nil:
		inc.orders.Cancel = cancelled
		return "cancelled, once the machine has been started again (to leave it as it is, cancel once more)" + stays
	case inc.rebootUnderWay() && !inc.moving():
		inc.orders.Cancel = cancelled
		return "cancelled, once the reboot that is under way has ended" + stays
	}
	words = "cancelled" + stays + text.Suffix("; ", inc.leftOff())
	c.end(inc, cancelled.Outcome, cancelled.Reason)
	c.cover(inc, c.clock.Now)
	return words
}

// cancelCleanup gives up the clean-up of an incident that has stopped in it. It gives "" for any other.
func (c *Core) cancelCleanup(inc *incident, o Order) (words string) {
	switch {
	case inc.ending == nil || !inc.isStopped():
	case inc.run.Stop.Bug != "":
		return c.abandon(inc, o.By)
	case inc.hold != nil && !inc.hold.Reservation.Made:
		inc.hold.Exemption = hold.NotExempt // Slurm refuses to undo it, and nothing else would ever end the incident
		return "cancelled; the node may still be left out of power saving"
	}
	return ""
}
