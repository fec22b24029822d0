package core

import (
	"slices"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core/inhibit"
)

// This file joins incidents to the pauses that package inhibit knows.

func (c *Core) workOf(inc *incident) inhibit.Work {
	w := inhibit.Work{Playbooks: []string{inc.playbook().Name}, Nodes: []string{inc.view.Node}}
	if parent := c.claimant(inc); parent != nil {
		w.Playbooks = append(w.Playbooks, parent.playbook().Name)
	}
	if f := inc.faultBehindOrder(); f != nil {
		w.Behind = f.Playbook
	}
	if inc.isRack() {
		w.Nodes = slices.Clone(c.nodes.RackMembers(inc.view.Rack))
	}
	for _, member := range inc.claims.members {
		w.Nodes = append(w.Nodes, member.view.Node)
	}
	return w
}

// pauseOf returns the pause that holds the incident back, or nil.
func (c *Core) pauseOf(inc *incident) *inhibit.Pause {
	if len(c.pauses().All()) == 0 {
		return nil
	}
	return c.pauses().Covering(c.workOf(inc))
}

func (c *Core) pausedNote(inc *incident) string {
	if p := c.pauseOf(inc); p != nil {
		return "; it waits, since " + p.Scope() + " is paused"
	}
	return ""
}

func (c *Core) coveredBy(p *inhibit.Pause) []*incident {
	return slices.DeleteFunc(c.openInOrder(), func(inc *incident) bool { return !p.Covers(c.workOf(inc)) })
}

// replacePause puts rest, which may be nil, in its place, and returns the incidents that it lets go of.
func (c *Core) replacePause(p, rest *inhibit.Pause) []*incident {
	freed := slices.DeleteFunc(c.coveredBy(p), func(inc *incident) bool { return rest != nil && rest.Covers(c.workOf(inc)) })
	c.pauses().Replace(p, rest)
	c.saveNotes()
	c.touchAll() // any of them may now borrow a node that was paused
	return freed
}

func (c *Core) endPausesThatRanOut() {
	for _, p := range c.pauses().All() {
		if p.Until.IsZero() || c.clock.Wall.Before(p.Until) {
			continue
		}
		for _, inc := range c.replacePause(p, nil) {
			c.logf(inc, bus.KindPlan, "%s's pause of %s has run out", p.By, p.Scope())
		}
	}
}
