package hold

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core/inventory"
	"github.com/nodemend/nodemend/internal/step"
)

// Poll is what a hold is compared with.
type Poll struct {
	Nodes *inventory.Inventory
	// Node is the held node's name.
	Node string
	// Now is when the poll is taken in. It began at Nodes.PolledAt.
	Now time.Time
	// Enforce is false if nothing may be written.
	Enforce bool
	// Overwritten is set if the node's reason is a program's, and no person's.
	Overwritten bool
	// These are of the node's incident: its last reboot has ended, it moves the machine to another host, it has a case open.
	RebootEnded, Moving, CaseOpen bool
}

// Status says who has the node.
type Status int

// The values of Status.
const (
	// Absent: Slurm does not have the node just now.
	Absent Status = iota
	// Held: Slurm shows our drain.
	Held
	// Overwritten: a program has replaced our reason. The node stays ours.
	Overwritten
	// Lost: our drain is gone, and that is no person's doing. The node stays ours.
	Lost
	// TakenOver: a person has put their own reason on the node.
	TakenOver
	// Resumed: a person has put the node back into service.
	Resumed
)

// Finding is what came of comparing a hold with a poll.
type Finding struct {
	Status Status
	// Write is the step that Slurm needs next, or "".
	Write string
	// Cause, with Lost, says what lost the drain.
	Cause string
}

// Reconcile compares the hold with a poll. This is the one place that tells a person's doing from Slurm's.
func (h *Hold) Reconcile(p Poll) Finding {
	node := p.Nodes.Node(p.Node)
	cause := h.causeOfLoss(node, p)
	h.Away = !p.Nodes.IsUp(p.Node) || (h.Away && !node.StillHeld())
	h.Disturbed = h.Disturbed || h.Away || node.Maintenance
	if node.Pod != "" {
		h.Host = node.Hostname
	}
	var putBack string
	if p.Enforce {
		putBack = step.Redrain
	}
	switch {
	case !p.Nodes.Has(p.Node):
		return Finding{Status: Absent}
	case p.Overwritten:
		return Finding{Status: Overwritten, Write: putBack}
	case node.StillHeld():
		h.seen(node, p)
		return Finding{Status: Held, Write: h.secure(node, p)}
	case cause != "":
		h.Missing = h.Missing || !p.Enforce
		return Finding{Status: Lost, Write: putBack, Cause: cause}
	case node.TakenOut():
		return Finding{Status: TakenOver}
	}
	return Finding{Status: Resumed}
}

// seen follows a poll that shows the drain, which ends the doubts that it can.
func (h *Hold) seen(node cluster.Node, p Poll) {
	if node.Invalid() && (node.RegistrationReason() || h.Registration == "") {
		h.Registration = node.Reason
	}
	h.Missing = false
	h.Write.Controller = p.Nodes.ControllerStart
	h.NoteSaved(p.Nodes.PolledAt)
	h.Reboot.Moves = h.Reboot.Moves && (p.Moving || node.Off)
	if !node.Rebooting && p.RebootEnded {
		h.Reboot.At = time.Time{}
	}
	if !h.Reboot.At.IsZero() && node.SlurmdStartedSince(h.Reboot.SlurmdStart) {
		h.Reboot.SlurmdStart = node.SlurmdStart
	}
}

// secure returns the first write that the held node still lacks, or "".
func (h *Hold) secure(node cluster.Node, p Poll) string {
	switch {
	case node.Maintenance || !p.Enforce:
		return ""
	case h.Reservation.Lost, p.CaseOpen && !h.Reservation.ForCase:
		// Power saving or a provider's tooling can clear the drain, and the node come back, between two polls.
		h.Reservation.Made = true
		return step.Reserve
	case node.Suspendable && !node.Off && h.Exemption != ExemptFailed:
		h.Exemption = Exempt
		return step.KeepAwake
	case h.NoteMissing:
		return step.NoteJobs
	}
	return ""
}

// causeOfLoss explains a missing flag or tag that is no person's doing, and otherwise gives "".
func (h *Hold) causeOfLoss(node cluster.Node, p Poll) string {
	switch {
	case node.TakenBySomeone():
		return ""
	case node.LostTo != "":
		return node.LostTo
	case node.Off || h.Away:
		return "power saving"
	case h.Reboot.Moves:
		return "its move to another host"
	case node.Down && node.Tagged():
		return "a reboot that outlasted ResumeTimeout"
	case (node.Down || node.Drain) && node.AutomaticReason():
		return "Slurm or the provider's tooling"
	case h.Reboot.endedLate(node, p):
		return "a boot that ended after ResumeTimeout"
	case h.InDoubt(p.Nodes):
		return "a restart of slurmctld"
	}
	return ""
}

func (r Reboot) endedLate(node cluster.Node, p Poll) bool {
	timeout := p.Nodes.ResumeTimeout
	if r.At.IsZero() || timeout <= 0 || (p.Now.Sub(r.At) <= timeout && !r.Untimed) {
		return false
	}
	if r.SlurmdStart.IsZero() { // it is not known, so Slurm's clock must be taken for ours
		return node.SlurmdStart.After(r.At.Add(timeout))
	}
	return node.SlurmdStartedSince(r.SlurmdStart)
}

// WatchReservation notices, and reports, that a restart of slurmctld has lost the node's reservation. It comes
// before Reconcile. For a pod the backend does that.
func (h *Hold) WatchReservation(node string, poll cluster.Snapshot) bool {
	r := &h.Reservation
	if !r.Made || r.Lost || h.Host != "" || h.Write.Controller.Equal(poll.ControllerStart) {
		return false
	}
	r.Lost = !slices.Contains(poll.Reserved, node)
	return r.Lost
}

// Answered takes the result of a write that Reconcile asked for. It needs no retry of its own: the
// next poll finds what is still amiss.
func (h *Hold) Answered(write string, r step.Result, now time.Time) {
	// Again is the answer of a call that a lapsed lease kept from starting.
	notDone := r.Away != "" || r.Verdict == step.Stale || r.Verdict == step.Again
	switch write {
	case step.Redrain:
		h.Write.At = now // it may have landed, and a crash of slurmctld can lose that one too
	case step.NoteJobs:
		h.NoteMissing = notDone
	case step.Reserve:
		h.Reservation.ForCase = !notDone
		h.Reservation.Lost = h.Reservation.Lost && notDone
	case step.KeepAwake:
		if r.Verdict == step.Unknown && r.Away == "" {
			h.Exemption = ExemptFailed
		}
	}
}
