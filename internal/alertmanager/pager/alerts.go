package pager

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/controller/view"
	"github.com/nodemend/nodemend/internal/core/campaign"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/responders/notify"
)

const (
	maxSummary  = 1000
	maxHostlist = 1000
)

// concern is one thing that a person should hear of.
type concern struct {
	identity
	summary, command string
}

// identity becomes the labels. It holds nothing that changes while a concern lasts, since that would page again.
type identity struct {
	name, severity        string
	incident, node, limit string
	issue                 string
	// about is the name of the alerts that the page stands in for, and target their rack or filesystem.
	about, target string
	// For an inhibit rule's source: the labels that name the node, a line each, and one that spells it otherwise.
	nodeLabels, label, value string
	// cluster is also for a source alone.
	cluster string
}

func (c concern) alert() notify.Alert {
	// A page has no label that names a node, so that no silence or inhibition of the node hides it.
	labels := c.spellings()
	labels["alertname"], labels["severity"], labels["source"] = c.name, c.severity, "nodemend"
	for name, value := range map[string]string{
		"nodemend_incident": c.incident, "nodemend_node": c.node, "nodemend_limit": c.limit, "nodemend_issue": c.issue,
		"nodemend_alert": c.about, "nodemend_target": c.target, "cluster": c.cluster,
	} {
		if value != "" {
			labels[name] = value
		}
	}
	return notify.Alert{Labels: labels, Annotations: map[string]string{"summary": text.Line(c.summary, maxSummary), "command": c.command}}
}

func concernsOf(s view.Status) []concern {
	observing := s.Mode == "observe"
	concerns := limitConcerns(s.Held, observing)
	concerns = append(concerns, lossConcerns(s.Losses, observing)...)
	concerns = append(concerns, stillFiringConcerns(s.StillFiring)...)
	concerns = append(concerns, unhandledConcerns(s.Unhandled)...)
	for _, v := range s.Campaigns {
		if v.State == campaign.Stopped {
			concerns = append(concerns, concern{
				identity{name: "NodemendCampaignStopped", severity: "warning", target: v.ID},
				fmt.Sprintf("%s (%s) has stopped: %s", v.ID, v.Playbook, v.Now), v.Next(),
			})
		}
	}
	concerns = append(concerns, maintenanceConcerns(s.Unreserved())...)
	for _, incident := range s.NeedsPerson {
		concerns = append(concerns, incidentConcern(incident))
	}
	if more := s.Incidents[bus.Attention] + s.Incidents[bus.Approval] - len(s.NeedsPerson); more > 0 {
		concerns = append(concerns, concern{
			identity{name: "NodemendMoreIncidents", severity: unlessObserved(observing, "critical")},
			fmt.Sprintf("A person is needed for %s beyond the %d with alerts of their own", text.Count(more, "incident"), len(s.NeedsPerson)),
			"nodemend incidents",
		})
	}
	if len(s.HostWarnings) > 0 {
		concerns = append(concerns, concern{
			identity{name: "NodemendHosts", severity: unlessObserved(observing, "warning")},
			strings.Join(s.HostWarnings, ". "), "nodemend status",
		})
	}
	if len(s.Leftovers) > 0 {
		// A healthy node is out of service, in observe mode too.
		concerns = append(concerns, concern{identity{name: "NodemendLeftovers", severity: "warning"}, strings.Join(s.Leftovers, ". "), "nodemend status"})
	}
	if s.PolicyError != "" {
		concerns = append(concerns, concern{
			identity{name: "NodemendPolicyBroken", severity: "warning"},
			"T" + s.Refusal()[1:] + ": " + s.PolicyError,
			"mend it until nodemend policy check DIR and nodemend policy test DIR pass; it then goes live by itself",
		})
	}
	return concerns
}

// unlessObserved lowers the severity in observe mode, so that nobody is woken for what nodemend only would have done.
// The fault itself has a page of its own.
func unlessObserved(observed bool, severity string) string {
	if observed {
		return "info"
	}
	return severity
}

func incidentConcern(incident bus.Incident) concern {
	name := "NodemendAttention"
	if incident.State == bus.Approval {
		name = "NodemendApproval"
	}
	return concern{
		identity{name: name, severity: unlessObserved(incident.Observed, "warning"), incident: incident.ID, node: incident.Node},
		fmt.Sprintf("%s (%s): %s", incident.Target(), incident.Issue, incident.Reason),
		cmp.Or(incident.Next, "nodemend explain "+incident.ID),
	}
}

// limitConcerns has one concern for a limit, however many nodes and actions it holds back.
func limitConcerns(held []view.Held, observing bool) []concern {
	byLimit := map[string][]view.Held{}
	for _, h := range held {
		if h.Limit != "" && !h.Planned() {
			byLimit[h.Limit] = append(byLimit[h.Limit], h)
		}
	}
	var concerns []concern
	for limit, held := range byLimit {
		var actions, approvals []string
		for _, h := range held {
			actions = append(actions, h.Action+" for "+text.Count(h.Count, "node"))
			approvals = append(approvals, fmt.Sprintf("nodemend approve %s --action %s", nodesArgument(h.Nodes), h.Action))
		}
		concerns = append(concerns, concern{
			identity{name: "NodemendLimitReached", severity: unlessObserved(observing, "warning"), limit: limit},
			fmt.Sprintf("The limit %s holds back %s: %s", limit, strings.Join(actions, " and "), held[0].Reason),
			"see what waits: nodemend status; to go past the limit: " + strings.Join(approvals, "; "),
		})
	}
	return concerns
}

// nodesArgument never cuts a hostlist, which could then name other nodes.
func nodesArgument(hostlist string) string {
	if hostlist == "" || len(hostlist) > maxHostlist {
		return "NODES"
	}
	return "'" + hostlist + "'"
}
