package core

import (
	"fmt"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core/explain"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/rules"
)

// scope is what an incident is about: a node, a rack, or something that many nodes share. These methods are the
// parts of the run that differ between them.
type scope interface {
	// involved lists the nodes that an action would be about.
	involved() []string
	// members lists the other nodes that a step looks at.
	members(s rules.Step) []string
	// obstacle says why nothing may be done or even checked just now, or returns nil.
	obstacle() *explain.Wait
	// earlyEnd returns the end of an incident that has nothing left to be about, or nil.
	earlyEnd() *ending
	// drain runs the state draining.
	drain() progress
	// remedy carries out one step of a rung.
	remedy(s rules.Step) progress
	// whyNoRemedy is what a person is told once the ladder has no rung left.
	whyNoRemedy() string
	// undrain gives back what the incident holds.
	undrain() progress
}

func (c *Core) scopeOf(inc *incident) scope {
	switch inc.view.Scope {
	case bus.ScopeNode:
		return nodeScope{c, inc}
	case bus.ScopeRack:
		return rackScope{c, inc}
	}
	return sharedScope{c, inc}
}

func (inc *incident) isNode() bool       { return inc.view.Scope == bus.ScopeNode }
func (inc *incident) isRack() bool       { return inc.view.Scope == bus.ScopeRack }
func (inc *incident) isFilesystem() bool { return inc.view.Scope == bus.ScopeFilesystem }

// wideKey is the key of an incident that is not about one node. An alert and a group that are about the same thing share it.
func wideKey(scope, name string) string { return scope + " " + name }

// nodeScope is the scope of one node.
type nodeScope struct {
	c   *Core
	inc *incident
}

func (s nodeScope) involved() []string                { return []string{s.inc.view.Node} }
func (s nodeScope) members(check rules.Step) []string { return s.c.clientsFor(s.inc, check) }
func (s nodeScope) drain() progress                   { return s.c.drainNode(s.inc) }
func (s nodeScope) remedy(next rules.Step) progress   { return s.c.remedyNode(s.inc, next) }
func (s nodeScope) whyNoRemedy() string               { return s.inc.whyLadderEnds() }
func (s nodeScope) undrain() progress                 { return s.c.undrainNode(s.inc) }

func (s nodeScope) obstacle() *explain.Wait {
	inc := s.inc
	switch node, up := s.c.nodeOf(inc), s.c.nodes.IsUp(inc.view.Node); {
	case !up && inc.wantsMove() && !node.TakenBySomeone(): // a move to another host powers the node down
	case !up:
		return new(explain.Gone(inc.view.Node))
	case node.Maintenance:
		return new(explain.NodeInMaintenance())
	case node.TakenOut() && !inc.holds() && inc.interruptible() && inc.adopted(node) == nil:
		return new(explain.SomeoneElses(node))
	}
	return nil
}

func (s nodeScope) earlyEnd() *ending {
	holdsNothing := s.inc.observed || (!s.inc.drained() && s.inc.interruptible())
	if holdsNothing && !s.c.nodes.IsUp(s.inc.view.Node) {
		return &ending{Outcome: outcomeGone, Reason: "the node is powered down or gone from Slurm"}
	}
	return nil
}

// sharedScope is the scope of a filesystem, or of a cause that many nodes of the cluster have in common.
// It has no node of its own, and drains none.
type sharedScope struct {
	c   *Core
	inc *incident
}

func (s sharedScope) involved() []string                { return nil }
func (s sharedScope) members(check rules.Step) []string { return s.c.clientsFor(s.inc, check) }
func (s sharedScope) obstacle() *explain.Wait           { return nil }
func (s sharedScope) earlyEnd() *ending                 { return nil }
func (s sharedScope) drain() progress                   { return s.c.enter(s.inc, confirming) }
func (s sharedScope) remedy(next rules.Step) progress   { return s.c.perform(s.inc, next) }
func (s sharedScope) undrain() progress                 { return s.c.endCleared(s.inc) }

func (s sharedScope) whyNoRemedy() string {
	if s.inc.isFilesystem() {
		return s.inc.whyLadderEnds()
	}
	var nodes []string
	for _, m := range s.c.groupMembers(s.inc, s.c.nodes.Names) {
		nodes = append(nodes, m.view.Node)
	}
	return fmt.Sprintf("%s got the same fault at once, which points to one cause, so they get no remedy each. "+
		"Put the cause right and resume them, or have each checked and mended by itself: nodemend cancel %s",
		text.Line(cluster.Compress(nodes), 400), s.inc.view.ID)
}
