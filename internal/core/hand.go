package core

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/text"
	"github.com/nodemend/nodemend/rules"
)

// forgottenAfter is how long a drain by hand lasts before a person is reminded of it.
const forgottenAfter = 7 * 24 * time.Hour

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

// release is an operator's undrain, until the incident can take it up.
type release struct {
	By    string    `json:"by"`
	At    time.Time `json:"at"`
	Force bool      `json:"force,omitempty"`
	// Taken is set once a forced one has cleared the faults.
	Taken bool `json:"taken,omitempty"`
}

func handKey(rack string) string { return "by hand " + rack }

func (c *Core) orderByHand(o Order, reply *Reply) {
	rack := c.findRack(o.Rack)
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
		scratch := c.enforced.clone(o.DryRun)
		for _, name := range o.Nodes {
			if inc := c.byID[name]; inc != nil && inc.isRack() && o.Verb == OrderUndrain {
				c.undrainRack(o, inc.view.Rack, reply)
			} else {
				c.orderNode(o, name, scratch, reply)
			}
		}
	}
}

func (c *Core) someRacks() string {
	c.rackMembers("")
	if len(c.racks) == 0 {
		return "; see racks in the configuration"
	}
	return fmt.Sprintf("; known racks: %.300s", fmt.Sprint(slices.Sorted(maps.Keys(c.racks))))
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
	inc := c.nodeIncident(name)
	h := hand{Verb: o.Verb, By: o.By, Reason: o.Reason, Category: o.Category}
	if o.Verb == OrderUndrain {
		inc.Release = &release{By: o.By, At: c.now, Force: o.Force}
		h.Approved = true // taking a node over in order to return it is within any limit
	}
	if o.Verb != OrderUndrain || !inc.drained() {
		c.addByHand(inc, h)
	}
	words := "asked for " + o.Verb
	c.logOrder(inc, o, words)
	reply.add(true, name, fmt.Sprintf("%s (incident %s)%s", words, inc.view.ID, c.pausedNote()))
	reply.Incidents = append(reply.Incidents, inc.view.ID)
}

