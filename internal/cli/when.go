package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
)

// parseWhen reads a time that is to come: a date, a time of day or both, or a length of time from now.
// One that names no zone is in now's, as Slurm's commands take it.
func parseWhen(typed string, now time.Time) (time.Time, error) {
	words := strings.ToUpper(strings.Join(strings.Fields(typed), " "))
	if words == "NOW" {
		return now, nil
	}
	bare := strings.NewReplacer("NOW", "", "IN ", "", "+", "").Replace(words)
	if length, err := yamlfile.ParseDuration(bare); err == nil && bare != "0" && !strings.HasPrefix(bare, "-") {
		return now.Add(length), nil
	}
	for _, suffix := range []string{"UTC", "GMT", "Z"} {
		if rest, found := strings.CutSuffix(words, suffix); found {
			words, now = strings.TrimSpace(rest), now.UTC()
		}
	}
	if moment, ok := parseCalendarTime(words, now); ok {
		return moment, nil
	}
	return time.Time{}, fmt.Errorf("%.40q is not a time; write it as 22:00, tomorrow 08:00, 2026-01-31 08:00, 2026-01-31T08:00:00Z, or 2h from now as 2h", typed)
}

func parseCalendarTime(words string, now time.Time) (time.Time, bool) {
	on := func(days int) string { return now.AddDate(0, 0, days).Format(time.DateOnly) }
	words = strings.NewReplacer("TODAY", on(0), "TOMORROW", on(1), "T", " ", " +", "+", " -", "-").Replace(words)
	for _, clock := range []string{"", " 15:04", " 15:04:05", " 3PM", " 3:04PM"} {
		for _, zone := range []string{"", "-07:00", "-0700"} {
			layout := time.DateOnly + clock + zone
			if moment, err := time.ParseInLocation(layout, words, now.Location()); err == nil && (clock != "" || zone == "") {
				return moment, true
			}
			// A time of day alone is the next such.
			for days := range 3 {
				if moment, err := time.ParseInLocation(layout, on(days)+" "+words, now.Location()); err == nil && clock != "" && now.Sub(moment) < time.Minute {
					return moment, true
				}
			}
		}
	}
	return time.Time{}, false
}
