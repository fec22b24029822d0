package core

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/core/maintenance"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

// This file has the orders that plan, approve and call off a maintenance.

// lateOrder is how long ago an order's maintenance may have started. An earlier start is a slip of the hand.
const lateOrder = 10 * time.Minute

func (o Order) validateWindow() error {
	switch {
	case o.Window != nil && o.Verb != OrderDrain:
		return fmt.Errorf("%s takes no window; only drain does", o.Verb)
	case o.Maintenance && o.Verb != OrderCancel && o.Verb != OrderApprove:
		return errors.New("maintenance is only for cancel and approve")
	}
	return nil
}

// nodesOfOrder refuses the names that Slurm does not know. It gives each of the others once.
func (c *Core) nodesOfOrder(o Order, reply *Reply) (nodes []string) {
	known, unknown := c.namedNodes(o)
	for _, name := range unknown {
		reply.add(false, name, "Slurm has no such node")
	}
	seen := map[string]bool{}
	for _, node := range known {
		if !seen[node] {
			seen[node] = true
			nodes = append(nodes, node)
		}
	}
	return nodes
}

func (c *Core) orderWindows(o Order, reply *Reply) {
	span, now := o.Window.Rounded(), c.clock.Wall
	err := span.Check(now)
	if err == nil && (now.Sub(span.Start) > lateOrder || (!span.End.IsZero() && !span.End.After(now))) {
		err = fmt.Errorf("its start, %s, has passed", text.Time(span.Start))
	}
	if err != nil {
		reply.add(false, "", "the maintenance is not planned: "+err.Error())
		return
	}
	admission := c.admissionFor(span)
	for _, node := range c.nodesOfOrder(o, reply) {
		old, w := c.windows.Ordered(node, span, now), &maintenance.Window{Span: span, By: o.By, Reason: o.Reason}
		if err := c.windows.Room(node, old); err != nil {
			reply.add(false, node, err.Error())
			continue
		}
		objection := admission.ask(node, w)
		reply.add(true, node, c.describeWindow(o, node, w, old)+describeObjection(node, objection))
		if !o.DryRun {
			c.windows.Put(node, old, w)
			c.takeAdmission(node, w, objection)
			c.saveWindows(node)
		}
	}
}

func (c *Core) describeWindow(o Order, node string, w, old *maintenance.Window) string {
	words := "maintenance " + w.String()
	if wait := w.Start.Sub(c.clock.Wall).Round(time.Minute); wait > 0 {
		words = fmt.Sprintf("maintenance in %s, %s", text.Duration(wait), w.Span)
	}
	if old != nil {
		words += ", in place of the one " + old.String()
	}
	then := "then check it and return it"
	if w.End.IsZero() {
		then = "and keep it so until nodemend undrain"
	}
	if o.DryRun {
		words = fmt.Sprintf("would reserve it for %s, drain it at the start, %s", words, then)
	}
	if n := c.nodes.Node(node); n.TakenOut() && !c.isHeld(node) && !n.AutomaticReason() {
		words += "; it is not checked or returned while Slurm shows " + n.String()
	}
	return words
}

func describeObjection(node string, objection maintenance.Objection) string {
	words := text.Suffix("; it is not reserved yet, since ", objection.Why)
	if objection.Approvable {
		words += fmt.Sprintf("; to go on: nodemend approve %s --maintenance", node)
	}
	return words
}

// orderAboutWindows takes a cancel or an approval that is for maintenance alone.
func (c *Core) orderAboutWindows(o Order, reply *Reply) {
	nodes := c.nodesOfOrder(o, reply)
	for _, node := range nodes {
		if done, words := c.changeWindows(o, node); done || o.Rack == "" {
			reply.add(done, node, words)
		}
	}
	if len(reply.Done)+len(reply.Refused) == 0 {
		reply.add(false, "rack "+o.Rack, "no node of it has a maintenance to "+o.Verb)
	}
}

// fallBackOnWindows follows an order about a node's incident. If the node has none, the order is taken to be about its
// maintenance.
func (c *Core) fallBackOnWindows(o Order, node string, done bool, words string) (bool, string) {
	switch ahead := slices.DeleteFunc(c.windows.Open(node), func(w *maintenance.Window) bool { return w.Begun }); {
	case len(ahead) == 0:
	case c.open[node] == nil && (o.Verb == OrderCancel || o.Verb == OrderApprove) && !done:
		return c.changeWindows(o, node)
	case o.Verb == OrderCancel:
		words += fmt.Sprintf("; its maintenance %s stays (to call that off: nodemend cancel %s --maintenance)", ahead[0].Span, node)
	}
	return done, words
}

func (c *Core) changeWindows(o Order, node string) (done bool, words string) {
	open := c.windows.Open(node)
	switch {
	case len(open) == 0:
		return false, "no maintenance is planned for it"
	case c.settings.OpenOrders:
		return false, "that would still count in enforce mode, so it needs auth.operator_token_file to be set"
	case o.Verb == OrderApprove:
		return c.approveWindows(o, node, open)
	}
	words = "called off the maintenance"
	for i, w := range open {
		c.closeWindow(node, w)
		if i > 0 {
			words += ", and the one"
		}
		words += " " + w.String()
	}
	if inc := c.open[node]; inc.inWindow() {
		words += "; the node is checked, and returns if it passes"
		c.logOperator(inc, o, "%s", o.signed(words))
	}
	return true, words
}

func (c *Core) approveWindows(o Order, node string, open []*maintenance.Window) (done bool, words string) {
	if o.Action != "" && o.Action != step.Drain {
		return false, fmt.Sprintf("what a maintenance waits for is drain, not %.40s", o.Action)
	}
	words = "its maintenance awaits no approval"
	for _, w := range open {
		if w.Objection.Approvable {
			c.allowWindow(node, w)
			done, words = true, "approved the maintenance "+w.String()
		} else if !done {
			words += text.Suffix("; ", w.Objection.Why)
		}
	}
	return done, words
}
