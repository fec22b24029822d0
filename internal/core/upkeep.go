package core

import (
	"github.com/nodemend/nodemend/internal/step"
)

func (c *Core) startUpkeep(inc *incident, name string) {
	inc.Upkeep = c.newCall(inc, ownStep(name, step.KindAction), roleUpkeep)
	c.touch(inc)
}

// keepUp sends the upkeep call. Keeping a hold is no new action, so no pause or limit stops it.
func (c *Core) keepUp(inc *incident) {
	if s := c.modeObstacle(inc); s != nil {
		inc.Upkeep = nil
		c.show(inc, *s)
	} else if !inc.Upkeep.inFlight {
		c.send(inc, inc.Upkeep)
	}
}

// keptUp needs no retry of its own: the next poll finds what is still amiss.
func (c *Core) keptUp(inc *incident, r step.Result) {
	cl := inc.Upkeep
	inc.Upkeep, inc.pollAfter = nil, c.now
	if cl.Step.Name == step.Identity {
		c.lookedAtComeback(inc, cl, r)
		return
	}
	c.logResult(inc, cl, r)
	// Again is the answer of a call that a lapsed lease kept from starting.
	notDone := r.Away != "" || r.Verdict == step.Stale || r.Verdict == step.Again
	switch name := cl.Step.Name; {
	case name == step.Redrain && r.Verdict == step.Pass:
		c.held(inc)
	case name == step.Redrain:
		inc.awaitsPoll = true
		inc.Hold.WrittenAt = c.now // it may have landed, and a crash of slurmctld can lose that one too
	case name == step.NoteJobs:
		inc.Hold.Unnoted = notDone
	case name == step.Reserve:
		inc.Hold.Guarded = !notDone
		inc.Hold.Unreserved = inc.Hold.Unreserved && notDone
	case name == step.Requeue:
		c.noteRequeue(inc, r)
		c.out.WantPoll = true
	case name == step.KeepAwake && r.Verdict == step.Pass:
		c.setPowerWarning("")
	case name == step.KeepAwake && r.Verdict == step.Unknown && r.Away == "":
		inc.Hold.Awake, inc.Hold.Sleepy = false, true
		c.setPowerWarning("power saving will shut down the nodes that nodemend holds: " + r.Summary)
	}
}

func (c *Core) setPowerWarning(warning string) {
	if warning == c.notes.PowerWarning {
		return
	}
	if warning != "" {
		c.out.Warnings = append(c.out.Warnings, warning)
	}
	c.notes.PowerWarning = warning
	c.saveNotes()
}

// powerWarning lasts for as long as power saving could take any node.
func (c *Core) powerWarning() string {
	if c.fleet.suspendable == 0 {
		return ""
	}
	return c.notes.PowerWarning
}
