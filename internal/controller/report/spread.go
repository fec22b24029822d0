package report

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/lib/times"
)

// Spread describes some lengths of time, in seconds. With a Count of 0 the rest is nil.
type Spread struct {
	Count   int      `json:"count"`
	Median  *float64 `json:"median_seconds"`
	P90     *float64 `json:"p90_seconds"`
	Longest *float64 `json:"longest_seconds"`
}

// spreadOf goes by the nearest rank, so that each number is one that happened.
func spreadOf(lengths []time.Duration) Spread {
	if len(lengths) == 0 {
		return Spread{}
	}
	slices.Sort(lengths)
	percentile := func(percent int) *float64 { return new(lengths[(len(lengths)*percent+99)/100-1].Seconds()) }
	return Spread{len(lengths), percentile(50), percentile(90), percentile(100)}
}

func timeToDrain(incidents []incident, p Period) Spread {
	var lengths []time.Duration
	for _, i := range incidents {
		// A node that was already held when its fault came had no drain to wait for.
		if since, dealtWith := i.faultSince(); dealtWith && i.wasDrained() && p.contains(i.DrainedAt) && !i.DrainedAt.Before(since) {
			lengths = append(lengths, i.DrainedAt.Sub(since))
		}
	}
	return spreadOf(lengths)
}

func timeToReturn(incidents []incident, p Period) Spread {
	var lengths []time.Duration
	for _, i := range incidents {
		back := i.Outcome == outcomeMended || i.Outcome == outcomeTransient || i.Outcome == outcomeReturned
		if since, dealtWith := i.faultSince(); dealtWith && i.wasDrained() && i.closedIn(p) && back {
			lengths = append(lengths, max(0, i.ClosedAt.Sub(times.Latest(i.DrainedAt, since))))
		}
	}
	return spreadOf(lengths)
}
