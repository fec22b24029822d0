package core

import (
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// question puts together what the gate sees.
func (c *Core) question(inc *incident, action string) rules.Question {
	return c.questionFrom(c.booksOf(inc), inc, action)
}

func (c *Core) questionFrom(b *books, inc *incident, action string) rules.Question {
	lead, planned := inc.lead(), inc.planned()
	all := b.tallyFor("", planned)
	q := rules.Question{
		Now: c.clock.wall.UnixNano(), Action: action,
		Incident: rules.GateIncident{
			ID: inc.view.ID, Issue: lead.Issue, Playbook: lead.Playbook, Rank: lead.Plan.Rank, Labels: lead.Labels,
			Observed: inc.Observed, Scope: inc.view.Scope, ByHand: lead.Hand != nil, Planned: planned,
			Adopts: inc.adopted(c.fleet.nodes[inc.view.Node]) != nil, Reported: inc.view.Report != "",
		},
		History: c.historyOf(inc.view.Node, lead.Labels),
		Node:    rules.GateNode{Name: inc.view.Node, Partitions: []string{}, Rack: inc.view.Rack, Out: c.isOut(inc)},
		Counts: rules.Counts{
			Nodes: c.fleet.poweredUp, OutOfService: all.outOfService, Rebooting: all.rebooting, Borrowed: all.borrowed, Planned: all.planned,
			Available: map[string]int{}, Parts: map[string]rules.PartCounts{},
		},
	}
	if q.Incident.Labels == nil {
		q.Incident.Labels = map[string]string{}
	}
	if inc.isNode() {
		q.Node.Rack = c.rackOf(inc.view.Node)
	}
	c.countInvolved(b, &q.Counts, c.involved(inc, action), planned)

	sizes := map[string]int{}
	for part := range q.Counts.Parts {
		name, isPartition := strings.CutPrefix(part, rules.PartPartition)
		if !isPartition {
			sizes[part] = len(c.rackMembers(strings.TrimPrefix(part, rules.PartRack)))
			continue
		}
		sizes[part], q.Node.Partitions = c.fleet.size[name], append(q.Node.Partitions, name)
		q.Counts.Available[name] = c.fleet.available[name] - b.tallies[part].claimed
		if !planned {
			q.Counts.Available[name] += b.tallies[part].healthy
		} else if inc.isRack() || (inc.Hold != nil && inc.Hold.Lent) {
			// Keeping a borrowed node is judged by what is left once the others are back.
			q.Counts.Available[name] += b.tallies[part].borrowed
		}
	}
	slices.Sort(q.Node.Partitions)
	q.Slurm = c.slurmMetrics(q.Node.Partitions)
	q.Limits = c.policy.Limits.For(c.fleet.poweredUp, sizes)
	q.Counts.Drains = b.usage(step.Drain, "", planned, c.now, q.Limits.Drain.Window())
	q.Counts.Replaces = b.usage(step.Replace, "", planned, c.now, q.Limits.Replace.Window())
	q.Counts.OnNode = c.usesOnNode(b, inc, action, q.Limits)
	if action != step.Reboot && c.isReboot(action) && inc.isNode() {
		q.Reboots = new(c.rebootsOnNode(b, inc, q.Limits))
	}
	return q
}

// tallyFor hides planned work from a fault. Planned work sees both, and so gives way.
func (b *books) tallyFor(part string, planned bool) tally {
	if planned {
		return b.tallies[part].withPlanned()
	}
	return b.tallies[part]
}

// involved lists the nodes that an action is about.
func (c *Core) involved(inc *incident, action string) []string {
	switch {
	case action == step.BorrowNodes:
		return c.lenders(inc)
	case inc.isRack():
		return c.takeable(inc)
	case inc.isFilesystem():
		return nil
	}
	return []string{inc.view.Node}
}

func (c *Core) countInvolved(b *books, counts *rules.Counts, nodes []string, planned bool) {
	for _, node := range nodes {
		own := c.open[node]
		taking := oneIf(own == nil || !own.heldForFault() || (!planned && own.planned()))
		counts.Involved++
		counts.Taking += taking
		counts.Busy += taking * oneIf(c.fleet.nodes[node].Busy)
		for _, part := range c.partsOf(node) {
			sofar, t := counts.Parts[part], b.tallyFor(part, planned)
			counts.Parts[part] = rules.PartCounts{OutOfService: t.outOfService, Rebooting: t.rebooting, Involved: sofar.Involved + 1, Taking: sofar.Taking + taking}
		}
	}
}

func (c *Core) usesOnNode(b *books, inc *incident, action string, limits rules.Allowance) int {
	byHand := inc.lead().Hand != nil
	if action == step.Reboot {
		return c.rebootsOnNode(b, inc, limits)
	}
	// A playbook's own attempts are its author's choice; it is coming back that shows a fix has not lasted.
	from := c.now.Add(-limits.Remedy.Window())
	count := b.usage(action, inc.Key, byHand, c.now, limits.Remedy.Window()).Used
	for _, u := range inc.Uses {
		if u.Action == action && u.At.After(from) && (byHand || !u.Planned) {
			count--
		}
	}
	return count
}
