// Package hold knows who has a node, and what Slurm must therefore show. It compares that with each
// poll, and gives the next write, or says that a person has taken the node. It also removes from Slurm
// what nobody wants any more.
//
// A node has up to three holders: the faults and orders of its own incident, its rack's incident, and
// another incident's test. The first to come drains it, and the last to go undrains it.
package hold

import (
	"fmt"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core/inventory"
	"github.com/nodemend/nodemend/internal/step"
)

// Claim is another incident's hold on a node. Only the node's own incident ever writes to Slurm for it.
type Claim struct {
	// By is the id of that incident.
	By string `json:"by"`
	// Issue goes into the drain's reason, if it is this claim that drains the node.
	Issue string `json:"issue"`
	// Fault is set while a rack's fault holds the node, and Test while a test does.
	Fault bool `json:"fault,omitempty"`
	Test  bool `json:"test,omitempty"`
}

// ForFault reports whether a rack's fault holds the node. The claim may be nil.
func (c *Claim) ForFault() bool { return c != nil && c.Fault }

// ForTest reports whether a test holds the node. The claim may be nil.
func (c *Claim) ForTest() bool { return c != nil && c.Test }

// Hold is what nodemend has put into Slurm for one node. It begins when the gate allows the drain.
type Hold struct {
	// Issue is the one that the reason in Slurm names.
	Issue string `json:"issue"`
	// Drained is set once Slurm has shown the drain, and Since is when.
	Drained bool      `json:"drained,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	Loan    Loan      `json:"loan,omitempty"`
	// Write.At is set while a crash of slurmctld could still lose the drain, which ends when a poll shows the drain well
	// after it was made. Write.Controller is the slurmctld that last showed it.
	Write       Write       `json:"write,omitzero"`
	Reservation Reservation `json:"reservation,omitzero"`
	Exemption   Exemption   `json:"exemption,omitempty"`
	// NoteMissing is set if Slurm was not there to take the note for the node's jobs.
	NoteMissing bool   `json:"note_missing,omitempty"`
	Reboot      Reboot `json:"reboot,omitzero"`
	// Away is set if the node was seen powered down, or not at all, and has not been seen up and drained since.
	Away bool `json:"away,omitempty"`
	// Disturbed is set once the node has been away or in maintenance while held, or has come late to its rack's checks.
	Disturbed bool `json:"disturbed,omitempty"`
	// Missing is set while the drain is lost and, in observe mode, not put back.
	Missing bool `json:"missing,omitempty"`
	// Registration is the reason that Slurm showed when it last rejected slurmd's registration.
	Registration string `json:"registration,omitempty"`
	// Host is where the node's pod was last seen, if it is one.
	Host string `json:"host,omitempty"`
}

// Loan says whether a node is held only for a test, outside the limits on faults.
type Loan string

// The values of Loan.
const (
	NotLent Loan = ""
	Lent    Loan = "lent"
	// LentOnly is Lent, after the gate has not let a fault that came meanwhile keep the node.
	LentOnly Loan = "lent-only"
)

// Write is a change that Slurm may not have saved. Controller is the start of the slurmctld that took it.
type Write struct {
	At         time.Time `json:"at,omitzero"`
	Controller time.Time `json:"controller,omitzero"`
}

// Reservation is the maintenance reservation that keeps jobs off a node which may lose its drain.
type Reservation struct {
	// Made is set before it is asked for, so that one is never left behind.
	Made bool `json:"made,omitempty"`
	// Lost is set from a restart of slurmctld that lost it until it has been made again.
	Lost bool `json:"lost,omitempty"`
	// ForCase is set once a node with an open case has it, or Slurm has refused it.
	ForCase bool `json:"for_case,omitempty"`
}

// Exemption says whether the node is kept out of power saving.
type Exemption string

// The values of Exemption.
const (
	NotExempt Exemption = ""
	// Exempt is set before Slurm is asked.
	Exempt       Exemption = "exempt"
	ExemptFailed Exemption = "failed"
)

// Reboot is what may still cost the node its drain.
type Reboot struct {
	// At is set for as long as ResumeTimeout could still strike.
	At time.Time `json:"at,omitzero"`
	// Untimed is set if more time may have passed since At than nodemend could measure.
	Untimed bool `json:"untimed,omitempty"`
	// SlurmdStart is that of the last slurmd under which the drain was seen, while At is set.
	SlurmdStart time.Time `json:"slurmd_start,omitzero"`
	// Moves is set from the start of a move to another host until a poll shows the drain after it.
	Moves bool `json:"moves,omitempty"`
}

// IsDrained reports whether Slurm has shown the drain. The hold may be nil.
func (h *Hold) IsDrained() bool { return h != nil && h.Drained }

// IsLent reports whether the node is held only for a test. The hold may be nil.
func (h *Hold) IsLent() bool { return h != nil && h.Loan != NotLent }

// Reason returns the reason that a drain for the issue gives Slurm on that day.
func Reason(issue string, day time.Time) string {
	return fmt.Sprintf("%s_%s %s", issue, day.Format("20060102"), cluster.Tag)
}

// IsWrite reports whether the step is a brief write that only changes the hold.
func IsWrite(name string) bool {
	return slices.Contains([]string{step.Drain, step.Relabel, step.Reserve, step.Unreserve, step.LetSleep, step.Undrain}, name)
}

// Confirm records that Slurm has just shown the node drained under our reason. Just after a restart of
// slurmctld that answer may be from the one that crashed, so the drain is in doubt until a poll shows it.
func (h *Hold) Confirm(node string, nodes *inventory.Inventory, now time.Time) {
	if !h.Drained {
		h.Drained, h.Since = true, now
	}
	h.Write = Write{At: now, Controller: nodes.ControllerStart}
	if nodes.JustRestarted() {
		h.Write.Controller = time.Time{}
	}
	h.Away = h.Away && nodes.Node(node).Off
}

// NoteSaved follows a poll that shows the drain, and reports whether that has just proved it safe from a crash of slurmctld.
func (h *Hold) NoteSaved(pollBegan time.Time) bool {
	saved := !h.Write.At.IsZero() && pollBegan.Sub(h.Write.At) > cluster.SavesWithin
	if saved {
		h.Write.At = time.Time{}
	}
	return saved
}

// InDoubt reports whether a restart of slurmctld may have lost the drain.
func (h *Hold) InDoubt(nodes *inventory.Inventory) bool {
	return h.IsDrained() && !h.Write.At.IsZero() && !h.Write.Controller.Equal(nodes.ControllerStart)
}

// Cleanup returns the next write that undoes what stands beside the drain, or "". The hold may be nil.
func (h *Hold) Cleanup() string {
	switch {
	case h == nil:
		return ""
	case h.Reservation.Made:
		return step.Unreserve
	case h.Exemption == Exempt:
		return step.LetSleep
	}
	return ""
}
