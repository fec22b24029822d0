package core

import (
	"fmt"
	"slices"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
)

// claim is another incident's hold on this incident's node. Only a node's own incident ever touches
// it in Slurm, so the first hold drains it and the last to go undrains it.
type claim struct {
	By string `json:"by"`
	// Issue goes into the drain's reason, if it is this claim that drains the node.
	Issue string `json:"issue"`
	Fault bool   `json:"fault,omitempty"`
	Test  bool   `json:"test,omitempty"`
}

// claimNode returns the node's incident, with a claim by the parent on it.
func (c *Core) claimNode(parent *incident, node, issue string) *incident {
	member := c.nodeIncident(node)
	if member.Claim == nil {
		member.Claim = &claim{By: parent.view.ID}
		member.Purpose, member.view.Parent = issue, parent.view.ID
		parent.members = append(parent.members, member)
	}
	member.Claim.Issue = issue
	c.save(parent)
	c.touch(member)
	return member
}

// dropClaim ends the claim on the incident's node, from either side.
func (c *Core) dropClaim(inc *incident) {
	if inc.Claim == nil {
		return
	}
	if parent := c.byID[inc.Claim.By]; parent != nil {
		parent.members = without(parent.members, inc)
		c.save(parent)
		c.touch(parent)
	}
	inc.Claim, inc.MovedAt = nil, c.now
	c.save(inc)
	c.book(inc)
	c.touch(inc)
}

func (c *Core) touchClaimant(inc *incident) {
	if inc.Claim != nil && c.byID[inc.Claim.By] != nil {
		c.touch(c.byID[inc.Claim.By])
	}
}

// releaseMembers follows the parent's end. A node that was held for a rack's fault goes back only if
// the rack has passed its checks, or a person has said so.
func (c *Core) releaseMembers(parent *incident) {
	for _, member := range parent.members {
		if member.Claim.Fault && parent.view.Outcome == outcomeCancelled && member.worst(anyFault) == nil {
			c.end(member, outcomeCancelled, fmt.Sprintf("the incident %s was cancelled; the node stays as it is", parent.view.ID))
		}
		c.logf(member, bus.KindPlan, "the incident %s has let go of the node", parent.view.ID)
		c.dropClaim(member)
	}
	parent.members = nil
}

func anyFault(*fault) bool { return true }

// claimComesFirst reports whether the claim needs something of the node before its own faults do.
func (inc *incident) claimComesFirst() bool {
	if inc.Claim == nil {
		return false
	}
	drainsForClaim := inc.Call != nil && inc.Call.Role == roleDrain && inc.Grant == nil
	return inc.Claim.Test || drainsForClaim || (!inc.drained() && inc.Grant == nil && inc.interruptible())
}

// serveClaim drains the node under the parent's leave, and for a test waits until it is idle.
func (c *Core) serveClaim(inc *incident) bool {
	node := c.fleet.nodes[inc.view.Node]
	gone := node.Name == "" || node.Off || node.Maintenance
	switch {
	case inc.Claim.Test && (inc.Parked != nil || (gone && inc.drained())):
		c.logf(inc, bus.KindPlan, "it cannot be lent to the incident %s just now", inc.Claim.By)
		if inc.Claim.Test = false; !inc.Claim.Fault {
			c.dropClaim(inc)
		}
		c.touchClaimant(inc)
		return true
	case inc.interruptible() && !inc.drained() && (gone || node.TakenOut()):
		c.logf(inc, bus.KindSlurm, "the node cannot be held for the incident %s: Slurm shows %s", inc.Claim.By, node)
		c.dropUnstarted(inc)
		c.dropClaim(inc)
		return true
	case inc.Parked != nil:
		c.showParked(inc)
	case inc.Call != nil && (inc.Call.Role == roleDrain || inc.Call.Role == roleJobs):
		return c.drive(inc)
	case !inc.drained():
		if c.dropCall(inc); c.blocked(inc, true) || c.setBack(inc) {
			return false
		}
		inc.Hold = &hold{Issue: inc.Claim.Issue, Lent: !inc.Claim.Fault}
		c.label(inc, inc.Claim.Issue)
		return c.start(inc, ownStep(step.Drain, step.KindAction), roleDrain)
	case !inc.Idle && (inc.Jobs == nil || !inc.jobsAreKnown):
		if c.dropCall(inc); c.setBack(inc) {
			return false
		}
		return c.start(inc, ownStep(step.Jobs, step.KindCheck), roleJobs)
	default:
		c.showClaimed(inc)
	}
	return false
}

