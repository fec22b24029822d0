package core

import (
	"cmp"
	"fmt"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/text"
)

// listObserved lists the incident's alerts as unhandled while the mode or the gate has them only observed.
// Alertmanager may send them to nobody else, so one of its alerts stays listed until it resolves, whatever the checks
// find.
func (c *Core) listObserved(inc *incident) {
	for _, f := range inc.faults {
		if !f.fromAlert() || f.Drain.RaisedBy != nil {
			continue
		}
		observed := inc.observed || f.ObservedOnly
		for _, a := range f.Alerts {
			switch {
			case a.Resolved || inc.isDoneWith(f, a, observed):
				c.unlist(func(_ *unhandledEntry, listed unhandledAlert) bool { return listed.Key == a.Key })
			case observed:
				words := fmt.Sprintf("%s has %s, which nodemend only observes%s", inc.view.Target(), f.Alert, text.Suffix(": ", f.Summary))
				c.addUnhandled(Unhandled{Name: f.Alert, Target: inc.view.Target(), Fate: FateObserved, Text: words},
					unhandledAlert{Key: a.Key, Start: a.began(), Node: inc.view.Node}, f.Source, bus.Event{Name: f.Alert, Labels: f.labelsOf(a)})
			}
		}
	}
}

// isDoneWith reports whether nobody need hear of the fault's alert as observed any more.
func (inc *incident) isDoneWith(f *fault, a alert, observed bool) bool {
	closed := inc.view.State == bus.Closed
	dismissed := closed && !inc.ending.returnsNode()
	// Until then, the gate may yet have it observed again.
	decided := closed || inc.begun() || inc.view.State != bus.Working
	return dismissed || (cmp.Or(a.Source, f.Source) != sourceAlertmanager && (closed || f.Cleared)) || (!observed && decided)
}

// observeAgain takes an alert that still fires. Its incident may have closed, or there may be room for its own entry by now.
func (c *Core) observeAgain(node, key string) {
	for _, entry := range c.notes.Unhandled {
		if entry.observed() && entry.find(key) >= 0 {
			c.refreshUnhandled(entry)
		}
	}
	if inc := c.open[node]; inc != nil && inc.observed {
		c.listObserved(inc)
	}
}
