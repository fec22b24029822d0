package core

import (
	"fmt"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core/explain"
	"github.com/nodemend/nodemend/internal/core/hold"
	"github.com/nodemend/nodemend/internal/lib/lists"
	"github.com/nodemend/nodemend/internal/step"
)

// A rack or a test holds a node by a claim on that node's own incident. This file has both sides of that.

// claims is an incident's part in claims, on either side.
type claims struct {
	// Held is another incident's claim on this one's node.
	Held *hold.Claim `json:"held,omitempty"`
	// Purpose stands in for the issue of an incident that was opened by a claim, with no fault.
	Purpose string `json:"purpose,omitempty"`
	// Spared lists the nodes that somebody took back from one of this incident's tests.
	Spared []string `json:"spared,omitempty"`
	// Outcome is what the last test that had a claim on the node has left for it.
	Outcome *leftOutcome `json:"outcome,omitempty"`

	// members are the incidents whose nodes this one has a claim on.
	members []*incident
}

// onLoan reports whether the node is drained only for a test.
func (inc *incident) onLoan() bool { return inc.drained() && inc.hold.IsLent() }

// claimNode returns the node's incident, with a claim by the parent on it.
func (c *Core) claimNode(parent *incident, node, issue string) *incident {
	member := c.nodeIncident(node)
	if member.claims.Held == nil {
		member.claims.Held = &hold.Claim{By: parent.view.ID}
		member.claims.Purpose, member.view.Parent = issue, parent.view.ID
		parent.claims.members = append(parent.claims.members, member)
	}
	member.claims.Held.Issue = issue
	c.save(parent)
	c.touch(member)
	return member
}

// claimant returns the incident that has a claim on this one's node, or nil.
func (c *Core) claimant(inc *incident) *incident {
	if inc.claims.Held == nil {
		return nil
	}
	return c.byID[inc.claims.Held.By]
}

func (c *Core) touchClaimant(inc *incident) {
	if parent := c.claimant(inc); parent != nil {
		c.touch(parent)
	}
}

// dropClaim ends the claim on the incident's node, from either side.
func (c *Core) dropClaim(inc *incident) {
	if inc.claims.Held == nil {
		return
	}
	if parent := c.claimant(inc); parent != nil {
		parent.claims.members = lists.Without(parent.claims.members, inc)
		c.save(parent)
		c.touch(parent)
	}
	inc.claims.Held, inc.run.MovedAt = nil, c.clock.Now
	c.save(inc)
	c.recount(inc)
	c.touch(inc)
}

// endTest takes a test's part out of the claim on the node. A rack's fault may go on holding it.
func (c *Core) endTest(inc *incident) {
	inc.claims.Held.Test = false
	if !inc.claims.Held.Fault {
		c.dropClaim(inc)
	}
}

// releaseMembers follows the parent's end. A node that was held for a rack's fault goes back only if
// the rack has passed its checks, or a person has said so.
func (c *Core) releaseMembers(parent *incident) {
	for _, member := range parent.claims.members {
		if member.claims.Held.Fault && parent.view.Outcome == outcomeCancelled && member.allCleared() {
			c.end(member, outcomeCancelled, fmt.Sprintf("the incident %s was cancelled; the node stays as it is", parent.view.ID))
		}
		c.logf(member, bus.KindPlan, "the incident %s has let go of the node", parent.view.ID)
		c.dropClaim(member)
	}
	parent.claims.members = nil
}

// hasOwnWork reports whether the node has a fault that is no part of a group.
func (inc *incident) hasOwnWork() bool {
	acting := !inc.interruptible() && !inc.calls.runs(step.Relabel)
	return acting || inc.isStopped() || inc.worst(func(f *fault) bool { return f.Group.Parent == "" }) != nil
}

// serveClaim does what a claim needs of the node before its own faults get their turn: the drain, under
// the parent's permission, and for a test the wait until it is idle.
func (c *Core) serveClaim(inc *incident) progress {
	claim, ownDrain := inc.claims.Held, inc.account.Grant != nil
	needsDrain := !ownDrain && (inc.calls.runs(step.Drain) || (!inc.drained() && inc.interruptible()))
	switch {
	case claim != nil && (claim.Test || needsDrain):
		if c.refuseClaim(inc, claim) {
			return moved
		}
		return c.holdForClaim(inc, claim)
	case inc.onLoan():
		return c.endLoan(inc)
	}
	return nothing
}

