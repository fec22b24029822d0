// Package times compares and moves times of which the zero value means "not set".
package times

import "time"

// Earliest returns the earlier time. The zero time counts as never.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}

// Latest returns the later time.
func Latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// Shift moves a time, and leaves the zero time as it is.
func Shift(t time.Time, by time.Duration) time.Time {
	if t.IsZero() {
		return t
	}
	return t.Add(by)
}

// Instant is a time in 8 bytes, where time.Time takes 24. Instants are in the order of their times, and the zero values match.
type Instant int64

// InstantOf takes a time between the years 1970 and 2262, or the zero one.
func InstantOf(t time.Time) Instant {
	if t.IsZero() {
		return 0
	}
	return Instant(t.UnixNano())
}

// Time reverses InstantOf, in UTC.
func (i Instant) Time() time.Time {
	if i == 0 {
		return time.Time{}
	}
	return time.Unix(0, int64(i)).UTC()
}
