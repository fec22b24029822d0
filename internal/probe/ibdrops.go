package probe

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/lib/lists"
	"github.com/nodemend/nodemend/internal/step"
)

// DropLog turns looks at ports into the times of their latest drops. The zero value is ready for use.
type DropLog struct {
	// A witness is a port's counter, state or carrier. Counters holds the last reading of each, and Drops when it rose.
	Counters map[string]int         `json:"counters,omitempty"`
	Drops    map[string][]time.Time `json:"drops,omitempty"`
}

// counts reports whether the port's own counter can show one more drop.
func (l Link) counts() bool { return l.Drops != NoCounter && l.Drops != counterFull }

// Count takes one look at a port, and gives its drops within the window, up to as many as make a flap.
// The counter, the state and the carrier may each miss a drop or show the same one, so the highest count is taken.
func (d *DropLog) Count(name string, l Link, rule step.Flapping, now time.Time) int {
	down, carrier := 1, NoCounter
	switch {
	case l.Unreadable:
		down = NoCounter
	case l.Up:
		down = 0
	}
	// An IPoIB interface also loses its carrier to `ip link set` and to a new subnet manager.
	if !l.Unreadable && (!l.counts() || l.ethernet) {
		carrier = l.carrierUps
	}
	return max(d.rises(name, l.Drops, rule, now), d.rises(name+" state", down, rule, now), d.rises(name+" carrier", carrier, rule, now))
}

// rises counts a witness's rises within the window. The first reading counts as none, since its drops may be old.
// A reading that fell was reset, and counts on from there.
func (d *DropLog) rises(witness string, reading int, rule step.Flapping, now time.Time) int {
	if d.Counters == nil {
		d.Counters = map[string]int{}
	}
	if d.Drops == nil {
		d.Drops = map[string][]time.Time{}
	}
	times := slices.DeleteFunc(d.Drops[witness], func(at time.Time) bool { return now.Sub(at) >= rule.Window })
	if before, seen := d.Counters[witness]; seen && reading > before {
		times = append(times, slices.Repeat([]time.Time{now}, min(reading-before, rule.Drops))...)
	}
	if reading != NoCounter {
		d.Counters[witness] = reading
	}
	times = lists.Last(times, rule.Drops)
	d.Drops[witness] = times
	if len(times) == 0 {
		delete(d.Drops, witness)
	}
	return len(times)
}
