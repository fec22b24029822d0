package core

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core/explain"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// Nodes of one rack that run the same playbook can take a test together. Each waits at the step for the others.
// The last to come runs it for all, with a claim on each, and leaves each its outcome. They are held
// already, so the gate is not asked.

const (
	// meetingWait is how long a node waits for those that are still on their way.
	meetingWait = time.Hour
	// maxMeeting bounds a group of nodes whose racks are not known.
	maxMeeting = 72
	// outcomeLasts is how long an outcome waits for its node's own step to take it.
	outcomeLasts = time.Hour
)

// leftOutcome is what another incident's test has found of this one's node.
type leftOutcome struct {
	step.Outcome
	Step string    `json:"step"`
	At   time.Time `json:"at"`
}

// meet gives the step, as its peers, the nodes that wait at the same step. There may be none.
func (c *Core) meet(inc *incident, cl *call) progress {
	deadline := cl.Borrowing.Since.Add(meetingWait)
	var present []*incident
	for _, name := range c.nearby(inc) {
		switch other := c.open[name]; {
		case len(present)+1 == maxMeeting || !c.couldMeet(inc, other):
		case other.calls.runs(cl.Step.Name) && other.calls.active().waitsToMeet():
			present = append(present, other)
		case other.isOnItsWayTo(cl.Step.Name) && !c.clock.Passed(deadline):
			return c.wait(inc, explain.Meeting(cl.Step.Name, name, c.clock.ToWall(deadline)).Till(deadline))
		}
	}
	for _, other := range present {
		parent := other.view.Parent // it stays an incident in its own right
		c.claimNode(inc, other.view.Node, other.lead().Issue)
		other.claims.Held.Test = true
		other.view.Parent = parent
		c.dropUnstarted(other)
		c.logf(other, bus.KindPlan, "the incident %s on %s runs %s for this node too", inc.view.ID, inc.view.Node, cl.Step.Name)
		cl.Peers = append(cl.Peers, other.view.Node)
	}
	if len(present) > 0 {
		c.logf(inc, bus.KindPlan, "%s also tests %s", cl.Step.Name, cluster.Compress(cl.Peers))
	}
	cl.Borrowing, cl.Wanted, inc.run.MovedAt = nil, step.Pass, c.clock.Now
	c.save(inc)
	return moved
}

func (cl *call) waitsToMeet() bool {
	return cl.Borrowing != nil && cl.Borrowing.SameStep && !cl.flight.out
}

func (c *Core) nearby(inc *incident) []string {
	if rack := c.nodes.RackOf(inc.view.Node); rack != "" {
		return c.nodes.RackMembers(rack)
	}
	return c.nodes.Names
}

// couldMeet leaves out a node that waits for anything but its own steps, so that no two wait for each other.
func (c *Core) couldMeet(inc, other *incident) bool {
	if other == nil || other == inc || other.playbook().Name != inc.playbook().Name {
		return false
	}
	free := other.drained() && !other.isStopped() && other.ending == nil && other.claims.Held == nil && other.jobs.Wait == nil
	return free && c.nodes.RackOf(other.view.Node) == c.nodes.RackOf(inc.view.Node) && alike(c.nodeOf(inc), c.nodeOf(other)) && c.obstacle(other, acts) == nil
}

// isOnItsWayTo is false for a node that has begun the test, or has its outcome.
func (inc *incident) isOnItsWayTo(name string) bool {
	if inc.claims.Outcome != nil || (inc.calls.runs(name) && inc.calls.active().Memo != nil) {
		return false
	}
	return inc.run.Round != nil && slices.ContainsFunc(inc.run.Round.Pending, func(s rules.Step) bool { return s.Name == name })
}

// outcomeFor gives what was left for the incident's step, unless that is too old or from before a reboot.
func (c *Core) outcomeFor(inc *incident, name string) *step.Outcome {
	left := inc.claims.Outcome
	if left == nil || left.Step != name || c.clock.Since(left.At) > outcomeLasts || left.At.Before(inc.evidence.Reboot.From) {
		return nil
	}
	return &left.Outcome
}

// passOutcomesOn takes the answer of a step: it leaves the peers their outcomes, and uses up the node's own.
func (c *Core) passOutcomesOn(inc *incident, cl *call, r step.Result) {
	if left := inc.claims.Outcome; left != nil && left.Step == cl.Step.Name && r.Verdict != step.Stale && r.Away == "" {
		inc.claims.Outcome = nil
		c.save(inc)
	}
	for _, peer := range cl.Peers {
		if outcome, found := r.Outcomes[peer]; found && inc.hasOnLoan(c.open[peer]) {
			c.open[peer].claims.Outcome = &leftOutcome{Outcome: outcome, Step: cl.Step.Name, At: c.clock.Now}
			c.save(c.open[peer])
		}
	}
}
