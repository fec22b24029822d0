package core

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/lists"
	"github.com/nodemend/nodemend/internal/lib/times"
	"github.com/nodemend/nodemend/rules"
)

// This file lists a fault's alerts. An alert that keeps firing, is sent twice or comes from two senders is one.

// alert is one alert of a fault. The key stands for its name and labels.
type alert struct {
	Key      string    `json:"key"`
	Start    time.Time `json:"start"`
	Seen     time.Time `json:"seen"`
	Resolved bool      `json:"resolved,omitempty"`
	Source   string    `json:"source,omitempty"`
	// Restarts counts its starts after the first.
	Restarts int `json:"restarts,omitempty"`
	// Arrived is when it came. It is set only if Start lay in the future then.
	Arrived time.Time `json:"arrived,omitzero"`
	// NeedsProof is set until a check in SeenBy has passed, a remedy has run, or a person has answered.
	NeedsProof bool     `json:"needs_proof,omitempty"`
	SeenBy     []string `json:"seen_by,omitempty"`
	// Fresh is set if it came after the node was last seen held. If the hold turns out to have ended,
	// it is a new alert and opens a new incident.
	Fresh bool `json:"fresh,omitempty"`
	// Differs holds the labels that are not those of the fault's first alert.
	Differs map[string]string `json:"differs,omitempty"`
}

// unlisted is the firing alerts that a fault had no room to list.
type unlisted struct {
	Keys []string `json:"keys,omitempty"`
	// Latest is the latest start among them.
	Latest time.Time `json:"latest,omitzero"`
}

// began is the alert's start, unless its sender's clock put that in the future.
func (a alert) began() time.Time { return times.Earliest(a.Start, a.Arrived) }

// ownAlerts makes all the fault's alerts this incident's, so that none opens the next.
func (f *fault) ownAlerts() {
	for i := range f.Alerts {
		f.Alerts[i].Fresh = false
	}
}

// seenAnew makes all the fault's alerts Fresh again, until something shows that the node is still the incident's.
func (f *fault) seenAnew(now time.Time) {
	for i := range f.Alerts {
		f.Alerts[i].Fresh, f.Alerts[i].Seen = true, now
	}
}

func alertKey(event bus.Event) string {
	buffer := strconv.AppendQuote(strconv.AppendQuote(make([]byte, 0, 256), event.Node), event.Name)
	for _, name := range slices.Sorted(maps.Keys(event.Labels)) {
		if value := event.Labels[name]; value != "" {
			buffer = strconv.AppendQuote(strconv.AppendQuote(buffer, name), value)
		}
	}
	sum := sha256.Sum256(buffer)
	return fmt.Sprintf("%x", sum[:8])
}

// findAlert returns the incident's alert with that key, or nils. The incident may be nil.
func (inc *incident) findAlert(key string) (*fault, *alert) {
	if inc != nil {
		for _, f := range inc.faults {
			if i := slices.IndexFunc(f.Alerts, func(a alert) bool { return a.Key == key }); i >= 0 {
				return f, &f.Alerts[i]
			}
		}
	}
	return nil, nil
}

// startsOf counts how often the alert has started. It is 0 for one that the incident does not list.
func (inc *incident) startsOf(key string) int {
	if _, known := inc.findAlert(key); known != nil {
		return known.Restarts + 1
	}
	return 0
}

func (c *Core) isRepeat(incidentKey string, a arrival) bool {
	if f, known := c.open[incidentKey].findAlert(a.key); known != nil {
		return c.covers(f.answered(*known, time.Time{}), a.At)
	}
	return c.hasDealtWith(c.memoryFor(incidentKey, a), a.key, a.At)
}

func (c *Core) newAlert(in arrival, match *rules.Match) alert {
	a := alert{Key: in.key, Start: in.At, Seen: c.clock.Now, Source: in.source, SeenBy: match.SeenBy}
	// What nodemend's own checks find needs proof too, if its rule says that it does not pass by itself.
	a.NeedsProof = fromOutside(in.source) || (match.Latch && len(match.SeenBy) > 0)
	if in.At.After(times.Latest(c.clock.Now, c.clock.Wall)) {
		a.Arrived = c.clock.OnSendersClock(c.clock.Now)
	}
	return a
}

// listAlert enters a firing alert in its fault, in the place of known if that is set. It reports whether the alert is news.
func (c *Core) listAlert(inc *incident, f *fault, known *alert, a alert, event bus.Event) bool {
	// Another sender's copy of an alert that the incident holds the node for opens no new incident.
	covered := slices.ContainsFunc(f.Alerts, func(other alert) bool { return !other.Fresh })
	a.Fresh = !covered || f.Cleared || a.Start.After(c.clock.OnSendersClock(inc.evidence.CoveredAt))
	switch u := &f.Unlisted; {
	case known != nil:
		a.Differs, a.Restarts = known.Differs, known.Restarts+1
		*known = a
	case len(f.Alerts) < maxAlertsPerFault:
		a.Differs = f.differences(event)
		f.Alerts = append(f.Alerts, a)
	case slices.Contains(u.Keys, a.Key), !a.began().After(u.Latest) && (f.Cleared || len(u.Keys) >= maxUnlisted):
		return false
	default:
		u.Latest = times.Latest(u.Latest, a.began())
		if len(u.Keys) < maxUnlisted {
			u.Keys = append(u.Keys, a.Key)
		}
		c.save(inc)
	}
	return true
}

// resolve takes the end of an alert. That is not health: it only has the fault checked again before the next remedy.
func (c *Core) resolve(a arrival) {
	c.count(FateResolved, 1)
	c.forgetUnplaced(a.key)
	c.endFiring(a.Node, a.key, a.At)
	if a.Node != "" {
		c.rememberEnd(a.Node, a.key, a.At)
	}
	for _, inc := range append([]*incident{c.open[a.Node]}, c.openWide...) {
		if f := inc.endAlert(a.key, a.At); f != nil {
			f.Evidence.MayBeGone = f.Evidence.MayBeGone || !f.isOpen()
			if inc.startsOf(a.key) <= maxListedStarts {
				c.logAlert(inc, "%s resolved", describeEvent(a.Event))
			}
			c.save(inc)
			c.touch(inc)
			return
		}
	}
}

// endsEarlierEpisode reports whether an alert's end lies before the start that is known. It can arrive after that start.
func endsEarlierEpisode(end, start time.Time) bool {
	return end.Before(start.Truncate(time.Millisecond))
}

// endAlert marks the alert as resolved and returns its fault, or nil if it was not firing. The incident may be nil.
func (inc *incident) endAlert(key string, end time.Time) *fault {
	if inc == nil {
		return nil
	}
	if f, known := inc.findAlert(key); known != nil && !known.Resolved && !endsEarlierEpisode(end, known.began()) {
		known.Resolved = true
		return f
	}
	for _, f := range inc.faults {
		if slices.Contains(f.Unlisted.Keys, key) {
			f.Unlisted.Keys = lists.Without(f.Unlisted.Keys, key)
			return f
		}
	}
	return nil
}
