package yamlfile

import (
	"fmt"
	"strings"
	"time"

	"github.com/xhit/go-str2duration/v2"
)

// Duration is a length of time such as 90s, 1h30m, 7d or "10 minutes".
type Duration time.Duration

// shortUnits turns a unit that is spelt out into its letter. Of two words that start alike, the longer comes first.
var shortUnits = strings.NewReplacer(
	"weeks", "w", "week", "w", "days", "d", "day", "d", "hours", "h", "hour", "h", "hrs", "h", "hr", "h",
	"minutes", "m", "minute", "m", "mins", "m", "min", "m", "seconds", "s", "second", "s", "secs", "s", "sec", "s",
)

// ParseDuration reads a Duration. It refuses a negative one, and a bare number, whose unit could only be guessed.
func ParseDuration(written string) (time.Duration, error) {
	compact := strings.ToLower(strings.Join(strings.Fields(written), ""))
	length, err := str2duration.ParseDuration(shortUnits.Replace(compact))
	if err != nil || length < 0 {
		return 0, fmt.Errorf("%.40q is not a length of time; write it as 30s, 15m, 2h or 7d", written)
	}
	return length, nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(raw []byte) error {
	length, err := ParseDuration(string(raw))
	if err != nil {
		return err
	}
	*d = Duration(length)
	return nil
}

// Describe implements Described.
func (Duration) Describe() Schema {
	return Schema{Type: []string{"string", "integer"}, Pattern: `^\s*(0|([0-9.]+\s*[A-Za-zµ]+\s*)+)$`, Description: "A length of time, such as 30s, 15m, 2h or 7d."}
}

// DurationOr returns a duration that the file gave, or fallback.
func DurationOr(d At[Duration], fallback time.Duration) time.Duration {
	return time.Duration(d.Or(Duration(fallback)))
}
