package core

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core/campaign"
	"github.com/nodemend/nodemend/internal/lib/lists"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// This file has the order that opens a campaign.

// These keep Notes within one message. Campaigns that have ended make room, oldest first.
const (
	maxCampaigns     = 20
	maxCampaignNames = 256 << 10
)

func (o Order) validateCampaign() error {
	switch k := o.Campaign; {
	case k == nil && o.Verb != OrderRun:
		return nil
	case o.Verb == OrderRun && (k == nil || k.Playbook == ""):
		return errors.New("run needs a campaign with a playbook")
	case o.Verb != OrderRun && (o.Verb != OrderReboot || k.Playbook != ""):
		return errors.New("only run and reboot take a campaign, and only run a playbook")
	}
	return o.Campaign.Validate()
}

// orderCampaign refuses a campaign that would hold its nodes for a loop with no test in it.
func (c *Core) orderCampaign(o Order, reply *Reply) {
	if why := c.policy.NoLoad(o.Campaign.Playbook); why != "" {
		reply.add(false, "", "nothing was started: "+why)
		return
	}
	c.openCampaign(o, reply)
}

func (c *Core) openCampaign(o Order, reply *Reply) {
	k := &campaign.Campaign{
		Options: *o.Campaign, Verb: o.Verb, By: o.By, OwnLogin: o.OwnLogin, Reason: o.Reason,
		OrderedAt: c.clock.Now, OpenedAt: c.clock.Wall, State: campaign.Running,
	}
	plan, planErr := c.planOf(k)
	names, nodesErr := c.campaignNodes(o)
	if err := cmp.Or(planErr, nodesErr); err != nil {
		reply.add(false, "", "nothing was started: "+err.Error())
		return
	}
	if o.Verb == OrderReboot && k.At.IsZero() {
		names = c.rebootThoseOut(o, names, reply)
	}
	if len(names) == 0 {
		return
	}
	k.Plan, k.Members = plan, campaign.NewMembers(names)
	switch {
	case o.DryRun:
		c.describeTrial(o, k, reply)
	case !c.makeRoomFor(k):
		reply.add(false, "", fmt.Sprintf("there is room for %d open campaigns, with %d KiB of node names; cancel one first", maxCampaigns, maxCampaignNames>>10))
	default:
		c.notes.CampaignSerial++
		k.ID = campaign.Prefix + strconv.Itoa(c.notes.CampaignSerial)
		c.notes.Campaigns = append(c.notes.Campaigns, k)
		c.campaigns.add(k)
		c.saveNotes()
		reply.Campaign = k.ID
		reply.add(true, k.ID, c.describePace(k)+"; to follow it: nodemend campaigns")
		c.describeObstacles(k, reply)
	}
}

func (c *Core) planOf(k *campaign.Campaign) (*rules.Playbook, error) {
	if k.Verb == OrderReboot {
		return c.policy.ForOrder(OrderReboot, "").ForCampaign(), nil
	}
	return c.policy.ForCampaign(k.Playbook)
}

// campaignNodes refuses the whole order for one wrong name, since a campaign is long and its list is written once.
func (c *Core) campaignNodes(o Order) ([]string, error) {
	names, unknown := c.namedNodes(o)
	if len(unknown) > 0 {
		return nil, errors.New("Slurm does not know " + text.Line(cluster.ListTargets(slices.Values(unknown)), 200)) //nolint:staticcheck // Slurm is a name
	}
	partition := o.Campaign.Partition
	if len(o.Nodes) == 0 && o.Rack == "" {
		names = slices.Clone(c.nodes.Names)
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return partition != "" && !slices.Contains(c.nodes.Node(name).Partitions, partition)
	})
	if len(names) == 0 {
		return nil, fmt.Errorf("none of the nodes is in the partition %.80q", partition)
	}
	return names, nil
}

// rebootThoseOut gives a plain order to the named nodes that are out of service, since their reboot costs no job anything. It returns the others.
func (c *Core) rebootThoseOut(o Order, names []string, reply *Reply) []string {
	scratch := c.limits.Enforced.Scratch()
	return slices.DeleteFunc(names, func(name string) bool {
		isOut := len(o.Nodes) > 0 && !c.inService(name)
		if isOut || (o.DryRun && len(o.Nodes) > 0) {
			c.orderNode(o, name, scratch, reply)
		}
		return isOut
	})
}

func (c *Core) makeRoomFor(k *campaign.Campaign) bool {
	fits := func() bool {
		size := k.Members.Size()
		for _, other := range c.campaigns.all {
			size += other.Members.Size()
		}
		return len(c.campaigns.all) < maxCampaigns && size <= maxCampaignNames
	}
	for _, old := range slices.Clone(c.campaigns.all) {
		if old.Ended() && !fits() {
			c.campaigns.all, c.notes.Campaigns = lists.Without(c.campaigns.all, old), lists.Without(c.notes.Campaigns, old.Campaign)
			c.saveNotes()
		}
	}
	return fits()
}

