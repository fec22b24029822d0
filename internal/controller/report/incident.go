package report

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/times"
)

// incident adds the faults that count as this incident's own.
type incident struct {
	*bus.Incident
	faults []fault
}

type fault struct {
	issue string
	// heardAt is never before the incident opened, however long its alert had been firing.
	heardAt time.Time
}

// isRequest reports whether f is an operator's order or a maintenance. An incident lists those among its faults.
func isRequest(f bus.Fault) bool {
	return (f.Alert == "operator" || f.Alert == bus.EventMaintenance) && f.Rule == ""
}

// isOwn leaves out orders, and what a rack's incident has its nodes do.
func isOwn(f bus.Fault) bool { return !isRequest(f) && (f.Alert != "rack" || f.Rule != "") }

// isPlanned reports whether the issue names an order, a campaign or a maintenance. One that has the hardware
// reported or replaced is no planned work, since that says the hardware is faulty.
func (i incident) isPlanned(issue string) bool {
	if len(i.Reports) > 0 || issue == "manual_replace" {
		return false
	}
	return slices.ContainsFunc(i.Faults, func(f bus.Fault) bool { return f.Issue == issue && isRequest(f) })
}

// withOwnFaults orders the incidents by opening. A fault that one hands on to the next stays the first one's.
func withOwnFaults(incidents []bus.Incident) []incident {
	all := make([]incident, len(incidents))
	for n := range incidents {
		all[n].Incident = &incidents[n]
	}
	slices.SortStableFunc(all, func(a, b incident) int { return a.OpenedAt.Compare(b.OpenedAt) })
	type occurrence struct {
		target, issue string
		since         time.Time
	}
	seen := map[occurrence]bool{}
	for n, i := range all {
		for _, f := range i.Faults {
			key := occurrence{i.Target(), f.Issue, f.Since.UTC()}
			if isOwn(f) && !seen[key] {
				seen[key] = true
				all[n].faults = append(all[n].faults, fault{f.Issue, times.Latest(f.Since, i.OpenedAt)})
			}
		}
	}
	return all
}

// faultSince is when the incident first had a fault, its own or one handed on. It is false for one
// that only holds its node for a rack, a test or an operator, and for one that was only observed.
func (i incident) faultSince() (since time.Time, dealtWith bool) {
	for _, f := range i.Faults {
		if isOwn(f) && (!dealtWith || f.Since.Before(since)) {
			since, dealtWith = f.Since, true
		}
	}
	return times.Latest(since, i.OpenedAt), dealtWith && !i.Observed
}

func (i incident) wasDrained() bool { return !i.Observed && !i.DrainedAt.IsZero() }

func (i incident) closedIn(p Period) bool { return i.State == bus.Closed && p.contains(i.ClosedAt) }
