package core

import (
	"fmt"
	"strings"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core/limits"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// This file says what an order will do, by asking the gate about an incident that is no part of the core's state.

// newTrial returns such an incident, for a node with one fault.
func newTrial(node string, f *fault) *incident {
	return &incident{view: bus.Incident{Scope: bus.ScopeNode, Node: node}, key: node, faults: []*fault{f}}
}

// trialOf is the node's incident as it would be with the order.
func (c *Core) trialOf(o Order, name string) *incident {
	f := c.orderFault(o.request())
	trial := newTrial(name, f)
	if node := c.nodes.Node(name); node.TakenOut() && !c.isHeld(name) {
		f.Drain.Adopts = &node.Reason
	}
	if own := c.open[name]; own != nil {
		trial.faults = append(trial.faults, own.faults...)
		trial.claims.Held = own.claims.Held
	}
	return trial
}

// isHeld reports whether the node needs no new permission to be drained.
func (c *Core) isHeld(name string) bool {
	own := c.open[name]
	return own != nil && own.heldForFault() && !own.observed
}

func (c *Core) suppose(trial *incident, action string, scratch *limits.Usage) {
	c.limits.Suppose(scratch, trial.key, c.useOf(trial, action), trial.planned())
}

// waitNote tells the giver of an order that its drain will have to wait, since nobody is paged for that.
func (c *Core) waitNote(o Order, name string, scratch *limits.Usage) string {
	if o.Verb == OrderUndrain || c.isHeld(name) {
		return ""
	}
	trial := c.trialOf(o, name)
	if d := c.consultWith(scratch, trial, step.Drain); d.Verdict != rules.Allow {
		return "; its drain is held back: " + d.Reason
	}
	c.suppose(trial, step.Drain, scratch)
	return ""
}

// dryRun says what the order would do to a node.
func (c *Core) dryRun(o Order, name string, scratch *limits.Usage) string {
	node, held, trial := c.nodes.Node(name), c.isHeld(name), c.trialOf(o, name)
	var plan []string
	if node.TakenOut() && !held {
		plan = append(plan, "take it over from "+node.String())
	}
	if o.Verb == OrderUndrain {
		return strings.Join(append(plan, describeUndrain(o, c.checksOfUndrain(o, trial))), "; ")
	}
	allowed := true
	decide := func(action string) {
		d := c.consultWith(scratch, trial, action)
		plan = append(plan, fmt.Sprintf("%s (%s)", action, describeDecision(d)))
		allowed = allowed && d.Verdict == rules.Allow
		if allowed {
			c.suppose(trial, action, scratch)
		}
	}
	if !held {
		decide(step.Drain)
	}
	if node.Busy && c.policy.Steps()[o.Verb].NeedsIdle {
		plan = append(plan, "wait for its jobs")
	}
	if o.Verb == OrderDrain {
		plan = append(plan, "keep it drained until nodemend undrain")
	} else {
		decide(o.Verb)
	}
	return "would " + strings.Join(plan, ", then ") + c.pausedNote(trial)
}

func (c *Core) checksOfUndrain(o Order, trial *incident) []rules.Step {
	checks := trial.lead().clearingChecks()
	if own := c.open[trial.key]; c.isHeld(trial.key) && len(own.faults) > 0 {
		checks = own.lead().clearingChecks()
	}
	if o.Done {
		checks = union(checks, c.policy.Replacement().Verify)
	}
	return checks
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
