package simulation

import (
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/store"
)

func (o *oracle) raised(e *episode) {
	n := o.nodes[e.node]
	o.r.note(e.node, "%s fires", e.alert)
	if n.inRack && e.defect == portDown && len(n.episodes) > 0 {
		o.disownRack() // its end leaves fewer alerts than the policy takes for a rack
	}
	n.episodes = append(n.episodes, e)
}

// found takes in an event that one of nodemend's own tests has raised. It is no duty until that call's answer is stored.
func (o *oracle) found(call string, event bus.Event) {
	if event.Node == "" {
		return
	}
	e := &episode{defect: unhealthy, node: event.Node, start: o.r.now, readAt: o.r.now, found: true, foundBy: call, optional: true}
	e.adrift = o.nodes[e.node].absent || o.r.world.Truth(e.node).Away
	if i := slices.IndexFunc(defects, func(k *defect) bool { return k.alert == event.Name }); i >= 0 {
		e.defect = defects[i]
	}
	o.raised(e)
}

// foundIsStored follows the commit of a call's answer.
func (o *oracle) foundIsStored(req step.Request, result step.Result) {
	for _, event := range result.Events {
		if n := o.nodes[event.Node]; n != nil {
			for _, e := range n.episodes {
				e.optional = e.optional && e.foundBy != req.ID
			}
		}
	}
}

func (o *oracle) hasSuccessor(e *episode) bool {
	return slices.ContainsFunc(o.nodes[e.node].episodes, func(other *episode) bool { return other.defect == e.defect && other.start.After(e.start) })
}

// hasOverlap reports whether the node has had the same alert again, which then speaks for both.
func (o *oracle) hasOverlap(e *episode) bool {
	return slices.ContainsFunc(o.nodes[e.node].episodes, func(other *episode) bool {
		return other != e && other.issue == e.issue && (other.endReadAt.IsZero() || other.endReadAt.After(e.start))
	})
}

func (o *oracle) read(delivery store.Delivery) {
	for _, event := range delivery.Events {
		o.rackAlerted = o.rackAlerted || event.Name == slowRack
		o.r.meet(labelIsText, event.Labels["node"] != "")
		o.readNotice(event)
		for _, u := range o.unmatched {
			u.read(event, o.r.now)
		}
		name, _, _ := strings.Cut(event.Labels["instance"], ".")
		if n := o.nodes[name]; n != nil {
			o.r.note(name, "%s %s is read", event.Name, event.Status)
			for _, e := range n.episodes {
				o.readOf(e, event)
			}
		}
	}
}

func (o *oracle) readOf(e *episode, event bus.Event) {
	// An end is that of every earlier start with the same labels, which its sender has merged.
	concerns := e.start.Equal(event.At) || (event.Status == bus.Resolved && e.start.Before(event.At))
	if e.found || e.alert != event.Name || e.labels["xid"] != event.Labels["xid"] || !concerns {
		return
	}
	n := o.nodes[e.node]
	if event.Status == bus.Resolved {
		o.r.meet(onlyOpenFaults, e.open() && n.hold == nil && !e.latches && o.r.since(e.readAt) > time.Second)
		o.r.meet(ownAlertNoFault, e.setOff && e.open())
		if e.readAt.IsZero() || e.adrift {
			e.earlyEndAt = o.r.now
		} else if e.endReadAt.IsZero() {
			e.endReadAt, e.observed = o.r.now, e.latches && !o.r.running.term.enforce
			e.endTakenAt = o.r.running.term.turnBegan
		}
		return
	}
	e.heardAt = o.r.now
	if first := e.twin; e.readAt.IsZero() && first != nil && first.outcome == "taken_over" && first.spent && e.start.Before(first.spentAt) {
		// How long a drain was seen is not stored with every poll, and a clock that went back hides it too.
		e.spent = true
		e.lateForResume = !e.start.Before(first.seenHeldAt) || o.crashedAt.After(e.start) || o.r.ahead < 0 || first.readAt.Sub(first.start) > time.Minute
	}
	o.r.meet(staysResumed, e.spent && n.changedAt.After(e.readAt))
	o.r.meet(drainHasGround, e.spent && n.changedAt.IsZero())
	// nodemend keeps an end in mind for ten minutes, and not from observe into enforce. An end that lies in its future covers no start.
	if forgotten := e.readObserving || e.start.After(o.r.wall()) || o.r.since(e.endTakenAt) > 10*time.Minute; forgotten && !e.endReadAt.IsZero() && !e.spent && !e.closedAt.IsZero() {
		e.earlyEndAt, e.endReadAt, e.adrift = e.endReadAt, time.Time{}, true
		e.mayRequeue = e.mayRequeue || o.mayRequeue()
		return
	}
	if e.endedBeforeRead() && !e.readAt.IsZero() && o.crashedAt.After(e.readAt) { // an end with no incident is not stored
		e.endReadAt, e.spent, e.adrift, e.optional = time.Time{}, false, true, true
	}
	pretended := e.closedObserving && e.firing() && o.r.running.term.enforce // an incident that only observed has dealt with nothing
	if e.readAt.IsZero() || ((e.adrift || pretended) && !e.spent) {
		e.readAt, e.closedAt, e.outcome, e.closedObserving = o.r.now, time.Time{}, "", false
		e.readObserving = !o.r.running.term.enforce
		e.adrift = n.absent || o.r.world.Truth(e.node).Away
		e.mayRequeue = e.mayRequeue || o.mayRequeue()
	}
}