// refuseClaim ends a claim that the node cannot serve, and reports whether it did.
func (c *Core) refuseClaim(inc *incident, claim *hold.Claim) bool {
	node := c.nodeOf(inc)
	gone := c.nodes.OutOfReach(inc.view.Node)
	switch {
	case claim.Test && (inc.isStopped() || (gone && inc.drained())):
		c.logf(inc, bus.KindPlan, "it cannot be lent to the incident %s just now", claim.By)
		c.endTest(inc)
		c.touchClaimant(inc)
	case inc.interruptible() && !inc.drained() && (gone || node.TakenOut()):
		c.logf(inc, bus.KindSlurm, "the node cannot be held for the incident %s: Slurm shows %s", claim.By, node)
		c.dropUnstarted(inc)
		c.dropClaim(inc)
	default:
		return false
	}
	return true
}

func (c *Core) holdForClaim(inc *incident, claim *hold.Claim) progress {
	switch {
	case inc.isStopped():
		return c.wait(inc, c.stopWait(inc))
	case inc.calls.runs(step.Drain) || inc.calls.runs(step.Jobs):
		return c.drive(inc)
	case !inc.drained():
		return c.drainForClaim(inc, claim)
	case !inc.jobs.Idle && inc.jobs.needLook():
		c.dropCall(inc)
		if c.waitIfBackingOff(inc) {
			return waiting
		}
		return c.lookAtJobs(inc)
	}
	return c.wait(inc, inc.claimWait())
}

func (c *Core) drainForClaim(inc *incident, claim *hold.Claim) progress {
	c.dropCall(inc)
	if c.waitIfBlocked(inc, acts) || c.waitIfBackingOff(inc) {
		c.touchClaimant(inc) // which may let go of its nodes
		return waiting
	}
	loan := hold.Lent
	if claim.Fault {
		loan = hold.NotLent
	}
	c.beginHold(inc, claim.Issue, loan)
	inc.hold.Disturbed = claim.Fault && c.claimant(inc).run.workingState() != draining // the rack's checks have begun without it
	return c.start(inc, ownStep(step.Drain))
}

// restWithRack is the wait of a node that only its rack's fault still holds. It first puts that fault into the reason.
func (c *Core) restWithRack(inc *incident) progress {
	if inc.calls.runs(step.Relabel) && !inc.isStopped() {
		return c.drive(inc)
	}
	c.dropUnstarted(inc)
	issue := inc.claims.Held.Issue
	if inc.drained() && inc.hold.Issue != issue && !inc.isStopped() && c.obstacle(inc, acts) == nil && !c.waitIfBackingOff(inc) {
		return c.relabel(inc, issue)
	}
	return c.wait(inc, inc.claimWait())
}

func (inc *incident) claimWait() explain.Wait {
	switch claim := inc.claims.Held; {
	case !claim.Test:
		return explain.WithRack(claim.By)
	case inc.jobs.Wait != nil:
		return explain.Borrowed(claim.By, inc.jobs.Wait.Summary)
	default:
		return explain.Borrowed(claim.By, "")
	}
}

// endLoan follows a test. A fault that came meanwhile may keep the node if the gate allows its drain
// now. Otherwise the node goes back and the fault waits like any other, unless it is a sure one.
func (c *Core) endLoan(inc *incident) progress {
	if inc.calls.runs(step.Jobs) {
		c.dropCall(inc)
	}
	inc.jobs.Wait = nil
	if rack := c.heldRack(c.nodes.RackOf(inc.view.Node)); rack != nil {
		rackScope{c, rack}.hold(inc.view.Node)
		inc.hold.Disturbed = true // the rack's checks have begun without it
		return moved
	}
	f := inc.worst(func(f *fault) bool { return f.isOpen() && !f.MaybeOurDoing && f.Plan.Drain && len(f.Plan.Triage) == 0 })
	if f == nil || (inc.hold.Loan == hold.LentOnly && !f.sure()) || !inc.interruptible() {
		return c.undrainNode(inc)
	}
	c.dropCall(inc)
	if c.waitIfBlocked(inc, acts) {
		return waiting
	}
	inc.run.Lead = f.Issue
	return c.ask(inc, step.Drain)
}

// keepLoanForFault turns a hold for a test into one for the lead, whose drain the gate has just allowed.
func (c *Core) keepLoanForFault(inc *incident) {
	c.spend(inc)
	inc.hold.Loan, inc.hold.Since = hold.NotLent, c.clock.Now
	inc.lead().Led = true
	c.cover(inc, c.clock.Now)
	c.enter(inc, confirming)
}
