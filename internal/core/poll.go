package core

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/step"
)

func (p Poll) applyTo(c *Core) {
	if c.clock.pollInDoubt {
		c.clock.pollInDoubt = false
		c.out.WantPoll = true
		return
	}
	p.Began = earliest(c.toSteady(p.Began), c.now)
	lastBegan := c.fleet.polledAt
	isFirst, before := !c.Ready(), make(map[string]cluster.Node, len(c.open))
	for _, inc := range c.open {
		before[inc.view.Node] = c.fleet.nodes[inc.view.Node]
	}
	for _, warning := range p.Warnings {
		if !slices.Contains(c.fleet.warnings, warning) {
			c.out.Warnings = append(c.out.Warnings, warning)
		}
	}
	c.noteRestart(p.Snapshot)
	if c.fleet.replace(p.Snapshot, func(name string) bool {
		return c.open[name] != nil && p.Began.Before(c.open[name].pollAfter)
	}) {
		c.gate.stirred = true
	}
	c.racks = nil
	c.outdateMachines(lastBegan)
	c.eachOpen(func(inc *incident) {
		if p.Began.Before(inc.pollAfter) {
			c.out.WantPoll = c.out.WantPoll || inc.awaitsPoll
			c.pollAgainAfterRestart(inc)
			return
		}
		if isFirst || c.waitsOnSlurm(inc) || !sameFlags(before[inc.view.Node], c.fleet.nodes[inc.view.Node]) {
			c.touch(inc)
		}
		c.watchReservation(inc, p.Reserved)
		c.watchHold(inc, p.Began)
		c.pollAgainAfterRestart(inc)
		c.watchComeback(inc)
		c.followOthersDrain(inc)
		c.book(inc)
	})
	c.placeUnplaced(p.Began)
	c.raiseOthersDrains()
	c.findOrphans(p.Began)
	c.findLeftovers(p.Snapshot)
	c.sweepMounts()
}

// QuietPoll is a poll for a caller that knows that Slurm shows nothing new, and that no step waits on
// it. Only racks and filesystems then have anything to look at, so its cost does not grow with the fleet.
type QuietPoll struct{}

func (QuietPoll) applyTo(c *Core) {
	c.fleet.polledAt = c.now
	for _, inc := range c.openWide {
		if c.waitsOnSlurm(inc) {
			c.touch(inc)
		}
	}
}

// waitsOnSlurm ends the waits that every poll should look at, and reports whether there were any.
func (c *Core) waitsOnSlurm(inc *incident) bool {
	waited := inc.awaitsPoll || inc.Jobs != nil || !inc.isNode() || (inc.Call != nil && inc.Call.Borrowing != nil)
	inc.awaitsPoll, inc.jobsAreKnown = false, false
	if inc.Call != nil && inc.Call.onPoll {
		inc.Call.due, waited = time.Time{}, true
	}
	if inc.Setback != nil && inc.Setback.Away == step.AwaySlurm {
		inc.Setback.Until, waited = time.Time{}, true
	}
	return c.watchResponse(inc) || waited
}

// watchResponse follows whether Slurm hears the node, and reports whether that changes the plan.
func (c *Core) watchResponse(inc *incident) bool {
	node := c.fleet.nodes[inc.view.Node]
	switch stays := c.staysSilent(inc); {
	case inc.Silent && node.Name != "" && !node.NotResponding && !node.Rebooting && !node.Off:
		c.logf(inc, bus.KindSlurm, "Slurm hears the node again")
		inc.Silent, inc.lead().Doubted = false, true
		inc.forgetIdentity()
	case stays && inc.Parked != nil && inc.Parked.Unreachable:
		c.logf(inc, bus.KindSlurm, "Slurm now hears nothing from the node either")
		inc.Parked = nil
	default:
		return false
	}
	return true
}

// staysSilent reports whether Slurm has heard nothing from the node for as long as a step's retries take.
func (c *Core) staysSilent(inc *incident) bool {
	if !c.fleet.silent(inc.view.Node) {
		inc.silentSince = time.Time{}
		return false
	}
	inc.silentSince = earliest(inc.silentSince, c.now)
	playbook := inc.playbook()
	return c.now.Sub(inc.silentSince) >= playbook.RetryAfter*(1<<playbook.Retries-1)
}