// restWithRack follows when only the rack's fault holds the node, which its reason should then say.
func (c *Core) restWithRack(inc *incident) bool {
	if inc.Call != nil && inc.Call.Role == roleRelabel && inc.Parked == nil {
		return c.drive(inc)
	}
	c.dropUnstarted(inc)
	if inc.drained() && inc.Hold.Issue != inc.Claim.Issue && inc.Parked == nil && c.obstacle(inc, true) == nil && !c.setBack(inc) {
		return c.relabel(inc, inc.Claim.Issue)
	}
	c.showClaimed(inc)
	return false
}

func (c *Core) showClaimed(inc *incident) {
	s := status{state: bus.Waiting, ownDeadline: true, next: "see nodemend explain " + inc.Claim.By}
	switch {
	case !inc.Claim.Test:
		s.reason = "it is held with its rack, by the incident " + inc.Claim.By
	case inc.Jobs != nil:
		s.reason = fmt.Sprintf("the incident %s has borrowed it for a test, which waits for %s", inc.Claim.By, inc.Jobs.Summary)
	default:
		s.reason = fmt.Sprintf("the incident %s has borrowed it for a test", inc.Claim.By)
	}
	c.show(inc, s)
}

// endLoan follows a test. A fault that came meanwhile may keep the node if the gate allows its drain
// now. Otherwise the node goes back and the fault waits like any other, unless it is a sure one.
func (c *Core) endLoan(inc *incident) bool {
	if inc.Call != nil && inc.Call.Role == roleJobs {
		c.dropCall(inc)
	}
	inc.Jobs = nil
	if rack := c.open[rackKey(c.rackOf(inc.view.Node))]; rack != nil && rack.drained() && !rack.Observed && rack.Ending == nil {
		c.holdWithRack(rack, inc.view.Node)
		inc.Hold.Disturbed = true // the rack's checks have begun without it
		return true
	}
	f := inc.worst(func(f *fault) bool { return f.isOpen() && !f.SetOff && f.Plan.Drain && len(f.Plan.Triage) == 0 })
	if f == nil || (inc.Hold.Refused && !f.sure()) || !inc.interruptible() {
		return c.undrain(inc)
	}
	if c.dropCall(inc); !c.blocked(inc, true) {
		inc.Lead = f.Issue
		c.ask(inc, step.Drain)
	}
	return false
}

// keepForFault turns a hold for a test into one for the lead, whose drain the gate has just allowed.
func (c *Core) keepForFault(inc *incident) {
	c.spend(inc)
	inc.Hold.Lent, inc.Hold.Since, inc.lead().Led = false, c.now, true
	c.cover(inc, c.now)
	c.enter(inc, phaseConfirm)
}

// membersOf lists the nodes that a rack's checks are about: those it holds, or else all that are up.
func (c *Core) membersOf(inc *incident) []string {
	if !inc.isRack() {
		return nil
	}
	if !inc.drained() || inc.Observed {
		return slices.Clone(c.rackMembers(inc.view.Rack))
	}
	var names []string
	for _, member := range inc.members {
		// One with a fault of its own kind answers to its own checks.
		if member.drained() && !member.hasOwnWork() {
			names = append(names, member.view.Node)
		}
	}
	return names
}

// hasOwnWork reports whether the node has a fault that is no part of a group.
func (inc *incident) hasOwnWork() bool {
	relabels := inc.Call != nil && inc.Call.Role == roleRelabel
	return (!inc.interruptible() && !relabels) || inc.Parked != nil || inc.worst(func(f *fault) bool { return f.Parent == "" }) != nil
}
