package render

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/controller/view"
	"github.com/nodemend/nodemend/internal/core/inhibit"
	"github.com/nodemend/nodemend/internal/lib/text"
)

const (
	incidentsShown = 10
	noticesShown   = 5
)

// Status writes the state of nodemend as a whole, with what needs a person first.
func Status(w io.Writer, s view.Status, now time.Time) {
	mode := s.Mode
	if mode == "observe" {
		mode += " (it changes nothing)"
	}
	printf(w, "Mode: %s. Policy: %s. Nodes: %d, %d powered up, %d identified.\n", mode, s.Revision, s.Nodes, s.PoweredUp, s.Identified)
	if s.Acting != "" {
		printf(w, "The nodemend that acts is %s.\n", s.Acting)
	}
	if s.PolicySource != "" {
		printf(w, "The policy follows %s.\n", s.PolicySource)
	}
	printf(w, "Open incidents: %s.\n", counts(s.Incidents))
	troubles(w, s, now)

	if waiting := s.Incidents[bus.Attention] + s.Incidents[bus.Approval]; waiting > 0 {
		printf(w, "\nNeeds a person:\n")
		for _, incident := range s.NeedsPerson[:min(len(s.NeedsPerson), incidentsShown)] {
			printf(w, "  %s (%s, %s): %s\n      %s\n", incident.Target(), incident.Issue, incident.State, incident.Reason, incident.Next)
		}
		if waiting > incidentsShown {
			printf(w, "  and %d more: nodemend incidents\n", waiting-incidentsShown)
		}
	}
	unhandled(w, s.Unhandled, now)
	if len(s.Held) > 0 {
		printf(w, "\nHeld back:\n")
	}
	for _, held := range s.Held {
		printf(w, "  %s (%s): %s\n      to go past it: nodemend approve NODES --action %s\n",
			text.Count(held.Count, "node"), text.Line(held.Nodes, 200), held.Reason, held.Action)
	}

	openCampaigns(w, s.Campaigns, now)
	plannedMaintenance(w, s.Maintenance)
	suspectNodes(w, s.Suspects)
	idleTests(w, s.IdleTests)
	slurm(w, s.Slurm, now)

	printf(w, "\nLimits:\n")
	rows := table(w)
	for _, limit := range s.Limits {
		unit := "at once"
		if limit.Per != "" {
			unit = "in " + limit.Per
		} else if strings.HasPrefix(limit.Name, "min_available") {
			unit = "unavailable"
		}
		if limit.FreesAt.After(now) {
			unit += "; full for another " + text.Duration(limit.FreesAt.Sub(now))
		}
		printf(rows, "  %s\t%d of %d\t%s\n", limit.Name, limit.Used, limit.Max, unit)
	}
	rows.Flush()

	if len(s.Dropped) > 0 {
		printf(w, "\nEvents that led to nothing: %s. The latest:\n", counts(s.Dropped))
	}
	for _, notice := range slices.Backward(s.Notices[max(0, len(s.Notices)-noticesShown):]) {
		printf(w, "  %s ago, %s: %s\n", text.Duration(now.Sub(notice.Last)), text.Count(notice.Count, "event"), notice.Text)
	}
}

func troubles(w io.Writer, s view.Status, now time.Time) {
	losses(w, s.Losses, now)
	if s.Pause != nil {
		pause(w, s.Pause, "", now)
	}
	for _, p := range s.Pauses {
		pause(w, p, " for "+p.Scope()+",", now)
	}
	silences(w, s.Silences)
	if s.PolicyError != "" {
		headline, rest, _ := strings.Cut(s.Refusal(), ",")
		printf(w, "\n%s,%s:\n  %s\n", strings.ToUpper(headline), rest, strings.ReplaceAll(s.PolicyError, "\n", "\n  "))
	}
	if s.PolicyUnverified != "" {
		printf(w, "\nTHE POLICY FAILS ITS CHECKS OR TESTS, and runs only because none has passed yet:\n  %s\n",
			strings.ReplaceAll(s.PolicyUnverified, "\n", "\n  "))
	}
	for _, warning := range slices.Concat([]string{s.Warning}, s.HostWarnings, s.Leftovers) {
		if warning != "" {
			printf(w, "\nWARNING: %s\n", warning)
		}
	}
	stillFiring(w, s.StillFiring)
	if len(s.Orphans) > 0 {
		printf(w, "\nDrained under nodemend's tag, with no open incident: %s\n      to check and return them: nodemend undrain NODES\n",
			text.Line(cluster.Compress(s.Orphans), 400))
	}
	if len(s.ReportedHosts) > 0 {
		printf(w, "\nBack on a host that was reported:\n")
		for _, flag := range s.ReportedHosts[:min(len(s.ReportedHosts), incidentsShown)] {
			printf(w, "  %s\n", flag.String())
		}
		printf(w, "      to report one again: nodemend replace NODE; to trust it: nodemend history reset NODE\n")
	}
	for _, link := range s.Links {
		if link.Up {
			continue
		}
		since := ""
		if !link.Since.IsZero() {
			since = " for " + text.Duration(now.Sub(link.Since))
		}
		printf(w, "\n%s is away%s; work is kept and retried: %s\n", link.Name, since, text.Line(link.Error, 400))
	}
}

func pause(w io.Writer, p *inhibit.Pause, scope string, now time.Time) {
	left := ""
	if !p.Until.IsZero() {
		left = ", with " + text.Duration(p.Until.Sub(now)) + " left"
	}
	printf(w, "\nPAUSED%s by %s %s ago%s: %s\n      to go on: %s\n", scope, p.By, text.Duration(now.Sub(p.Since)), left, p.Reason, p.Undo())
}

func counts[K ~string](byName map[K]int) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		parts = append(parts, fmt.Sprintf("%d %s", byName[name], strings.ReplaceAll(string(name), "_", " ")))
	}
	if len(parts) == 0 {
		return "none"
	}
	return strings.Join(parts, ", ")
}
