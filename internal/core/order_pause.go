package core

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core/inhibit"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// This file has the orders pause and unpause, and joins incidents to the pauses that package inhibit knows.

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

// namedNodes gives the order's nodes as Slurm spells them, and those that it does not know.
// The id of an incident stands for its node or its rack.
func (c *Core) namedNodes(o Order) (known, unknown []string) {
	if o.Rack != "" {
		if rack := c.nodes.FindRack(o.Rack); rack != "" {
			return slices.Clone(c.nodes.RackMembers(rack)), nil
		}
		return nil, []string{"rack " + o.Rack}
	}
	for _, typed := range o.Nodes {
		switch name, inc := c.nodes.Index.Find(typed), c.byID[typed]; {
		case name != "":
			known = append(known, name)
		case inc != nil && inc.isNode():
			known = append(known, inc.view.Node)
		case inc != nil && inc.isRack() && len(c.nodes.RackMembers(inc.view.Rack)) > 0:
			known = append(known, c.nodes.RackMembers(inc.view.Rack)...)
		default:
			unknown = append(unknown, typed)
		}
	}
	return known, unknown
}

// pauseFor takes what it can of an order with a mistake in it, since holding back is always safe.
// It returns nil if nothing is left.
func (c *Core) pauseFor(o Order, reply *Reply) *inhibit.Pause {
	nodes, unknown := c.namedNodes(o)
	for _, name := range unknown {
		reply.add(false, name, "it is not known from Slurm, and is not paused")
	}
	p := &inhibit.Pause{Reason: o.Reason, By: o.By, Since: c.clock.Wall, Until: o.Until.UTC(), Nodes: cluster.Compress(nodes)}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(o.Playbooks))) {
		if c.knowsPlaybook(name) {
			p.Playbooks = append(p.Playbooks, name)
		} else {
			reply.add(false, name, "the policy has no such playbook, and it is not paused")
		}
	}
	if (len(unknown) > 0 && len(nodes) == 0) || (len(o.Playbooks) > 0 && len(p.Playbooks) == 0) {
		return nil
	}
	return p
}

// knowsPlaybook counts those that only an open incident still has.
func (c *Core) knowsPlaybook(name string) bool {
	return c.policy.Playbook(name) != nil || name == rules.ByHand ||
		slices.ContainsFunc(c.openInOrder(), func(inc *incident) bool { return inc.playbook().Name == name })
}

func (c *Core) pause(o Order, reply *Reply) {
	p := c.pauseFor(o, reply)
	if p == nil {
		return
	}
	paused := "paused" + text.Suffix(" ", p.Part())
	if old := c.pauses().Like(p); old != nil && old.By != p.By && old.Outlasts(p) {
		// Or a brief pause would end one that somebody else relies on.
		reply.add(true, "", fmt.Sprintf("%s already by %s%s: %s; that lasts longer, so it stands (to end it: %s)", paused, old.By, old.UntilWords(), old.Reason, old.Undo()))
		return
	}
	if err := c.pauses().Add(p); err != nil {
		reply.add(false, "", err.Error())
		return
	}
	c.saveNotes()
	c.withdrawRemovals()
	for _, inc := range c.coveredBy(p) {
		if inc.ending == nil {
			c.withdrawAction(inc)
		}
		c.logOperator(inc, o, "%s paused %s%s: %s", o.By, p.Scope(), p.UntilWords(), o.Reason)
	}
	reply.add(true, "", paused+": no new action starts"+cmp.Or(p.UntilWords(), " until "+p.Undo()))
	for _, name := range p.Playbooks {
		if step.TraitsOf(name).Limit != "" {
			reply.add(true, "", fmt.Sprintf("other playbooks can still run the action %s; to stop that too, pause without --playbook", name))
		}
	}
}

// unpause ends only what the order names, so that one person's unpause leaves another's pause alone.
func (c *Core) unpause(o Order, reply *Reply) {
	known, unknown := c.namedNodes(o)
	nodes := slices.Concat(known, unknown) // a paused node may have left Slurm
	forWhole := len(nodes)+len(o.Playbooks) == 0
	changed := c.endPauses(o, nodes, forWhole)
	if !changed && o.Shown != "" {
		reply.add(false, "", "the pause has ended or changed since it was shown, so look again"+c.stillPaused())
		return
	}
	switch dismissed := forWhole && c.dismissLosses(); {
	case changed:
		reply.add(true, "", "unpaused"+c.stillPaused())
	case dismissed:
		reply.add(true, "", "nodemend was not paused; what the store lost is no longer shown"+c.stillPaused())
	case forWhole:
		reply.add(true, "", "nodemend was not paused"+c.stillPaused())
	default:
		reply.add(false, "", "no pause names that"+c.stillPaused())
	}
}

func (c *Core) endPauses(o Order, nodes []string, forWhole bool) (changed bool) {
	for _, p := range c.pauses().All() {
		var rest *inhibit.Pause
		if !o.All && (!forWhole || !p.Whole()) {
			rest = p.Without(nodes, o.Playbooks)
		}
		if rest == p || o.outdated(p.Since.Format(time.RFC3339Nano)) {
			continue
		}
		changed = true
		for _, inc := range c.replacePause(p, rest) {
			c.logOperator(inc, o, "%s ended the pause%s", o.By, text.Suffix(" of ", p.Part()))
		}
	}
	return changed
}

func (c *Core) stillPaused() string {
	var left []string
	for _, p := range c.pauses().All() {
		left = append(left, cmp.Or(p.Part(), "the whole cluster"))
	}
	return text.Suffix("; still paused: ", text.Line(strings.Join(left, "; "), 1000))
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
