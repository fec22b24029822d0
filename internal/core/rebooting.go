package core

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
)

// longestReboot bounds the excuse of a reboot that is not seen to end.
const longestReboot = time.Hour

// Rebooting is a node whose alerts may be the doing of nodemend's own reboot, up to Until.
type Rebooting struct {
	Node  cluster.Node
	Until time.Time
}

func (c *Core) noteReboot(inc *incident) {
	if !inc.Reboot.From.IsZero() {
		c.rebooted[inc.Key] = inc
	}
}

// rebooting covers a reboot and the playbook's settle time after it, unless a person is needed first.
func (c *Core) rebooting() []Rebooting {
	var all []Rebooting
	for _, inc := range c.rebooted {
		if inc.Observed || !c.settings.Enforce || inc.Parked != nil || inc.view.State == bus.Attention {
			continue
		}
		until := inc.Reboot.Until.Add(inc.playbook().Settle)
		if inc.Reboot.lasts() {
			until = inc.Reboot.From.Add(longestReboot)
		}
		if node := c.fleet.nodes[inc.view.Node]; inc.isNode() && c.now.Before(until) {
			node.Name = inc.view.Node // Slurm may not have been read yet
			all = append(all, Rebooting{node, c.toWall(until)})
		}
	}
	slices.SortFunc(all, func(a, b Rebooting) int { return cmp.Compare(a.Node.Name, b.Node.Name) })
	return all
}
