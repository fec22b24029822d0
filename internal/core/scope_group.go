package core

import (
	"slices"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core/explain"
	"github.com/nodemend/nodemend/internal/lib/text"
)

// Many nodes with one cause are one incident, and not a reboot each. This file forms and ends such groups.

// membership is a fault's part in a group.
type membership struct {
	// Parent is the group's incident. Left is set if the fault has been in one, and joins no other.
	Parent string `json:"parent,omitempty"`
	Left   bool   `json:"left,omitempty"`
	// Quorum, for a group's own fault, is how many members keep it open.
	Quorum int `json:"quorum,omitempty"`
	// Filesystem is the one that its last check failed on. Count is how many of its groups have ended.
	Filesystem string `json:"filesystem,omitempty"`
	Count      int    `json:"count,omitempty"`
}

type groupMember struct {
	*incident
	fault *fault
}

// groupScope is what the faults of a group share: a rack, a filesystem, or an issue anywhere in the cluster.
type groupScope struct{ scope, name string }

// groupScopeOf has no name if the fault's rack or filesystem is not known.
func groupScopeOf(f *fault, rack string) groupScope {
	switch {
	case f.Plan.GroupsBy(bus.ScopeCluster):
		return groupScope{bus.ScopeCluster, f.Issue}
	case f.groupsByFilesystem():
		return groupScope{bus.ScopeFilesystem, f.filesystem()}
	}
	return groupScope{bus.ScopeRack, rack}
}

func (g groupScope) key() string { return wideKey(g.scope, g.name) }

// waitIfGrouped makes the lead wait for the incident of its group, which it may form first. A node is
// still drained for its own fault if the group's playbook drains too.
func (c *Core) waitIfGrouped(inc *incident) bool {
	f := inc.lead()
	if f.Group.Parent == "" {
		c.group(inc, f)
	}
	parent := c.byID[f.Group.Parent]
	if parent == nil {
		return false
	}
	holdsDrains := func(whole *fault) bool { return whole.Playbook == f.Plan.Group.Playbook && !whole.Plan.Drain }
	if inc.run.State == draining && !slices.ContainsFunc(parent.faults, holdsDrains) {
		return false
	}
	c.dropUnstarted(inc)
	c.wait(inc, c.tellOfJobs(inc, explain.InGroup(parent.view)))
	return true
}

// group makes the fault part of its group's incident, if there is one or enough faults are alike.
func (c *Core) group(inc *incident, f *fault) {
	g := f.Plan.Group
	if g == nil || f.Group.Left || !c.matchesMode(inc) || c.policy.GroupPlaybook(g) == nil {
		return
	}
	shared := groupScopeOf(f, c.nodes.RackOf(inc.view.Node))
	parent := c.open[shared.key()]
	if shared.name == "" || (parent != nil && parent.ending != nil) {
		return
	}
	alike := c.faultsLike(f, shared)
	if parent == nil || parent.worst(func(p *fault) bool { return p.Playbook == g.Playbook && p.isOpen() }) == nil {
		parent = c.formGroup(shared, f, alike)
	}
	if parent != nil {
		c.join(parent, f.Issue, alike)
	}
}

// matchesMode reports whether the incident is real in enforce mode, or observed in observe mode. Only those are
// grouped, so that an incident which the gate has only observed starts no real one.
func (c *Core) matchesMode(inc *incident) bool { return inc.observed != c.settings.Enforce }

func (c *Core) faultsLike(f *fault, shared groupScope) []groupMember {
	nodes, rack := c.nodes.Names, ""
	if shared.scope == bus.ScopeRack {
		nodes, rack = c.nodes.RackMembers(shared.name), shared.name
	}
	return c.faultsAmong(nodes, func(other *fault) bool {
		return other.Playbook == f.Playbook && !other.Group.Left && other.Plan.Group != nil && groupScopeOf(other, rack) == shared
	})
}

