package azure

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

const (
	categoryPrefix = "Resource.Hpc.Unhealthy."

	maxDescription = 2000
	maxFindings    = 8
	maxFinding     = 200
)

// report is the body of a Guest Health Report. Azure minds the case of each key.
type report struct {
	Properties struct {
		Start       time.Time `json:"startDateTime"`
		Category    string    `json:"impactCategory"`
		Description string    `json:"impactDescription"`
		ResourceID  string    `json:"impactedResourceId"`
		Hardware    machine   `json:"additionalProperties"`
	} `json:"properties"`
}

func newReport(req step.Request) (report, error) {
	category := cmp.Or(req.With["category"], step.DefaultCategory)
	if !slices.Contains(categories, category) {
		return report{}, fmt.Errorf("the category %.60q is not one of Azure's", category)
	}
	incident, fault := req.Incident, leadingFault(req.Incident)
	start := startOf(fault, req).Truncate(time.Second)
	var replaces string

	// What was seen before a replacement arrived is of other hardware, with the same PCI addresses.
	earlier := lastReplacement(incident)
	if start.Before(earlier.EndedAt) {
		start = earlier.EndedAt.Add(time.Second - 1).Truncate(time.Second) // rounded up
		fault, replaces = bus.Fault{}, earlier.Name
	}
	incident.Findings = slices.DeleteFunc(slices.Clone(incident.Findings), func(f bus.Finding) bool { return f.At.Before(earlier.EndedAt) })

	var r report
	var err error
	p := &r.Properties
	p.Start = start.UTC()
	p.Category = categoryPrefix + category
	p.Description = describe(req.Node, incident, fault, replaces)
	p.ResourceID = incident.Identity.ResourceID
	p.Hardware, err = newMachine(req.With["properties"], category, incident, fault)
	return r, err
}

// lastReplacement is the latest report that got the node another host, or the zero one.
func lastReplacement(incident bus.Incident) (last bus.Report) {
	for _, r := range incident.Reports {
		if r.NewHost != "" && r.EndedAt.After(last.EndedAt) {
			last = r
		}
	}
	return last
}

func leadingFault(incident bus.Incident) bus.Fault {
	for _, fault := range incident.Faults {
		if fault.Issue == incident.Issue {
			return fault
		}
	}
	return bus.Fault{}
}

// startOf is never in the future, where an alert from a machine with a fast clock can be.
func startOf(fault bus.Fault, req step.Request) time.Time {
	now := req.Wall(req.Now)
	for _, t := range []time.Time{fault.Since, req.Incident.OpenedAt} {
		if !t.IsZero() && !t.After(now) {
			return t
		}
	}
	return now
}

// describe tells Azure's engineer what was seen and tried, with the latest findings if not all fit.
// replaces names the report that brought this host, if the host itself raised no alert.
func describe(node string, incident bus.Incident, fault bus.Fault, replaces string) string {
	description := text.Line(incident.Issue, 80) + " on " + text.Line(node, 80)
	if replaces != "" {
		description = text.Line(node, 80) + " fails its checks on the host that it got after report " + text.Line(replaces, 130)
	}
	if fault.Alert != "" {
		description += ", raised by the alert " + text.Line(fault.Alert, 80)
	}
	description += ". Reported by nodemend."
	for _, f := range incident.Findings[max(0, len(incident.Findings)-maxFindings):] {
		description += " " + text.Line(fmt.Sprintf("%s (%s): %s.", f.Step, f.Verdict, f.Summary), maxFinding)
	}
	// Azure shows descriptions among HTML.
	return strings.NewReplacer("<", "(", ">", ")").Replace(text.Line(description, maxDescription))
}
