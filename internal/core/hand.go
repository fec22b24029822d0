package core

import (
	"cmp"
	"fmt"
	"slices"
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
}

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
	h := hand{Verb: o.Verb, By: o.By, Reason: o.Reason, Category: o.Category}
	if o.Verb == OrderUndrain {
		inc.Release = &release{By: o.By, At: c.now, Force: o.Force, Repaired: o.Done}
		h.Approved = true // taking a node over in order to return it is within any limit
	}
	if o.Verb != OrderUndrain || !inc.drained() {
		c.addByHand(inc, h)
	}
	words := "asked for " + o.Verb
	if o.Done {
		words = "the repair is done, so its checks run"
	}
	c.logOrder(inc, o, words)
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
		return "it is in service"
	case inc == nil:
		return ""
	case inc.Observed && c.settings.Enforce:
		return "the gate has its incident only observed; end that first: nodemend cancel " + name
	case inc.Ending != nil || inc.undraining():
		return "its incident is just ending; try again in a moment"
	case o.Verb == OrderUndrain && inc.Claim != nil && (inc.Claim.Test || (!o.Force && o.Rack == "")):
		return "the incident " + inc.Claim.By + " holds it"
	case o.Done && inc.moving():
		return "it is being moved to another host, and its checks follow by themselves"
	case o.Verb == OrderUndrain || o.Verb == OrderDrain:
		return ""
	case inc.view.Report != "":
		return "it has been reported already, as " + inc.view.Report
	case inc.Call != nil && inc.Call.Step.Name == o.Verb && inc.Call.Progress != step.NotYet:
		return "that is under way already"
	}
	return ""
}

// faultByHand builds the plan for a request. The checks are those of the policy's general playbook.
func (c *Core) faultByHand(h hand) *fault {
	general, plan := c.policy.General(), rules.Bare()
	plan.Name, plan.Verify, plan.Retries, plan.RetryAfter = playbookByHand, general.Verify, general.Retries, general.RetryAfter
	issue := "manual_" + h.Verb
	if h.Keep = h.Verb == OrderDrain || h.Verb == OrderUndrain; h.Keep {
		plan.Rank, plan.Overdue = 1000, forgottenAfter
		if h.Verb == OrderDrain && h.Reason != "" {
			issue = rules.IssueName("manual_" + h.Reason)
		}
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
	f := c.newFault(issue, "operator", plan)
	f.Hand, f.Alerts[0].Fresh = &h, true
	f.Labels = map[string]string{"by": h.By, "reason": h.Reason}
	return f
}

// addByHand also hands over the drain that the node is under: the operator has named it.
func (c *Core) addByHand(inc *incident, h hand) {
	f := c.faultByHand(h)
	if node := c.fleet.nodes[inc.view.Node]; node.TakenOut() && !inc.drained() {
		f.Adopts = &node.Reason
	}
	if h.Verb != OrderUndrain {
		inc.Release = nil
	}
	if inc.Lead == f.Issue && inc.interruptible() {
		inc.Lead = ""
	}
	inc.Faults = append(slices.DeleteFunc(inc.Faults, func(old *fault) bool { return old.Issue == f.Issue }), f)
}

func (c *Core) showKept(inc *incident) {
	h := inc.lead().Hand
	c.show(inc, status{state: bus.Waiting, reason: h.By + " drained it" + suffix(": ", h.Reason), next: "nodemend undrain " + inc.handle()})
}
