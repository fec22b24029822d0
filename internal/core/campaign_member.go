package core

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core/campaign"
	"github.com/nodemend/nodemend/internal/core/inhibit"
	"github.com/nodemend/nodemend/internal/core/limits"
	"github.com/nodemend/nodemend/internal/lib/lists"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// This file is one node's part in a campaign: when it can start, how it stands, and how its order is taken back.

func requestOf(k *campaign.Campaign) request {
	return request{Verb: k.Verb, By: k.By, OwnLogin: k.OwnLogin, Reason: k.Reason, Campaign: k.ID, Plan: k.Plan, Pending: k.Plan.StartsWithAction()}
}

func campaignIssue(plan *rules.Playbook) string { return rules.IssueName("planned_" + plan.Name) }

// campaignFault returns the fault that carries out the campaign's order, or nil. The incident may be nil.
func (inc *incident) campaignFault(id string) *fault {
	if inc == nil {
		return nil
	}
	return lists.Find(inc.faults, func(f *fault) bool { return f.Order != nil && f.Order.Campaign == id })
}

// isUntouched reports whether the campaign's order still waits for its first action, or for its drain if it only tests.
func (inc *incident) isUntouched(id string) bool {
	f := inc.campaignFault(id)
	return f != nil && !f.Cleared && (f.Order.isPending() || (f.Plan.Drain && !inc.begun()))
}

// neededNoWork reports whether each fault is a campaign's order that its triage has cleared.
func (inc *incident) neededNoWork() bool {
	return !inc.observed && !slices.ContainsFunc(inc.faults, func(f *fault) bool {
		return !f.Order.is(OrderRun) || f.Evidence.PassedAt.IsZero() || f.Evidence.Verified
	})
}

// orderedLength is the length of time that the incident's campaign was given, or 0.
func (c *Core) orderedLength(inc *incident) time.Duration {
	order := inc.lead().Order
	if order == nil {
		return 0
	}
	if k := c.campaigns.byID(order.Campaign); k != nil {
		return k.For
	}
	return 0
}

// obstacleToMember says why the node cannot start now, and whether that passes without a person. It gives "" if it can.
func (c *Core) obstacleToMember(k *liveCampaign, name string) (why string, passes bool) {
	node, inc, order := c.nodes.Node(name), c.open[name], requestOf(k.Campaign)
	switch window := c.windows.Holding(name); {
	case window != nil && !window.End.IsZero():
		return "it is in its maintenance", true
	case !c.nodes.IsUp(name):
		return "it is powered down, or gone from Slurm", false
	case node.Maintenance:
		return "it is in a maintenance reservation", false
	case inc != nil && !inc.hasFailedAt(order.issue()):
		return "it has an incident of its own", inc.endsByItself()
	case inc == nil && !node.Available() && !k.Together:
		return "it is drained or down, and not by nodemend", false
	case c.pauses().Covering(inhibit.Work{Playbooks: []string{k.Plan.Name}, Nodes: []string{name}}) != nil:
		return "it is paused", true
	case c.silences.Covering(k.OrderedAt, inhibit.Subject{Node: name}) != nil:
		return "it is silenced", true
	}
	return "", false
}

// hasFailedAt reports whether the incident has stopped at that order, and has no fault besides.
func (inc *incident) hasFailedAt(issue string) bool {
	return inc.isStopped() && inc.run.Lead == issue && inc.planned() && inc.ending == nil
}

func (inc *incident) endsByItself() bool {
	return !inc.lead().Order.keeps() && (inc.view.State == bus.Working || inc.view.State == bus.Waiting)
}

func (c *Core) startMember(k *liveCampaign, name string) {
	inc, r := c.nodeIncident(name), requestOf(k.Campaign)
	if k.HasWorked(name) {
		r.Plan, r.Pending, r.Worked = k.Plan.WithChecksFirst(), false, true
	}
	inc.keepResults(k.ID)
	c.logOrder(inc, r.order(), "asked for "+cmp.Or(k.Playbook, k.Verb)+" in "+k.ID)
	c.takeOrder(inc, nodeOrder{Request: r, At: c.clock.Now})
	k.incidents[name], inc.view.Campaign = inc, k.ID
	c.moveMember(k, name, campaign.Place{Stage: campaign.Working})
}

func (c *Core) moveMember(k *liveCampaign, name string, to campaign.Place) {
	k.Members.Move(name, to)
	k.due = true
	c.saveNotes()
}

