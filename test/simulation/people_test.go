package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/core/inhibit"
)

// personsReason is what people drain nodes with.
const personsReason = "a person's reason"

func meddleWithCall(t *term) {
	if node := t.running.errand.calls[0].Node; node != "" {
		t.meddle(node)
	}
}

// meddle is a person at scontrol.
func (r *run) meddle(node string) {
	what := pick(r, "drained", "drained", "set-down", "resumed", "resumed", "maintenance")
	if what == "maintenance" {
		r.oracle.touched(node)
		r.spell(what, "maintenance-ends", node)
		return
	}
	r.byHand(what, node)
	if what != "resumed" {
		r.after(r.between(time.Second, 30*time.Minute), func() {
			if r.world.Truth(node).Reason == personsReason {
				r.byHand("resumed", node)
			}
		})
	}
}

func (r *run) byHand(what, node string) {
	if before := r.world.Truth(node); what != "resumed" || before.Drain || before.Down {
		r.oracle.takenOver(before)
		r.happen(what, personsReason, node)
	}
}

// order may be refused, or lost with the nodemend that took it. Its giver's name tells it from the others.
func (r *run) order(o core.Order) { r.orderThen(o, nil) }

func (r *run) orderThen(o core.Order, stored func()) {
	r.holder.post(letter{input: r.signed(o), stored: stored})
}

func (r *run) signed(o core.Order) core.Order {
	o.By = fmt.Sprintf("order %d", len(r.orders)+1)
	r.orders[o.By] = o
	if o.Verb == core.OrderCancel || verbOf(o) == core.OrderUndrain || o.Force {
		r.oracle.mayEndWindows(o)
	}
	if o.Verb == core.OrderCancel && !o.Maintenance && r.oracle.nodes[o.Nodes[0]] != nil {
		r.oracle.nodes[o.Nodes[0]].dismissedAt = r.now
	}
	r.note("", "%s: %s %v %s", o.By, verbOf(o), o.Nodes, o.Action)
	return o
}

func (r *run) orderAtRandom() {
	node := r.someNode()
	o := pick(r,
		core.Order{Verb: core.OrderDrain}, core.Order{Verb: core.OrderReboot}, core.Order{Verb: core.OrderReplace},
		core.Order{Verb: core.OrderUndrain}, core.Order{Verb: core.OrderUndrain, Force: true}, core.Order{Verb: core.OrderReplace, Done: true},
		core.Order{Verb: core.OrderRetry}, core.Order{Verb: core.OrderCancel},
	)
	o.Nodes = []string{node}
	r.order(o)
}

func (r *run) orderMany() {
	first := r.random.IntN(len(r.nodes) - 4)
	r.order(core.Order{Verb: pick(r, core.OrderDrain, core.OrderReboot), Nodes: r.nodes[first : first+5]})
}

// answer does what incidents ask of a person: for some of them, or for all.
func (r *run) answer(all bool) {
	for _, incident := range r.disk.open() {
		o := core.Order{Nodes: []string{incident.ID}}
		switch {
		case !all && r.random.IntN(2) == 0:
			continue
		case incident.State == bus.Approval, incident.Limit != "" && (all || r.random.IntN(3) == 0):
			o.Verb, o.Action = core.OrderApprove, incident.Action
		case incident.Kept:
			o.Verb, o.Nodes = core.OrderUndrain, []string{incident.Node}
		case incident.State == bus.Attention:
			o.Verb = core.OrderRetry
		default:
			continue
		}
		r.order(o)
	}
}

func (r *run) pause() {
	o, nodes := core.Order{Verb: core.OrderPause, Reason: "a change window"}, r.nodes
	if r.random.IntN(2) == 0 {
		nodes = []string{r.someNode()}
		o.Nodes = nodes
	}
	unpauses, known := r.unpauses, len(o.Nodes) == 0 || !r.oracle.nodes[nodes[0]].absent
	r.note("", "the operator pauses %v", o.Nodes)
	t := r.holder
	t.send(o, func() {
		if ready := t.runner.Core().Ready(); r.unpauses == unpauses && known && (len(o.Nodes) == 0 || (ready && t.polledAt.Before(r.now) && !t.polledAt.IsZero())) {
			r.oracle.paused(nodes)
		}
	})
	r.after(r.between(10*time.Second, 20*time.Minute), r.unpause)
}

func (r *run) unpause() {
	r.unpauses++
	r.oracle.unpaused()
	r.orderThen(core.Order{Verb: core.OrderUnpause, All: true}, func() { r.oracle.lossAt = time.Time{} })
}

func (r *run) silence() {
	node, from, until := r.someNode(), r.now, r.now.Add(r.between(time.Minute, 20*time.Minute))
	r.note(node, "silenced for %s", until.Sub(r.now))
	r.silences = append(r.silences, inhibit.Silence{
		ID: fmt.Sprint(len(r.silences)), By: "a person", From: r.now, Until: until, Matchers: []inhibit.Matcher{{Name: "node", Value: node}},
	})
	r.holder.send(core.Silences{All: slices.Clone(r.silences)}, func() { r.oracle.silenced(node, from, until) })
}
