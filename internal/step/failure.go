package step

import (
	"maps"
	"strconv"
	"time"

	"github.com/nodemend/nodemend/bus"
)

// The events that nodemend's own checks raise.
const (
	EventCheckFailed = "CheckFailed"
	// EventStorageUnhealthy is for one mount on one client.
	EventStorageUnhealthy = "StorageUnhealthy"
)

// Failure is a check that a node has failed outside any incident.
type Failure struct {
	Node, Check, Summary string
	// Blame is empty for mounts, whose failure may be the filesystem's.
	Blame  Blame
	Mounts []string
	Xids   []int
}

// FailureOf takes a result whose verdict is Fail.
func FailureOf(node, check string, r Result) Failure {
	f := Failure{Node: node, Check: check, Summary: r.Summary, Xids: r.Xids}
	switch {
	case len(r.MountFaults) > 0:
		for _, fault := range r.MountFaults {
			f.Mounts = append(f.Mounts, fault.Path)
		}
	case r.Blame.IsHardware():
		f.Blame = BlameHardware
	default:
		f.Blame = r.Blame
	}
	return f
}

// Events tells the rules of the failure, in the words of nodemend's other checks.
func (f Failure) Events(at time.Time) []bus.Event {
	event := bus.Event{At: at, Name: EventCheckFailed, Status: bus.Firing, Node: f.Node, Summary: f.Summary}
	event.Labels = map[string]string{"check": f.Check, "blame": string(f.Blame)}
	if len(f.Mounts)+len(f.Xids) == 0 {
		return []bus.Event{event}
	}
	var events []bus.Event
	for _, xid := range f.Xids {
		event.Labels = maps.Clone(event.Labels)
		event.Labels["xid"] = strconv.Itoa(xid)
		events = append(events, event)
	}
	for _, path := range f.Mounts {
		event.Name, event.Labels = EventStorageUnhealthy, map[string]string{Mountpoint: path}
		events = append(events, event)
	}
	return events
}
