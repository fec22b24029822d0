package core

import (
	"fmt"
	"strings"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/lib/times"
	"github.com/nodemend/nodemend/rules"
)

// This file puts other people's and programs' drains to the rules, which may adopt them.

const (
	maxReasonLabel = 1000
	// issueOverwritten is the fault for a program's reason that no rule adopts.
	issueOverwritten = "drained_again"
)

// othersDrain ties a fault to a drain that is not nodemend's, by that drain's reason.
type othersDrain struct {
	// Adopts is one that the fault may take over.
	Adopts *string `json:"adopts,omitempty"`
	// RaisedBy is one that raised the fault, which lasts as long as it does.
	RaisedBy *string `json:"raised_by,omitempty"`
}

// tie notes which drain raised a new alert, and which drain the fault may take over. Both can only be the one that the
// node is under now. isDrain is set if the alert is Slurm's event for a drain, and isNew if it opens the fault.
func (d *othersDrain) tie(node cluster.Node, isDrain, isNew, adopt bool) {
	if !isDrain {
		d.RaisedBy = nil
	} else if isNew || d.RaisedBy != nil {
		d.RaisedBy = new(node.Reason)
	}
	if adopt && (node.TakenOut() || node.Down) {
		d.Adopts = new(node.Reason)
	}
}

// adopted returns the reason that the incident may overwrite on the node, or nil.
func (inc *incident) adopted(node cluster.Node) *string {
	for _, f := range inc.faults {
		if reason := f.Drain.Adopts; reason != nil && *reason == node.Reason && (node.TakenOut() || node.Down) && !node.Rebooting {
			return reason
		}
	}
	return nil
}

// raiseOthersDrains follows a poll, and puts each new drain of somebody else's to the rules.
func (c *Core) raiseOthersDrains() {
	for _, name := range c.nodes.Names {
		node, inc := c.nodes.Node(name), c.open[name]
		out, held := isDrainedOrDown(node), inc != nil && inc.holds()
		if !out || held {
			c.setPersonsReason(name, "")
		}
		if !out || strings.Contains(node.Cause(), cluster.Tag) || node.Off || node.Rebooting {
			delete(c.polls.othersDrains, name)
			continue
		}
		if reason, raised := c.polls.othersDrains[name]; held || (raised && reason == node.Reason) {
			continue
		}
		c.polls.othersDrains[name] = node.Reason
		if !c.keepPersonsDrain(node) {
			c.takeEvent(sourceSlurm, c.drainEvent(node))
		}
	}
}

func (c *Core) drainEvent(node cluster.Node) bus.Event {
	return bus.Event{
		At: times.Earliest(node.ReasonAt, c.clock.Wall).UTC(), Name: cluster.EventDrain, Status: bus.Firing, Node: node.Name,
		Labels: map[string]string{"reason": text.Line(node.Cause(), maxReasonLabel), "user": node.ReasonBy},
	}
}

// followOthersDrain resolves the faults that a drain raised, if it ends before nodemend has taken it over.
func (c *Core) followOthersDrain(inc *incident) {
	if inc.holds() || !inc.interruptible() {
		return
	}
	node := c.nodeOf(inc)
	for _, f := range inc.faults {
		if reason := f.Drain.RaisedBy; reason == nil || !f.firing() || (*reason == node.Reason && isDrainedOrDown(node)) {
			continue
		}
		for i := range f.Alerts {
			f.Alerts[i].Resolved = true
		}
		f.Latch, f.Drain.Adopts = false, nil
		c.logf(inc, bus.KindSlurm, "the drain that raised %s has ended: Slurm shows %s", f.Issue, node)
		c.touch(inc)
	}
}

// A program's reason replaces a person's as readily as nodemend's, and Slurm keeps no trace of the first.
// So a person's drain is remembered until the node is in service again, or nodemend has been given it.

func (c *Core) personsReason(node string) string {
	if m := c.memories.byKey[node]; m != nil {
		return m.PersonsReason
	}
	return ""
}

func (c *Core) setPersonsReason(node, reason string) {
	reason = text.Line(reason, maxSummary)
	if reason != c.personsReason(node) {
		c.memories.of(node).PersonsReason = reason
		c.saveNode(node)
	}
}

// keepPersonsDrain takes a new reason of somebody else's. It reports whether a program has written it
// over a person's, so that no rule may adopt it.
func (c *Core) keepPersonsDrain(node cluster.Node) bool {
	if !node.RegistrationReason() && !cluster.HasPrefix(node.Reason, c.policy.Checks().AutomaticReasons) {
		var reason string
		if node.TakenBySomeone() && c.overwrittenBy(node) == nil {
			reason = node.Reason
		}
		c.setPersonsReason(node.Name, reason)
		return false
	}
	theirs := c.personsReason(node.Name)
	if theirs == "" || c.hasFaultToInherit(node.Name) {
		return false
	}
	c.warn(fmt.Sprintf("%s: a program has written over a person's reason %.120q, and the node stays theirs: Slurm shows %s", node.Name, theirs, node))
	return true
}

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
	return &rules.Match{Rule: "automatic_reasons", Issue: issueOverwritten, Playbook: c.policy.ChecksOnly()}
}

// takeOverwrite adds the fault of a program that has replaced the reason of a held node.
func (c *Core) takeOverwrite(inc *incident, node cluster.Node, match *rules.Match) {
	a := c.arrive(sourceSlurm, c.drainEvent(node))
	// Slurm's complaint about a registration stays behind when the next one is valid.
	if node.Reason == inc.hold.Registration || c.isRepeat(inc.key, a) {
		return
	}
	c.logf(inc, bus.KindSlurm, "a program has written over the reason, and the node stays nodemend's: Slurm shows %s", node)
	match.Latch = match.Latch || inc.hold.IsLent() // or it would go back with the end of the test
	c.raise(inc, a, match)
	if _, raised := inc.findAlert(a.key); raised != nil {
		raised.Fresh = false // it came while the node was ours, so a person's later word ends it
	}
}
