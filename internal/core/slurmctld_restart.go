package core

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
)

// noteRestart comes before a poll is taken in.
func (c *Core) noteRestart(poll cluster.Snapshot) {
	if c.Ready() && !poll.ControllerStart.Equal(c.fleet.controllerStart) {
		c.restartSeen = c.now
	}
}

func (c *Core) justRestarted() bool { return c.now.Sub(c.restartSeen) < cluster.SavesWithin }

// doubtDrain follows the answer to a drain. Just after a restart of slurmctld that answer may be
// from the one that crashed, so the drain counts as possibly lost until a poll shows it.
func (c *Core) doubtDrain(inc *incident) {
	if c.justRestarted() {
		inc.Hold.Controller = time.Time{}
		c.out.WantPoll = true
	}
}

// pollAgainAfterRestart asks for another poll if this one could not settle a recent drain.
func (c *Core) pollAgainAfterRestart(inc *incident) {
	if c.justRestarted() && inc.drained() && !inc.Hold.WrittenAt.IsZero() && !inc.Hold.Controller.Equal(c.fleet.controllerStart) {
		c.out.WantPoll = true
	}
}

// watchReservation notices a reservation that a restart of slurmctld has lost. It comes before watchHold.
// On Kubernetes, where the hold has a host, the backend does that.
func (c *Core) watchReservation(inc *incident, reserved []string) {
	if !inc.drained() || inc.Observed || inc.Ending != nil || !inc.Hold.Reserved || inc.Hold.Unreserved || inc.Hold.Host != "" {
		return
	}
	if !inc.Hold.Controller.Equal(c.fleet.controllerStart) && !slices.Contains(reserved, inc.view.Node) {
		c.logf(inc, bus.KindSlurm, "slurmctld has restarted, and does not show the node's reservation")
		inc.Hold.Unreserved = true
	}
}
