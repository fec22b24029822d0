package core

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/core/explain"
	"github.com/nodemend/nodemend/internal/core/limits"
	"github.com/nodemend/nodemend/internal/lib/lists"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// An order for an action on a node becomes a fault with a playbook of its own, and runs like any other.

// request marks a fault as an operator's order. Its methods take a nil one as "no order".
type request struct {
	Verb     string `json:"verb"`
	By       string `json:"by"`
	OwnLogin bool   `json:"own_login,omitempty"`
	Reason   string `json:"reason,omitempty"`
	Category string `json:"category,omitempty"`
	// Keep holds the node until an operator undrains it.
	Keep bool `json:"keep,omitempty"`
	// Approved is set if an approval for the whole rack covers its drain and its action.
	Approved bool `json:"approved,omitempty"`
	// Pending is set until its reboot or report has begun, or it is dropped.
	Pending bool `json:"pending,omitempty"`
	// Window is set for a drain that lasts as long as the node's maintenance.
	Window bool `json:"window,omitempty"`
	// Dropped is set if it was given up while it was pending.
	Dropped bool `json:"dropped,omitempty"`

	// Campaign is the id of the one that gave it, with Plan. The fault takes the plan over.
	Campaign string          `json:"campaign,omitempty"`
	Plan     *rules.Playbook `json:"plan,omitempty"`
	// Again is set if the node has been through it before, and has failed.
	Again bool `json:"again,omitempty"`
	// Worked is set while the first rung has run to its end, and no later one may have undone it.
	Worked bool `json:"worked,omitempty"`
	// Withdrawn says why the campaign took it back.
	Withdrawn string `json:"withdrawn,omitempty"`
}

func (o Order) request() request {
	return request{Verb: o.Verb, By: o.By, OwnLogin: o.OwnLogin, Reason: o.Reason, Category: o.Category, Pending: o.Verb != OrderUndrain}
}

func (r *request) order() Order { return Order{Verb: r.Verb, By: r.By, Reason: r.Reason} }

// issue names the order's fault. A drain is named after its reason, unless that would give it the name of another order.
func (r *request) issue() string {
	if r.Verb == OrderRun {
		return campaignIssue(r.Plan)
	}
	if r.Window {
		return maintenanceIssue
	}
	if r.Verb != OrderDrain || r.Reason == "" {
		return "manual_" + r.Verb
	}
	issue := rules.IssueName("manual_" + r.Reason)
	if verb := strings.TrimPrefix(issue, "manual_"); verb != OrderDrain && (Order{Verb: verb}).ByHand() {
		return "manual_drain_" + verb
	}
	return issue
}

func (r *request) is(verb string) bool { return r != nil && r.Verb == verb }

func (r *request) isPending() bool { return r != nil && r.Pending }

func (r *request) withdrawn() bool { return r != nil && r.Withdrawn != "" }

func (r *request) worked() bool { return r != nil && r.Worked }

func (r *request) keeps() bool { return r != nil && r.Keep }

// skipsChecks reports whether passing checks would be no ground to return the node.
func (r *request) skipsChecks() bool { return r.keeps() || r.isPending() }

func (r *request) approves(action string) bool {
	return r != nil && r.Approved && (action == step.Drain || action == r.Verb)
}

func (c *Core) orderAction(o Order, reply *Reply) {
	rack := c.nodes.FindRack(o.Rack)
	if o.Done {
		o.Verb = OrderUndrain // with more checks
	}
	switch {
	case !c.Ready():
		reply.add(false, "", "Slurm has not been read yet")
	case !c.settings.Enforce && !o.DryRun:
		reply.add(false, "", "nodemend is in observe mode, and changes nothing; --dry-run shows what it would do")
	case c.policy.General() == nil:
		reply.add(false, "", "the policy has no playbook for a node, so there are no checks to return one with")
	case o.Campaign != nil:
		c.orderCampaign(o, reply)
	case o.Window != nil:
		c.orderWindows(o, reply)
	case o.Rack == "":
		c.orderNodes(o, reply)
	case rack == "":
		reply.add(false, "rack "+o.Rack, "no node of it is known"+c.someRacks())
	case o.Verb == OrderUndrain:
		c.undrainRack(o, rack, reply)
	default:
		c.orderRack(o, rack, reply)
	}
}

