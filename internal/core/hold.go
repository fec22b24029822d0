package core

import (
	"fmt"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// hold is an incident's claim on its node. It counts from the moment the gate allows the drain.
type hold struct {
	Drained bool `json:"drained,omitempty"`
	// Issue is the one that the reason in Slurm names.
	Issue string `json:"issue"`
	// Controller is the start of the slurmctld that last showed the drain.
	Controller time.Time `json:"controller,omitzero"`
	// Reserved is set before the reservation is asked for, so that one is never left behind.
	Reserved bool `json:"reserved,omitempty"`
	// RebootAt is set for as long as a reboot's timeout could still cost the node its drain.
	RebootAt time.Time `json:"reboot_at,omitzero"`
	// Away: the node was last seen powered down, or not at all.
	Away bool `json:"away,omitempty"`
}

func ownStep(name string, kind step.Kind) rules.Step {
	return rules.Step{Name: name, Spec: step.Spec{Kind: kind}}
}

// label sets the reason that the next drain gives Slurm.
func (c *Core) label(inc *incident) {
	inc.view.DrainReason = fmt.Sprintf("%s_%s %s", inc.lead().Issue, c.now.Format("20060102"), cluster.Tag)
}

// watchHold compares a poll with what the incident believes. This is the one place that tells a
// person's doing from Slurm's.
func (c *Core) watchHold(inc *incident, began time.Time) {
	if !inc.drained() || inc.Observed || inc.Ending != nil || inc.Upkeep != nil || inc.undraining() {
		return
	}
	node, present := c.fleet.nodes[inc.view.Node]
	updated := *inc.Hold
	updated.Away = !present || node.Off
	switch cause := c.causeOfLoss(inc.Hold, node); {
	case !present:
	case node.Held():
		updated.Controller = c.fleet.controllerStart
		if !node.Rebooting && !inc.Reboot.Until.IsZero() {
			updated.RebootAt = time.Time{}
		}
		c.cover(inc, began)
	case cause != "":
		c.logf(inc, bus.KindSlurm, "the drain was lost to %s: Slurm shows %s; it is put back", cause, node)
		inc.Upkeep, inc.Idle = c.newCall(inc, ownStep(step.Redrain, step.KindAction), roleUpkeep), false
		c.touch(inc)
	case node.TakenOut():
		c.end(inc, outcomeTakenOver, fmt.Sprintf("somebody else has taken the node over: Slurm shows %s", node))
	default:
		c.end(inc, outcomeTakenOver, "somebody resumed the node")
	}
	if updated != *inc.Hold {
		*inc.Hold = updated
		c.save(inc)
	}
}

// causeOfLoss explains a missing flag or tag that is no person's doing, and otherwise gives "".
func (c *Core) causeOfLoss(h *hold, node cluster.Node) string {
	switch {
	case node.TakenBySomeone():
		return ""
	case node.Off || h.Away:
		return "power saving"
	case node.Down && node.Tagged():
		return "a reboot that outlasted ResumeTimeout"
	case (node.Down || node.Drain) && node.AutomaticReason():
		return "Slurm or the cloud's tooling"
	case !h.RebootAt.IsZero() && c.fleet.resumeTimeout > 0 && node.SlurmdStart.After(h.RebootAt.Add(c.fleet.resumeTimeout)):
		return "a boot that ended after ResumeTimeout"
	case !h.Controller.Equal(c.fleet.controllerStart):
		return "a restart of slurmctld"
	}
	return ""
}

// cover marks the alerts that came no later than the moment as this incident's own.
func (c *Core) cover(inc *incident, moment time.Time) {
	for _, f := range inc.Faults {
		for i, a := range f.Alerts {
			if a.Fresh && !a.Seen.After(moment) {
				f.Alerts[i].Fresh = false
				c.save(inc)
			}
		}
	}
}

// held records that Slurm has just shown the node drained under our reason.
func (c *Core) held(inc *incident) {
	inc.Hold.Drained, inc.Hold.Controller = true, c.fleet.controllerStart
	c.cover(inc, c.now)
}
