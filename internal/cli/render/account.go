package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/controller/view"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

const (
	evidenceIndent = "                      "
	evidenceLines  = 8
)

// Account tells an incident's story. It starts with the verdict. Only full gives every device, line and piece of evidence.
func Account(w io.Writer, a view.Account, full bool) {
	if a.ID == "" {
		printf(w, "%s has had no incident.\n", a.Node)
	} else {
		incidentAccount(w, a, full)
	}
	plannedMaintenance(w, a.Maintenance)
}

func incidentAccount(w io.Writer, a view.Account, full bool) {
	if d := a.Drain; d != nil {
		printf(w, "%s is %s, by %s, with the reason %q. It has no open incident.\n", a.Node, d.State, d.Owner, d.Reason)
		printf(w, "To check it and return it: nodemend undrain %s --wait\n\nIts last incident was:\n", a.Node)
	}
	printf(w, "%s: %s (incident %s, playbook %s%s)\n", a.Target(), a.Issue, a.ID, cmp.Or(a.Playbook, "none"), observedNote(a.Observed))
	verdict(w, string(a.State), a.Reason, a.Next)
	facts(w, a, full)
	timeline(w, a.Timeline, full)
	if len(a.Earlier) > 0 {
		printf(w, "\nEarlier:\n")
	}
	for _, earlier := range a.Earlier {
		printf(w, "  %s  %s  %s, %s\n", earlier.ID, text.Time(earlier.OpenedAt), earlier.Issue, earlier.Outcome)
	}
}

func verdict(w io.Writer, state, reason, next string) {
	printf(w, "Now:  %s: %s.\n", state, reason)
	if next != "" {
		printf(w, "Next: %s\n", next)
	}
	printf(w, "\n")
}

func observedNote(observed bool) string {
	if observed {
		return "; only observed, nothing is changed"
	}
	return ""
}

func timeline(w io.Writer, entries []bus.Entry, full bool) {
	shortened := false
	if !full {
		folded := view.FoldAlike(entries)
		entries, shortened = folded, len(folded) < len(entries)
	}
	var day, revision string
	for _, entry := range entries {
		if entryDay := entry.At.UTC().Format(time.DateOnly); entryDay != day || entry.Revision != revision {
			day, revision = entryDay, entry.Revision
			printf(w, "\n%s, times in UTC, policy %s\n", day, revision)
		}
		printf(w, "  %s  %-8s  %s\n", entry.At.UTC().Format(time.TimeOnly), entry.Kind, Entry(entry))
		if !full && isRoutine(entry) {
			shortened = shortened || len(entry.Evidence) > 0
			continue
		}
		for _, e := range entry.Evidence {
			evidence(w, e, full)
		}
	}
	if shortened {
		printf(w, "  (--full shows every line, and the evidence of the checks that passed)\n")
	}
}

func isRoutine(e bus.Entry) bool {
	return e.Kind == bus.KindCheck && e.Verdict == string(step.Pass)
}

var verdictWords = map[string]map[string]string{
	bus.KindGate:   {"allow": "is allowed", "wait": "must wait", "approval": "needs an approval", "observe": "is only observed", "deny": "is denied"},
	bus.KindCheck:  {"pass": "passed", "fail": "FAILED", "unknown": "could not tell", "again": "goes on", "stale": "was put off"},
	bus.KindAction: {"pass": "done", "fail": "FAILED", "unknown": "could not be done", "again": "under way", "stale": "was put off", "would": "not run"},
}

// Entry puts a timeline entry into words, without its time and kind.
func Entry(e bus.Entry) string {
	switch {
	case e.Step != "":
		return fmt.Sprintf("%s %s: %s", e.Step, cmp.Or(verdictWords[e.Kind][e.Verdict], e.Verdict), e.Text)
	case e.Verdict != "":
		return e.Verdict + ": " + e.Text
	}
	return e.Text
}

func facts(w io.Writer, a view.Account, full bool) {
	incident := a.Incident
	id, rack, freeAt := incident.Identity, "", ""
	if incident.Scope != bus.ScopeRack {
		rack = cmp.Or(incident.Rack, id.Rack)
	}
	var jobs []string
	for _, job := range incident.Jobs {
		jobs = append(jobs, job.ID+" of "+job.User)
	}
	if !incident.FreeAt.IsZero() && incident.State != bus.Closed {
		freeAt = text.Time(incident.FreeAt) + ", when the jobs' time limits end"
	}
	host := "physical host"
	if len(a.FaultyHosts) > 0 {
		host = "new host"
	}
	for _, field := range [][2]string{
		{"part of", incident.Parent}, {"holds", cluster.Compress(incident.Holds)}, {"rack", rack},
		{"jobs seen", strings.Join(jobs, ", ")}, {"free by", freeAt},
		{"faulty host", strings.Join(a.FaultyHosts, ", then ")}, {host, id.PhysicalHost}, {"resource", id.ResourceID}, {"VM", strings.TrimSpace(id.VMID + " " + id.VMSize)},
	} {
		if field[1] != "" {
			fact(w, field[0], field[1])
		}
	}
	for _, report := range incident.Reports {
		fact(w, "report", describeReport(report))
	}
	for _, gpu := range id.GPUs {
		words := fmt.Sprintf("%s serial %s %s %s", gpu.Address, cmp.Or(gpu.Serial, "unknown"), gpu.Model, gpu.UUID)
		if gpu.UUID != "" && slices.ContainsFunc(incident.Repairs, func(r bus.Repair) bool { return r.GPU == gpu.UUID }) {
			fact(w, "faulty GPU", words)
		} else if full {
			fact(w, "GPU", words)
		}
	}
}

func fact(w io.Writer, name, value string) {
	printf(w, "  %-14s %s\n", name, text.Line(value, 400))
}

func evidence(w io.Writer, e bus.Evidence, full bool) {
	exit := ""
	if e.Exit != 0 {
		exit = fmt.Sprintf("  (exit %d)", e.Exit)
	}
	printf(w, "%s$ %s%s\n", evidenceIndent, e.Command, exit)
	if e.Output == "" {
		return
	}
	lines := strings.Split(e.Output, "\n")
	if !full && len(lines) > evidenceLines+1 {
		lines = append(lines[:evidenceLines], fmt.Sprintf("[%d more lines with --full]", len(lines)-evidenceLines))
	}
	for _, line := range lines {
		printf(w, "%s  %s\n", evidenceIndent, line)
	}
}

func describeReport(r bus.Report) string {
	words := r.Name + ", made at " + text.Time(r.At)
	if r.Host != "" {
		words += " on the host " + r.Host
	}
	if r.Status != "" {
		words += "; " + r.Status
	}
	switch {
	case r.Void:
		words += "; void"
	case r.NewHost != "":
		words += "; back on " + r.NewHost + " at " + text.Time(r.EndedAt)
	case !r.EndedAt.IsZero():
		words += "; done at " + text.Time(r.EndedAt)
	}
	return words
}
