package core

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core/explain"
	"github.com/nodemend/nodemend/internal/core/hold"
	"github.com/nodemend/nodemend/internal/core/inhibit"
	"github.com/nodemend/nodemend/internal/core/limits"
	"github.com/nodemend/nodemend/internal/lib/lists"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// rackScope is the scope of a rack. It asks the gate once for all its nodes, and holds each by a claim.
type rackScope struct {
	c   *Core
	inc *incident
}

// rackReboot is a rack's rung while its nodes reboot, each in its own incident and under a fault of this issue.
type rackReboot struct {
	Issue string   `json:"issue"`
	Nodes []string `json:"nodes"`
}

func rackKey(rack string) string { return wideKey(bus.ScopeRack, rack) }

// rackIncident returns the open incident under the key, or opens one for the rack.
func (c *Core) rackIncident(key, rack string) *incident {
	return c.incidentAbout(key, bus.Incident{Scope: bus.ScopeRack, Rack: rack})
}

// heldRack returns the incident that holds the rack for a fault, or nil.
func (c *Core) heldRack(rack string) *incident {
	if inc := c.open[rackKey(rack)]; inc != nil && inc.holds() && inc.ending == nil {
		return inc
	}
	return nil
}

// involved lists the rack's nodes that its incident may hold.
func (s rackScope) involved() []string {
	return slices.DeleteFunc(slices.Clone(s.c.nodes.RackMembers(s.inc.view.Rack)), func(name string) bool {
		node, own := s.c.nodes.Node(name), s.c.open[name]
		if own == nil {
			return node.Maintenance || node.TakenOut()
		}
		return node.Maintenance || (node.TakenOut() && !own.drained()) ||
			(own.ending != nil && !own.ending.returnsNode()) || own.observed != s.inc.observed
	})
}

// members lists the nodes that the rack holds, or else all that are up.
func (s rackScope) members(rules.Step) (names []string) {
	if !s.inc.holds() {
		return slices.Clone(s.c.nodes.RackMembers(s.inc.view.Rack))
	}
	for _, member := range s.inc.claims.members {
		// One with a fault of its own kind answers to its own checks.
		if member.drained() && !member.hasOwnWork() {
			names = append(names, member.view.Node)
		}
	}
	return names
}

func (s rackScope) obstacle() *explain.Wait {
	if slices.ContainsFunc(s.inc.claims.members, func(m *incident) bool { return m.claims.Held.Fault && s.c.nodeOf(m).Maintenance }) {
		return new(explain.RackInMaintenance())
	}
	return nil
}

func (s rackScope) earlyEnd() *ending {
	if s.inc.holds() && len(s.inc.claims.members) == 0 {
		return &ending{Outcome: outcomeTakenOver, Reason: "none of the rack's nodes is nodemend's any more"}
	}
	return nil
}

func (s rackScope) whyNoRemedy() string { return s.inc.whyLadderEnds() }

func (s rackScope) drain() progress {
	c, inc := s.c, s.inc
	allDrained := !slices.ContainsFunc(inc.claims.members, func(m *incident) bool { return !m.drained() })
	switch {
	case !inc.playbook().Drain || (inc.drained() && allDrained):
		return c.enter(inc, confirming)
	case inc.drained() && s.heldBack():
		return s.letGo()
	case inc.drained():
		return c.wait(inc, explain.RackDraining())
	case c.waitIfBlocked(inc, acts) || c.waitIfBackingOff(inc):
		return waiting
	case len(s.involved()) == 0:
		return c.stop(inc, stop{Why: "every node of the rack is somebody else's, or powered down"})
	case inc.lead().Order != nil:
		return c.ask(inc, inc.lead().Order.Verb)
	}
	return c.ask(inc, step.Drain)
}

// heldBack reports whether none of the rack's drains can have landed, and they must wait.
func (s rackScope) heldBack() bool {
	begun := slices.ContainsFunc(s.inc.claims.members, func(m *incident) bool { return !s.heldBefore(m) && (m.drained() || !m.interruptible()) })
	return !begun && (s.c.obstacle(s.inc, acts) != nil || s.slurmOutage() != nil)
}

// heldBefore reports whether the node was out for a fault or an order of its own when the rack took it.
func (s rackScope) heldBefore(member *incident) bool {
	if !member.drained() || !member.hold.Since.Before(s.inc.hold.Since) {
		return false
	}
	own := member.fault(member.hold.Issue)
	return own != nil && !own.Cleared
}

// slurmOutage returns the backoff of a member that has found Slurm away since the last poll, or nil.
func (s rackScope) slurmOutage() *backingOff {
	for _, member := range s.inc.claims.members {
		if b := member.run.Backoff; b.unreachable() == step.AwaySlurm && !s.c.clock.Passed(b.Until) {
			return b
		}
	}
	return nil
}

// letGo gives back the permission of a rack that is held back before any of its drains, so that the gate
// and its alerts decide afresh after the wait.
func (s rackScope) letGo() progress {
	c, rack := s.c, s.inc
	c.logf(rack, bus.KindPlan, "none of its nodes has been drained yet, so it lets go of them while it waits")
	if outage := s.slurmOutage(); outage != nil {
		rack.run.Backoff, rack.live.awaitsPoll = new(*outage), true
	}
	for _, member := range rack.claims.members {
		if !s.heldBefore(member) {
			c.dropUnstarted(member)
			c.gate.RetryIf(member.account.Refund(c.usageOf(member), member.key, step.Drain))
		}
		c.dropClaim(member)
	}
	rack.hold, rack.view.DrainedAt = nil, time.Time{}
	return moved
}

