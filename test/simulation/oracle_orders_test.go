package simulation

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/step"
)

// forced stands for an undrain that skips the checks.
const forced = "undrain --force"

var byHand = []string{core.OrderDrain, core.OrderUndrain, forced, core.OrderReboot, core.OrderReplace}

// order is what an operator asked for on one node, from the moment that nodemend stored its acceptance.
// It ends with the incident that accepted it.
type order struct {
	verb, incident, by   string
	inCampaign, isWindow bool
	// action is what an approval is for.
	action string
	at     time.Time
	// used lists the kinds of action that it has excused. It excuses each once.
	used []string
	// settled: it has been carried out, or its giver has been told why not.
	settled, dropped bool
	// over: it is a maintenance that has ended.
	over bool
}

func verbOf(o core.Order) string {
	switch {
	case o.Force:
		return forced
	case o.Done:
		return core.OrderUndrain
	}
	return o.Verb
}

// accepted follows a timeline's entry for an order.
func (o *oracle) accepted(given core.Order, inCampaign bool, incident *bus.Incident) {
	verb := verbOf(given)
	for _, n := range o.nodesOf(incident) {
		o.r.note(n.name, "%s is accepted: %s %s", given.By, verb, given.Action)
		if n.inRack {
			o.disownRack()
		}
		if verb == core.OrderUndrain || verb == forced {
			n.settle(core.OrderDrain) // an undrain is how that one ends
		}
		n.orders = append(n.orders, &order{verb: verb, incident: incident.ID, by: given.By, inCampaign: inCampaign, action: given.Action, at: o.r.now})
		n.everOrdered = true
	}
}

// dropped follows a timeline's entry that says why an order is not carried out. Orders of one kind share it.
func (o *oracle) dropped(verb string, incident *bus.Incident) {
	for _, n := range o.nodesOf(incident) {
		for _, given := range n.orders {
			if given.verb == verb {
				given.settled, given.dropped = true, true
			}
		}
	}
}

// withdrawn follows the entry that takes a campaign's order back.
func (o *oracle) withdrawn(incident *bus.Incident) {
	n := o.nodes[incident.Node]
	if h := cmp.Or(n.hold, n.taken); h != nil {
		h.withdrawn = true
	}
	for _, given := range n.orders {
		if given.inCampaign {
			given.settled, given.dropped = true, true
		}
	}
}

func (o *oracle) nodesOf(incident *bus.Incident) (nodes []*ledger) {
	for _, name := range o.r.nodes {
		if n := o.nodes[name]; name == incident.Node || (n.inRack && incident.Scope == bus.ScopeRack) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

func (n *ledger) settle(verbs ...string) {
	for _, o := range n.orders {
		o.settled = o.settled || slices.Contains(verbs, o.verb)
	}
}

// useOrder spends an order of one of these verbs on the action, if the node has one left.
func (n *ledger) useOrder(action string, verbs ...string) bool {
	for _, o := range n.orders {
		fits := slices.Contains(verbs, o.verb) && (o.verb != core.OrderApprove || o.action == action)
		if fits && !o.dropped && !slices.Contains(o.used, action) {
			o.used = append(o.used, action)
			return true
		}
	}
	return false
}

func (n *ledger) useApproval(action string) bool { return n.useOrder(action, core.OrderApprove) }

// orderedSince reports whether an order that still stands was given at that time or later.
func (n *ledger) orderedSince(since time.Time, verbs ...string) bool {
	return slices.ContainsFunc(n.orders, func(o *order) bool { return slices.Contains(verbs, o.verb) && !o.at.Before(since) })
}

func (n *ledger) ordered(verbs ...string) bool { return n.orderedSince(time.Time{}, verbs...) }

// outstanding lists the actions that were ordered and have not happened.
func (n *ledger) outstanding() []*order {
	return slices.DeleteFunc(slices.Clone(n.orders), func(o *order) bool { return o.settled || !slices.Contains(byHand, o.verb) })
}

// carriedOut follows each action. One action serves every order for it that came before it was decided on.
func (o *oracle) carriedOut(d deed) {
	for _, given := range d.outstanding() {
		if given.verb == core.OrderReboot && d.action == step.Deallocate {
			given.settled = true // the machine starts afresh
		}
		if given.verb == core.OrderDrain || (given.verb != d.action && (given.verb != forced || d.action != step.Undrain)) {
			continue // a drain by hand lasts until an order ends it
		}
		o.r.meet(orderKept, true)
		given.settled = true
		if given.at.Before(d.asked) {
			given.used = append(given.used, d.action)
		}
	}
}

// endsRebootOrder: the incident stops and says why no reboot can be had or that it has failed, or a machine has booted under the name anyway.
func (o *oracle) endsRebootOrder(n *ledger, asked time.Time, result step.Result) bool {
	truth := o.r.world.Truth(n.name)
	afresh := truth.Host != n.identifiedAs || truth.BootedAt.After(asked)
	return result.Unreachable || result.Permanent || result.Verdict == step.Fail || (result.Verdict == step.Pass && afresh)
}

// endOrders follows the close of an incident. Each of its orders must be settled, or go on in the next incident.
func (o *oracle) endOrders(n *ledger, closed, next *bus.Incident) {
	for _, left := range n.outstanding() {
		if left.incident != closed.ID {
			continue
		}
		if next != nil && hasFault(next, plannedIssue+strings.TrimSuffix(left.verb, " --force")) {
			left.incident = next.ID
			continue
		}
		done := false
		switch left.verb {
		case core.OrderDrain:
			done = !closed.DrainedAt.IsZero() && (closed.Outcome == "taken_over" || closed.Outcome == "cancelled")
		case core.OrderUndrain, forced:
			// An undrain runs the checks, and returns the node only if they pass.
			checked := left.verb != forced && n.checkedAt.After(left.at)
			cutShort := left.verb != forced && !n.checkSentAt.Before(left.at) && n.orderedSince(left.at, core.OrderCancel) // in its first check
			done = checked || cutShort || (n.hold == nil && closed.Outcome != "cancelled")
		}
		o.r.check(orderKept, n.name, done, "the incident closes as %s, and says nothing of the %s of %s", closed.Outcome, left.verb, left.at.Format(time.TimeOnly))
	}
	for _, left := range n.orders {
		if left.isWindow && next != nil && hasFault(next, windowIssue) {
			left.incident = next.ID
		}
	}
	n.orders = slices.DeleteFunc(n.orders, func(o *order) bool { return o.incident == closed.ID })
}

func hasFault(incident *bus.Incident, issue string) bool {
	return slices.ContainsFunc(incident.Faults, func(f bus.Fault) bool { return f.Issue == issue })
}
