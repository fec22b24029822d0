package core

import (
	"fmt"
	"maps"
	"slices"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core/campaign"
)

// This file puts the nodes that Slurm has never shown before to the rules, and starts the planned work that those ask for.

// maxKnownBytes keeps Notes within one message.
const maxKnownBytes = 128 << 10

// findNewNodes follows a poll. The nodes that Slurm has when the policy first gets a rule about new nodes are not new.
func (c *Core) findNewNodes() {
	known := c.knownNodes()
	switch {
	case !c.policy.HearsOfNewNodes():
		c.storeKnown(nil)
		return
	case len(known) == 0:
		c.storeKnown(c.nodes.Names)
		return
	}
	var taken []string
	for _, name := range c.nodes.Names {
		if !known[name] && c.takeNewNode(name) {
			taken = append(taken, name)
		}
	}
	if len(taken) > 0 {
		c.storeKnown(slices.AppendSeq(taken, maps.Keys(known)))
	}
}

func (c *Core) knownNodes() map[string]bool {
	if c.polls.known == nil && c.notes.KnownNodes != "" {
		names, _ := cluster.ExpandReadable(c.notes.KnownNodes)
		c.polls.known = make(map[string]bool, len(names))
		for _, name := range names {
			c.polls.known[name] = true
		}
	}
	return c.polls.known
}

// storeKnown stores the names of the known nodes. If they take too much room, it leaves out those that have left
// Slurm. If that is not enough, it stores none, and then no node counts as new.
func (c *Core) storeKnown(names []string) {
	hostlist := cluster.Compress(names)
	if len(hostlist) > maxKnownBytes {
		hostlist = cluster.Compress(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !c.nodes.Has(name) }))
	}
	if len(hostlist) > maxKnownBytes {
		hostlist = ""
		c.warn(fmt.Sprintf("%s cannot be raised: the nodes' names take over %d KiB as a hostlist", cluster.EventNewNode, maxKnownBytes>>10))
	}
	if hostlist != c.notes.KnownNodes {
		c.notes.KnownNodes, c.polls.known = hostlist, nil
		c.saveNotes()
	}
}

// takeNewNode reports whether the node is dealt with. If not, it is still new at the next poll.
func (c *Core) takeNewNode(name string) bool {
	node := c.nodes.Node(name)
	switch {
	case node.Suspendable || (node.Cloud && node.Off):
		return true // power saving starts it for a job, and Slurm may have hidden it until now
	case !c.nodes.IsRunning(name) || node.SlurmdStart.IsZero() || node.Maintenance:
		return false
	}
	return c.matchNewNode(node)
}

// matchNewNode does what the rules say of a new node that is up. It reports false if that has to wait.
func (c *Core) matchNewNode(node cluster.Node) bool {
	name := node.Name
	event := bus.Event{At: c.clock.Wall, Name: cluster.EventNewNode, Status: bus.Firing, Node: name, Summary: "Slurm has never shown the node before"}
	match, err := c.policy.Match(c.subjectOf(sourceSlurm, event))
	switch {
	case match == nil && err == nil: // it is no fault, so nobody need hear of it
	case match == nil || !match.Run:
		c.takeEvent(sourceSlurm, event)
	case c.open[name] != nil && c.open[name].fault(campaignIssue(match.Playbook)) != nil: // a person has started it already
	case c.open[name] != nil || (!node.Available() && !match.Adopt):
		return false
	case !c.settings.Enforce:
		c.warn(fmt.Sprintf("%s is new, so the rule %s would run %s on it", name, match.Rule, match.Playbook.Name))
	default:
		return c.enrol(name, "the rule "+match.Rule, match.Playbook.Name)
	}
	return true
}

// enrol adds the node to the rule's campaign, or opens one. It reports whether there was room.
func (c *Core) enrol(name, by, playbook string) bool {
	for _, k := range c.campaigns.all {
		if k.By == by && k.Playbook == playbook && k.State != campaign.Cancelled && !k.Ended() && k.Members.Size() < maxCampaignNames/maxCampaigns {
			k.Members.Add(name)
			k.due = true
			return true
		}
	}
	var reply Reply
	options := &campaign.Options{Playbook: playbook, Together: true}
	c.openCampaign(Order{Verb: OrderRun, Nodes: []string{name}, Campaign: options, By: by, Reason: "the node is new"}, &reply)
	for _, why := range reply.Refused {
		c.warn(fmt.Sprintf("%s is new, and waits for %s: %s", name, playbook, why))
	}
	return reply.Campaign != ""
}
