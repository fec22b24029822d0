package simulation

import (
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/sim"
)

func (o *oracle) polled(snapshot cluster.Snapshot) {
	if o.polledAt.Before(o.slurmctldStart) {
		o.restartSeenAt = o.r.now
	}
	o.polledAt = snapshot.Began
	for _, n := range o.nodes {
		n.absent = true
	}
	defer o.noteAbsent()
	for _, shown := range snapshot.Nodes {
		n := o.nodes[shown.Name]
		n.absent, n.shownDown = shown.Off, shown.Down
		o.sawReason(n, shown)
		if n.available = shown.Available(); n.available {
			n.availableAt = o.r.now
		}
		h := n.hold
		if h != nil && h.unseenCycle && snapshot.Began.After(n.leftAt) {
			h.unseenCycle, h.cycled = false, !shown.Off && !shown.Drain
			if h.cycled {
				o.doubtWindows(n.name) // it looks like a person's resume, which ends a maintenance
			}
		}
		if h == nil || !shown.Drain || !strings.Contains(shown.Reason, cluster.Tag) || !snapshot.Began.After(h.writtenAt) {
			continue
		}
		if !h.knownAt.IsZero() && snapshot.Began.After(h.knownAt) {
			h.seenEarlierAt = h.seenAt
			if h.savedAt.Before(h.knownAt) && snapshot.Began.Sub(h.knownAt) > cluster.SavesWithin {
				h.savedAt = snapshot.Began
			}
			h.seenAt, h.rebooting = snapshot.Began, h.rebooting && (h.backAt.IsZero() || snapshot.Began.Before(h.backAt))
			justRestarted := snapshot.Began.Sub(o.restartSeenAt) < cluster.SavesWithin
			h.blurred = h.blurred && (shown.Off || justRestarted || h.seenEarlierAt.Before(later(n.leftAt, o.slurmctldStart)))
		}
	}
}

func (o *oracle) noteAbsent() {
	for _, n := range o.nodes {
		if n.absent {
			n.absentAt, n.available = o.r.now, false
		}
	}
}

// overwritten comes just before a program's drain.
func (o *oracle) overwritten(node string) {
	n := o.nodes[node]
	o.r.meet(faultOutlivesReason, n.hold != nil)
	n.shownReason, n.overwrittenAt = "", o.r.now
	if n.hold == nil {
		o.touched(node)
	}
	if n.taken != nil {
		n.taken.blurred = true // a resume that no poll has shown is hidden now
	}
	if n.inRack {
		o.disownRack()
	}
}

func (o *oracle) touched(node string) {
	n := o.nodes[node]
	if n.changedAt = o.r.now; n.inRack {
		o.disownRack()
	}
}

func (o *oracle) leaves(node string) {
	o.touched(node)
	n := o.nodes[node]
	for _, e := range n.episodes {
		e.adrift = e.adrift || (e.open() && (n.hold == nil || n.hold.firstKnownAt.IsZero() || n.hold.forTest()))
	}
	if n.leftAt = o.r.now; n.hold != nil {
		n.hold.mayLapse, n.hold.blurred, n.hold.unseenCycle = true, true, true
	} else if n.taken != nil {
		n.taken.blurred = true
	}
}

func (o *oracle) slurmctldCrashes() {
	o.slurmctldStart = o.r.now
	o.r.meet(windowReserved, o.r.since(o.windowReservedAt) < slurmSavesIn)
	for _, n := range o.nodes {
		o.r.meet(nothingLeftBehind, o.r.since(n.releasedAt) < slurmSavesIn)
		if o.r.since(n.reservedAt) < slurmSavesIn {
			n.reservationLostAt = o.r.now
		}
		for _, h := range []*hold{n.hold, n.taken} {
			if h != nil && h.seenAt.Sub(later(later(h.writtenAt, h.knownAt), o.movedSince(h))) <= time.Minute+pollEvery {
				h.blurred, h.mayLapse = true, h.mayLapse || o.r.since(h.writtenAt) < slurmSavesIn
			}
		}
	}
}

// movedSince gives the last take-over if no poll before it showed the drain as saved, since a standby counts no downtime.
func (o *oracle) movedSince(h *hold) time.Time {
	if h.savedAt.IsZero() || h.savedAt.After(o.movedAt) {
		return o.movedAt
	}
	return time.Time{}
}

func (o *oracle) takenOver(before sim.Truth) {
	o.touched(before.Name)
	if o.nodes[before.Name].hold != nil || o.nodes[before.Name].drainAsked {
		o.doubtWindows(before.Name)
	}
	n := o.nodes[before.Name]
	if h := n.hold; h != nil {
		h.blurred = h.blurred || !n.heldIn(before)
		if !h.forTest() && !h.cancelled {
			n.spend(o.r.now)
			n.doubtLateAlerts(h, o.r.now)
			n.spendReasons()
		}
		n.hold, n.taken = nil, h
	}
}

// revive takes the last hold up again, with its alerts.
func (n *ledger) revive() {
	n.hold = n.taken
	n.hold.returned = false
	for _, e := range n.episodes {
		e.spent = e.spent && !e.closedAt.IsZero()
	}
}

func taggedDrain(t sim.Truth) bool { return t.Drain && strings.Contains(t.Reason, cluster.Tag) }

// heldIn reports whether Slurm has nodemend's drain. Slurm writes its own reason for as long as a registration is invalid.
func (n *ledger) heldIn(t sim.Truth) bool {
	return taggedDrain(t) || (n.hold != nil && (invalidRegistration(t) || (t.Busy && drainedForUpdate(t))))
}

// showsOwn is heldIn, but for a node that is away, the operator's drain, and that of an earlier hold that a crash of slurmctld has brought back.
func (n *ledger) showsOwn(t sim.Truth) bool {
	return n.heldIn(t) && !t.Away && !drainedForUpdate(t) && (!taggedDrain(t) || strings.HasPrefix(t.Reason, n.hold.issue))
}

func invalidRegistration(t sim.Truth) bool { return t.Drain && strings.HasPrefix(t.Reason, "gres/") }

func takenByPerson(t sim.Truth) bool { return t.Reason == personsReason && (t.Drain || t.Down) }
