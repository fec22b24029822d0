package report

import (
	"cmp"
	"fmt"
	"time"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
)

// DefaultSince is how far back a period starts if nobody says.
const DefaultSince = "7d"

// Period includes Since and excludes Until, so that periods in a row add up.
type Period struct {
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
}

// ParsePeriod reads each end as a length of time before now, a date in UTC or an RFC 3339 time. An
// empty end takes its default. The period stops at now, since no hour after that has been lost yet.
func ParsePeriod(since, until string, now time.Time) (Period, error) {
	start, err := parseMoment("since", cmp.Or(since, DefaultSince), now)
	if err != nil {
		return Period{}, err
	}
	end, err := parseMoment("until", cmp.Or(until, "0s"), now)
	switch {
	case err != nil:
		return Period{}, err
	case start.After(now):
		return Period{}, fmt.Errorf("since is %s, which is in the future", text.Time(start))
	case end.After(now):
		end = now
	}
	if !start.Before(end) {
		return Period{}, fmt.Errorf("since (%s) must be before until (%s); a length of time counts back from now, and a date means the start of that day",
			text.Time(start), text.Time(end))
	}
	return Period{start.UTC(), end.UTC()}, nil
}

func parseMoment(name, value string, now time.Time) (time.Time, error) {
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		// A zone can push a time out of the years that JSON can hold.
		if moment, err := time.Parse(layout, value); err == nil && moment.UTC().Year() >= 0 {
			return moment, nil
		}
	}
	ago, err := yamlfile.ParseDuration(value)
	if err != nil {
		return time.Time{}, fmt.Errorf("%s is %.40q; write a length of time before now (12h, 7d), a date (2026-01-31) or a time (2026-01-31T08:00:00Z)", name, value)
	}
	return now.Add(-ago), nil
}

// Before is the period of the same length that ends as this one starts.
func (p Period) Before() Period { return Period{p.Since.Add(-p.Until.Sub(p.Since)), p.Since} }

func (p Period) contains(moment time.Time) bool {
	return !moment.Before(p.Since) && moment.Before(p.Until)
}

// Overlaps reports whether something that began and ended then touches the period. A zero end has not come yet.
func (p Period) Overlaps(began, ended time.Time) bool {
	return began.Before(p.Until) && (ended.IsZero() || !ended.Before(p.Since))
}

// outlastedBy reports whether something that began and ended then was under way as the period ended.
func (p Period) outlastedBy(began, ended time.Time) bool {
	return began.Before(p.Until) && (ended.IsZero() || !ended.Before(p.Until))
}
