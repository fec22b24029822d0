package render

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/sim/backtest"
)

const (
	unmatchedShown = 8
	droppedShown   = 5
)

// figure is one line of a backtest's summary.
type figure struct {
	name  string
	value float64
	// decimals is 1 for hours.
	decimals int
}

func (f figure) String() string { return strconv.FormatFloat(f.value, 'f', f.decimals, 64) }

// backtestFigures has those of jobs only if asked, since most histories know none.
func backtestFigures(r *backtest.Result, withJobs bool) []figure {
	count := func(name string, n int) figure { return figure{name, float64(n), 0} }
	figures := []figure{
		count("Incidents", r.Incidents), count("Drains", r.Drains), count("Reboots", r.Reboots), count("Replacements", r.Replacements),
		count("Waits at a limit", r.Waits), count("Approvals asked for", r.Approvals), count("Incidents that asked for a person", r.Attention),
		count("Incidents open at the end", r.OpenAtEnd), count("Peak out of service", r.PeakOutOfService),
		{"Node-hours lost", r.NodeHoursLost, 1}, {"Faulty node-hours in service, for a limit", r.FaultyHoursInService, 1},
	}
	if withJobs {
		figures = append(figures, count("Jobs hit", r.Jobs.Hit), count("Jobs restarted", r.Jobs.Restarted), count("Jobs left to a person", r.Jobs.Left))
	}
	return figures
}

func backtestScope(r *backtest.Result) string {
	return fmt.Sprintf("%s on %s, from %s to %s (%s)",
		text.Count(r.Events, "event"), text.Count(r.Nodes, "node"), text.Time(r.Since), text.Time(r.Until), text.Duration(r.Until.Sub(r.Since)))
}

// Backtest writes what a policy would have done.
func Backtest(w io.Writer, policy string, r *backtest.Result) {
	printf(w, "%s (revision %s) on %s.\n\n", text.Line(policy, 200), r.Revision, backtestScope(r))
	rows := table(w)
	for _, f := range backtestFigures(r, r.Jobs.Hit > 0) {
		value := f.String()
		if f.name == "Peak out of service" && f.value > 0 {
			value += fmt.Sprintf(" (%.1f%%), first at %s", 100*f.value/float64(max(r.Nodes, 1)), text.Time(r.PeakAt))
		}
		cells(rows, f.name, value)
	}
	if len(r.Limits) > 0 {
		rows.Flush()
		printf(w, "\n")
		cells(rows, "LIMIT", "WAITS", "HOURS WAITED", "FAULTY NODE-HOURS IN SERVICE")
	}
	for _, l := range r.Limits {
		cells(rows, l.Limit, strconv.Itoa(l.Waits), hours(l.Hours), hours(l.FaultyHoursInService))
	}
	if len(r.Issues) > 0 {
		rows.Flush()
		printf(w, "\n")
		cells(rows, "ISSUE", "INCIDENTS", "DRAINS", "REBOOTS", "REPLACEMENTS", "NODE-HOURS LOST")
	}
	for _, i := range r.Issues[:min(len(r.Issues), reportRowsShown)] {
		cells(rows, i.Issue, strconv.Itoa(i.Incidents), strconv.Itoa(i.Drains), strconv.Itoa(i.Reboots), strconv.Itoa(i.Replacements), hours(i.NodeHoursLost))
	}
	rows.Flush()
	if more := len(r.Issues) - reportRowsShown; more > 0 {
		printf(w, "  [%d more with --json]\n", more)
	}
	bullets(w, "Events that led to nothing:", unused(r))
	if len(r.Decisions) > 0 {
		printf(w, "\nDecisions:\n")
	}
	for _, d := range r.Decisions {
		printf(w, "  %s  %s  %s: %s\n", text.Time(d.At), text.Line(d.Target, 100), text.Line(d.What, 200), text.Line(d.Why, 400))
	}
	bullets(w, "Assumptions:", r.Assumptions)
}

// unused shows a misspelt alert or node, which would otherwise just look like a quiet month.
func unused(r *backtest.Result) (lines []string) {
	names := slices.SortedFunc(maps.Keys(r.Unmatched), func(a, b string) int { return cmp.Or(r.Unmatched[b]-r.Unmatched[a], cmp.Compare(a, b)) })
	var listed []string
	for _, name := range names[:min(len(names), unmatchedShown)] {
		listed = append(listed, fmt.Sprintf("%s (%d)", text.Line(name, maxCell), r.Unmatched[name]))
	}
	if more := len(names) - len(listed); more > 0 {
		listed = append(listed, fmt.Sprintf("and %d more with --json", more))
	}
	if len(listed) > 0 {
		lines = append(lines, "No rule makes a fault of: "+strings.Join(listed, ", "))
	}
	for _, notice := range r.Dropped[:min(len(r.Dropped), droppedShown)] {
		lines = append(lines, fmt.Sprintf("%s (%d)", notice.Text, notice.Count))
	}
	if len(r.Dropped) > droppedShown {
		lines = append(lines, "There are more of these with --json.")
	}
	return lines
}
