package yamlfile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Duration is a length of time such as 90s, 1h30m or 7d.
type Duration time.Duration

var leadingDays = regexp.MustCompile(`^(\d{1,4})d`)

// UnmarshalText refuses a bare number, whose unit could only be guessed.
func (d *Duration) UnmarshalText(raw []byte) error {
	rest := strings.ToLower(strings.Join(strings.Fields(string(raw)), ""))
	var days int
	if match := leadingDays.FindStringSubmatch(rest); match != nil {
		days, _ = strconv.Atoi(match[1])
		rest = "0s" + rest[len(match[0]):]
	}
	parsed, err := time.ParseDuration(rest)
	if err != nil || parsed < 0 {
		return fmt.Errorf("%.40q is not a length of time; write it as 30s, 15m, 2h or 7d", raw)
	}
	*d = Duration(parsed + time.Duration(days)*24*time.Hour)
	return nil
}

// DurationOr returns a duration that the file gave, or fallback.
func DurationOr(d At[Duration], fallback time.Duration) time.Duration {
	return time.Duration(d.Or(Duration(fallback)))
}
