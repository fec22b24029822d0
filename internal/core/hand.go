package core

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// forgottenAfter is how long a drain by hand lasts before a person is reminded of it.
const forgottenAfter = 7 * 24 * time.Hour

const playbookByHand = "by-hand"

// hand marks a fault as an operator's request. Its methods take a nil one as "not by hand".
type hand struct {
	Verb     string `json:"verb"`
	By       string `json:"by"`
	Reason   string `json:"reason,omitempty"`
	Category string `json:"category,omitempty"`
	// Keep holds the node until an operator undrains it.
	Keep bool `json:"keep,omitempty"`
	// Approved: an approval for the whole rack covers its drain and its action.
	Approved bool `json:"approved,omitempty"`
	// Pending is set until its reboot or report has begun, or it is dropped.
	Pending bool `json:"pending,omitempty"`
}

func (o Order) hand() hand {
	return hand{Verb: o.Verb, By: o.By, Reason: o.Reason, Category: o.Category, Pending: o.Verb != OrderUndrain}
}

func (h *hand) order() Order { return Order{Verb: h.Verb, By: h.By, Reason: h.Reason} }

// issue names the order's fault. A drain's has its reason, unless that would make it another order's.
func (h *hand) issue() string {
	if h.Verb != OrderDrain || h.Reason == "" {
		return "manual_" + h.Verb
	}
	issue := rules.IssueName("manual_" + h.Reason)
	if verb := strings.TrimPrefix(issue, "manual_"); verb != OrderDrain && (Order{Verb: verb}).ByHand() {
		return "manual_drain_" + verb
	}
	return issue
}

func (h *hand) isPending() bool { return h != nil && h.Pending }

// skipsChecks reports whether passing checks would be no ground to return the node.
func (h *hand) skipsChecks() bool { return h.keeps() || h.isPending() }

func (h *hand) keeps() bool { return h != nil && h.Keep }

func (h *hand) approves(action string) bool {
	return h != nil && h.Approved && (action == step.Drain || action == h.Verb)
}

func (c *Core) orderByHand(o Order, reply *Reply) {
	rack := c.findRack(o.Rack)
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
	case o.Rack != "" && rack == "":
		reply.add(false, "rack "+o.Rack, "no node of it is known"+c.someRacks())
	case o.Rack != "" && o.Verb != OrderUndrain:
		c.orderRack(o, rack, reply)
	case o.Rack != "":
		c.undrainRack(o, rack, reply)
	default:
		scratch := c.enforced.clone()
		for _, name := range o.Nodes {
			if inc := c.byID[name]; inc != nil && inc.isRack() && o.Verb == OrderUndrain {
				c.undrainRack(o, inc.view.Rack, reply)
			} else {
				c.orderNode(o, name, scratch, reply)
			}
		}
	}
}

