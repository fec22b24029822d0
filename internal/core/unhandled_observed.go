package core

import (
	"fmt"
	"maps"

	"github.com/nodemend/nodemend/bus"
)

// listObserved keeps the incident's alerts among the unhandled while the mode or the gate has them only observed.
// A route has taken them from on-call, so one of Alertmanager's stays listed until it resolves, whatever the checks find.
func (c *Core) listObserved(inc *incident) {
	closed := inc.view.State == bus.Closed
	dismissed := closed && !inc.Ending.returnsNode()
	// Until then, the gate may yet have it observed again.
	decided := closed || inc.begun() || inc.view.State != bus.Working
	for _, f := range inc.Faults {
		if f.Rule == "" || f.Hand != nil || f.SlurmReason != nil {
			continue // no alert raised it
		}
		observed := inc.Observed || f.OnTrial
		over := dismissed || (f.Source != sourceAlertmanager && (closed || f.Cleared))
		for _, a := range f.Alerts {
			switch {
			case a.Resolved || over || (!observed && decided):
				c.unlist(func(_ *unhandledEntry, listed unhandledAlert) bool { return listed.Key == a.Key })
			case observed:
				labels := maps.Clone(f.firstLabels())
				maps.Copy(labels, a.Differs)
				words := fmt.Sprintf("%s has %s, which nodemend only observes%s", inc.view.Target(), f.Alert, suffix(": ", f.Summary))
				c.list(Unhandled{Name: f.Alert, Target: inc.view.Target(), Fate: FateObserved, Text: words},
					unhandledAlert{Key: a.Key, Start: earliest(a.Start, a.Seen), Node: inc.view.Node}, f.Source, bus.Event{Name: f.Alert, Labels: labels})
			}
		}
	}
}

// observeAgain takes an alert that still fires. Its incident may have closed, or there may be room for its own entry by now.
func (c *Core) observeAgain(node, key string) {
	for _, entry := range c.notes.Unhandled {
		if entry.observed() && entry.find(key) >= 0 {
			c.refresh(entry)
		}
	}
	if inc := c.open[node]; inc != nil && inc.Observed {
		c.listObserved(inc)
	}
}
