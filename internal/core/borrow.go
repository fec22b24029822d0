package core

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core/explain"
	"github.com/nodemend/nodemend/internal/core/inhibit"
	"github.com/nodemend/nodemend/internal/core/limits"
	"github.com/nodemend/nodemend/internal/lib/lists"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

// This file gets a test the other nodes that it asks for, and gives them back.

// borrowing is a step's request for peers, from when it is made until they are all drained and idle.
type borrowing struct {
	step.Borrow
	Since time.Time `json:"since"`
	// Nodes is set once the gate has allowed it.
	Nodes []string `json:"nodes,omitempty"`
}

func (inc *incident) hasOnLoan(member *incident) bool {
	return member != nil && member.claims.Held.ForTest() && member.claims.Held.By == inc.view.ID && member.ending == nil
}

// borrow gets the step all of its peers, or none by the playbook's deadline for jobs.
func (c *Core) borrow(inc *incident, cl *call) progress {
	b := cl.Borrowing
	if b.SameStep {
		return c.meet(inc, cl)
	}
	pending := c.reviewLoan(inc, b)
	deadline := b.Since.Add(inc.playbook().JobsWait)
	words := explain.Peers{Step: cl.Step.Name, Deadline: c.clock.ToWall(deadline)}
	switch chosen, late := len(b.Nodes) > 0, c.clock.Passed(deadline); {
	case chosen && len(pending) == 0:
		cl.Peers = append(cl.Peers, b.Nodes...)
		cl.Borrowing, cl.Wanted = nil, step.Pass
		inc.run.MovedAt = c.clock.Now
		c.save(inc)
		return moved
	case !chosen && b.Rack && c.nodes.PolledAt.Before(b.Since) && !late:
		// A job that started since the last poll would let a busy rack go without its approval.
		c.out.WantPoll = true
		return c.wait(inc, words.Polling().Till(deadline))
	case !chosen && len(c.lenders(inc)) > 0:
		return c.ask(inc, step.BorrowNodes)
	case late:
		c.logf(inc, bus.KindPlan, "%s did not get its nodes within %s", cl.Step.Name, text.Duration(inc.playbook().JobsWait))
		cl.Borrowing, cl.Wanted = nil, step.Unknown
		return moved
	case !chosen:
		return c.wait(inc, words.NoneFree().Till(deadline))
	}
	busy := slices.DeleteFunc(pending, func(node string) bool { return c.open[node].jobs.Wait == nil })
	return c.wait(inc, words.NotReady(busy).Till(deadline))
}

// reviewLoan drops the nodes that were taken back, and returns those that are not yet drained and idle.
func (c *Core) reviewLoan(inc *incident, b *borrowing) (pending []string) {
	for _, node := range b.Nodes {
		if member := c.open[node]; !inc.hasOnLoan(member) {
			inc.claims.Spared = append(inc.claims.Spared, node)
			b.Nodes = lists.Without(b.Nodes, node)
			c.save(inc)
		} else if !member.drained() || !member.jobs.Idle {
			pending = append(pending, node)
		}
	}
	if len(pending) == 1 && !b.Rack && c.open[pending[0]].jobs.Wait != nil {
		if better := c.lenders(inc); len(better) > 0 && !c.nodes.Node(better[0]).Busy {
			b.Nodes, pending = nil, nil // an idle node will do sooner
		}
	}
	return pending
}

// lenders picks the nodes that the incident's step would borrow now.
func (c *Core) lenders(inc *incident) []string {
	b := inc.calls.active().Borrowing
	if !b.Rack {
		return c.bestPartner(inc, b)
	}
	return slices.DeleteFunc(c.suspects.First(c.nodes.RackMembers(inc.view.Rack)), func(name string) bool {
		member, node := c.open[name], c.nodes.Node(name)
		held := slices.Contains(inc.claims.members, member) && member.drained() && !member.hasOwnWork() && !node.NotResponding && !node.Maintenance
		return !held && !c.canLend(inc, b, name)
	})
}

func (c *Core) canLend(inc *incident, b *borrowing, name string) bool {
	return c.inService(name) && !slices.Contains(inc.claims.Spared, name) && !slices.Contains(b.Avoid, name) &&
		!c.silences.Cover(inhibit.Subject{Node: name}) && !c.pauses().SinglesOut(name, inc.playbook().Name)
}

// bestPartner gives one node like the incident's own, or none. It prefers one that is no suspect, since a partner
// must be good; then an idle one, and then one in the same rack.
func (c *Core) bestPartner(inc *incident, b *borrowing) (best []string) {
	own, rack := c.nodeOf(inc), c.nodes.RackOf(inc.view.Node)
	bestScore := -1
	for _, name := range c.nodes.Names {
		node, inRack := c.nodes.Node(name), rack != "" && c.nodes.RackOf(name) == rack
		score := 0
		if !c.suspects.Has(name) {
			score += 4
		}
		if !node.Busy {
			score += 2
		}
		if inRack {
			score++
		}
		if score > bestScore && c.canLend(inc, b, name) && alike(own, node) && (inRack || rack == "" || !b.SameRack) {
			best, bestScore = []string{name}, score
		}
	}
	return best
}

func alike(a, b cluster.Node) bool {
	return a.Gres == b.Gres && slices.ContainsFunc(a.Partitions, func(p string) bool { return slices.Contains(b.Partitions, p) })
}

// takeLoan claims the nodes that the gate has just allowed.
func (c *Core) takeLoan(inc *incident) {
	cl := inc.calls.active()
	b := cl.Borrowing
	b.Nodes, b.Since = c.lenders(inc), c.clock.Now
	inc.account.Approval = limits.Approval{}
	c.logf(inc, bus.KindPlan, "%s borrows %s", cl.Step.Name, cluster.Compress(b.Nodes))
	if b.Rack && !inc.drained() {
		c.charge(inc, step.BorrowNodes)
	}
	for _, node := range b.Nodes {
		member := c.open[node]
		if member == nil {
			member = c.claimNode(inc, node, "test_"+inc.lead().Issue)
		}
		c.touch(member)
		c.gate.Leave(&member.live.ticket) // what it has asked for may be the call that is dropped here
		c.dropUnstarted(member)
		member.claims.Held.Test = true
		member.jobs.Idle, member.jobs.Wait = false, nil
		c.logf(member, bus.KindPlan, "the incident %s on %s borrows the node for %s", inc.view.ID, inc.view.Target(), cl.Step.Name)
		c.recount(member)
	}
}

// releaseUnused gives back the borrowed nodes that the incident's call no longer names. So no step can keep one after
// it has ended, even by a crash.
func (c *Core) releaseUnused(inc *incident) {
	var needed []string
	if cl := inc.calls.active(); cl != nil {
		needed = slices.Concat(cl.Peers, cmp.Or(cl.Borrowing, &borrowing{}).Nodes)
	}
	for _, member := range inc.claims.members {
		if !member.claims.Held.Test || slices.Contains(needed, member.view.Node) {
			continue
		}
		c.logf(member, bus.KindPlan, "the test needs the node no more")
		member.jobs.Wait = nil
		c.endTest(member)
		c.touch(member)
	}
}

// inOneRack reports whether the node and its peers are known to share a rack, and its interconnect.
func (c *Core) inOneRack(inc *incident, peers []string) bool {
	if !c.nodes.Linked(append([]string{inc.view.Node}, peers...)) {
		return false
	}
	rack := c.nodes.RackOf(inc.view.Node)
	return inc.isRack() || (rack != "" && !slices.ContainsFunc(peers, func(peer string) bool { return c.nodes.RackOf(peer) != rack }))
}
