package core

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/rules"
)

// ShortestRetention outlasts the window of any limit that a policy can have, now or after a reload.
const ShortestRetention = rules.LongestWindow

// Expired reports whether the incident has been closed for long enough, and is no part of the history
// that rules look back on.
func Expired(incident *bus.Incident, now time.Time, retention time.Duration) bool {
	return incident.State == bus.Closed && now.Sub(incident.ClosedAt) > max(retention, ShortestRetention) &&
		!slices.ContainsFunc(incident.Repairs, func(r bus.Repair) bool { return now.Sub(r.At) < historyLasts })
}

// Forget offers expired incidents. Its Reply lists those that may be dropped once the output is committed.
type Forget struct{ Incidents []Forgettable }

// Forgettable is an expired incident. Node is empty for a rack's or a filesystem's.
type Forgettable struct{ ID, Node string }

// Remembered is an alert that an incident which has been dropped dealt with for good.
type Remembered struct {
	Key      string    `json:"key"`
	Start    time.Time `json:"start"`
	Ahead    time.Time `json:"ahead,omitzero"`
	Observed bool      `json:"observed,omitempty"`
}

func (f Forget) applyTo(c *Core) {
	var reply Reply
	for _, old := range f.Incidents {
		// The newest incident is where the count goes on from.
		if strings.HasSuffix(old.ID, fmt.Sprint("-", c.serial)) || (old.Node == "" && c.stillSpeaksFor(old.ID)) {
			continue
		}
		c.carryAlerts(old)
		c.history.update(bus.Incident{ID: old.ID})
		reply.Incidents = append(reply.Incidents, old.ID)
	}
	c.out.Replies = append(c.out.Replies, reply)
}

func (d dealtWith) forGoodBy(id string) bool { return d.incident == id && d.until.IsZero() }

// stillSpeaksFor reports whether only this incident keeps some alert from being taken as new.
func (c *Core) stillSpeaksFor(id string) bool {
	for _, m := range c.memories {
		if slices.ContainsFunc(m.alerts, func(d dealtWith) bool { return d.forGoodBy(id) }) {
			return true
		}
	}
	return false
}

// carryAlerts moves what the incident dealt with to its node's record, since an alert can fire for years.
func (c *Core) carryAlerts(old Forgettable) {
	m := c.memories[old.Node]
	if m == nil {
		return
	}
	for _, d := range m.alerts {
		if d.forGoodBy(old.ID) {
			machine := c.machine(old.Node)
			others := slices.DeleteFunc(machine.Remembered, func(r Remembered) bool { return r.Key == d.key })
			machine.Remembered = lastOf(append(others, Remembered{d.key, d.start, d.ahead, d.observed}), maxRemembered)
			c.saveMachine(machine)
			c.recallAlerts(machine)
		}
	}
	m.alerts = slices.DeleteFunc(m.alerts, func(d dealtWith) bool { return d.incident == old.ID })
}

func (c *Core) recallAlerts(machine *Machine) {
	if len(machine.Remembered) == 0 {
		return
	}
	m := c.memoryOf(machine.Node)
	m.carried = nil
	for _, r := range machine.Remembered {
		m.carried = append(m.carried, dealtWith{key: r.Key, start: r.Start, ahead: r.Ahead, observed: r.Observed})
	}
}
