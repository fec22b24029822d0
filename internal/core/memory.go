package core

import (
	"slices"
	"time"
)

const (
	maxRemembered = 256
	maxEnded      = 32
	// A second Alertmanager can deliver a start after the first has delivered the end. Later than
	// this, the same start means that the alert only expired while its sender was away.
	lateDuplicate = 10 * time.Minute
)

// memory is what a node's closed incidents leave behind.
type memory struct {
	alerts []dealtWith
	// carried are those of incidents that retention has dropped.
	carried []dealtWith
	// ended are the alerts whose end came with no start, which may yet follow. They are not stored.
	ended        []dealtWith
	reboot, load span
	returnedAt   time.Time
	closedAt     time.Time
}

// dealtWith covers the alerts with a key that started no later than start, and the one that started at ahead.
type dealtWith struct {
	key   string
	start time.Time
	// ahead is a start that lay in the future. To cover all before it would hide the real alerts until then.
	ahead    time.Time
	until    time.Time // zero: for good
	observed bool
	incident string
}

// issueKey stands for all alerts of an issue, whatever their labels.
func issueKey(issue string) string { return "issue " + issue }

func (m *memory) hasDealtWith(key string, start time.Time, c *Core) bool {
	return m != nil && (c.anyCovers(m.alerts, key, start) || c.anyCovers(m.carried, key, start))
}

func (m *memory) hasEnded(key string, start time.Time, c *Core) bool {
	return m != nil && c.anyCovers(m.ended, key, start)
}

func (c *Core) anyCovers(known []dealtWith, key string, start time.Time) bool {
	return slices.ContainsFunc(known, func(d dealtWith) bool {
		// What was only pretended never counts as done.
		counts := !d.observed || !c.settings.Enforce
		return d.key == key && (!start.After(d.start) || start.Equal(d.ahead)) && counts && (d.until.IsZero() || c.now.Before(d.until))
	})
}

// rememberEnd notes the end of an alert that no incident has, so that its start drains nothing if that comes late.
func (c *Core) rememberEnd(node, key string, end time.Time) {
	m := c.memoryOf(node)
	others := slices.DeleteFunc(m.ended, func(d dealtWith) bool { return d.key == key || !c.now.Before(d.until) })
	m.ended = lastOf(append(others, dealtWith{key: key, start: earliest(end, c.onSendersClock(c.now)).Add(-1), until: c.now.Add(lateDuplicate)}), maxEnded)
}

func (c *Core) memoryOf(key string) *memory {
	if c.memories[key] == nil {
		c.memories[key] = &memory{}
	}
	return c.memories[key]
}

// remember notes a closed incident's alerts, so that sending them again drains nothing.
func (c *Core) remember(inc *incident) {
	if outcome := inc.view.Outcome; outcome == outcomeGone || outcome == outcomeObserved {
		return
	}
	m := c.memoryOf(inc.Key)
	m.closedAt = inc.view.ClosedAt
	if !inc.Reboot.From.IsZero() {
		m.reboot, m.returnedAt = inc.Reboot, inc.view.ClosedAt
	}
	if !inc.Load.From.IsZero() {
		m.load = span{inc.Load.From, inc.view.ClosedAt}
	}
	add := func(d dealtWith) {
		d.observed, d.incident = inc.Observed, inc.view.ID
		if inc.view.Outcome == outcomeResolved {
			d.until = inc.view.ClosedAt.Add(lateDuplicate)
		}
		m.alerts = slices.DeleteFunc(m.alerts, func(old dealtWith) bool { return old.key == d.key })
		m.alerts = lastOf(append(m.alerts, d), maxRemembered)
	}
	// Two senders give one alert different starts. All that began before a person took the node is theirs.
	var takenAt time.Time
	if inc.view.Outcome == outcomeTakenOver || inc.view.Outcome == outcomeCancelled {
		takenAt = inc.CoveredAt
	}
	for _, f := range inc.Faults {
		all := f.Overflow
		for _, a := range f.Alerts {
			taken := a.bySendersClock(takenAt)
			all = later(all, taken)
			add(dealtWith{key: a.Key, start: later(f.answeredUntil(a), taken), ahead: a.Start})
		}
		if !all.IsZero() && len(f.Alerts) > 0 && f.SlurmReason == nil {
			add(dealtWith{key: issueKey(f.Issue), start: all})
		}
	}
}

// answeredUntil is the latest start that another copy of the alert can have and yet be no news.
func (f *fault) answeredUntil(a alert) time.Time {
	if f.Cleared && f.Verified && !a.Resolved {
		return later(a.began(), a.bySendersClock(f.CheckedFrom))
	}
	return a.began()
}

// sendingTakes is how long after its start an alert usually arrives, at the most.
const sendingTakes = time.Minute

// bySendersClock bounds a moment of ours by the time that has passed since the alert came. Its sender's clock
// may be far behind ours, and the sender's next alerts must not seem to have begun before that moment.
func (a alert) bySendersClock(moment time.Time) time.Time {
	if bound := a.began().Add(max(moment.Sub(a.Seen), 0) + sendingTakes); moment.After(bound) {
		return bound
	}
	return moment
}
