package core

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core/hold"
	"github.com/nodemend/nodemend/internal/core/inhibit"
	"github.com/nodemend/nodemend/internal/step"
)

// leftoverIncidents tells hold.Leftovers of the open incidents.
type leftoverIncidents struct{ *Core }

func (c leftoverIncidents) Holds(node string) bool {
	inc := c.open[node]
	return inc != nil && inc.hold != nil && !inc.observed
}

func (c leftoverIncidents) LookedAt(node string) time.Time { return c.lookedAt(node) }

func (c leftoverIncidents) TakesOver(node cluster.Node) bool {
	inc := c.open[node.Name]
	if inc == nil || inc.observed || inc.ending != nil || len(inc.faults) == 0 || !inc.playbook().Drain {
		return false
	}
	if inc.adopted(node) == nil && !node.Rebooting {
		c.logf(inc, bus.KindSlurm, "a restart of slurmctld has brought back an earlier drain of nodemend's, which this incident takes over")
		inc.lead().Drain.Adopts = &node.Reason
		c.touch(inc)
	}
	return true
}

func (c leftoverIncidents) Objection(node, write string) string {
	switch inc := c.open[node]; {
	case c.pauses().CoversNode(node):
		return "nodemend is paused"
	case write != step.Undrain:
	case inc != nil && inc.claims.Held != nil:
		return "another incident has a claim on the node"
	case c.silences.Cover(inhibit.Subject{Node: node}):
		return "the node is silenced"
	}
	return ""
}

func (c leftoverIncidents) Warn(words string) { c.warn(words) }

func (c leftoverIncidents) NodeChanged(node string) { c.saveNode(node) }

// noteEndedHold takes a closed incident.
func (c *Core) noteEndedHold(inc *incident) {
	switch v := inc.view; {
	case !inc.isNode() || !inc.holds():
	case v.Outcome == outcomeCancelled || v.Outcome == outcomeGone:
		c.leftovers.Leave(v.Node)
	default:
		c.leftovers.End(v.Node, hold.Ended{
			Write: hold.Write{At: v.ClosedAt, Controller: inc.hold.Write.Controller}, Reason: v.DrainReason, Returned: v.Outcome != outcomeTakenOver,
		})
	}
}

func (c *Core) startRemovals(removals []step.Request) {
	for _, request := range removals {
		request.Checks = c.policy.Checks()
		c.out.Calls = append(c.out.Calls, request)
	}
}

// withdrawRemovals holds back the removals that a new pause or silence objects to. One from this same turn is taken
// off the calls instead, since only a call that is out can be withdrawn.
func (c *Core) withdrawRemovals() {
	for _, id := range c.leftovers.Objected() {
		i := slices.IndexFunc(c.out.Calls, func(call step.Request) bool { return call.ID == id })
		if i < 0 {
			c.out.Withdrawn = append(c.out.Withdrawn, id)
			continue
		}
		c.out.Calls = slices.Delete(c.out.Calls, i, i+1)
		c.leftovers.Answered(id, step.Result{Verdict: step.Again})
	}
}

// leftoverRemoved takes the answer, if it is a removal's.
func (c *Core) leftoverRemoved(a Answer) {
	node, wantPoll := c.leftovers.Answered(a.ID, a.Result)
	if node == "" {
		return
	}
	c.wantPollIf(wantPoll)
	if inc := c.open[node]; inc != nil {
		if a.Node != nil {
			c.nodes.Update(*a.Node)
		}
		c.touch(inc)
	}
	c.startRemovals(c.leftovers.Removals())
}