func (c *Core) orderNode(o Order, typed string, scratch *books, reply *Reply) {
	name := c.fleet.index.Find(typed)
	if inc := c.byID[typed]; name == "" && inc != nil {
		name = c.fleet.index.Find(inc.view.Node)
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
	order := nodeOrder{Hand: o.hand(), At: c.now}
	if o.Verb == OrderUndrain {
		order.Release = &release{By: o.By, At: c.now, Force: o.Force, Repaired: o.Done}
		order.Hand.Approved = true // taking a node over in order to return it is within any limit
	}
	words := "asked for " + o.Verb
	if o.Done {
		words = "the repair is done, so its checks run"
	}
	c.logOrder(inc, o, words)
	c.takeOrder(inc, order)
	if inc.Cancelling != nil {
		waits = "; it follows the reboot that is under way, in an incident of its own"
	}
	reply.add(true, name, fmt.Sprintf("%s (incident %s)%s%s", words, inc.view.ID, waits, c.pausedNote(inc)))
	reply.Incidents = append(reply.Incidents, inc.view.ID)
}

// objection says why the order cannot be taken for the node, or gives "".
func (c *Core) objection(o Order, name string) string {
	node, inc := c.fleet.nodes[name], c.open[name]
	switch {
	case name == "":
		return "Slurm has no such node"
	case node.Off:
		return "it is powered down"
	case o.Verb == OrderUndrain && !node.TakenOut() && !node.Down && (inc == nil || !inc.drained() || inc.Observed):
		if inc != nil && inc.lead().Hand.isPending() {
			return fmt.Sprintf("it is in service, and an order to %s it still waits; to take that back: nodemend cancel %s", inc.lead().Hand.Verb, name)
		}
		return "it is in service"
	case inc == nil:
		return ""
	case inc.Observed && c.settings.Enforce:
		return "the gate has its incident only observed; end that first: nodemend cancel " + name
	case inc.Ending != nil || inc.undraining():
		return "its incident is just ending; try again in a moment"
	case len(inc.Queued) >= maxQueuedOrders:
		return fmt.Sprintf("%d orders wait for it already", len(inc.Queued))
	case o.Verb == OrderUndrain && inc.Claim != nil && (inc.Claim.Test || (!o.Force && o.Rack == "")):
		return "the incident " + inc.Claim.By + " holds it"
	case o.Done && inc.moving():
		return "it is being moved to another host, and its checks follow by themselves"
	case o.Verb == OrderUndrain || o.Verb == OrderDrain:
		return ""
	case inc.view.Report != "":
		return "it has been reported already, as " + inc.view.Report
	case inc.stoppedCall() != nil && inc.Call.Step.Name == step.Replace:
		return "a report has stopped half way, and may have been filed; first: nodemend retry " + name
	case o.Verb == OrderReboot && inc.Parked != nil && inc.lead().Hand != nil && inc.lead().Hand.Verb == OrderReplace:
		return "an order to replace it comes first, and has stopped; to end that: nodemend cancel " + name
	case inc.Call != nil && inc.Call.Step.Name == o.Verb && inc.Call.Progress != step.NotYet && inc.Parked == nil:
		return "that is under way already"
	}
	return ""
}

// faultByHand builds the plan for a request. The checks are those of the policy's general playbook.
func (c *Core) faultByHand(h hand) *fault {
	general, plan := c.policy.General(), rules.Bare()
	plan.Name, plan.Verify, plan.Retries, plan.RetryAfter = playbookByHand, general.Verify, general.Retries, general.RetryAfter
	if h.Keep = h.Verb == OrderDrain || h.Verb == OrderUndrain; h.Keep {
		plan.Rank, plan.Overdue = 1000, forgottenAfter
	} else {
		action := rules.Step{Name: h.Verb, Spec: c.policy.Steps()[h.Verb]}
		if plan.Rank = 1001; h.Verb == OrderReplace {
			plan.Rank, action.With = 1002, map[string]string{"category": cmp.Or(h.Category, step.DefaultCategory)}
		}
		plan.Remedies = []rules.Rung{{Do: []rules.Step{action}, Attempts: 1}}
		if back := c.policy.Replacement(); h.Verb == OrderReplace {
			plan.Remedies[0].Attempts = back.Reports
		}
	}
	f := c.newFault(h.issue(), "operator", plan)
	f.Hand, f.Alerts[0].Fresh = &h, true
	f.Labels = map[string]string{"by": h.By, "reason": h.Reason}
	return f
}

// addByHand also hands over the drain that the node is under: the operator has named it.
func (c *Core) addByHand(inc *incident, o nodeOrder) {
	f := c.faultByHand(o.Hand)
	f.Since = o.At
	if node := c.fleet.nodes[inc.view.Node]; node.TakenOut() && !inc.drained() {
		f.Adopts = &node.Reason
	}
	if earlier := inc.fault(f.Issue); earlier != nil {
		f.RungChecks = earlier.RungChecks
		f.Hand.Approved = f.Hand.Approved || (earlier.Hand.isPending() && earlier.Hand.Approved)
		inc.Faults = without(inc.Faults, earlier)
	}
	if inc.Lead == f.Issue {
		c.dropUnstarted(inc)
		inc.Lead = ""
	}
	inc.Faults = append(inc.Faults, f)
}

// noteOrderBegun follows the start of an action. A rack's approval covers one such.
func (inc *incident) noteOrderBegun(action string) {
	if f := inc.lead(); f.Hand != nil && f.Hand.Verb == action && action != step.Drain {
		f.Hand.Pending, f.Hand.Approved = false, false
		for i := range f.Alerts {
			f.Alerts[i].Fresh = false // or the node's next incident would carry it out again
		}
	}
}

func (c *Core) showKept(inc *incident) {
	h := inc.lead().Hand
	reason := h.By + " drained it" + suffix(": ", h.Reason)
	if f := inc.worst((*fault).needsDrain); f != nil {
		reason += "; the fault " + f.Issue + " waits for the undrain"
	}
	c.show(inc, status{state: bus.Waiting, reason: reason, next: "nodemend undrain " + inc.handle()})
}