func (c *Core) pausedNote() string {
	if c.notes.Pause == nil {
		return ""
	}
	return "; it waits, since nodemend is paused"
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
	plan.Name, plan.Verify, plan.Retries, plan.RetryAfter = "by-hand", general.Verify, general.Retries, general.RetryAfter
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

// applyRelease takes up an operator's undrain once no action is half done.
func (c *Core) applyRelease(inc *incident) bool {
	r := inc.Release
	reported := inc.Call != nil && inc.Call.Reported && !inc.Call.inFlight
	if r == nil || !inc.drained() || !(inc.interruptible() || reported || inc.Shelved != nil) || (inc.Call != nil && inc.Call.loading()) {
		return false
	}
	if r.Taken {
		// It stays set for the incident's last words, unless the undrain has been called off.
		if inc.worst(anyFault) == nil && inc.Claim == nil && inc.Parked == nil {
			return false
		}
		inc.Release = nil
		return true
	}
	if r.Force {
		for _, f := range inc.Faults {
			// An alert that came after the order is not waved through.
			f.Cleared = f.Cleared || !slices.ContainsFunc(f.Alerts, func(a alert) bool { return a.Seen.After(r.At) })
			f.Verified = false
		}
		r.Taken, inc.Shelved, inc.Hold.Lent = true, nil, false
		c.dropClaim(inc)
		c.enter(inc, phaseRecheck)
		return true
	}
	inc.Release = nil
	for _, f := range inc.Faults {
		if f.Excused = true; f.Hand != nil && (inc.Lead != f.Issue || !(reported || inc.Shelved != nil)) {
			f.Hand.Keep, f.Rung, f.Led = false, len(f.Plan.Remedies), true
		}
	}
	if inc.Phase, inc.Parked = phaseRemedy, nil; len(inc.Faults) > 0 {
		inc.forgetIdentity()
		c.startOver(inc)
	}
	return true
}

// orderRack opens an incident that asks the gate once for the whole rack.
func (c *Core) orderRack(o Order, rack string, reply *Reply) {
	if pending := c.open[handKey(rack)]; pending != nil {
		reply.add(false, "rack "+rack, "an earlier request still waits: nodemend explain "+pending.view.ID)
		return
	}
	f := c.faultByHand(hand{Verb: o.Verb, By: o.By, Reason: o.Reason, Category: o.Category})
	f.Alerts[0].Fresh = false
	trial := &incident{view: bus.Incident{Scope: bus.ScopeRack, Rack: rack}, work: work{Faults: []*fault{f}, Key: handKey(rack)}}
	nodes := c.takeable(trial)
	for _, name := range c.rackMembers(rack) {
		if !slices.Contains(nodes, name) {
			reply.add(true, name, "left out, since Slurm shows "+c.fleet.nodes[name].String()+"; name it to hand it over")
		}
	}
	words := fmt.Sprintf("%s %s", o.Verb, cluster.Compress(nodes))
	d, _ := c.policy.Decide(c.question(trial, o.Verb)) // an error comes with a denial that says so
	switch {
	case len(nodes) == 0:
		reply.add(false, "rack "+rack, "none of its nodes can be taken")
	case o.DryRun:
		reply.add(true, "rack "+rack, fmt.Sprintf("would %s (%s)", words, describeDecision(d)))
	default:
		inc := c.rackIncident(handKey(rack), rack)
		inc.Faults = trial.Faults
		c.logOrder(inc, o, "asked to "+words)
		if d.Verdict == rules.Approval || d.Verdict == rules.Wait {
			words += fmt.Sprintf("; %s; to go on: nodemend approve %s --action %s", d.Reason, inc.view.ID, o.Verb)
		}
		reply.add(true, "rack "+rack, fmt.Sprintf("asked to %s (incident %s)%s", words, inc.view.ID, c.pausedNote()))
		reply.Incidents = append(reply.Incidents, inc.view.ID)
	}
}

// handOver passes a request for a rack on to its nodes, once the gate has allowed it.
func (c *Core) handOver(inc *incident, nodes []string, approved bool) {
	h := *inc.lead().Hand
	h.Approved = approved
	for _, name := range nodes {
		if objection := c.objection(Order{Verb: h.Verb}, name); objection != "" {
			c.logf(inc, bus.KindPlan, "%s is left out: %s", name, objection)
			continue
		}
		member := c.nodeIncident(name)
		c.addByHand(member, h)
		c.logOrder(member, Order{By: h.By, Reason: h.Reason}, fmt.Sprintf("asked to %s the rack %s, in the incident %s", h.Verb, inc.view.Rack, inc.view.ID))
		inc.view.HandedTo = append(inc.view.HandedTo, member.view.ID)
	}
	c.end(inc, outcomeHandedOver, fmt.Sprintf("%s of %s goes on in their own incidents", h.Verb, text.Count(len(inc.view.HandedTo), "node")))
}

// undrainRack leaves alone the nodes that are somebody else's, since nobody has named them.
func (c *Core) undrainRack(o Order, rack string, reply *Reply) {
	o.Rack = rack
	parent := c.open[rackKey(rack)]
	if parent != nil && parent.drained() && !parent.Observed && parent.Ending == nil {
		if !o.DryRun {
			parent.Release = &release{By: o.By, At: c.now, Force: o.Force}
			c.logOrder(parent, o, "asked for undrain")
			reply.Incidents = append(reply.Incidents, parent.view.ID)
		}
		reply.add(true, "rack "+rack, describeUndrain(o, parent.lead().checks()))
	}
	scratch := c.enforced.clone(o.DryRun)
	for _, name := range c.rackMembers(rack) {
		node, inc := c.fleet.nodes[name], c.open[name]
		switch {
		case inc != nil && inc.Claim != nil && (inc.Claim.Test || inc.worst(anyFault) == nil):
		case (inc != nil && inc.drained() && !inc.Observed) || node.Held():
			c.orderNode(o, name, scratch, reply)
		case node.TakenOut():
			reply.add(true, name, "left out, since Slurm shows "+node.String()+"; name it to hand it over")
		}
	}
	if len(reply.Done)+len(reply.Refused) == 0 {
		reply.add(false, "rack "+rack, "it is in service")
	}
}
