// Package cluster describes nodes as Slurm sees them, whichever backend reads them.
package cluster

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Tag marks the drain reasons that nodemend wrote.
const Tag = "[nodemend]"

// ReservationPrefix is followed by the node's name in nodemend's own maintenance reservations.
const ReservationPrefix = "nodemend-"

// Node is one node at one moment.
type Node struct {
	Name string
	// State is Slurm's own spelling, such as IDLE+DRAIN, for people to read.
	State  string
	Reason string
	// ReasonBy is the user who set the reason.
	ReasonBy string

	Drain         bool
	Down          bool
	Fail          bool // FAIL, or an invalid registration
	NotResponding bool
	// Busy: ALLOCATED, MIXED or COMPLETING. A suspended job does not show here.
	Busy bool
	// Rebooting: a reboot is requested or issued.
	Rebooting bool
	// Off: powered down, on its way down or up, or FUTURE.
	Off bool
	// PoweredDown and PoweringUp are two stages of Off. Cloud: the cloud's tooling makes its VM on demand.
	PoweredDown, PoweringUp, Cloud bool
	// Maintenance: in an active maintenance reservation that is not nodemend's.
	Maintenance bool

	// The rest is only filled in by Scheduler.Poll and Scheduler.Inspect. Unknown times are zero.
	Hostname    string
	Address     string
	Partitions  []string
	BootTime    time.Time
	SlurmdStart time.Time
	ReasonAt    time.Time
	// Gres tells nodes of one kind from others.
	Gres string

	// The rest is only filled in by Scheduler.Poll.
	// Rack is the node's block or leaf switch in Slurm's topology, if there is one.
	Rack string
	// Suspendable: power saving would shut the node down once it is drained and idle.
	Suspendable bool

	// Pod is set where Slurm runs on Kubernetes. Hostname and HostAddress are then those of the pod's host.
	Pod, HostAddress string
	// LostTo names what has taken the drain of a held node, where the backend knows that it was no person.
	LostTo string
}

// Equal compares every field. It runs for each node of each poll, where reflection is too slow.
func (n Node) Equal(o Node) bool {
	return n.Name == o.Name && n.State == o.State && n.Reason == o.Reason && n.ReasonBy == o.ReasonBy &&
		n.Drain == o.Drain && n.Down == o.Down && n.Fail == o.Fail && n.NotResponding == o.NotResponding &&
		n.Busy == o.Busy && n.Rebooting == o.Rebooting && n.Off == o.Off && n.Maintenance == o.Maintenance &&
		n.PoweredDown == o.PoweredDown && n.PoweringUp == o.PoweringUp && n.Cloud == o.Cloud &&
		n.Hostname == o.Hostname && n.Address == o.Address && slices.Equal(n.Partitions, o.Partitions) &&
		n.BootTime.Equal(o.BootTime) && n.SlurmdStart.Equal(o.SlurmdStart) && n.ReasonAt.Equal(o.ReasonAt) &&
		n.Gres == o.Gres && n.Rack == o.Rack && n.Suspendable == o.Suspendable &&
		n.Pod == o.Pod && n.HostAddress == o.HostAddress && n.LostTo == o.LostTo
}

// Tagged reports whether the reason is one of nodemend's, whatever Slurm has appended to it.
func (n Node) Tagged() bool { return strings.Contains(n.Reason, Tag) }

// Held reports whether the node is drained under nodemend's tag. The flag counts too, since some
// releases of Slurm leave the reason behind after a resume.
func (n Node) Held() bool { return n.Drain && n.Tagged() }

// Invalid reports whether Slurm rejects slurmd's registration, because the node has less than it is configured with.
func (n Node) Invalid() bool { return strings.Contains(n.State, "INVALID_REG") }

// registrationReasons start the reasons that Slurm gives a node whose registration is invalid.
var registrationReasons = []string{"gres/", "Low ", "Invalid ", "Resource spec"}

// RegistrationReason reports whether the reason is Slurm's complaint about an invalid registration. From
// 23.02.7 Slurm writes it over any other reason, each time that slurmd registers.
func (n Node) RegistrationReason() bool {
	return n.Invalid() && HasPrefix(n.Reason, registrationReasons)
}

// StillHeld is Held for a node that nodemend has drained, where Slurm lets no tag last.
func (n Node) StillHeld() bool { return n.Held() || (n.Drain && n.RegistrationReason()) }

// HasPrefix reports whether the reason starts with one of the prefixes.
func HasPrefix(reason string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(reason, prefix) })
}

// Available reports whether Slurm would start a job here.
func (n Node) Available() bool {
	return !n.Drain && !n.Down && !n.Fail && !n.NotResponding && !n.Rebooting && !n.Off && !n.Maintenance
}

// TakenOut reports whether somebody has taken the node out of service. A node that Slurm set down
// for its silence has not been: it comes back by itself, fault and all.
func (n Node) TakenOut() bool {
	return n.Drain || n.Fail || n.Rebooting || (n.Down && (!n.NotResponding || n.Cause() != ReasonNotResponding))
}

// ReasonNotResponding is Slurm's own, for a node that it set down because it heard nothing from it.
const ReasonNotResponding = "Not responding"

// Cause is the reason without what an earlier drain left behind. Slurm 24.11 keeps a reason after a resume,
// and appends to it if the node later falls silent. It appends nothing to a node that a person has set down.
func (n Node) Cause() string {
	if !n.Drain && !n.Fail && strings.HasSuffix(n.Reason, " : "+ReasonNotResponding) {
		return ReasonNotResponding
	}
	return n.Reason
}

// TakenBySomeone reports whether the node is out under a reason that is neither ours nor automatic.
func (n Node) TakenBySomeone() bool {
	return n.TakenOut() && n.Reason != "" && !n.Tagged() && !n.AutomaticReason() && n.Cause() == n.Reason
}

func (n Node) String() string {
	if n.Reason == "" {
		return n.State
	}
	described := fmt.Sprintf("%s with the reason %.120q", n.State, n.Reason)
	if n.ReasonBy != "" {
		described += " by " + n.ReasonBy
	}
	return described
}

// automaticReasons are written over a node's reason by Slurm or by the cloud's tooling.
var automaticReasons = []string{
	ReasonNotResponding, "Node unexpectedly rebooted", "reboot issued", "reboot timed out",
	"ResumeTimeout reached", "cyclecloud_no_node", "cyclecloud_zombie_node",
}

// AutomaticReason reports whether the reason is one that no person wrote.
func (n Node) AutomaticReason() bool {
	first, _, _ := strings.Cut(n.Reason, " : ")
	for _, reason := range automaticReasons {
		if strings.EqualFold(first, reason) {
			return true
		}
	}
	return n.LostTo != "" || n.RegistrationReason()
}