func (c *Core) orderNodes(o Order, reply *Reply) {
	scratch := c.limits.Enforced.Scratch()
	for _, name := range o.Nodes {
		if inc := c.byID[name]; inc != nil && inc.isRack() && o.Verb == OrderUndrain {
			c.undrainRack(o, inc.view.Rack, reply)
		} else {
			c.orderNode(o, name, scratch, reply)
		}
	}
}

func (c *Core) orderNode(o Order, typed string, scratch *limits.Usage, reply *Reply) {
	name := c.nodes.Index.Find(typed)
	if inc := c.byID[typed]; name == "" && inc != nil {
		name = c.nodes.Index.Find(inc.view.Node)
	}
	if objection := c.objection(o, name); objection != "" {
		reply.add(false, typed, objection)
		return
	}
	if o.DryRun {
		reply.add(true, name, c.dryRun(o, name, scratch))
		return
	}
	waits := c.waitNote(o, name, scratch)
	inc := c.nodeIncident(name)
	order := nodeOrder{Request: o.request(), At: c.clock.Now}
	if o.Verb == OrderUndrain {
		order.Undrain = &undrainOrder{By: o.By, At: c.clock.Now, Force: o.Force, Repaired: o.Done}
		order.Request.Approved = true // taking a node over in order to return it is within any limit
	}
	words := "asked for " + o.Verb
	if o.Done {
		words = "the repair is done, so its checks run"
	}
	c.logOrder(inc, o, words)
	inc.letPassWindow(o.Verb)
	c.takeOrder(inc, order)
	if inc.orders.Cancel != nil {
		waits = "; it follows the reboot that is under way, in an incident of its own"
	}
	reply.add(true, name, fmt.Sprintf("%s (incident %s)%s%s", words, inc.view.ID, waits, c.pausedNote(inc)))
	reply.Incidents = append(reply.Incidents, inc.view.ID)
}

// objection says why the order cannot be taken for the node, or gives "".
func (c *Core) objection(o Order, name string) string {
	node, inc := c.nodes.Node(name), c.open[name]
	inService := !node.TakenOut() && !node.Down && (inc == nil || !inc.holds())
	switch {
	case name == "":
		return "Slurm has no such node"
	case node.Off:
		return "it is powered down"
	case o.Verb == OrderUndrain && inService && inc != nil && inc.lead().Order.isPending():
		return fmt.Sprintf("it is in service, and an order to %s it still waits; to take that back: nodemend cancel %s", inc.lead().Order.Verb, name)
	case o.Verb == OrderUndrain && inService:
		return "it is in service"
	case inc == nil:
		return ""
	}
	return c.objectionOfIncident(o, inc)
}

func (c *Core) objectionOfIncident(o Order, inc *incident) string {
	switch {
	case inc.observed && c.settings.Enforce:
		return "the gate has its incident only observed; end that first: nodemend cancel " + inc.view.Node
	case inc.ending != nil || inc.undraining():
		return justEnding + "; try again in a moment"
	case len(inc.orders.Queued) >= maxQueuedOrders:
		return fmt.Sprintf("%d orders wait for it already", len(inc.orders.Queued))
	case o.Verb == OrderUndrain:
		return inc.objectionToUndrain(o)
	case o.Verb == OrderDrain:
		return ""
	}
	return inc.objectionToRemedy(o)
}

func (inc *incident) objectionToUndrain(o Order) string {
	switch claim := inc.claims.Held; {
	case claim != nil && (claim.Test || (!o.Force && o.Rack == "")):
		return "the incident " + claim.By + " holds it"
	case o.Done && inc.moving():
		return "it is being moved to another host, and its checks follow by themselves"
	}
	return ""
}

