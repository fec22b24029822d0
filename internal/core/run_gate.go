package core

import (
	"errors"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core/explain"
	"github.com/nodemend/nodemend/internal/core/hold"
	"github.com/nodemend/nodemend/internal/core/limits"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// This file asks the gate before each action, and does what it says. Package limits keeps the counts.

// ask queues the action for a decision, which comes later in the same Apply.
func (c *Core) ask(inc *incident, action string) progress {
	c.gate.Ask(&inc.live.ticket, limits.Entry[*incident]{
		From: inc, Action: action, Planned: inc.planned(), Rank: inc.playbook().Rank, Serial: inc.serial,
	})
	return waiting
}

// consult asks the gate now, outside its queue, and carries nothing out.
func (c *Core) consult(inc *incident, action string) rules.Decision {
	return c.consultWith(c.usageOf(inc), inc, action)
}

func (c *Core) consultWith(usage *limits.Usage, inc *incident, action string) rules.Decision {
	d, _ := c.policy.Decide(c.question(usage, inc, action)) // an error comes with a denial that says so
	return d
}

func (c *Core) decideWaiting() {
	var timedOut *rules.Decision // one timeout stands for the rest of the turn, which it would stall
	c.gate.Decide(c.clock.Now, func(inc *incident, action string) *limits.Refusal {
		defer c.stopOnPanic(inc)
		if timedOut != nil {
			return c.obey(inc, action, *timedOut)
		}
		d, err := c.decide(inc, action)
		if errors.Is(err, rules.ErrGateTimeout) {
			timedOut = &d
		}
		return c.obey(inc, action, d)
	})
}

// decide asks the gate. A drain that it refuses to an order is asked for again in the name of the node's fault.
func (c *Core) decide(inc *incident, action string) (rules.Decision, error) {
	d, err := c.policy.Decide(c.question(c.usageOf(inc), inc, action))
	if f := inc.faultBehindOrder(); f != nil && action == step.Drain && d.Verdict != rules.Allow && err == nil {
		asFault := *inc
		asFault.run.Lead = f.Issue
		if forFault := c.consult(&asFault, action); forFault.Verdict == rules.Allow {
			return forFault, nil
		}
	}
	return d, err
}

// obey carries out a decision. It returns a refusal if the action goes on waiting.
func (c *Core) obey(inc *incident, action string, d rules.Decision) *limits.Refusal {
	approval := inc.account.Approval
	if inc.lead().Order.approves(action) {
		approval = limits.Approval{Action: action, PastLimits: true}
	}
	approved := approval.Action == action
	if approved {
		d = approval.Apply(d)
	}
	c.logDecision(inc, action, d)
	switch {
	case d.Verdict == rules.Allow:
		c.allow(inc, action, approved)
	case inc.onLoan() && !inc.lead().sure():
		inc.hold.Loan = hold.LentOnly
	case d.Verdict == rules.Observe && !inc.begun() && inc.lead().Order == nil:
		c.observeLead(inc, action)
	case d.Skip && inc.canSkip(action):
		c.skipDenied(inc)
	default:
		return c.refuse(inc, action, d)
	}
	c.recount(inc)
	c.touch(inc)
	return nil
}

func (inc *incident) canSkip(action string) bool {
	return (inc.calls.caller() != nil || inc.run.workingState() == remedying) && action != step.Requeue && action != step.BorrowNodes
}

func (c *Core) logDecision(inc *incident, action string, d rules.Decision) {
	if inc.account.Decide(action, d, inc.run.Backoff != nil) {
		c.log(inc, bus.Entry{Kind: bus.KindGate, Step: action, Verdict: string(d.Verdict), Text: d.Reason})
	}
}

func (c *Core) allow(inc *incident, action string, approved bool) {
	if inc.run.Backoff == nil {
		inc.run.MovedAt = c.clock.Now
	}
	switch {
	case action == step.BorrowNodes:
		c.takeLoan(inc)
		return
	case inc.isRack() && inc.run.workingState() == draining:
		rackScope{c, inc}.take(approved)
		return
	}
	c.dropGrant(inc)
	c.charge(inc, action)
	inc.account.Grant = &limits.Grant{Action: action}
	switch {
	case action != step.Drain:
	case inc.drained():
		c.keepLoanForFault(inc)
	default:
		c.beginHold(inc, inc.run.Lead, hold.NotLent)
	}
}

func (c *Core) refuse(inc *incident, action string, d rules.Decision) *limits.Refusal {
	d.Reason = inc.account.Decided.Reason // the one in the timeline, whose counts do not change with each try
	c.wait(inc, c.tellOfJobs(inc, explain.Gate(inc.handle(), action, d)))
	c.releaseUnused(inc)
	return &limits.Refusal{Limit: d.Limit, Observed: inc.observed, RetryAfter: d.RetryAfter, OverTime: d.OverTime}
}

// question puts together what the gate sees.
func (c *Core) question(usage *limits.Usage, inc *incident, action string) rules.Question {
	lead, planned := inc.lead(), inc.planned()
	r := limits.Request{
		Action: action, Key: inc.key, Uses: inc.account.Uses,
		Incident: rules.GateIncident{
			ID: inc.view.ID, Issue: lead.Issue, Playbook: lead.Playbook, Rank: lead.Plan.Rank, Labels: lead.Labels,
			Observed: inc.observed, Scope: inc.view.Scope, ByHand: lead.Order != nil, Planned: planned,
			Adopts: inc.adopted(c.nodeOf(inc)) != nil, Reported: inc.view.Report != "",
		},
		Node:          rules.GateNode{Name: inc.view.Node, Rack: inc.view.Rack, Out: c.isOut(inc)},
		History:       c.historyOf(inc.view.Node, lead.Labels),
		KeepsBorrowed: inc.isRack() || inc.hold.IsLent(),
	}
	if inc.isNode() {
		r.Node.Rack = c.nodes.RackOf(inc.view.Node)
	}
	var nodes []string
	if action == step.BorrowNodes {
		nodes = c.lenders(inc)
	} else {
		nodes = c.scopeOf(inc).involved()
	}
	for _, node := range nodes {
		own := c.open[node]
		taken := own == nil || !own.heldForFault() || (!planned && own.planned())
		taken = taken && (!r.Node.Out || !inc.onlyTests())
		r.Involved = append(r.Involved, limits.Involved{Node: node, Taken: taken})
	}
	q := c.limits.Question(usage, r)
	if order := lead.Order; order != nil {
		q.Order = &rules.GatePerson{By: order.By, OwnLogin: order.OwnLogin}
	}
	if approval := inc.account.Approval; approval.Action == action {
		q.Approval = approval.By
	}
	return q
}
