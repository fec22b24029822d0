package core

import (
	"fmt"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// hold is an incident's drain of its node. It counts from the moment the gate allows the drain.
type hold struct {
	Drained bool `json:"drained,omitempty"`
	// Lent: it is held only for a test, outside the fault limits. Refused: a fault that came
	// meanwhile was not allowed to keep it.
	Lent    bool      `json:"lent,omitempty"`
	Refused bool      `json:"refused,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	// Awake is set before power saving is told to leave the node alone; Sleepy once that has failed.
	Awake  bool `json:"awake,omitempty"`
	Sleepy bool `json:"sleepy,omitempty"`
	// Unnoted: Slurm was not there to take the note for the node's jobs.
	Unnoted bool `json:"unnoted,omitempty"`
	// Requeued: its lingering jobs have had their one requeue by policy.
	Requeued bool `json:"requeued,omitempty"`
	// Issue is the one that the reason in Slurm names.
	Issue string `json:"issue"`
	// WrittenAt is set until a poll shows the drain well after it was made; until then a crash of
	// slurmctld can lose it. Controller is the start of the slurmctld that last showed it.
	WrittenAt  time.Time `json:"written_at,omitzero"`
	Controller time.Time `json:"controller,omitzero"`
	// Reserved is set before the reservation is asked for, so that one is never left behind.
	Reserved bool `json:"reserved,omitempty"`
	// Unreserved: a restart of slurmctld has lost the reservation, and it has not been made again.
	Unreserved bool `json:"unreserved,omitempty"`
	// Guarded: a reported node has its reservation, or Slurm has refused it.
	Guarded bool `json:"guarded,omitempty"`
	// RebootAt is set for as long as a reboot's timeout could still cost the node its drain.
	RebootAt time.Time `json:"reboot_at,omitzero"`
	// SlurmdStart is that of the last slurmd under which the drain was seen, while RebootAt is set.
	SlurmdStart time.Time `json:"slurmd_start,omitzero"`
	// Moved is set from the start of a deallocation until a poll shows the drain after it.
	Moved bool `json:"moved,omitempty"`
	// Disturbed: it has been away or in maintenance while held.
	Disturbed bool `json:"disturbed,omitempty"`
	// Lost: the timeline already says that the drain is missing.
	Lost bool `json:"lost,omitempty"`
	// Away: the node was seen powered down, or not at all, and has not been seen up and drained since.
	Away bool `json:"away,omitempty"`
	// Registration is the reason that Slurm showed when it last rejected slurmd's registration.
	Registration string `json:"registration,omitempty"`
	// Host is where the node's pod was last seen, if it is one.
	Host string `json:"host,omitempty"`
}

func ownStep(name string, kind step.Kind) rules.Step {
	return rules.Step{Name: name, Spec: step.Spec{Kind: kind}}
}

// label sets the reason that the next drain gives Slurm.
func (c *Core) label(inc *incident, issue string) {
	inc.view.DrainReason = fmt.Sprintf("%s_%s %s", issue, c.clock.wall.Format("20060102"), cluster.Tag)
}

func (c *Core) relabel(inc *incident, issue string) bool {
	c.label(inc, issue)
	relabel := ownStep(step.Relabel, step.KindAction)
	relabel.With = map[string]string{"issue": issue}
	return c.start(inc, relabel, roleRelabel)
}

// watchHold compares a poll with what the incident believes. This is the one place that tells a
// person's doing from Slurm's.
func (c *Core) watchHold(inc *incident, began time.Time) {
	if !inc.drained() || inc.isRack() || inc.Observed || inc.Ending != nil || inc.Upkeep != nil || inc.undraining() {
		return
	}
	node, present := c.fleet.nodes[inc.view.Node]
	updated := *inc.Hold
	updated.Away = !present || node.Off || (updated.Away && !node.StillHeld())
	updated.Disturbed = updated.Disturbed || updated.Away || node.Maintenance
	c.watchHost(inc, &updated, node)
	switch cause, overwrite := c.causeOfLoss(inc.Hold, node), c.overwrittenBy(node); {
	case !present:
	case overwrite != nil:
		c.takeOverwrite(inc, &updated, node, overwrite)
	case node.StillHeld():
		c.noteRegistration(inc, &updated, node)
		updated.Lost, updated.Moved = false, updated.Moved && (inc.moving() || node.Off)
		if updated.Controller = c.fleet.controllerStart; began.Sub(updated.WrittenAt) > cluster.SavesWithin {
			updated.WrittenAt = time.Time{}
		}
		if !node.Rebooting && !inc.Reboot.Until.IsZero() {
			updated.RebootAt = time.Time{}
		}
		if !updated.RebootAt.IsZero() && node.SlurmdStartedSince(updated.SlurmdStart) {
			updated.SlurmdStart = node.SlurmdStart
		}
		c.cover(inc, began)
		if !node.Maintenance && c.settings.Enforce {
			c.secureHold(inc, &updated, node)
		}
	case cause != "" && !c.settings.Enforce:
		if updated.Lost = true; !inc.Hold.Lost {
			c.logf(inc, bus.KindSlurm, "the drain was lost to %s, and is not put back in observe mode: Slurm shows %s", cause, node)
		}
	case cause != "":
		c.logf(inc, bus.KindSlurm, "the drain was lost to %s: Slurm shows %s; it is put back", cause, node)
		inc.Idle = false
		c.startUpkeep(inc, step.Redrain)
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

// watchHost follows a node that is a pod. On another host it is another machine.
func (c *Core) watchHost(inc *incident, h *hold, node cluster.Node) {
	if node.Pod == "" {
		return
	}
	if h.Host != "" && h.Host != node.Hostname {
		c.logf(inc, bus.KindSlurm, "the node has moved from the host %s to %s", h.Host, node.Hostname)
		inc.unlearn()
		c.touch(inc)
	}
	h.Host = node.Hostname
}

// secureHold starts the first upkeep that the held node still lacks.
func (c *Core) secureHold(inc *incident, h *hold, node cluster.Node) {
	switch {
	case h.Unreserved, inc.view.Report != "" && !h.Guarded:
		// Power saving or the cloud's tooling can clear the drain, and the node come back, between two polls.
		h.Reserved = true
		c.startUpkeep(inc, step.Reserve)
	case node.Suspendable && !node.Off && !h.Sleepy:
		h.Awake = true
		c.startUpkeep(inc, step.KeepAwake)
	case h.Unnoted:
		c.noteJobs(inc)
	}
}

// causeOfLoss explains a missing flag or tag that is no person's doing, and otherwise gives "".
func (c *Core) causeOfLoss(h *hold, node cluster.Node) string {
	switch {
	case node.TakenBySomeone():
		return ""
	case node.LostTo != "":
		return node.LostTo
	case node.Off || h.Away:
		return "power saving"
	case h.Moved:
		return "its move to another host"
	case node.Down && node.Tagged():
		return "a reboot that outlasted ResumeTimeout"
	case (node.Down || node.Drain) && node.AutomaticReason():
		return "Slurm or the cloud's tooling"
	case !h.RebootAt.IsZero() && c.fleet.resumeTimeout > 0 && c.now.Sub(h.RebootAt) > c.fleet.resumeTimeout && node.SlurmdStartedSince(h.SlurmdStart):
		return "a boot that ended after ResumeTimeout"
	case !h.WrittenAt.IsZero() && !h.Controller.Equal(c.fleet.controllerStart):
		return "a restart of slurmctld"
	}
	return ""
}

// cover marks the alerts that came no later than the moment as this incident's own.
func (c *Core) cover(inc *incident, moment time.Time) {
	if inc.Hold != nil && inc.Hold.Lent && inc.Ending == nil {
		return // a hold for a test deals with no fault
	}
	inc.CoveredAt = later(inc.CoveredAt, c.onSendersClock(moment))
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
	if !inc.Hold.Drained {
		inc.Hold.Since, inc.view.DrainedAt = c.now, earliest(inc.view.DrainedAt, c.now)
		c.recallGPUs(inc)
	}
	inc.Hold.Drained, inc.Hold.WrittenAt, inc.Hold.Controller = true, c.now, c.fleet.controllerStart
	inc.Hold.Away = inc.Hold.Away && c.fleet.nodes[inc.view.Node].Off
	c.doubtDrain(inc)
	c.cover(inc, c.now)
	c.touchClaimant(inc)
}
