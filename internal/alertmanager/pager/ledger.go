package pager

import (
	"cmp"
	"maps"
	"time"

	"github.com/nodemend/nodemend/internal/controller/view"
	"github.com/nodemend/nodemend/responders/notify"
)

// lifetime is how long Alertmanager keeps an alert firing without hearing of it again.
const lifetime = 5 * time.Minute

// ledger holds the alerts that fire, and those whose end Alertmanager has yet to hear of.
type ledger map[identity]entry

type entry struct {
	concern
	since, settled time.Time
}

func (e entry) isSettled() bool { return !e.settled.IsZero() }

// update makes these the concerns that fire, and reports whether there is anything new to tell.
func (l ledger) update(concerns []concern, now time.Time) (changed bool) {
	current := make(map[identity]bool, len(concerns))
	for _, c := range concerns {
		current[c.identity] = true
		e, known := l[c.identity]
		if !known || e.isSettled() {
			e = entry{since: now}
		}
		changed = changed || e.concern != c
		e.concern = c
		l[c.identity] = e
	}
	for id, e := range l {
		switch {
		case current[id]:
		case !e.isSettled():
			e.settled, changed = now, true
			l[id] = e
		case now.Sub(e.settled) > lifetime: // it has run out by itself
			delete(l, id)
		}
	}
	return changed
}

func (l ledger) alerts(now time.Time, page view.PageURL) []notify.Alert {
	alerts := make([]notify.Alert, 0, len(l))
	for _, e := range l {
		alert := e.alert()
		alert.URL = page.Of(cmp.Or(e.incident, e.node))
		if alert.URL != "" {
			alert.Annotations["url"] = alert.URL
		}
		alert.StartsAt, alert.EndsAt = e.since, now.Add(lifetime)
		if e.isSettled() {
			alert.EndsAt = e.settled
		}
		// Alertmanager refuses an end before the start, which a clock that was set back would give.
		if alert.EndsAt.Round(0).Before(e.since.Round(0)) {
			alert.StartsAt = alert.EndsAt.Add(-lifetime)
		}
		alerts = append(alerts, alert)
	}
	return alerts
}

func (l ledger) forgetSettled() {
	maps.DeleteFunc(l, func(_ identity, e entry) bool { return e.isSettled() })
}
