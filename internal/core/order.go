package core

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/text"
)

// The things that an operator can order.
const (
	OrderApprove = "approve"
	OrderCancel  = "cancel"
	OrderRetry   = "retry"
	OrderPause   = "pause"
	OrderUnpause = "unpause"
)

// Orders lists them.
func Orders() []string {
	return []string{OrderApprove, OrderCancel, OrderRetry, OrderPause, OrderUnpause}
}

// Order is an operator's request.
type Order struct {
	Verb string `json:"-"`
	// Nodes are names of nodes, or ids of open incidents.
	Nodes []string `json:"nodes,omitempty"`
	// Action is what an approval is for. Without it, only what asked for an approval gets one.
	Action string `json:"action,omitempty"`
	Reason string `json:"reason,omitempty"`
	// By is who the caller says they are.
	By string `json:"by,omitempty"`
}

// Validate reports what the order lacks, or has too much of.
func (o Order) Validate() error {
	switch wholeCluster := o.Verb == OrderPause || o.Verb == OrderUnpause; {
	case o.Verb == OrderPause && strings.TrimSpace(o.Reason) == "":
		return errors.New("a pause needs a reason, so that the next person knows when it may end")
	case wholeCluster && len(o.Nodes) > 0:
		return fmt.Errorf("%s is for the whole cluster, and takes no nodes", o.Verb)
	case !wholeCluster && len(o.Nodes) == 0:
		return fmt.Errorf("%s needs nodes", o.Verb)
	}
	return nil
}

// Reply says what came of an Order, in a sentence for each node.
type Reply struct {
	Done    []string `json:"done"`
	Refused []string `json:"refused"`
}

func (o Order) applyTo(c *Core) {
	o.By, o.Reason = text.Line(o.By, 80), text.Line(o.Reason, 300)
	if o.By == "" {
		o.By = "an operator"
	}
	reply := Reply{Done: []string{}, Refused: []string{}}
	add := func(done bool, words string) {
		if done {
			reply.Done = append(reply.Done, words)
		} else {
			reply.Refused = append(reply.Refused, words)
		}
	}
	switch o.Verb {
	case OrderPause:
		add(true, c.pause(o))
	case OrderUnpause:
		add(true, c.unpause(o))
	default:
		for _, name := range o.Nodes {
			done, words := c.orderIncident(o, name)
			add(done, text.Line(name, 80)+": "+words)
		}
	}
	c.out.Replies = append(c.out.Replies, reply)
}

func (c *Core) pause(o Order) string {
	c.notes.Pause = &Pause{Reason: o.Reason, By: o.By, Since: c.now}
	c.saveNotes()
	for _, inc := range c.openInOrder() {
		if cl := inc.Call; cl != nil && cl.inFlight && cl.acts() && cl.Role != roleUnreserve {
			c.out.Withdrawn = append(c.out.Withdrawn, cl.ID)
		}
		c.logf(inc, bus.KindOperator, "%s paused nodemend: %s", o.By, o.Reason)
		c.touch(inc)
	}
	return "paused: no new action starts until nodemend unpause"
}

func (c *Core) unpause(o Order) string {
	if c.notes.Pause == nil {
		return "nodemend was not paused"
	}
	c.notes.Pause = nil
	c.saveNotes()
	for _, inc := range c.openInOrder() {
		c.logf(inc, bus.KindOperator, "%s ended the pause", o.By)
		c.touch(inc)
	}
	return "unpaused"
}

func (c *Core) findOpen(name string) *incident {
	if inc := c.open[name]; inc != nil {
		return inc
	}
	if inc := c.open[c.fleet.index.Find(name)]; inc != nil {
		return inc
	}
	return c.byID[name]
}

func (c *Core) orderIncident(o Order, name string) (done bool, words string) {
	inc := c.findOpen(name)
	if inc == nil {
		return false, "it has no open incident"
	}
	switch o.Verb {
	case OrderApprove:
		done, words = c.approve(inc, o)
	case OrderRetry:
		done, words = c.retry(inc)
	case OrderCancel:
		done, words = true, c.cancel(inc, o)
	default:
		words = fmt.Sprintf("%.20q is no order", o.Verb)
	}
	if done {
		c.logf(inc, bus.KindOperator, "%s: %s%s", o.By, words, suffix("; their reason: ", o.Reason))
		c.touch(inc)
	}
	return done, words
}

func (c *Core) approve(inc *incident, o Order) (bool, string) {
	pending := inc.view.Action
	if pending == "" && inc.Jobs != nil && inc.Jobs.RequeuedAt.IsZero() && o.Action == step.Requeue {
		pending = step.Requeue
	}
	switch denied := inc.Decided.Action == pending && inc.Decided.Verdict.Final(); {
	case pending == "":
		return false, fmt.Sprintf("no action awaits an approval (%s: %s)", inc.view.State, inc.view.Reason)
	case denied:
		return false, "an approval cannot undo this: " + inc.view.Reason
	case o.Action == "" && inc.view.State != bus.Approval:
		return false, fmt.Sprintf("to go past a limit, name the action: --action %s", pending)
	case o.Action != "" && o.Action != pending:
		return false, fmt.Sprintf("what waits is %s, not %.40s", pending, o.Action)
	}
	inc.Approved = pending
	return true, "approved " + pending
}

// retry takes up an incident that has stopped. Where a remedy would be next, the checks come first,
// since a person may have mended the node.
func (c *Core) retry(inc *incident) (bool, string) {
	cl := inc.Call
	if inc.Parked == nil && (cl == nil || !cl.Reported || cl.inFlight) {
		return false, fmt.Sprintf("it has not stopped, and goes on by itself (%s: %s)", inc.view.State, inc.view.Reason)
	}
	inc.Parked, inc.Silent, inc.MovedAt = nil, false, c.now
	inc.forgetIdentity()
	if cl != nil {
		cl.Tries, cl.due = 0, time.Time{}
	}
	if inc.Ending != nil || (cl != nil && !cl.Reported) {
		return true, "trying again"
	}
	inc.Call = nil
	if cl != nil {
		inc.Shelved = cl
	}
	if f := inc.lead(); inc.Phase == phaseRemedy || f.Cleared {
		f.Cleared = false
		c.enter(inc, phaseRecheck)
	} else {
		c.enter(inc, inc.Phase)
	}
	return true, "trying again, starting with its checks"
}

func (c *Core) cancel(inc *incident, o Order) string {
	c.cover(inc, c.now)
	stays := ""
	if inc.Hold != nil && !inc.Observed && inc.begun() {
		stays = fmt.Sprintf("; the node stays drained until: scontrol update NodeName=%s State=RESUME", inc.view.Node)
	}
	c.end(inc, outcomeCancelled, o.By+" cancelled it"+stays)
	return "cancelled" + stays
}
