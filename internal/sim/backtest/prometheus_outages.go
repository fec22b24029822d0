package backtest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
)

const (
	// lookback is how long Prometheus must have scraped nothing to count as down.
	lookback = 5 * time.Minute
	// recovery is how long after an outage an alert may take to fire again, since its "for" starts anew.
	recovery = 15 * time.Minute
	// maxHoles bounds the queries; only the longest holes are looked into.
	maxHoles = 200
)

// bridgeOutages joins an alert's stretches across the times in which Prometheus itself was down, and
// counts those. It looks only at holes in which no alert at all fired.
func (r *alertsReader) bridgeOutages(ctx context.Context) (outages int, err error) {
	steps := slices.Sorted(maps.Keys(r.firing))
	var holes []stretch
	for i := 1; i < len(steps); i++ {
		hole := stretch{time.Unix(steps[i-1], 0), time.Unix(steps[i], 0)}
		if hole.last.Sub(hole.first) > r.Step+r.Gap && r.bridge(hole, false) {
			holes = append(holes, hole)
		}
	}
	slices.SortStableFunc(holes, func(a, b stretch) int { return cmp.Compare(b.last.Sub(b.first), a.last.Sub(a.first)) })
	for _, hole := range holes[:min(len(holes), maxHoles)] {
		down, err := r.wasDown(ctx, hole)
		if err != nil {
			return 0, err
		}
		if down && r.bridge(hole, true) {
			outages++
		}
	}
	return outages, nil
}

// wasDown reports whether Prometheus scraped before the hole, and not in its first minutes. A store
// that gets only ALERTS never has.
func (r *alertsReader) wasDown(ctx context.Context, hole stretch) (bool, error) {
	up, start := r.selector("up"), hole.first.Add(r.Step)
	window := max(min(hole.last.Sub(start)-r.Step, lookback), time.Second).Truncate(time.Second)
	during, err := r.client.count(ctx, fmt.Sprintf("count(count_over_time(%s[%ds]))", up, window/time.Second), start.Add(window))
	if err != nil || during > 0 {
		return false, err
	}
	before, err := r.client.count(ctx, "count("+up+")", hole.first)
	return before > 0, err
}

// bridge reports whether an alert fired on both sides of the hole, and if join is set makes it one stretch.
func (r *alertsReader) bridge(hole stretch, join bool) (found bool) {
	for _, a := range r.alerts {
		i, _ := slices.BinarySearchFunc(a.stretches, hole.last, func(s stretch, t time.Time) int { return s.first.Compare(t) })
		if i == 0 || i == len(a.stretches) || hole.first.Sub(a.stretches[i-1].last) > r.Step || a.stretches[i].first.Sub(hole.last) > recovery {
			continue
		}
		found = true
		if !join {
			break
		}
		a.stretches[i-1].last = a.stretches[i].last
		a.stretches = slices.Delete(a.stretches, i, i+1)
	}
	return found
}
