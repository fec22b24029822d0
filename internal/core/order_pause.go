package core

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core/inhibit"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// This file has the orders pause and unpause.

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
