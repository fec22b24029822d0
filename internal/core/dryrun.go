package core

import (
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// clone copies the books, for working out what an order will do.
func (b *books) clone() *books {
	return &books{tallies: maps.Clone(b.tallies), uses: map[useKey][]time.Time{}, base: b}
}

// trialOf is the node's incident as it would be with the order, and is no part of the core's state.
func (c *Core) trialOf(o Order, name string) *incident {
	f := c.faultByHand(o.hand())
	trial := &incident{view: bus.Incident{Scope: bus.ScopeNode, Node: name}, work: work{Key: name, Faults: []*fault{f}}}
	if node := c.fleet.nodes[name]; node.TakenOut() && !c.holds(name) {
		f.Adopts = &node.Reason
	}
	if own := c.open[name]; own != nil {
		trial.Faults, trial.Claim = append(trial.Faults, own.Faults...), own.Claim
	}
	return trial
}

// holds reports whether the node needs no new leave to be drained.
func (c *Core) holds(name string) bool {
	own := c.open[name]
	return own != nil && own.heldForFault() && !own.Observed
}

// try asks the gate about an action, as the scratch books stand.
func (c *Core) try(trial *incident, action string, scratch *books) rules.Decision {
	return c.consult(c.questionFrom(scratch, trial, action))
}

// pencilIn enters an allowed action in the scratch books, so that the nodes of one order add up against the limits.
func (c *Core) pencilIn(trial *incident, action string, scratch *books) {
	node, planned := c.fleet.nodes[trial.Key], trial.planned()
	var takes tally
	switch {
	case action == step.Drain:
		takes = tally{outOfService: oneIf(!planned), planned: oneIf(planned), claimed: oneIf(node.Available())}
		takes.healthy = takes.planned * takes.claimed
	case action == step.Reboot && !node.Busy:
		takes = tally{rebooting: oneIf(!planned), plannedReboots: oneIf(planned)}
	}
	standing{books: scratch, parts: c.partsOf(trial.Key), tally: takes}.post(1)
	scratch.add(trial.Key, c.useOf(trial, action))
}

// waitNote tells the giver of an order that its drain will have to wait, since nobody is paged for that.
func (c *Core) waitNote(o Order, name string, scratch *books) string {
	if o.Verb == OrderUndrain || c.holds(name) {
		return ""
	}
	trial := c.trialOf(o, name)
	if d := c.try(trial, step.Drain, scratch); d.Verdict != rules.Allow {
		return "; its drain is held back: " + d.Reason
	}
	c.pencilIn(trial, step.Drain, scratch)
	return ""
}

// dryRun says what the order would do to a node.
func (c *Core) dryRun(o Order, name string, scratch *books) string {
	node, own := c.fleet.nodes[name], c.open[name]
	held, trial := c.holds(name), c.trialOf(o, name)
	var plan []string
	if node.TakenOut() && !held {
		plan = append(plan, "take it over from "+node.String())
	}
	if o.Verb == OrderUndrain {
		checks := trial.lead().checks()
		if held && len(own.Faults) > 0 {
			checks = own.lead().checks()
		}
		if o.Done {
			checks = union(checks, c.policy.Replacement().Verify)
		}
		return strings.Join(append(plan, describeUndrain(o, checks)), "; ")
	}
	allowed := true
	decide := func(action string) {
		d := c.try(trial, action, scratch)
		plan = append(plan, fmt.Sprintf("%s (%s)", action, describeDecision(d)))
		if allowed = allowed && d.Verdict == rules.Allow; allowed {
			c.pencilIn(trial, action, scratch)
		}
	}
	if !held {
		decide(step.Drain)
	}
	switch {
	case o.Verb == OrderDrain:
		plan = append(plan, "keep it drained until nodemend undrain")
	case o.Verb == OrderReplace:
		decide(step.Replace)
	case node.Busy:
		plan = append(plan, "wait for its jobs")
		decide(step.Reboot)
	default:
		decide(step.Reboot)
	}
	return "would " + strings.Join(plan, ", then ") + c.pausedNote(trial)
}

func describeDecision(d rules.Decision) string {
	return fmt.Sprintf("gate: %s; %s", d.Verdict, d.Reason)
}

func describeUndrain(o Order, checks []rules.Step) string {
	words := "undrain it unchecked"
	if !o.Force {
		words = "undrain it if these pass: " + strings.Join(rules.Rung{Do: checks}.Names(), ", ")
	}
	if o.DryRun {
		return "would " + words
	}
	return "asked to " + words
}
