package core

import (
	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// issueOverwritten is the fault for a program's reason that no rule adopts.
const issueOverwritten = "drained_again"

// overwrittenBy returns the fault that a held node's new reason stands for, or nil if a person wrote it.
func (c *Core) overwrittenBy(node cluster.Node) *rules.Match {
	if !node.TakenBySomeone() {
		return nil
	}
	if match, _ := c.policy.Match(c.subjectOf(sourceSlurm, c.drainEvent(node))); match != nil && match.Adopt { // a rule that fails adopts nothing
		return match
	}
	if !cluster.HasPrefix(node.Reason, c.policy.Checks().AutomaticReasons) {
		return nil
	}
	// Writing our reason back wipes this one, so the fault must keep the node out in its place.
	plan := rules.Bare()
	if general := c.policy.General(); general != nil {
		plan.Name, plan.Verify, plan.Skipped = general.Name, general.Verify, general.Skipped
	}
	return &rules.Match{Rule: "automatic_reasons", Issue: issueOverwritten, Playbook: plan}
}

// takeOverwrite keeps a node whose reason a program has replaced, and writes ours back.
func (c *Core) takeOverwrite(inc *incident, h *hold, node cluster.Node, match *rules.Match) {
	// Slurm's complaint about a registration stays behind when the next one is valid.
	if node.Reason != h.Registration {
		event := c.drainEvent(node)
		if key := alertKey(event); !c.isRepeat(inc.Key, event, key) {
			c.logf(inc, bus.KindSlurm, "a program has written over the reason, and the node stays nodemend's: Slurm shows %s", node)
			match.Latch = match.Latch || h.Lent // or it would go back with the end of the test
			c.raise(inc, sourceSlurm, event, key, match)
			if _, raised := inc.findAlert(key); raised != nil {
				raised.Fresh = false // it came while the node was ours, so a person's later word ends it
			}
		}
	}
	if c.settings.Enforce {
		c.startUpkeep(inc, step.Redrain)
		inc.Upkeep.Step.With = map[string]string{step.Adopting: node.Reason}
	}
}

// noteRegistration tells the timeline, once, that Slurm rejects what slurmd has registered.
func (c *Core) noteRegistration(inc *incident, h *hold, node cluster.Node) {
	if node.Invalid() && h.Registration != node.Reason && (node.RegistrationReason() || h.Registration == "") {
		h.Registration = node.Reason
		c.logf(inc, bus.KindSlurm, "slurmd has registered less than the node is configured with: Slurm shows %s", node)
	}
}
