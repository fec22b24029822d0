package rules

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
)

// amount is a count of nodes, or a share of them in millionths, which keeps the rounding exact.
type amount struct {
	count, millionths int64
	given             bool
}

const million = 1_000_000

func percent(p int64) amount { return amount{millionths: p * million / 100} }

func (a *amount) UnmarshalText(raw []byte) error {
	number, isShare := strings.CutSuffix(strings.TrimSpace(string(raw)), "%")
	if isShare {
		share, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
		if err != nil || !(share >= 0 && share <= 100) {
			return fmt.Errorf("%.40q is not a percentage from 0%% to 100%%", raw)
		}
		*a = amount{millionths: int64(math.Round(share * million / 100)), given: true}
		return nil
	}
	var n count
	if n.UnmarshalText(raw) != nil {
		return fmt.Errorf("%.40q is neither a count, such as 3, nor a percentage, such as 10%%", raw)
	}
	*a = amount{count: int64(n), given: true}
	return nil
}

// Describe implements yamlfile.Described.
func (amount) Describe() yamlfile.Schema {
	return yamlfile.Schema{Type: []string{"integer", "string"}, Pattern: `^\s*([0-9]+|[0-9.]+\s*%)\s*$`, Description: "A count such as 3, or a percentage such as 10%."}
}

func (a amount) or(fallback amount) amount {
	if a.given {
		return a
	}
	return fallback
}

func (a amount) roundedUp(nodes int) int {
	return int(a.count + (a.millionths*int64(nodes)+million-1)/million)
}

func (a amount) roundedDown(nodes int) int { return int(a.count + a.millionths*int64(nodes)/million) }

type count int

func (c *count) UnmarshalText(raw []byte) error {
	n, err := strconv.ParseUint(strings.TrimSpace(string(raw)), 10, 31)
	if err != nil {
		return fmt.Errorf("%.40q is not a count of 0 or more", raw)
	}
	*c = count(n)
	return nil
}

// Describe implements yamlfile.Described.
func (count) Describe() yamlfile.Schema {
	return yamlfile.Schema{Type: []string{"integer", "string"}, Pattern: `^\s*[0-9]+\s*$`, Description: "A count of 0 or more."}
}

type window struct {
	length time.Duration
	words  string
}

func (w *window) UnmarshalText(raw []byte) error {
	var d yamlfile.Duration
	if err := d.UnmarshalText(raw); err != nil {
		return err
	}
	length := time.Duration(d)
	if length < time.Second || length > LongestWindow {
		return fmt.Errorf("%.40q is not from 1s to 30d", raw)
	}
	*w = window{length, strings.TrimSpace(string(raw))}
	return nil
}

// Describe implements yamlfile.Described.
func (window) Describe() yamlfile.Schema { return yamlfile.Duration(0).Describe() }

func (w window) apply(c Ceiling) Ceiling {
	c.PerSeconds = int((w.length + time.Second - 1) / time.Second)
	c.Per = w.words
	return c
}

// CountOf reads a count or a percentage, and gives it for so many nodes, rounded up.
func CountOf(written string, nodes int) (int, error) {
	var a amount
	err := a.UnmarshalText([]byte(written))
	return a.roundedUp(nodes), err
}

func (a amount) isZero() bool  { return a.given && a.count == 0 && a.millionths == 0 }
func (a amount) isCount() bool { return a.millionths == 0 }

// exceeds reports whether a is more than b, on any number of nodes.
func (a amount) exceeds(b amount) bool {
	return a.given && b.given && !b.isZero() && a.isCount() == b.isCount() && a.count+a.millionths > b.count+b.millionths
}
