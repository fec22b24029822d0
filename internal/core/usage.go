package core

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core/limits"
	"github.com/nodemend/nodemend/internal/step"
)

// This file keeps an incident's part of the limits' counts up to date.

func (c *Core) usageOf(inc *incident) *limits.Usage {
	if inc.observed {
		return c.limits.Observed
	}
	return c.limits.Enforced
}

// heldForFault reports whether the node is held for more than a test. An order counts as a fault here.
func (inc *incident) heldForFault() bool {
	return (inc.hold != nil && !inc.hold.IsLent()) || inc.claims.Held.ForFault()
}

// planned reports whether the incident is only there for an operator's order. A node whose checks
// fail after the order still counts, so that orders which break nodes stop at their limit.
func (inc *incident) planned() bool {
	ordered := slices.ContainsFunc(inc.faults, func(f *fault) bool { return f.Order != nil })
	return ordered && !inc.claims.Held.ForFault() && inc.worst((*fault).needsDrain) == nil
}

// onlyTests reports whether the incident runs a campaign's order that changes nothing. On a node that was out
// of service already, that costs nothing and can break nothing, so it uses no limit. Nor do the faults that wait behind it.
func (inc *incident) onlyTests() bool {
	return (inc.planned() || (inc.lead().Order != nil && !inc.lead().Cleared && !inc.claims.Held.ForFault())) &&
		!slices.ContainsFunc(inc.faults, func(f *fault) bool {
			return f.Order != nil && (f.Order.Campaign == "" || len(f.Plan.Remedies) > 0)
		})
}

// recount brings the counts up to date with the incident.
func (c *Core) recount(inc *incident) {
	var share limits.Share
	free := inc.account.WasOut() && inc.onlyTests()
	if (inc.hold != nil || inc.claims.Held != nil) && !free && inc.view.ClosedAt.IsZero() && inc.isNode() && !c.isGone(inc) {
		grant := inc.account.Grant
		share = c.limits.ShareOf(c.usageOf(inc), limits.Held{
			Node: inc.view.Node, Purpose: inc.heldFor(), CaseOpen: inc.view.Report != "", WasOut: inc.account.WasOut(),
			Rebooting: grant != nil && c.policy.Steps().LimitOf(grant.Action) == step.LimitReboots,
		})
	}
	c.gate.SlotFreedIf(inc.live.share.Become(share))
}

func (inc *incident) heldFor() limits.Purpose {
	switch {
	case !inc.heldForFault():
		return limits.ForTest
	case inc.planned():
		return limits.ForPlannedWork
	}
	return limits.ForFault
}

// isGone reports whether Slurm no longer has the node. A pod can be missing while its host reboots.
func (c *Core) isGone(inc *incident) bool {
	podReboots := inc.hold != nil && inc.hold.Host != "" && inc.rebootUnderWay()
	return c.Ready() && !c.nodes.Has(inc.view.Node) && !podReboots
}

// isOut reports whether the node is out of service already, and would stay so without the drain.
func (c *Core) isOut(inc *incident) bool {
	if inc.hold.IsLent() {
		return inc.lead().sure()
	}
	return inc.hold == nil && isDrainedOrDown(c.nodeOf(inc))
}

func isDrainedOrDown(node cluster.Node) bool { return node.Drain || node.Down || node.Fail }

// useOf is the action as the incident would take it now. A report says that the hardware is faulty,
// so none is planned work.
func (c *Core) useOf(inc *incident, action string) limits.Use {
	// An order that keeps a borrowed node takes a healthy one, which must not count against a fault.
	wasOut := c.isOut(inc) && (!inc.hold.IsLent() || !inc.planned())
	return limits.Use{Action: action, At: c.clock.Now, Free: action == step.Drain && wasOut, Planned: !step.Reports(action) && inc.planned()}
}

func (c *Core) charge(inc *incident, action string) {
	inc.account.Charge(c.usageOf(inc), inc.key, c.useOf(inc, action))
	c.save(inc)
}

// spend notes that the granted action may have happened. Its window counts from now, and not from the decision.
func (c *Core) spend(inc *incident) {
	grant := inc.account.Grant
	if grant == nil {
		return
	}
	inc.account.Redate(c.usageOf(inc), inc.key, c.clock.Now)
	if !grant.Used && step.IsRemedy(grant.Action) {
		c.noteRepair(inc, grant.Action)
	}
	grant.Used = true
	if inc.account.Approval.Action == grant.Action {
		inc.account.Approval = limits.Approval{}
	}
	inc.noteOrderBegun(grant.Action)
	c.save(inc)
}

// refund follows an action that was seen to have no effect. It counts in no limit and no history until it is
// tried again. A reboot that is given up is then no remedy for any alert either.
func (c *Core) refund(inc *incident, givenUp bool) {
	if givenUp {
		inc.evidence.Reboot, inc.hold.Reboot.At = span{}, time.Time{}
	}
	if grant := inc.account.Grant; grant != nil && grant.Used {
		grant.Used = false
		inc.strikeRemedy(grant.Action)
		inc.noteOrderUndone(grant.Action)
		c.save(inc)
	}
}

// inDoubt reports whether the granted action may or may not have happened.
func (inc *incident) inDoubt() bool {
	cl := inc.calls.active()
	return cl != nil && inc.account.Grant != nil && cl.needsGrant() && cl.Progress == step.Maybe
}

// drainsWithRack reports whether the latest use is a drain under the permission of the node's rack.
func (inc *incident) drainsWithRack() bool {
	return inc.claims.Held.ForFault() && len(inc.account.Uses) > 0 && inc.account.Last().Action == step.Drain
}

// keepCharged keeps an action inside its limit's window while it is in doubt, or is a drain that a rack still owes.
// It will be sent without the gate, however long an outage, a pause or a silence holds it up.
func (c *Core) keepCharged(inc *incident) {
	if owed := inc.drainsWithRack() && !inc.drained(); !owed && !inc.inDoubt() {
		return
	}
	window := c.limits.Window(inc.account.Last().Action)
	if window == 0 {
		return
	}
	// With a window of seconds, storing a storm's incidents that often would leave no time to drain them.
	every := max(window/2, 30*time.Second)
	if c.clock.Since(inc.account.Last().At) >= every {
		inc.account.Redate(c.usageOf(inc), inc.key, c.clock.Now)
		c.save(inc)
	}
	c.wakeAt(inc, inc.account.Last().At.Add(every))
}

// dropGrant ends the grant, and with it a hold whose drain was never seen.
func (c *Core) dropGrant(inc *incident) {
	if inc.hold != nil && !inc.hold.Drained {
		inc.hold, inc.view.DrainReason = nil, ""
		c.save(inc)
	}
	if inc.account.Grant != nil {
		c.gate.RetryIf(inc.account.EndGrant(c.usageOf(inc), inc.key))
		c.save(inc)
	}
}