// reviewMember follows a change of the node's incident.
func (c *Core) reviewMember(k *liveCampaign, inc *incident) {
	queued := slices.ContainsFunc(inc.orders.Queued, func(o nodeOrder) bool { return o.Request.Campaign == k.ID })
	if queued && (!inc.isStopped() || inc.live.touched) {
		return // the incident has not taken up the new order yet, so what it shows is from an earlier try
	}
	if f := inc.worst((*fault).needsDrain); f != nil {
		c.withdrawMember(k, inc, f.Issue+" comes first")
	}
	was, now := k.Members.Of(inc.key), inc.placeIn(k.ID)
	c.rememberWork(k, inc, now.Stage)
	if inc.view.State == bus.Closed || (now.Stage != campaign.Working && now.Stage != campaign.Failed) {
		delete(k.incidents, inc.key)
	}
	// A node that has failed stays so, unless a person has got it through.
	answered := slices.ContainsFunc(inc.faults, func(f *fault) bool { return f.Evidence.TrustPass })
	if now == was || (was.Stage == campaign.Failed && (now.Stage != campaign.Done || !answered)) {
		return
	}
	c.moveMember(k, inc.key, now)
	switch {
	case now.Stage == campaign.Failed:
		k.Failures++
	case now.Stage == campaign.Done && was.Stage == campaign.Working:
		k.Proven = true
		c.timeMember(k, inc)
	}
}

func (c *Core) timeMember(k *liveCampaign, inc *incident) {
	if i := slices.IndexFunc(inc.account.Uses, func(u limits.Use) bool { return u.Action != step.Drain }); i >= 0 {
		k.Worked += c.clock.Since(inc.account.Uses[i].At)
		k.Timed++
	}
}

// placeIn says how the node stands in the campaign.
func (inc *incident) placeIn(id string) campaign.Place {
	f := inc.campaignFault(id)
	switch {
	case f == nil:
		return campaign.Place{Stage: campaign.Skipped, Why: "another order took its place"}
	case inc.failsCampaign(f):
		return campaign.Place{Stage: campaign.Failed}
	case inc.view.State != bus.Closed && (!f.Cleared || !inc.staysOut()):
		return campaign.Place{Stage: campaign.Working}
	case f.Order.Withdrawn != "":
		return campaign.Place{Stage: campaign.Waiting}
	case !f.Cleared || f.Evidence.PassedAt.IsZero() || f.Order.Dropped:
		return campaign.Place{Stage: campaign.Skipped, Why: "a person or a power-down has ended its incident"}
	case !f.Evidence.Verified && !f.Order.Worked:
		return campaign.Place{Stage: campaign.Unneeded}
	}
	return campaign.Place{Stage: campaign.Done}
}

// staysOut reports whether something other than the campaign now holds the node.
func (inc *incident) staysOut() bool {
	next := inc.worstUncleared()
	return inc.claims.Held.ForFault() || (next != nil && (next.Order != nil || (inc.run.Lead == next.Issue && next.Evidence.Failed != nil)))
}

// failsCampaign reports whether the node counts as failed: its run has stopped, it needed a later rung, which may have
// undone the work, or a check has confirmed another fault on it.
func (inc *incident) failsCampaign(f *fault) bool {
	switch {
	case f.Order.Withdrawn != "":
		return false
	case inc.isStopped():
		return true
	case f.Order.Dropped || f.Order.isPending():
		return false
	}
	confirmed := func(other *fault) bool {
		return other.Order == nil && other.Plan.Drain && other.Evidence.Failed != nil && !other.Cleared
	}
	return (f.Ladder.Rung > 0 && !f.Evidence.TrustPass) || slices.ContainsFunc(inc.faults, confirmed)
}

// withdrawMember takes the order back if its work has not begun. The node returns to service, or its faults go on.
func (c *Core) withdrawMember(k *liveCampaign, inc *incident, why string) {
	f := inc.campaignFault(k.ID)
	if !inc.isUntouched(k.ID) || f.Order.Again || !inc.interruptible() || inc.isStopped() || inc.ending != nil {
		return
	}
	c.logf(inc, bus.KindPlan, "its work has not begun, and is taken back, since %s", why)
	f.Cleared, f.Order.Pending, f.Order.Withdrawn = true, false, why
	if inc.run.Lead == f.Issue {
		c.enter(inc, returning)
		inc.run.Lead, inc.jobs.Wait = "", nil
	}
	c.touch(inc)
}