func (inc *incident) objectionToRemedy(o Order) string {
	switch cl := inc.stoppedCall(); {
	case inc.view.Report != "":
		return "it has been reported already, as " + inc.view.Report
	case cl != nil && cl.Step.Reports():
		return "a report has stopped half way, and may have been filed; first: nodemend retry " + inc.view.Node
	case o.Verb == OrderReboot && inc.isStopped() && inc.lead().Order.is(OrderReplace):
		return "an order to replace it comes first, and has stopped; to end that: nodemend cancel " + inc.view.Node
	case inc.calls.hasBegun(o.Verb) && !inc.isStopped():
		return "that is under way already"
	}
	return ""
}

// orderFault makes the fault that carries out an order.
func (c *Core) orderFault(r request) *fault {
	action := r.Verb
	r.Keep = r.Verb == OrderDrain || r.Verb == OrderUndrain
	if r.Keep {
		action = ""
	}
	plan := r.Plan
	if plan == nil {
		plan = c.policy.ForOrder(action, r.Category)
	}
	f := c.newFault(r.issue(), "operator", plan)
	r.Plan = nil // it is stored once, with the fault
	f.Order = &r
	// A campaign's order is never carried over to the node's next incident: the campaign sees to it.
	f.Alerts[0].Fresh = r.Campaign == ""
	f.Labels = map[string]string{"by": r.By, "reason": r.Reason}
	return f
}

// addOrderFault gives the incident the order's fault, in place of an earlier one of the same issue. The fault may take
// over the drain that the node is under, since the operator has named the node.
func (c *Core) addOrderFault(inc *incident, o nodeOrder) {
	f := c.orderFault(o.Request)
	f.Since = o.At
	if node := c.nodeOf(inc); node.TakenOut() && !inc.drained() {
		f.Drain.Adopts = &node.Reason
	}
	if earlier := inc.fault(f.Issue); earlier != nil {
		f.Ladder.Checks, f.Order.Again = earlier.Ladder.Checks, !earlier.Order.isPending()
		f.Order.Approved = f.Order.Approved || (earlier.Order.isPending() && earlier.Order.Approved)
		inc.faults = lists.Without(inc.faults, earlier)
	}
	if inc.run.Lead == f.Issue {
		c.dropUnstarted(inc)
		inc.run.Lead = ""
	}
	inc.faults = append(inc.faults, f)
}

// noteOrderBegun follows the start of an action. That uses up an approval that was given for the whole rack.
func (inc *incident) noteOrderBegun(action string) {
	f := inc.lead()
	if f.isOrderFor(action) {
		f.Order.Pending, f.Order.Approved = false, false
		f.ownAlerts() // or the node's next incident would carry it out again
	}
}

// noteOrderUndone follows an action that came to nothing. Its order still stands, whatever the checks say.
func (inc *incident) noteOrderUndone(action string) {
	f := inc.lead()
	isFirstTry := f.Ladder.Rung == 0 && f.Ladder.Attempt == 0 && inc.run.Step == 0
	if f.isOrderFor(action) && !f.Order.Dropped && isFirstTry {
		f.Order.Pending = true
	}
}

func (f *fault) isOrderFor(action string) bool {
	return (f.Order.is(OrderRun) && slices.Contains(f.Plan.FirstActions(), action)) || (f.Order.is(action) && action != step.Drain)
}

// faultBehindOrder returns the fault that would have the node drained now, if an order did not lead.
func (inc *incident) faultBehindOrder() *fault {
	if !inc.isNode() || inc.drained() || inc.lead().Order == nil {
		return nil
	}
	return inc.worst(func(f *fault) bool { return f.needsDrain() && len(f.Plan.Triage) == 0 })
}

// issueBehindOrder names the fault that waits while an order keeps the node, or gives "".
func (inc *incident) issueBehindOrder() string {
	if f := inc.worst((*fault).needsDrain); f != nil {
		return f.Issue
	}
	return ""
}

func (inc *incident) keptWait() explain.Wait {
	order := inc.lead().Order
	return explain.Kept(inc.handle(), order.By, order.Reason, inc.issueBehindOrder())
}