func (o *oracle) mayRequeue() bool {
	return slices.ContainsFunc(o.policiesSince(o.r.running.term.turnBegan), func(t tenure) bool { return t.requeues })
}

// sawReason takes a program's reason that a poll has shown as an alert, which is ground for a drain or a reboot.
func (o *oracle) sawReason(n *ledger, shown cluster.Node) {
	for _, reason := range slices.Concat(programReasons, slurmsOwnReasons) {
		if !strings.HasPrefix(shown.Cause(), reason.text) {
			continue
		}
		kinds, start := []*defect{reason.defect}, o.r.now
		if slices.Contains(programReasons, reason) {
			start = n.overwrittenAt
		}
		if n.hold != nil || n.taken != nil {
			kinds = append(kinds, drainedAgain)
		}
		for _, k := range kinds {
			if shown.Reason != n.shownReason || !slices.ContainsFunc(n.episodes, func(e *episode) bool { return e.defect == k && e.open() && !e.adrift }) {
				n.episodes = append(n.episodes, &episode{defect: k, node: n.name, start: start, readAt: o.r.now, found: true, ofSlurm: true})
			}
		}
	}
	n.shownReason = shown.Reason
}

// disownRack follows anything else that happens in the rack, after which its nodes may rightly go their own ways.
func (o *oracle) disownRack() {
	for _, name := range o.r.nodes[:rackSize] {
		for _, e := range o.nodes[name].episodes {
			e.shared = e.shared && e.defect != portDown
		}
	}
}

// spend marks the alerts that the ending hold has dealt with. Those about a node that was away may
// have been dropped, and count when they are sent again.
func (n *ledger) spend(readBefore time.Time) {
	for _, e := range n.episodes {
		if !e.spent && !e.readAt.IsZero() && e.readAt.Before(readBefore) && !e.adrift && e.outcome != "resolved" && !e.closedObserving {
			e.spent, e.spentAt = true, readBefore
		}
	}
}

// doubtLateAlerts marks the alerts that nodemend may not know to have come before the person's word.
func (n *ledger) doubtLateAlerts(h *hold, now time.Time) {
	for _, e := range n.episodes {
		if e.spentAt.Equal(now) {
			e.lateForResume, e.seenHeldAt = !e.readAt.Before(h.seenEarlierAt), h.seenEarlierAt
		}
	}
}

// spendReasons is for a person's word in Slurm, which ends every reason that was there before it.
func (n *ledger) spendReasons() {
	for _, e := range n.episodes {
		e.spent = e.spent || e.ofSlurm
	}
}

// reopenReasons is for an incident that goes on, since it never learned of the person's word.
func (n *ledger) reopenReasons() {
	for _, e := range n.episodes {
		e.spent = e.spent && (!e.ofSlurm || !e.closedAt.IsZero())
	}
}

// inherit follows an adoption, which takes up the alerts that have fired on since a person took the node.
func (n *ledger) inherit() {
	for _, e := range n.episodes {
		if (e.outcome == "taken_over" || e.lost) && e.firing() && !e.ofSlurm {
			e.spent, e.closedAt, e.outcome = false, time.Time{}, ""
			e.optional = e.optional || slices.ContainsFunc(n.episodes, func(copied *episode) bool { return copied.twin == e && !copied.closedAt.IsZero() })
		}
	}
}
