package report

import (
	"encoding/csv"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/lib/text"
)

// maxCell is below the 32,767 characters that a spreadsheet's cell holds.
const maxCell = 30_000

// formulaStart also looks behind a semicolon, where a spreadsheet in many locales starts a new cell.
var formulaStart = regexp.MustCompile(`(^|;)([ "]*[=+\-@＝＋－＠])`)

// inert makes a value one printable line, with no tab or CR, that no spreadsheet will evaluate.
func inert(value string) string {
	return formulaStart.ReplaceAllString(text.Line(value, maxCell), "$1'$2")
}

type metric struct{ name, value string }

type sheet [][]string

func (s *sheet) add(section, subject string, metrics ...metric) {
	for _, m := range metrics {
		*s = append(*s, []string{section, inert(subject), m.name, inert(m.value)})
	}
}

// WriteCSV writes one metric in each row, under the names that JSON gives them. An unknown value is empty.
func (r Report) WriteCSV(w io.Writer) error {
	s := sheet{{"section", "subject", "figure", "value"}}
	s.addFigures("", r.Figures)
	if !r.RecordsSince.IsZero() {
		s.add("period", "", moment("records_since", r.RecordsSince))
	}
	if r.Before != nil {
		s.addFigures("before_", *r.Before)
	}
	for _, issue := range r.Issues {
		s.add("issues", issue.Issue, append(issue.metrics(), metric{"planned", strconv.FormatBool(issue.Planned)})...)
	}
	for _, rack := range r.Racks {
		s.add("racks", rack.Name, rack.metrics()...)
	}
	for _, kind := range r.Kinds {
		s.add("kinds", kind.Name, kind.metrics()...)
	}
	for _, o := range r.Offenders {
		s.add("repeat_offenders_"+o.Kind, o.Name, count("incidents", o.Incidents), metric{"nodes", strings.Join(o.Nodes, " ")},
			metric{"issues", strings.Join(o.Issues, " ")}, moment("last", o.Last))
	}
	for _, c := range r.Open {
		s.add("open_cases", c.Incident, metric{"target", c.Target}, metric{"issue", c.Issue}, metric{"state", string(c.State)},
			metric{"observed", strconv.FormatBool(c.Observed)}, moment("opened_at", c.OpenedAt),
			metric{"report", c.Report}, metric{"report_status", c.ReportStatus})
	}
	s.add("left_out", "", count("no_host", r.LeftOut.NoHost))
	return csv.NewWriter(w).WriteAll(s)
}

// addFigures starts each section's name with the prefix, so that a sum over one section never adds two periods.
func (s *sheet) addFigures(prefix string, f Figures) {
	add := func(section string, metrics ...metric) { s.add(prefix+section, "", metrics...) }
	add("period", moment("since", f.Since), moment("until", f.Until))
	add("total", f.Total.metrics()...)
	add("unplanned", f.Unplanned.metrics()...)
	add("planned", f.Planned.metrics()...)
	add("fleet", f.Fleet.metrics()...)
	add("mending", count("mended_with_no_person", f.Mending.Unattended), count("needed_a_person", f.Mending.Attended),
		count("still_open", f.Mending.Open), count("needed_no_remedy", f.Mending.NoRemedy), number("share", f.Mending.Share))
	add("time_to_drain", f.TimeToDrain.metrics()...)
	add("time_to_return", f.TimeToReturn.metrics()...)
	add("jobs", count("hit", f.Jobs.Hit), count("observed", f.Jobs.Observed), count("restarted", f.Jobs.Restarted))
	add("jobs_time_to_run_again", f.Jobs.TimeToRunAgain.metrics()...)
	add("jobs_lost", f.Jobs.Lost.metrics()...)
	add("jobs_at_risk", f.Jobs.AtRisk.metrics()...)
}

func (p Part) metrics() []metric { return append(p.Tally.metrics(), p.Reliability.metrics()...) }

func (r Reliability) metrics() []metric {
	availability := metric{name: "availability"}
	if r.Availability != nil {
		// Four decimals would show a large fleet as never out.
		availability.value = strconv.FormatFloat(*r.Availability, 'f', 8, 64)
	}
	return []metric{
		count("nodes", r.Nodes), availability,
		number("hours_between_faults", r.BetweenFaults), number("node_hours_between_faults", r.BetweenFaultsOfANode),
	}
}

func (t Tally) metrics() []metric {
	return []metric{
		count("faults", t.Faults), count("observed", t.Observed), number("node_hours", &t.NodeHours),
		number("gpu_hours", t.GPUHours), number("node_hours_with_unknown_gpus", &t.UnknownGPUs),
	}
}

func (h JobHours) metrics() []metric {
	return []metric{number("node_hours", &h.NodeHours), number("gpu_hours", &h.GPUHours)}
}

func (s Spread) metrics() []metric {
	return []metric{count("count", s.Count), number("median_seconds", s.Median), number("p90_seconds", s.P90), number("longest_seconds", s.Longest)}
}

func count(name string, n int) metric { return metric{name, strconv.Itoa(n)} }

func moment(name string, t time.Time) metric { return metric{name, t.UTC().Format(time.RFC3339)} }

func number(name string, value *float64) metric {
	if value == nil {
		return metric{name: name}
	}
	return metric{name, strconv.FormatFloat(*value, 'f', 4, 64)}
}
