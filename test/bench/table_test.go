//go:build bench

package bench

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

// section orders the table, whatever the order of the tests.
type section int

const (
	draining section = iota
	intake
	slurmLoad
	footprint
	growth
	reading
	agents
	backtests
	checking
)

// maxGrowth is the target for ten times the work.
const maxGrowth = 12

type row struct {
	section                                 section
	work, baseline, nodemend, ratio, target string
	met                                     bool
}

var table []row

// size is in bytes.
type size int64

const megabyte size = 1e6

func (s size) String() string { return fmt.Sprintf("%.1f MB", float64(s)/float64(megabyte)) }

func kilobytes(s size) string { return fmt.Sprintf("%.1f KB", float64(s)/1000) }

type figure interface{ size | time.Duration }

func show[T figure](value T) string {
	d, isTime := any(value).(time.Duration)
	switch {
	case !isTime:
		return fmt.Sprint(value)
	case d < time.Second:
		return fmt.Sprintf("%.1f ms", ratio(d, time.Millisecond))
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

func ratio[T figure](a, b T) float64 { return float64(a) / float64(b) }

// within adds a row whose target is a multiple of its baseline.
func within[T figure](s section, work, baselineIs string, baseline, nodemend T, times float64) {
	r := ratio(nodemend, baseline)
	table = append(table, row{s, work, show(baseline) + ": " + baselineIs, show(nodemend), fmt.Sprintf("%.2f", r), fmt.Sprintf("at most %g", times), r <= times})
}

// under adds a row whose target is a fixed limit.
func under[T figure](s section, work string, nodemend, limit T) {
	target := strings.NewReplacer(".00 ", " ", ".0 ", " ").Replace(show(limit))
	table = append(table, row{s, work, "", show(nodemend), "", "under " + target, nodemend < limit})
}

// fitsIn is under for memory, and fails the test on a miss.
func fitsIn(t *testing.T, s section, work string, used, limit size) {
	t.Helper()
	if under(s, work, used, limit); used >= limit {
		t.Errorf("%s: %s; the target is under %s", work, used, limit)
	}
}

// printTable writes Markdown, with its columns lined up for a terminal.
func printTable(w io.Writer) {
	if len(table) == 0 {
		return
	}
	slices.SortStableFunc(table, func(a, b row) int { return int(a.section - b.section) })
	lines := [][]string{{"Work", "Baseline", "nodemend", "Ratio", "Target", "Result"}, slices.Repeat([]string{"---"}, 6)}
	for _, r := range table {
		result := "MISSED"
		if r.met {
			result = "met"
		}
		lines = append(lines, []string{r.work, r.baseline, r.nodemend, r.ratio, r.target, result})
	}
	widths := make([]int, len(lines[0]))
	for _, cells := range lines {
		for i, cell := range cells {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	fmt.Fprintln(w)
	for _, cells := range lines {
		for i, cell := range cells {
			fmt.Fprintf(w, "| %-*s ", widths[i], cell)
		}
		fmt.Fprintln(w, "|")
	}
	fmt.Fprintln(w)
}
