package bus

import (
	"errors"
	"fmt"
	"time"
)

// Status says whether an alert starts or ends.
type Status string

// The statuses of an [Event].
const (
	Firing   Status = "firing"
	Resolved Status = "resolved"
)

// Limits on one event.
const (
	maxLabels     = 128
	maxEventBytes = 16 << 10
)

// Event is something reported about a node. Name, node, labels and start make the same alert.
type Event struct {
	// Version may be left out, which means 1.
	Version int `json:"version,omitempty"`
	// At is the start of a firing alert, and the end of a resolved one.
	At     time.Time `json:"at"`
	Name   string    `json:"name"`
	Status Status    `json:"status"`
	// Node may be empty when a label names the node.
	Node   string            `json:"node,omitempty"`
	Labels map[string]string `json:"labels,omitempty"`
	// Summary is shown to people and is no part of the alert's identity.
	Summary string `json:"summary,omitempty"`
}

// Validate reports why nodemend would refuse the event.
func (e Event) Validate() error {
	size := len(e.Name) + len(e.Node) + len(e.Summary)
	for name, value := range e.Labels {
		size += len(name) + len(value)
	}
	switch {
	case e.Version < 0 || e.Version > Version:
		return fmt.Errorf("version %d is not supported; this release reads version %d", e.Version, Version)
	case e.Name == "":
		return errors.New("name is missing")
	case e.Status != Firing && e.Status != Resolved:
		return fmt.Errorf("status is %.40q; want firing or resolved", e.Status)
	case e.At.IsZero():
		return errors.New("the time (at) is missing")
	case e.At.UTC().Year() < 0 || e.At.UTC().Year() > 9999:
		// JSON can bring such a time but not store it.
		return errors.New("its time is outside the years 0 to 9999")
	case len(e.Labels) > maxLabels:
		return fmt.Errorf("it has %d labels; the limit is %d", len(e.Labels), maxLabels)
	case size > maxEventBytes:
		return fmt.Errorf("its name, labels and summary take %d bytes; the limit is %d", size, maxEventBytes)
	}
	return nil
}
