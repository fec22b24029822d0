package core

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
)

// This file gives a check what its node should look like, and has the node's peers read first if that is not known.

const (
	// readingsWait is how long a check waits for readings of the node's peers.
	readingsWait = time.Minute
	// Up to nearestPeers are read, peersAtOnce at a time, from within peersReach places in Slurm's order.
	nearestPeers = 64
	peersAtOnce  = 8
	peersReach   = 512
)

// learnLayout takes a node's layout, if one was read. Call it before identify stores the identity that came with it.
func (c *Core) learnLayout(node string, id *bus.Identity, layout *step.Layout) {
	if id != nil && layout != nil {
		c.nodes.Learn(node, *id, layout, c.inService(node))
	}
}

// checksFor gives a call the baselines of the nodes that it may visit.
func (c *Core) checksFor(inc *incident, cl *call, members []string) *step.Checks {
	written := c.policy.Checks()
	if inc.purposeOf(cl) == forRound && !inc.live.toldOfBaseline {
		if source := c.nodes.Baselines.Source(written, inc.view.Node); source != "" {
			inc.live.toldOfBaseline = true
			c.logf(inc, bus.KindPlan, "%s", source)
		}
	}
	return c.nodes.Baselines.Checks(written, slices.Concat([]string{inc.view.Node}, members, cl.Peers)...)
}

// waitForReadings reads a node's neighbours ahead of the survey, if a check needs more of them, and reports
// whether the check must wait for that.
func (c *Core) waitForReadings(inc *incident, cl *call) bool {
	s := &c.patrols.survey
	if c.settings.Survey == 0 || inc.purposeOf(cl) != forRound || cl.Memo != nil || !c.nodes.Baselines.WantsPeers(inc.view.Node) {
		return false
	}
	unread := false
	for _, name := range c.neighbours(inc.view.Node) {
		needed := c.needsSurvey(name)
		if needed && len(s.out) < maxSurveysAtOnce+peersAtOnce {
			c.startSurvey(name)
		}
		unread = unread || needed || s.out[name]
	}
	deadline := cl.StartedAt.Add(readingsWait)
	if !unread || c.clock.Passed(deadline) {
		return false
	}
	c.wakeAt(inc, deadline)
	if !inc.live.awaitsReadings {
		inc.live.awaitsReadings = true
		s.waiting = append(s.waiting, inc.view.ID)
	}
	return true
}

// neighbours gives the nearest nodes in service to which Slurm gives the same resources.
func (c *Core) neighbours(node string) (names []string) {
	all, place, gres := c.nodes.Names, c.nodes.Places[node], c.nodes.Node(node).Gres
	for distance := 1; distance <= peersReach && len(names) < nearestPeers; distance++ {
		for _, i := range []int{place - distance, place + distance} {
			if i >= 0 && i < len(all) && c.inService(all[i]) && c.nodes.Node(all[i]).Gres == gres {
				names = append(names, all[i])
			}
		}
	}
	return names
}

func (c *Core) wakeForReadings() {
	for _, id := range c.patrols.survey.waiting {
		if inc := c.byID[id]; inc != nil {
			inc.live.awaitsReadings = false
			c.touch(inc)
		}
	}
	c.patrols.survey.waiting = nil
}
