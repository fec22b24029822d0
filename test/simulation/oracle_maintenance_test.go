package simulation

import (
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/controller/view"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/core/maintenance"
	"github.com/nodemend/nodemend/internal/sim"
	"github.com/nodemend/nodemend/internal/step"
)

// These start the entries of a node whose maintenance begins, ends, and waits to begin again.
const (
	windowIsDue  = "it is due for maintenance"
	windowIsOver = "the maintenance is over"
	windowStays  = "its maintenance stays planned"
)

// planned takes a window that nodemend has not heard of yet. It may take the place of an earlier one.
func (o *oracle) planned(node string, w *window) *window {
	n := o.nodes[node]
	for _, earlier := range n.windows {
		if earlier.id == w.id {
			earlier.sure, earlier.replaced, w.moved = false, true, w.id != ""
		}
	}
	n.windows = append(n.windows, w)
	return w
}

// acceptedWindow makes a duty of it. Its times are on the wall clock, so they bind only while that has been right.
func (o *oracle) acceptedWindow(node string, w *window) {
	w.sure = !w.replaced && o.steppedAt.IsZero() && !o.nodes[node].absent
}

// doubtWindows follows whatever may end the node's maintenance, or change its times.
func (o *oracle) doubtWindows(node string) {
	for _, w := range o.nodes[node].windows {
		w.sure, w.replaced = false, true
	}
}

func (o *oracle) doubtAllWindows() {
	for _, node := range o.r.nodes {
		o.doubtWindows(node)
	}
}

// mayEndWindows takes a cancel or an undrain. One that names an incident is not followed to its nodes.
func (o *oracle) mayEndWindows(given core.Order) {
	for _, name := range given.Nodes {
		if o.nodes[name] == nil {
			o.doubtAllWindows()
			return
		}
		o.doubtWindows(name)
	}
}

func (o *oracle) readNotice(event bus.Event) {
	if event.Name != bus.EventMaintenance || event.Status != bus.Firing {
		return
	}
	for _, w := range o.nodes[event.Node].windows {
		if w.id == event.Labels["id"] && w.Start.Format(time.RFC3339) == event.Labels[bus.LabelStart] && !w.read {
			w.read = true
			o.acceptedWindow(event.Node, w)
		}
	}
}

// echoed takes the notice of nodemend's own restart, which is no maintenance.
func (o *oracle) echoed(node string) {
	o.r.meet(windowHasGround, true)
	o.nodes[node].echoedAt = o.r.now
}

// windowBegins follows the timeline's entry. The maintenance is an order to drain from then on.
func (o *oracle) windowBegins(incident *bus.Incident) {
	n, stepped := o.nodes[incident.Node], !o.steppedAt.IsZero()
	due := slices.DeleteFunc(slices.Clone(n.windows), func(w *window) bool { return w.calledOff || (w.Start.After(o.r.now) && !stepped) })
	// By a clock that has stepped, or with no record of the restart, an echo cannot be placed.
	echoMisread := !n.echoedAt.IsZero() && (stepped || o.everLost)
	o.r.check(windowHasGround, n.name, len(due) > 0 || echoMisread || (o.everLost && len(n.windows) > 0), "no maintenance is due")
	for _, w := range due {
		if w.begunAt.IsZero() {
			w.begunAt = o.r.now
		}
	}
	o.r.note(n.name, "its maintenance begins")
	if n.inRack {
		o.disownRack()
	}
	n.orders = append(n.orders, &order{verb: core.OrderDrain, incident: incident.ID, at: o.r.now, isWindow: true, settled: true, used: []string{sim.Adoption}})
	n.everOrdered = true
}

// windowEnds follows the timeline's entry.
func (n *ledger) windowEnds() {
	for _, given := range n.orders {
		given.over = given.isWindow
	}
}

// windowWaits follows the timeline's entry.
func (n *ledger) windowWaits() {
	for _, w := range n.windows {
		w.begunAt = time.Time{}
	}
}

// leadsWithoutOrder reports whether the drain is for a maintenance that is over, and so for the fault that waited behind it.
func (d deed) leadsWithoutOrder() bool {
	over := slices.ContainsFunc(d.orders, func(given *order) bool { return given.over })
	return d.hold.issue == windowIssue && over && len(d.call.Incident.Faults) > 1
}

// underWay returns the maintenance that surely began before that moment and lasts until now, or nil.
func (o *oracle) underWay(n *ledger, before time.Time) *window {
	for _, w := range n.windows {
		if w.sure && !w.begunAt.IsZero() && w.begunAt.Before(before) && w.End.After(o.r.now) {
			return w
		}
	}
	return nil
}

