package render

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/controller/report"
	"github.com/nodemend/nodemend/internal/lib/text"
)

const reportRowsShown = 20

// Report writes a period's figures as tables.
func Report(w io.Writer, r report.Report) {
	printf(w, "From %s to %s (%s).\n", text.Time(r.Since), text.Time(r.Until), text.Duration(r.Until.Sub(r.Since)))
	if !r.RecordsSince.IsZero() {
		printf(w, "The records begin at %s, so the figures count from then.\n", text.Time(r.RecordsSince))
	}
	reportHeadlines(w, r)
	reportIssues(w, r)
	reportMending(w, r)
	reportJobs(w, r.Jobs)
	reportParts(w, "kind of machine", "KIND", r.Kinds)
	reportParts(w, "rack", "RACK", r.Racks)
	reportOffenders(w, r.Offenders)
	reportCases(w, r)
	reportGaps(w, r)
}

func reportIssues(w io.Writer, r report.Report) {
	if len(r.Issues) == 0 {
		printf(w, "\nNo faults, and no hours lost.\n")
		return
	}
	printf(w, "\nFaults, and hours lost:\n")
	rows := table(w)
	row := func(name string, t report.Tally) {
		cells(rows, name, strconv.Itoa(t.Faults), strconv.Itoa(t.Observed), hours(t.NodeHours), gpuHours(t))
	}
	cells(rows, "ISSUE", "FAULTS", "ONLY OBSERVED", "NODE-HOURS", "GPU-HOURS")
	for _, issue := range r.Issues {
		if !issue.Planned {
			row(issue.Issue, issue.Tally)
		}
	}
	row("(all)", r.Unplanned)
	rows.Flush()
	if r.Planned.NodeHours == 0 {
		return
	}
	printf(w, "\nPlanned work:\n")
	cells(rows, "ORDER", "NODE-HOURS", "GPU-HOURS")
	for _, issue := range r.Issues {
		if issue.Planned {
			cells(rows, issue.Issue, hours(issue.NodeHours), gpuHours(issue.Tally))
		}
	}
	cells(rows, "(all)", hours(r.Planned.NodeHours), gpuHours(r.Planned))
	rows.Flush()
}

func gpuHours(t report.Tally) string {
	switch {
	case t.GPUHours == nil:
		return "unknown"
	case t.UnknownGPUs > 0:
		return hours(*t.GPUHours) + " + unknown"
	}
	return hours(*t.GPUHours)
}

func reportMending(w io.Writer, r report.Report) {
	m := r.Mending
	printf(w, "\nIncidents with a fault: %d mended with no person, %d needed a person, %d still open, %d needed no remedy.\n",
		m.Unattended, m.Attended, m.Open, m.NoRemedy)
	printf(w, "Time to drain: %s.\nTime to return: %s.\n", spread(r.TimeToDrain, "drain"), spread(r.TimeToReturn, "return"))
}

func reportJobs(w io.Writer, jobs report.Jobs) {
	if jobs == (report.Jobs{}) {
		return
	}
	observed := ""
	if jobs.Observed > 0 {
		observed = fmt.Sprintf(", of which %d only observed", jobs.Observed)
	}
	printf(w, "\nJobs hit: %d%s. Restarted by nodemend: %d.\n", jobs.Hit, observed, jobs.Restarted)
	printf(w, "Time to run again: %s.\n", spread(jobs.TimeToRunAgain, "job"))
	printf(w, "Lost by whole jobs: %s.\n", jobHours(jobs.Lost))
	if jobs.AtRisk.NodeHours > 0 {
		printf(w, "At risk, in jobs that were not requeued: %s.\n", jobHours(jobs.AtRisk))
	}
}

func jobHours(h report.JobHours) string {
	return hours(h.GPUHours) + " GPU-hours, " + hours(h.NodeHours) + " node-hours"
}

func spread(s report.Spread, noun string) string {
	if s.Count == 0 {
		return "no " + noun + "s"
	}
	return fmt.Sprintf("median %s, 90%% within %s, longest %s (%s)", seconds(*s.Median), seconds(*s.P90), seconds(*s.Longest), text.Count(s.Count, noun))
}

func seconds(s float64) string {
	if s < 1 {
		return fmt.Sprintf("%.0fms", math.Floor(s*1000))
	}
	return text.Duration(time.Duration(s * float64(time.Second)))
}

func reportOffenders(w io.Writer, offenders []report.Offender) {
	if len(offenders) == 0 {
		printf(w, "\nNo repeat offenders.\n")
		return
	}
	printf(w, "\nRepeat offenders:\n")
	rows := table(w)
	cells(rows, "KIND", "NAME", "INCIDENTS", "NODES", "ISSUES", "LAST")
	for _, o := range offenders[:min(len(offenders), reportRowsShown)] {
		cells(rows, o.Kind, o.Name, strconv.Itoa(o.Incidents), cluster.Compress(o.Nodes), strings.Join(o.Issues, ", "), text.Time(o.Last))
	}
	rows.Flush()
	rowsNotShown(w, len(offenders)-reportRowsShown)
}

func reportCases(w io.Writer, r report.Report) {
	if len(r.Open) == 0 {
		printf(w, "\nNo open cases.\n")
		return
	}
	printf(w, "\nOpen at the end:\n")
	rows := table(w)
	cells(rows, "ID", "NODE", "ISSUE", "AGE", "STATE NOW", "REPORT", "STATUS")
	for _, c := range r.Open[:min(len(r.Open), reportRowsShown)] {
		state := string(c.State)
		if c.Observed {
			state += " (observed)"
		}
		cells(rows, c.Incident, c.Target, c.Issue, text.Duration(r.Until.Sub(c.OpenedAt)), state, c.Report, c.ReportStatus)
	}
	rows.Flush()
	rowsNotShown(w, len(r.Open)-reportRowsShown)
}

func rowsNotShown(w io.Writer, more int) {
	if more > 0 {
		printf(w, "  and %d more: add --csv or --json\n", more)
	}
}

func reportGaps(w io.Writer, r report.Report) {
	if r.LeftOut == (report.LeftOut{}) && r.Total.UnknownGPUs == 0 {
		return
	}
	printf(w, "\nLeft out:\n")
	if r.Total.UnknownGPUs > 0 {
		printf(w, "  of the GPU-hours: %s node-hours on nodes whose GPUs are not known\n", hours(r.Total.UnknownGPUs))
	}
	if n := r.LeftOut.NoHost; n > 0 {
		printf(w, "  of the offenders by host: %s whose physical host is not known\n", text.Count(n, "incident"))
	}
}