// take follows the gate's permission for the whole rack.
func (s rackScope) take(approved bool) {
	c, inc := s.c, s.inc
	nodes, f := s.involved(), inc.lead()
	inc.account.Approval = limits.Approval{}
	if f.Order != nil {
		c.handOver(inc, nodes, approved)
		return
	}
	inc.hold = &hold.Hold{Drained: true, Issue: f.Issue, Since: c.clock.Now}
	c.cover(inc, c.clock.Now)
	if inc.observed {
		c.observerOf(inc).would(step.Drain, "drain "+cluster.Compress(nodes))
		return
	}
	inc.view.DrainedAt = c.clock.Now
	c.logf(inc, bus.KindPlan, "it holds %s", cluster.Compress(nodes))
	for _, node := range nodes {
		// One that another incident has on loan follows when its test ends.
		if own := c.open[node]; own == nil || own.claims.Held == nil || own.claims.Held.By == inc.view.ID {
			s.hold(node)
		}
	}
}

// hold claims one node for the rack's fault.
func (s rackScope) hold(node string) {
	c, rack := s.c, s.inc
	member := c.claimNode(rack, node, rack.hold.Issue)
	c.gate.Leave(&member.live.ticket) // or its own drain would be allowed, and charged, in the same turn
	if !member.heldForFault() && member.account.Grant == nil {
		c.charge(member, step.Drain)
	}
	member.claims.Held.Fault = true
	if member.hold != nil {
		member.hold.Loan = hold.NotLent
	}
	if member.calls.runs(step.Undrain) {
		c.dropUnstarted(member)
	}
	if !member.drained() && member.interruptible() {
		member.run.unstop()
	}
	c.logf(member, bus.KindPlan, "the incident %s holds the node with the rest of the rack %s", rack.view.ID, rack.view.Rack)
	c.recount(member)
}

// undrain ends the incident, which lets go of its nodes. So a silence of the rack's own alert holds that
// back. A silence of one of the nodes holds only that one.
func (s rackScope) undrain() progress {
	c, inc := s.c, s.inc
	if c.silences.Covering(inc.overridesSince(), inhibit.Subject{Alerts: inc.alertLabels()}) != nil {
		return c.wait(inc, c.silenceWait(inc, c.silenceOn(inc)))
	}
	return c.endCleared(inc)
}

// remedy passes a reboot on to the nodes' own incidents, and runs any other step itself.
func (s rackScope) remedy(next rules.Step) progress {
	switch c, inc := s.c, s.inc; {
	case !next.Reboots:
		return c.perform(inc, next)
	case inc.run.RackReboot != nil:
		return s.awaitReboots(next)
	case c.waitIfBlocked(inc, acts):
		return waiting
	case c.policy.General() == nil:
		return c.stop(inc, stop{Why: "the policy has no playbook for a node, so there are no checks to follow " + next.Name})
	case !inc.account.Granted(next.Name):
		return c.ask(inc, next.Name)
	}
	return s.startReboots(next)
}

func (s rackScope) startReboots(reboot rules.Step) progress {
	c, inc := s.c, s.inc
	c.spend(inc)
	c.dropGrant(inc)
	takeable := s.involved()
	nodes := slices.DeleteFunc(s.members(reboot), func(name string) bool {
		return !slices.Contains(takeable, name) || (c.open[name] != nil && c.open[name].hasOwnWork())
	})
	inc.run.RackReboot = &rackReboot{Issue: inc.run.Lead + "_reboot", Nodes: nodes}
	c.logf(inc, bus.KindPlan, "%s goes on in the incidents of %s", reboot.Name, cluster.Compress(nodes))
	plan := c.policy.ForRackMember(inc.playbook(), reboot)
	for _, name := range nodes {
		member, f := c.nodeIncident(name), c.newFault(inc.run.RackReboot.Issue, "rack", plan)
		f.Alerts, f.Latch = nil, true
		if member.run.Lead == f.Issue {
			member.run.Lead = "" // an earlier attempt's
		}
		member.faults = append(lists.Without(member.faults, member.fault(f.Issue)), f)
		c.logf(member, bus.KindPlan, "the incident %s on the rack asks for %s", inc.view.ID, reboot.Name)
		c.touch(member)
	}
	return moved
}

func (s rackScope) awaitReboots(reboot rules.Step) progress {
	c, inc := s.c, s.inc
	if len(c.stillToReboot(inc.run.RackReboot)) > 0 {
		return c.wait(inc, explain.RackRebooting(reboot.Name, len(inc.run.RackReboot.Nodes)))
	}
	inc.run.RackReboot, inc.run.MovedAt = nil, c.clock.Now
	c.takeRungVerdict(inc, true)
	c.save(inc)
	return moved
}

// stillToReboot leaves out the nodes that wait for a person, which must not hold up the rest.
func (c *Core) stillToReboot(r *rackReboot) (members []*incident) {
	for _, name := range r.Nodes {
		if m := c.open[name]; m != nil && !m.isStopped() && m.fault(r.Issue) != nil && !m.fault(r.Issue).Cleared {
			members = append(members, m)
		}
	}
	return members
}

// dropRackReboot calls off the reboots that have not begun, when the rack's run ends or changes course.
func (c *Core) dropRackReboot(inc *incident) {
	r := inc.run.RackReboot
	if r == nil {
		return
	}
	inc.run.RackReboot = nil
	for _, member := range c.stillToReboot(r) {
		leads := member.run.Lead == r.Issue
		if leads && (!member.interruptible() || member.run.State == verifying) {
			continue
		}
		member.fault(r.Issue).Cleared = true
		if leads {
			c.enter(member, returning)
		}
		c.logf(member, bus.KindPlan, "the incident %s on the rack needs no reboot any more", inc.view.ID)
		c.touch(member)
	}
}