func (c *Core) describePace(k *campaign.Campaign) string {
	width, words := k.Width(c.plannedLimit()), cmp.Or(k.Playbook, k.Verb)+" on "+text.Count(k.Members.Len(), "node")
	if !k.At.IsZero() {
		words += ", from " + text.Time(k.At)
	}
	if k.Together {
		return words + c.describeTogether(k)
	}
	words += fmt.Sprintf(": one first, then up to %d at once", width)
	if width < k.Width(k.Members.Len()) {
		words += " (the limit planned allows no more)"
	}
	return words + ", until " + text.Count(min(max(1, k.StopAfter), width), "failure")
}

func (c *Core) describeTogether(k *campaign.Campaign) string {
	inService := slices.DeleteFunc(slices.Clone(k.Members.Names()), func(name string) bool { return !c.inService(name) })
	if len(inService) <= c.plannedLimit() {
		return ", all at once"
	}
	return fmt.Sprintf(", but the limit planned lets only %d of those in service be held at once; to hold them all: nodemend approve %s --action drain",
		c.plannedLimit(), cmp.Or(k.ID, "ID"))
}

// describeObstacles names the nodes that could not start now, and returns the others.
func (c *Core) describeObstacles(k *campaign.Campaign, reply *Reply) (free []string) {
	var causes []string
	blocked := map[string][]string{}
	for _, name := range k.Members.Names() {
		why, passes := c.obstacleToMember(&liveCampaign{Campaign: k}, name)
		switch {
		case why == "":
			free = append(free, name)
			continue
		case passes:
			why += ", so it waits"
		default:
			why += ", so it is skipped if that lasts"
		}
		if blocked[why] == nil {
			causes = append(causes, why)
		}
		blocked[why] = append(blocked[why], name)
	}
	for _, why := range causes {
		reply.add(true, cluster.Compress(blocked[why]), why)
	}
	return free
}

// describeTrial answers the dry run of a campaign.
func (c *Core) describeTrial(o Order, k *campaign.Campaign, reply *Reply) {
	reply.add(true, "", "would run "+c.describePace(k))
	reply.add(true, "", "each node: "+describePlan(k.Plan))
	candidates, jobs := c.describeObstacles(k, reply), campaign.JobsByNode(o.Jobs)
	for _, first := range jobs.Next(candidates, 1, 1) {
		reply.add(true, first, "would go first"+c.describeGate(k, first))
	}
	pace := c.paceOf(k)
	e := jobs.Estimate(candidates, pace)
	words := "would take about %s, until %s, if jobs run to their time limits and the work on a node takes %s"
	if k.HasLength() {
		words = "would take at least %s, until %s, if jobs run to their time limits; the other tests add to the %s of load"
	}
	reply.add(true, "", fmt.Sprintf(words, text.Duration(e.End.Sub(pace.From)), text.Time(e.End), text.Duration(pace.PerNode)))
	if e.Unlimited > 0 {
		reply.add(true, "", "that leaves out "+text.Count(e.Unlimited, "node")+" under a job with no time limit")
	}
}

func describePlan(plan *rules.Playbook) string {
	var parts []string
	checks := func(steps []rules.Step) string { return strings.Join(rules.Rung{Do: steps}.Names(), ", ") }
	if len(plan.Triage) > 0 {
		parts = append(parts, "leave it alone if it passes "+checks(plan.Triage))
	}
	if plan.Drain {
		parts = append(parts, "drain", "wait for its jobs")
	}
	if plan.Requeue {
		parts = append(parts, "requeue them after "+text.Duration(plan.JobsWait))
	}
	verify := plan.Verify
	if len(plan.Remedies) > 0 {
		parts = append(parts, plan.Remedies[0].String())
		if own := plan.Remedies[0].Verify; len(own) > 0 {
			verify = own
		}
	}
	return strings.Join(append(parts, "return it if it passes "+checks(verify)), "; ")
}

// describeGate gives the gate's decisions on one node's drain and first rung.
func (c *Core) describeGate(k *campaign.Campaign, name string) (words string) {
	trial := newTrial(name, c.orderFault(requestOf(k)))
	actions := k.Plan.FirstActions()
	if k.Plan.Drain {
		actions = slices.Insert(actions, 0, step.Drain)
	}
	for _, action := range actions {
		words += fmt.Sprintf("; %s (%s)", action, describeDecision(c.consultWith(c.limits.Enforced, trial, action)))
	}
	return words
}
