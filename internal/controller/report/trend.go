package report

import (
	"time"

	"github.com/nodemend/nodemend/bus"
)

// maxSlices is as many columns as a phone can show.
const maxSlices = 48

// Slice is the tally of one part of a period.
type Slice struct {
	Period
	Tally
}

// Trend cuts the period at round times in UTC. Its slices add up to the total of [Compute].
func Trend(incidents []bus.Incident, fleet Fleet, period Period) []Slice {
	all := withOwnFaults(incidents)
	fleet = fleet.withPast(all, period)
	all = during(all, period)
	length := sliceLength(period)
	var trend []Slice
	for since := period.Since; since.Before(period.Until); {
		part := Period{since, since.Truncate(length).Add(length)}
		if part.Until.After(period.Until) {
			part.Until = period.Until
		}
		touching := during(all, part)
		trend = append(trend, Slice{part, tallyAll(touching, losses(touching, part, fleet), part)})
		since = part.Until
	}
	return trend
}

func sliceLength(p Period) time.Duration {
	const day = 24 * time.Hour
	// Not by Sub, which stops at 292 years.
	least := time.Duration((p.Until.Unix()-p.Since.Unix())/maxSlices) * time.Second
	for _, length := range []time.Duration{2 * time.Minute, 10 * time.Minute, time.Hour, 6 * time.Hour} {
		if length >= least {
			return length
		}
	}
	return (least + day - 1).Truncate(day)
}
