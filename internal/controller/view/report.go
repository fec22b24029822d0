package view

import (
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/controller/report"
	"github.com/nodemend/nodemend/internal/lib/times"
)

// Report sums up a period.
func (v *View) Report(period report.Period) report.Report {
	incidents, first := v.snapshot(report.Period{Since: period.Before().Since, Until: period.Until})
	return report.Compute(incidents, v.Recoveries(), v.reportedFleet(first), period)
}

// Trend sums up each part of a period.
func (v *View) Trend(period report.Period) []report.Slice {
	incidents, first := v.snapshot(period)
	return report.Trend(incidents, v.reportedFleet(first), period)
}

// snapshot copies the incidents that were open in the period, so that a long sum does not hold up the next commit.
// It adds the other incidents of the same targets, which tell which faults are new and how many GPUs a node has.
// first is when the oldest incident in the store opened.
func (v *View) snapshot(period report.Period) (incidents []bus.Incident, first time.Time) {
	v.mu.RLock()
	defer v.mu.RUnlock()
	targets := map[string]bool{}
	for _, incident := range v.incidents.oldestFirst() {
		first = times.Earliest(first, incident.OpenedAt)
		if period.Overlaps(incident.OpenedAt, incident.ClosedAt) {
			targets[incident.Target()] = true
		}
	}
	count := 0
	for target := range targets {
		count += len(v.incidents.byTarget[target])
	}
	incidents = make([]bus.Incident, 0, count)
	for e, incident := range v.incidents.oldestFirst() {
		if targets[incident.Target()] {
			incidents = append(incidents, *e.known(&bus.Incident{}))
		}
	}
	return incidents, first
}
