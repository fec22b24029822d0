package core

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/rules"
)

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
		for _, f := range inc.Faults {
			if i := slices.IndexFunc(f.Alerts, func(a alert) bool { return a.Key == key }); i >= 0 {
				return f, &f.Alerts[i]
			}
		}
	}
	return nil, nil
}

func (c *Core) isRepeat(incidentKey string, event bus.Event, key string) bool {
	return c.repeats(c.open[incidentKey], c.memories[incidentKey], event, key)
}

func (c *Core) repeats(open *incident, remembered *memory, event bus.Event, key string) bool {
	if f, known := open.findAlert(key); known != nil {
		return event.At.Equal(known.Start) || !event.At.After(f.answeredUntil(*known))
	}
	return remembered.hasDealtWith(key, event.At, c)
}

func (c *Core) newAlert(source string, event bus.Event, key string, match *rules.Match) alert {
	a := alert{Key: key, Start: event.At, Seen: c.now, Source: source, SeenBy: match.SeenBy}
	// What nodemend's own checks find needs proof too, if its rule says that it does not pass by itself.
	a.NeedsProof = fromOutside(source) || (match.Latch && len(match.SeenBy) > 0)
	if event.At.After(later(c.now, c.clock.wall)) {
		a.Arrived = c.onSendersClock(c.now)
	}
	return a
}

// listAlert enters a firing alert in its fault, in the place of known if that is set. It reports whether the alert is news.
func (c *Core) listAlert(inc *incident, f *fault, known *alert, a alert, event bus.Event) bool {
	// Another sender's copy of an alert that the incident holds the node for opens no new incident.
	covered := slices.ContainsFunc(f.Alerts, func(other alert) bool { return !other.Fresh })
	a.Fresh = !covered || f.Cleared || a.Start.After(inc.CoveredAt)
	switch {
	case known != nil:
		a.Differs = known.Differs
		*known = a
	case len(f.Alerts) < maxAlertsPerFault:
		a.Differs = f.differences(event)
		f.Alerts = append(f.Alerts, a)
	case slices.Contains(f.Unlisted, a.Key), !a.began().After(f.Overflow) && (f.Cleared || len(f.Unlisted) >= maxUnlisted):
		return false
	default:
		f.Overflow = later(f.Overflow, a.began())
		if len(f.Unlisted) < maxUnlisted {
			f.Unlisted = append(f.Unlisted, a.Key)
		}
		c.save(inc)
	}
	return true
}

func (c *Core) resolve(event bus.Event, key string) {
	c.count(FateResolved, 1)
	c.forgetUnplaced(key)
	c.stopsFiring(event.Node, key)
	for _, inc := range append([]*incident{c.open[event.Node]}, c.openWide...) {
		if f := inc.endAlert(key, event.At); f != nil {
			f.Doubted = f.Doubted || !f.isOpen()
			c.logAlert(inc, "%s resolved", describeEvent(event))
			c.save(inc)
			c.touch(inc)
			return
		}
	}
	if event.Node != "" {
		c.rememberEnd(event.Node, key, event.At)
	}
}

// endAlert marks the alert as resolved and returns its fault, or nil if it was not firing. The incident may be nil.
func (inc *incident) endAlert(key string, end time.Time) *fault {
	if inc == nil {
		return nil
	}
	// The end of an earlier episode can arrive after the start of this one.
	if f, known := inc.findAlert(key); known != nil && !known.Resolved && !end.Before(known.began().Truncate(time.Millisecond)) {
		known.Resolved = true
		return f
	}
	for _, f := range inc.Faults {
		if slices.Contains(f.Unlisted, key) {
			f.Unlisted = without(f.Unlisted, key)
			return f
		}
	}
	return nil
}
