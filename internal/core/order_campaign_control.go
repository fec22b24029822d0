package core

import (
	"fmt"
	"slices"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core/campaign"
	"github.com/nodemend/nodemend/internal/lib/text"
)

// This file has the orders about a campaign that is open: pause, unpause, retry, cancel and approve.

const underWayFinishes = "the nodes whose work has begun finish it, and the others go back into service"

// aboutCampaigns reports whether the order names nothing but campaigns.
func (o Order) aboutCampaigns() bool {
	return len(o.Nodes) > 0 && !slices.ContainsFunc(o.Nodes, func(name string) bool { return !campaign.IsID(name) })
}

// TakesUpAPlaybook reports whether the order gives a campaign the playbook as it is now.
func (o Order) TakesUpAPlaybook() bool {
	return o.Verb == OrderRun || (o.Verb == OrderRetry && slices.ContainsFunc(o.Nodes, campaign.IsID))
}

// controlCampaigns carries out the order for the campaigns that it names, and returns its other names.
func (c *Core) controlCampaigns(o Order, reply *Reply) []string {
	return slices.DeleteFunc(slices.Clone(o.Nodes), func(name string) bool {
		if !campaign.IsID(name) || c.nodes.Has(name) {
			return false
		}
		done, words := c.controlCampaign(o, c.campaigns.byID(name))
		reply.add(done, name, words)
		return true
	})
}

func (c *Core) controlCampaign(o Order, k *liveCampaign) (done bool, words string) {
	switch {
	case k == nil:
		return false, "there is no such campaign; see nodemend campaigns"
	case c.settings.OpenOrders:
		return false, "it began in enforce mode, so this needs auth.operator_token_file to be set"
	case k.State == campaign.Cancelled || (k.Ended() && o.Verb != OrderRetry):
		return false, "it is " + string(k.State)
	case o.outdated(k.stamp()):
		return false, changedSinceShown + ": it is " + string(k.State) + text.Suffix("; ", k.Why)
	}
	switch o.Verb {
	case OrderPause:
		return c.pauseCampaign(o, k)
	case OrderUnpause:
		return c.unpauseCampaign(k)
	case OrderRetry:
		return c.retryCampaign(k)
	case OrderApprove:
		return c.approveMembers(o, k)
	case OrderCancel:
		c.setCampaign(k, campaign.Cancelled, o.By+" cancelled it"+text.Suffix(": ", o.Reason))
		return true, "cancelled; " + underWayFinishes
	}
	return false, o.Verb + " takes nodes, and no campaign"
}

// pauseCampaign leaves a campaign that has stopped as it is, since a pause would hide that it needs a person.
func (c *Core) pauseCampaign(o Order, k *liveCampaign) (done bool, words string) {
	if k.State == campaign.Stopped {
		return true, "it has stopped already, and starts no node until you retry or unpause it"
	}
	c.setCampaign(k, campaign.Paused, o.By+" paused it"+text.Suffix(": ", o.Reason))
	k.PausedUntil = o.Until
	return true, "paused; " + underWayFinishes
}

// unpauseCampaign lets the campaign go on. If it had stopped, it goes on without the nodes that failed.
func (c *Core) unpauseCampaign(k *liveCampaign) (done bool, words string) {
	words = "it goes on"
	switch k.State {
	case campaign.Running:
		return true, "it was not paused"
	case campaign.Stopped:
		k.Failures, k.Proven = 0, false
		words += " without the nodes that failed, with one node first"
	}
	c.setCampaign(k, campaign.Running, "")
	return true, words
}

// retryCampaign gives the nodes that failed or were skipped another turn, with the playbook as it is now.
// Those that have had its work get only its checks.
func (c *Core) retryCampaign(k *liveCampaign) (done bool, words string) {
	again := slices.Concat(k.Members.At(campaign.Failed), k.Members.At(campaign.Skipped))
	plan, err := c.planOf(k.Campaign)
	switch {
	case len(again) == 0 && k.State != campaign.Stopped:
		return false, "none of its nodes has failed or was skipped"
	case err != nil:
		return false, err.Error()
	}
	for _, name := range again {
		delete(k.incidents, name)
		c.moveMember(k, name, campaign.Place{Stage: campaign.Waiting})
	}
	if !plan.SameWork(k.Plan) {
		k.WorkedOn = nil
	}
	k.Plan, k.Failures, k.Proven = plan, 0, false
	c.setCampaign(k, campaign.Running, "")
	list := func(names []string) string { return text.Line(cluster.Compress(names), 200) }
	return true, "it goes on, with one node first" + text.Suffix(", and tries these again: ", list(again)) +
		text.Suffix("; these have had the work, and get the checks first: ", list(k.WorkedOn))
}

func (c *Core) approveMembers(o Order, k *liveCampaign) (done bool, words string) {
	if o.Shown != "" {
		return false, "a campaign's stamp does not tell which of its nodes wait; approve each incident with its own stamp"
	}
	var approved []string
	for _, name := range k.nodesWithIncidents() {
		if done, _ := c.orderIncident(o, k.incidents[name]); done {
			approved = append(approved, name)
		}
	}
	if len(approved) == 0 {
		return false, "none of its nodes awaits that approval; to go past a limit, name the action with --action"
	}
	return true, fmt.Sprintf("approved for %s", text.Line(cluster.Compress(approved), 200))
}

// leaveCampaigns takes a node out of those in which it still waits, and reports whether there were any.
func (c *Core) leaveCampaigns(name string) (left bool) {
	for _, k := range c.campaigns.all {
		if !k.Ended() && k.Members.Of(name).Stage == campaign.Waiting {
			c.moveMember(k, name, campaign.Place{Stage: campaign.Skipped, Why: "a person has cancelled it"})
			left = true
		}
	}
	return left
}
