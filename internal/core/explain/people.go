package explain

import (
	"fmt"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core/inhibit"
	"github.com/nodemend/nodemend/internal/lib/text"
)

func inhibited(state bus.State, reason, next string) Wait {
	return Wait{Kind: bus.WaitInhibited, State: state, Reason: reason, Next: next}
}

// Paused is the wait for the end of a pause. LeftOff is what has stopped half way, if anything.
func Paused(p *inhibit.Pause, leftOff string) Wait {
	return inhibited(bus.Waiting, fmt.Sprintf("%s is paused%s: %s%s", p.Scope(), p.UntilWords(), p.Reason, text.Suffix("; ", leftOff)), p.Undo())
}

// Silenced is the wait for the end of a silence.
func Silenced(s *inhibit.Silence, leftOff string) Wait {
	return inhibited(bus.Waiting, s.String()+text.Suffix("; ", leftOff), "it goes on when the silence ends; to end that now: amtool silence expire "+s.ID)
}

// NodeInMaintenance is the wait for the end of somebody's reservation.
func NodeInMaintenance() Wait {
	return inhibited(bus.Waiting, "the node is in somebody's maintenance reservation", "the fault is looked at again when the reservation ends")
}

// RackInMaintenance is the same for a rack.
func RackInMaintenance() Wait {
	return inhibited(bus.Waiting, "the rack is in somebody's maintenance reservation", "it is looked at again when the reservation ends")
}

// Gone is the wait for a held node that Slurm does not show as up.
func Gone(node string) Wait {
	return inhibited(bus.Attention, "the node is powered down or gone from Slurm while nodemend holds it",
		"it goes on when the node is back (to keep drained nodes up, set SuspendExcStates=DRAIN,DOWN); to let it go: nodemend cancel "+node)
}

// SomeoneElses is the wait for a node under somebody else's drain.
func SomeoneElses(node cluster.Node) Wait {
	return inhibited(bus.Attention, "somebody else has taken the node out: Slurm shows "+node.String(),
		fmt.Sprintf("nodemend leaves it alone, and drains it if it is resumed while the fault is open; "+
			"to hand it over: nodemend retry %[1]s; to drop the fault: nodemend cancel %[1]s", node.Name))
}

const beganEnforced = "the repair began in enforce mode, and nodemend now only observes"

// ObserveMode is the wait of a repair that began in enforce mode.
func ObserveMode() Wait {
	return inhibited(bus.Attention, beganEnforced, "set mode: enforce to finish it, or resume the node in Slurm yourself")
}

// ObserveModeWhileOff is the same for one that has switched its machine off.
func ObserveModeWhileOff(leftOff string) Wait {
	w := ObserveMode()
	w.Reason += "; " + leftOff
	return w
}

// ObserveModeAtEnd is the same for one that has only its clean-up left.
func ObserveModeAtEnd() Wait {
	return inhibited(bus.Attention, beganEnforced, "set mode: enforce, so that nodemend can undo what it set up in Slurm")
}

func person(reason, next string) Wait {
	return Wait{Kind: bus.WaitPerson, State: bus.Attention, Reason: reason, Next: next}
}

func retry(handle string) string { return "once the cause is put right: nodemend retry " + handle }

// Stopped is the wait of a run that needs a person. Recheck is how often its checks run again, or 0.
func Stopped(handle, why string, drained bool, recheck time.Duration) Wait {
	next := retry(handle)
	if drained {
		next = fmt.Sprintf("it stays drained; %s; to return it unchecked: nodemend undrain %s --force", next, handle)
	}
	if recheck > 0 {
		next = fmt.Sprintf("the checks run again every %s; %s", text.Duration(recheck), next)
	}
	return person(why, next)
}

// OrRepaired adds to the wait of a report that has stopped, since a person may see to the repair.
func (w Wait) OrRepaired(handle string) Wait {
	w.Next += "; once its hardware is repaired: nodemend replace --done " + handle
	return w
}

// CleanupFailed is the wait of an incident that cannot undo what it set up in Slurm.
func CleanupFailed(handle, why string, canLeave bool) Wait {
	next := retry(handle)
	if canLeave {
		next += "; to leave it as it is: nodemend cancel " + handle
	}
	return person(why, next)
}

// Kept is the wait of a node that an operator has drained. Fault names one that waits behind the order, if any.
func Kept(handle, by, reason, fault string) Wait {
	w := person(by+" drained it"+text.Suffix(": ", reason), "nodemend undrain "+handle)
	w.State = bus.Waiting
	if fault != "" {
		w.Reason += "; the fault " + fault + " waits for the undrain"
	}
	return w
}

// Loop is the wait of a run that never came to one.
func Loop(handle string) Wait {
	return person("nodemend goes round in circles here, which is a bug", "nodemend cancel "+handle)
}

// Bug is the wait of a run that a panic has stopped.
func Bug(handle, why string) Wait {
	return person(why, fmt.Sprintf("the node stays as it is; to try again: nodemend retry %[1]s; to end the incident: nodemend cancel %[1]s", handle))
}