// formGroup gives the group's incident a fault if enough of those alike started together, and otherwise returns nil.
func (c *Core) formGroup(shared groupScope, f *fault, alike []groupMember) *incident {
	g, enough := f.Plan.Group, false
	slices.SortStableFunc(alike, func(a, b groupMember) int { return a.fault.Since.Compare(b.fault.Since) })
	for i := 0; i+g.Min <= len(alike); i++ {
		first, last := alike[i].fault, alike[i+g.Min-1].fault
		enough = enough || last.Since.Sub(first.Since) <= g.Within
	}
	var parent *incident
	switch {
	case !enough:
	case shared.scope == bus.ScopeFilesystem:
		parent = c.filesystemIncident(shared.name)
	case shared.scope == bus.ScopeRack:
		parent = c.rackIncident(shared.key(), shared.name)
	default:
		parent = c.incidentAbout(shared.key(), bus.Incident{Scope: shared.scope})
	}
	if parent == nil {
		return nil
	}
	whole := c.newFault(shared.scope+"_"+f.Issue, "group", c.policy.GroupPlaybook(g))
	whole.Group.Quorum = g.Min
	parent.faults = append(slices.DeleteFunc(parent.faults, func(old *fault) bool { return old.Issue == whole.Issue }), whole)
	c.logf(parent, bus.KindRule, "%d or more nodes of the %s got a fault of the playbook %s within %s, so they are the one fault %s, with the playbook %s",
		g.Min, shared.scope, f.Playbook, text.Duration(g.Within), whole.Issue, whole.Playbook)
	c.touch(parent)
	return parent
}

func (c *Core) join(parent *incident, issue string, alike []groupMember) {
	var joined []string
	for _, m := range alike {
		if m.fault.Group.Parent != "" {
			continue
		}
		m.fault.Group.Parent = parent.view.ID
		joined = append(joined, m.view.Node)
		m.dropBlame()
		c.logf(m.incident, bus.KindPlan, "%s is part of the incident %s on the %s", m.fault.Issue, parent.view.ID, parent.view.Target())
		c.touch(m.incident)
	}
	if len(joined) > 0 {
		c.logf(parent, bus.KindAlert, "%s on %s", issue, cluster.Compress(joined))
	}
}

// faultsAmong returns, for each of the nodes, its worst open fault that passes the filter.
func (c *Core) faultsAmong(nodes []string, filter func(*fault) bool) (found []groupMember) {
	consider := func(inc *incident) {
		if inc != nil && inc.ending == nil && c.matchesMode(inc) {
			if f := inc.worst(func(f *fault) bool { return filter(f) && f.isOpen() }); f != nil {
				found = append(found, groupMember{inc, f})
			}
		}
	}
	if len(nodes) < len(c.nodes.Names) {
		for _, node := range nodes {
			consider(c.open[node])
		}
		return found
	}
	// Of a whole fleet, few nodes have an incident.
	for _, inc := range c.open {
		consider(inc)
	}
	found = slices.DeleteFunc(found, func(m groupMember) bool { return !c.nodes.Has(m.key) })
	slices.SortFunc(found, func(a, b groupMember) int { return c.nodes.Places[a.key] - c.nodes.Places[b.key] })
	return found
}

func (c *Core) groupMembers(parent *incident, nodes []string) []groupMember {
	return c.faultsAmong(nodes, func(f *fault) bool { return f.Group.Parent == parent.view.ID })
}

// dissolveGroups ends a group that has lost its members before the rack was drained, or a check failed.
func (c *Core) dissolveGroups(inc *incident) {
	for _, f := range inc.faults {
		if f.Group.Quorum == 0 || !f.firing() || (inc.begun() && !inc.observed) || (inc.isFilesystem() && !f.Evidence.FailedAt.IsZero()) {
			continue
		}
		nodes := c.nodes.Names
		if inc.isRack() {
			nodes = c.nodes.RackMembers(inc.view.Rack)
		}
		if left := len(c.groupMembers(inc, nodes)); left < f.Group.Quorum {
			f.Alerts[0].Resolved = true
			c.logf(inc, bus.KindAlert, "%s resolved: %s left", f.Issue, text.Count(left, "node"))
			c.disband(inc, false, anyFault)
		}
	}
}

// disbandCleared lets go of the clients that a filesystem's cleared fault stood for, while others keep its incident open.
func (c *Core) disbandCleared(inc *incident, f *fault) {
	if inc.isFilesystem() && !inc.allCleared() && inc.worst(func(other *fault) bool { return other.Playbook == f.Playbook }) == nil {
		c.disband(inc, true, func(member *fault) bool { return member.Plan.Group.Playbook == f.Playbook })
	}
}

// disband lets a group's faults go on by themselves, starting with their checks.
func (c *Core) disband(parent *incident, forGood bool, filter func(*fault) bool) {
	if parent.isNode() {
		return
	}
	for _, inc := range c.openInOrder() {
		for _, f := range inc.faults {
			if f.Group.Parent != parent.view.ID || !filter(f) {
				continue
			}
			f.Group.Parent, f.Group.Left, f.Evidence.MayBeGone = "", forGood, true
			inc.run.MovedAt = c.clock.Now
			c.logf(inc, bus.KindPlan, "the group of the incident %s has ended, so %s goes on by itself", parent.view.ID, f.Issue)
			c.triageAgain(inc, f)
			c.touch(inc)
		}
	}
}
