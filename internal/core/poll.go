package core

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/times"
	"github.com/nodemend/nodemend/internal/step"
)

// Poll is one reading of the whole cluster.
type Poll struct{ cluster.Snapshot }

// polls is what the core keeps from one poll to the next, beyond the inventory.
type polls struct {
	// inDoubt is set if the next poll may have begun before a step of the clock, so that its age is not known.
	inDoubt bool
	// dropped is set from such a poll until the next. The gate waits meanwhile, since the counts may be old.
	dropped bool
	// othersDrains holds the reasons of other people's drains that have been put to the rules.
	othersDrains map[string]string
	// orphans are drained under our tag with no incident to return them.
	orphans []string
	// known is Notes.KnownNodes as a set, or nil until it is needed.
	known map[string]bool
}

func (p Poll) applyTo(c *Core) {
	c.polls.dropped = c.polls.inDoubt
	if c.polls.dropped {
		c.polls.inDoubt, c.out.WantPoll = false, true
		c.notePoweredDown(p.Nodes)
		return
	}
	p.Began = times.Earliest(c.clock.ToSteady(p.Began), c.clock.Now)
	isFirst, before := !c.Ready(), make(map[string]cluster.Node, len(c.open))
	for _, inc := range c.open {
		before[inc.view.Node] = c.nodeOf(inc)
	}
	for _, warning := range p.Warnings {
		if !slices.Contains(c.nodes.Warnings, warning) {
			c.warn(warning)
		}
	}
	c.gate.RetryIf(c.nodes.TakePoll(p.Snapshot, func(node string) bool { return p.Began.Before(c.lookedAt(node)) }))
	c.nodes.PruneBaselines(func(node string) bool { return c.open[node] != nil })
	c.scheduleSurvey()
	c.recoveries.polled()
	c.campaigns.polled()
	c.eachOpen(func(inc *incident) {
		c.polled(inc, p.Snapshot, isFirst, before[inc.view.Node])
	})
	c.reviewUnhandled() // a poll follows each new policy
	c.placeUnplaced(p.Began)
	c.findNewNodes()
	c.raiseOthersDrains()
	c.findOrphans(p.Began)
	c.startRemovals(c.leftovers.Find(p.Snapshot))
	c.windowsPolled(p)
	c.sweepNext()
	c.reviewInspections()
	c.startIdleTests()
}

// lookedAt is when a step last read the node back, and zero if it has no incident.
func (c *Core) lookedAt(node string) time.Time {
	if inc := c.open[node]; inc != nil {
		return inc.live.pollAfter
	}
	return time.Time{}
}

// polled shows the poll to one incident. before is its node as it was ahead of the poll.
func (c *Core) polled(inc *incident, poll cluster.Snapshot, isFirst bool, before cluster.Node) {
	// After a restart of slurmctld, polls follow each other until one has shown each recent drain.
	defer func() { c.wantPollIf(c.nodes.JustRestarted() && inc.hold.InDoubt(c.nodes)) }()
	if poll.Began.Before(inc.live.pollAfter) {
		c.wantPollIf(inc.live.awaitsPoll)
		return
	}
	if isFirst || c.endWaitsForPoll(inc) || !sameFlags(before, c.nodeOf(inc)) {
		c.touch(inc)
	}
	if inc.isNode() && !inc.view.FreeAt.IsZero() && !c.nodeOf(inc).Busy {
		inc.view.FreeAt = time.Time{}
		c.save(inc)
	}
	c.reconcile(inc, poll)
	c.watchHost(inc)
	c.followOthersDrain(inc)
	c.recount(inc)
}

func sameFlags(a, b cluster.Node) bool {
	return a.Name == b.Name && a.Reason == b.Reason && a.Available() == b.Available() && a.TakenOut() == b.TakenOut() &&
		a.Busy == b.Busy && a.Down == b.Down && a.Off == b.Off && a.Maintenance == b.Maintenance && slices.Equal(a.Partitions, b.Partitions)
}

// QuietPoll is a poll for a caller that knows that Slurm shows nothing new, and that no step waits on
// it. Only racks and filesystems then have anything to look at, so its cost does not grow with the fleet.
type QuietPoll struct{}

func (QuietPoll) applyTo(c *Core) {
	c.nodes.PolledAt, c.polls.dropped = c.clock.Now, false
	c.campaigns.polled()
	for _, inc := range c.openWide {
		if c.endWaitsForPoll(inc) {
			c.touch(inc)
		}
	}
}

// endWaitsForPoll ends the waits that every poll should look at, and reports whether there were any.
func (c *Core) endWaitsForPoll(inc *incident) bool {
	cl := inc.calls.active()
	waited := inc.live.awaitsPoll || inc.jobs.Wait != nil || inc.jobs.seeksAtPoll || !inc.isNode() || (cl != nil && cl.Borrowing != nil)
	inc.live.awaitsPoll, inc.jobs.current, inc.jobs.seeksAtPoll = false, false, false
	if cl != nil && cl.flight.onPoll {
		cl.flight.due, waited = time.Time{}, true
	}
	if b := inc.run.Backoff; b.unreachable() == step.AwaySlurm {
		b.Until, waited = time.Time{}, true
	}
	return c.watchResponse(inc) || waited
}

// watchResponse follows whether Slurm hears the node, and reports whether that changes the run.
func (c *Core) watchResponse(inc *incident) bool {
	c.trackUnresponsive(inc)
	switch {
	case inc.evidence.Dead && c.nodes.IsRunning(inc.view.Node):
		c.logf(inc, bus.KindSlurm, "Slurm hears the node again")
		inc.evidence.Dead, inc.lead().Evidence.MayBeGone = false, true
		inc.forgetIdentity()
	case inc.isStopped() && inc.run.Stop.Unreachable && c.staysUnresponsive(inc):
		c.logf(inc, bus.KindSlurm, "Slurm now hears nothing from the node either")
		inc.run.unstop()
	default:
		return false
	}
	return true
}

// findOrphans lists the nodes that are drained under our tag with no incident to return them: one
// was cancelled, slurmctld lost a resume, or the store was lost.
func (c *Core) findOrphans(pollBegan time.Time) {
	var orphans []string
	for _, name := range c.nodes.Names {
		if !c.nodes.Node(name).Held() || c.open[name] != nil {
			continue
		}
		// A poll that began before an incident closed may still show its drain.
		if m := c.memories.byKey[name]; m == nil || !pollBegan.Before(m.closedAt) || slices.Contains(c.polls.orphans, name) {
			orphans = append(orphans, name)
		}
	}
	if len(orphans) > len(c.polls.orphans) {
		c.warn("drained under nodemend's tag with no open incident: " + cluster.Compress(orphans))
	}
	c.polls.orphans = orphans
}
