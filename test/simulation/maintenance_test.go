package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/core/maintenance"
)

// This file plans maintenance, as an operator and as a cloud.

// window is one maintenance of one node.
type window struct {
	maintenance.Span
	// id is its notice's, and "" if an operator has ordered it.
	id string
	// sure: nodemend has accepted it, and nothing has happened since that may end or change it.
	sure bool
	// calledOff: nodemend has accepted that it does not take place.
	calledOff bool
	// replaced: it may have been ended or changed, even before nodemend has accepted it. read: its notice has been.
	replaced, read bool
	// moved: its notice has had other times. If that was under way, it keeps the earlier start.
	moved bool
	// begunAt is when its node's timeline said that it is due.
	begunAt time.Time
	// unreservedAt is set while it lacks its reservation, and undrainedAt while it lacks its drain.
	unreservedAt, undrainedAt time.Time
	wasReserved               bool
}

func (w *window) hasTimes(start, end time.Time) bool {
	return end.Equal(w.End) && (start.Equal(w.Start) || (w.moved && start.Before(w.Start)))
}

func (r *run) someSpan() maintenance.Span {
	start := r.now.Add(pick(r, 0, r.between(time.Second, 15*time.Minute)))
	return maintenance.Span{Start: start, End: start.Add(r.between(time.Minute, 15*time.Minute))}.Rounded()
}

// orderWindow is for up to five nodes. Its giver may call it off.
func (r *run) orderWindow() {
	first, span := r.random.IntN(len(r.nodes)), r.someSpan()
	nodes, planned := r.nodes[first:min(first+pick(r, 1, 2, 5), len(r.nodes))], map[string]*window{}
	for _, node := range nodes {
		planned[node] = r.oracle.planned(node, &window{Span: span})
		r.workOn(node, planned[node])
	}
	r.note("", "a maintenance is planned %s", span)
	r.orderAndHear(core.Order{Verb: core.OrderDrain, Nodes: nodes, Window: &span}, func(node string) { r.oracle.acceptedWindow(node, planned[node]) })
	if r.random.IntN(3) > 0 {
		return
	}
	r.after(r.between(time.Second, 20*time.Minute), func() {
		known := map[string][]*window{}
		for _, node := range nodes {
			known[node] = slices.DeleteFunc(slices.Clone(r.oracle.nodes[node].windows), func(w *window) bool { return w.id != "" })
		}
		r.orderAndHear(core.Order{Verb: core.OrderCancel, Maintenance: true, Nodes: nodes}, func(node string) {
			for _, w := range known[node] {
				w.calledOff = true
			}
		})
	})
}

// orderAndHear calls done for each node that the reply says it is done for.
func (r *run) orderAndHear(o core.Order, done func(node string)) {
	r.holder.post(letter{input: r.signed(o), replied: func(reply core.Reply) {
		for _, words := range reply.Done {
			node, _, _ := strings.Cut(words, ":")
			done(node)
		}
	}})
}

// announceWindow is a cloud's notice, which is in every answer until it is resolved. The cloud may move it or call it off.
func (r *run) announceWindow() {
	node, id := pick(r, r.anyNode(), r.someNode()), fmt.Sprint(r.steps)
	announce := func() (*window, bus.Event) {
		w := r.oracle.planned(node, &window{Span: r.someSpan(), id: id})
		r.note(node, "the cloud announces a maintenance %s", w.Span)
		r.workOn(node, w)
		notice := bus.Event{At: r.now, Name: bus.EventMaintenance, Status: bus.Firing, Node: node, Labels: map[string]string{
			"id": id, bus.LabelStart: w.Start.Format(time.RFC3339), bus.LabelEnd: w.End.Format(time.RFC3339),
		}}
		r.post(notice)
		return w, notice
	}
	w, notice := announce()
	r.after(r.between(time.Second, w.End.Sub(r.now)), func() {
		switch pick(r, "repeats", "repeats", "moves", "resolves") {
		case "repeats":
			r.post(notice)
		case "moves":
			announce()
		default:
			r.note(node, "the cloud calls its maintenance off")
			r.oracle.doubtWindows(node)
			notice.At, notice.Status = r.now, bus.Resolved
			r.post(notice)
		}
	})
}

// workOn may reboot the node during its maintenance, if nodemend has cleared it for that.
func (r *run) workOn(node string, w *window) {
	r.at(later(r.now, w.Start).Add(r.between(time.Second, time.Minute)), func() {
		truth := r.world.Truth(node)
		if w.sure && taggedDrain(truth) && strings.HasPrefix(truth.Reason, windowIssue) && truth.Running && !truth.Busy && r.random.IntN(2) == 0 {
			r.oracle.touched(node)
			r.happen("boots", "", node)
		}
	})
}