// judgeWindowAction is for each deed. Somebody may be at work on the node, so faults wait.
func (o *oracle) judgeWindowAction(d deed) {
	w := o.underWay(d.ledger, d.asked)
	if w == nil || d.hold == nil {
		return
	}
	switch d.action {
	case step.Undrain:
		o.r.check(windowHeld, d.name, d.hold.forTest(), "it returns during its maintenance %s", w.Span)
	case step.Drain, sim.Adoption, step.Relabel, step.Requeue:
	default:
		followsCase := d.hold.reported && d.action == step.Deallocate
		o.r.check(faultsWaitInWindow, d.name, followsCase || d.ordered(core.OrderReboot, core.OrderReplace), "%s during its maintenance %s", d.action, w.Span)
	}
}

// judgeWindowChecks wants the general checks of a node that returns, passed since its maintenance ended.
func (o *oracle) judgeWindowChecks(d deed, h *hold) {
	for _, w := range d.windows {
		if w.sure && !w.begunAt.IsZero() && h.since.Before(w.End) && w.End.Before(d.asked) {
			check := o.firstMissing(d.ledger, unhealthy.playbook, w.End, true)
			o.r.meet(checkedAfterWindow, true)
			o.r.check(checkedAfterWindow, d.name, check == "", "it returns, and %s has not passed since its maintenance %s", check, w.Span)
		}
	}
}

// judgeWindows follows each poll.
func (o *oracle) judgeWindows(n *ledger, truth sim.Truth, status view.Status) {
	able := o.r.holder.enforce && !truth.Away && o.r.since(n.absentAt) > 2*pollEvery
	for _, w := range n.windows {
		if !w.sure || !w.End.After(o.r.now) {
			continue
		}
		i := slices.IndexFunc(status.Maintenance, func(e maintenance.Entry) bool { return w.hasTimes(e.Start, e.End) && lists(e.Nodes, n.name) })
		o.r.meet(windowShown, true)
		if o.r.check(windowShown, n.name, i >= 0, "status does not list its maintenance %s", w.Span); i < 0 {
			return
		}
		state := status.Maintenance[i].State
		heldBack := state == maintenance.NotReserved || state == maintenance.Silenced || state == maintenance.Observed
		reserved := slices.ContainsFunc(o.r.world.Windows(), func(made cluster.Window) bool { return w.isKeptBy(made, n.name) })
		o.r.lasts(&w.unreservedAt, able && !heldBack && !reserved)
		o.r.check(windowReserved, n.name, !o.overdue(w.unreservedAt), "its maintenance %s has no reservation, and status says: %s", w.Span, status.Maintenance[i].Now)
		w.wasReserved = w.wasReserved || reserved

		due := able && w.wasReserved && !w.Start.After(o.r.now) && o.mayDrainForWindow(n, truth, status)
		o.r.meet(windowHeld, due)
		o.r.meet(faultsWaitInWindow, due && slices.ContainsFunc(n.episodes, (*episode).open))
		o.r.lasts(&w.undrainedAt, due && !truth.Drain && !truth.Down)
		o.r.check(windowHeld, n.name, !o.overdue(w.undrainedAt), "it is in service during its maintenance %s", w.Span)
	}
}

func (w *window) isKeptBy(made cluster.Window, node string) bool {
	return w.hasTimes(made.Start, made.End) && slices.Contains(made.Nodes, node)
}

// mayDrainForWindow is false for what the manual says holds back that drain, and while a person is asked about the node.
func (o *oracle) mayDrainForWindow(n *ledger, truth sim.Truth, status view.Status) bool {
	incident := o.r.disk.openOn(n.name)
	asks := incident != nil && incident.State == bus.Attention
	return !asks && !truth.Maintenance && status.Pause == nil && len(status.Pauses) == 0 && !o.r.now.Before(n.silence.until)
}

// judgeWindowsLeft follows each poll. A reservation that no maintenance needs is removed or shown.
func (o *oracle) judgeWindowsLeft(status view.Status) {
	var left []string
	for _, made := range o.r.world.Windows() {
		stray := slices.ContainsFunc(made.Nodes, func(node string) bool {
			return !slices.ContainsFunc(o.nodes[node].windows, func(w *window) bool { return w.isKeptBy(made, node) && !w.calledOff })
		})
		shown := slices.ContainsFunc(status.Leftovers, func(warning string) bool { return strings.Contains(warning, made.Name) })
		if stray && !shown && !o.everLost && o.steppedAt.IsZero() {
			left = append(left, made.Name)
		}
	}
	o.r.meet(windowRemoved, slices.ContainsFunc(o.r.nodes, func(node string) bool {
		return slices.ContainsFunc(o.nodes[node].windows, func(w *window) bool { return w.calledOff && w.wasReserved && w.End.After(o.r.now) })
	}))
	o.r.lasts(&o.windowLeftAt, len(left) > 0)
	o.r.check(windowRemoved, "", !o.overdue(o.windowLeftAt), "%v belong to no maintenance, and status says nothing of them", left)
}
