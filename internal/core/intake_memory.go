package core

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/lib/lists"
	"github.com/nodemend/nodemend/internal/lib/times"
)

// This file remembers what closed incidents dealt with, so that sending an alert again drains nothing.

const (
	maxRemembered = 256
	maxEnded      = 32
	// A second Alertmanager can deliver a start after the first has delivered the end. Later than
	// this, the same start means that the alert only expired while its sender was away.
	lateDuplicate = 10 * time.Minute
	// sendingTakes is how long after its start an alert usually arrives, at the most.
	sendingTakes = time.Minute
)

type memories struct {
	byKey map[string]*memory // by an incident's key
	// firing has the nodes whose memory has Firing.
	firing map[string]*memory
	// listed is the list that was last made of those. It is good until listedUntil.
	listed      []StillFiring
	listedUntil time.Time
}

func newMemories() memories {
	return memories{byKey: map[string]*memory{}, firing: map[string]*memory{}}
}

func (all *memories) of(key string) *memory {
	if all.byKey[key] == nil {
		all.byKey[key] = &memory{}
	}
	return all.byKey[key]
}

// memory is what the closed incidents of a node, rack or filesystem leave behind. Most of it is built up
// again from their records.
type memory struct {
	nodeMemory
	alerts []dealtWith
	// ended are the alerts that have just ended. Their start may yet follow, or another sender's copy of it.
	ended                []dealtWith
	reboot, load         span
	returnedAt, closedAt time.Time
}

// nodeMemory is the part that is stored with a node's Machine.
type nodeMemory struct {
	// Remembered are the alerts of incidents that retention has dropped.
	Remembered []dealtWith    `json:"remembered,omitempty"`
	Firing     []*firingFault `json:"firing,omitempty"`
	// PersonsReason is that of a drain which a person has made, or left by a cancel, while it lasts.
	PersonsReason string `json:"persons_reason,omitempty"`
}

// dealtWith covers the alerts with a key that started no later than Start, and the one that started at Ahead.
type dealtWith struct {
	Key   string    `json:"key"`
	Start time.Time `json:"start"`
	// Ahead is a start that lay in the future. To cover all before it would hide the real alerts until then.
	Ahead    time.Time `json:"ahead,omitzero"`
	Observed bool      `json:"observed,omitempty"`

	// It also covers the starts up to a moment of ours, in steady time, but none later than bound.
	moment, bound time.Time
	until         time.Time // zero: for good
	incident      string
}

// issueKey stands for all alerts of an issue, whatever their labels.
func issueKey(issue string) string { return "issue " + issue }

// hasDealtWith takes a memory that may be nil.
func (c *Core) hasDealtWith(m *memory, key string, start time.Time) bool {
	return m != nil && (c.anyCovers(m.alerts, key, start) || c.anyCovers(m.Remembered, key, start))
}

// latestStart is the latest start that d covers, on the senders' clock as it stands now.
func (c *Core) latestStart(d dealtWith) time.Time {
	if d.moment.IsZero() {
		return d.Start
	}
	return times.Latest(d.Start, times.Earliest(d.bound, c.clock.OnSendersClock(d.moment)))
}

func (c *Core) covers(d dealtWith, start time.Time) bool {
	return !start.After(c.latestStart(d)) || start.Equal(d.Ahead)
}

func (c *Core) anyCovers(known []dealtWith, key string, start time.Time) bool {
	return slices.ContainsFunc(known, func(d dealtWith) bool {
		// What was only pretended never counts as done.
		counts := !d.Observed || !c.settings.Enforce
		return d.Key == key && c.covers(d, start) && counts && (d.until.IsZero() || !c.clock.Passed(d.until))
	})
}

// replaceKey puts d in the place of the one with its key, at the end of a list that is at most limit long.
func replaceKey(known []dealtWith, d dealtWith, limit int) []dealtWith {
	return lists.Last(append(slices.DeleteFunc(known, func(old dealtWith) bool { return old.Key == d.Key }), d), limit)
}

// rememberEnd notes the end of an alert, so that its start drains nothing if that comes late.
func (c *Core) rememberEnd(node, key string, end time.Time) {
	m, now := c.memories.of(node), c.clock.Now
	m.ended = slices.DeleteFunc(m.ended, func(d dealtWith) bool { return c.clock.Passed(d.until) })
	m.ended = replaceKey(m.ended, dealtWith{Key: key, Start: times.Earliest(end, c.clock.OnSendersClock(now)).Add(-1), until: now.Add(lateDuplicate)}, maxEnded)
}

// remember takes a closed incident.
func (c *Core) remember(inc *incident) {
	v, e := inc.view, inc.evidence
	if v.Outcome == outcomeGone || v.Outcome == outcomeObserved {
		return
	}
	m := c.memories.of(inc.key)
	m.closedAt = v.ClosedAt
	if !e.Reboot.From.IsZero() {
		m.reboot, m.returnedAt = e.Reboot, v.ClosedAt
	}
	if !e.Load.From.IsZero() {
		m.load = span{e.Load.From, v.ClosedAt}
	}
	// Two senders give one alert different starts. All that began before a person took the node is theirs.
	var takenAt time.Time
	if v.Outcome == outcomeTakenOver || v.Outcome == outcomeCancelled {
		takenAt = e.CoveredAt
	}
	for _, f := range inc.faults {
		for _, d := range f.answeredAlerts(takenAt) {
			d.Observed, d.incident = inc.observed, v.ID
			if v.Outcome == outcomeResolved {
				d.until = v.ClosedAt.Add(lateDuplicate)
			}
			m.alerts = replaceKey(m.alerts, d, maxRemembered)
		}
	}
}

// answeredAlerts lists the alerts that the fault has answered. TakenAt is when a person took the node, or zero.
func (f *fault) answeredAlerts(takenAt time.Time) (all []dealtWith) {
	issue := dealtWith{Key: issueKey(f.Issue), Start: f.Unlisted.Latest, moment: takenAt}
	for _, a := range f.Alerts {
		issue.bound = times.Latest(issue.bound, a.latestCopy(takenAt))
		all = append(all, f.answered(a, takenAt))
	}
	if (!issue.Start.IsZero() || !takenAt.IsZero()) && len(f.Alerts) > 0 && f.Drain.RaisedBy == nil {
		all = append(all, issue)
	}
	return all
}

// answered covers the other copies of an alert that are no news: those that began before the checks which
// cleared it, or before a person took the node.
func (f *fault) answered(a alert, takenAt time.Time) dealtWith {
	moment := takenAt
	if f.verified() && !a.Resolved {
		moment = times.Latest(moment, f.Evidence.CheckedFrom)
	}
	return dealtWith{Key: a.Key, Start: a.began(), Ahead: a.Start, moment: moment, bound: a.latestCopy(moment)}
}

// latestCopy is a moment of ours on the sender's clock, at the latest, by the time that has passed since the alert came.
// That clock may be far behind ours, and the sender's next alerts must not seem to have begun before the moment.
func (a alert) latestCopy(moment time.Time) time.Time {
	return a.began().Add(max(moment.Sub(a.Seen), 0) + sendingTakes)
}
