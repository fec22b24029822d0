package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster/metrics"
	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/core/limits"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/server"
	"github.com/nodemend/nodemend/internal/step"
)

// Preview is what enforce would do now, if every check that it ran confirmed its fault.
type Preview struct {
	// Live: the server already enforces, and these are its own incidents and limits.
	Live bool `json:"live,omitempty"`
	// From names what went into it, beside Slurm's nodes.
	From   []string       `json:"from"`
	Plans  []Plan         `json:"incidents"`
	Limits []limits.Gauge `json:"limits"`
	// Notes tell of the events that would come to nothing.
	Notes []string `json:"notes,omitempty"`
}

// Plan is one incident's way, up to its first remedy or to what holds it back.
type Plan struct {
	// Target is a node's name, or "rack NAME" or "filesystem PATH".
	Target   string `json:"target"`
	Scope    string `json:"scope"`
	Issue    string `json:"issue"`
	Playbook string `json:"playbook"`
	// Steps are in order. "adopt" is a drain that takes over somebody else's.
	Steps []string  `json:"steps"`
	State bus.State `json:"state"`
	// Reason says why it would go no further, and Limit names the limit if that is one.
	Reason string `json:"reason,omitempty"`
	Limit  string `json:"limit,omitempty"`
}

func planOf(incident bus.Incident) Plan {
	return Plan{
		Target: incident.Target(), Scope: incident.Scope, Issue: incident.Issue, Playbook: incident.Playbook,
		Steps: []string{}, State: incident.State, Reason: incident.Reason, Limit: incident.Limit,
	}
}

func (x *exam) makePreview(ctx context.Context) (*Preview, error) {
	s, _ := x.server() // its own check tells of an error
	if s != nil && s.Mode == "enforce" {
		live := &Preview{Live: true, From: []string{"the running server"}, Plans: []Plan{}, Limits: s.Limits}
		for _, incident := range s.open {
			live.Plans = append(live.Plans, planOf(incident))
		}
		return live, nil
	}
	snapshot, err := x.snapshot()
	if err != nil {
		return nil, noSlurm
	}
	p, err := x.policy()
	if err != nil {
		return nil, noPolicy
	}
	c := x.config
	latest, _ := x.metrics() // those that are missing would be unknown to enforce too
	latest.MaxAge = c.Metrics.MaxAge
	latest.Readings[metrics.OfNodes] = metrics.CountNodes(snapshot)

	preview := &Preview{From: []string{"Slurm's drains"}, Plans: []Plan{}}
	var notes core.Notes
	var events []core.Input
	if s != nil {
		notes.Cluster, notes.Partial = s.Pause, s.Pauses
		preview.From = append(preview.From, "the server's open incidents")
		events = observedEvents(s.open)
	}
	held, err := x.alertmanager()
	if err == nil || len(held.firing) > 0 {
		firing := core.Delivery{Source: sourceAlertmanager}
		for _, alert := range held.firing {
			if event := eventOf(alert); !alert.Suppressed && x.routedHere(alert) && event.Validate() == nil {
				firing.Events = append(firing.Events, event)
			}
		}
		slices.SortStableFunc(firing.Events, func(a, b bus.Event) int { return a.At.Compare(b.At) })
		preview.From = append(preview.From, "the firing alerts")
		events = append(events, firing)
	}
	settings := server.CoreSettings(c)
	settings.Enforce, settings.Survey, settings.Sweep = true, 0, false
	r := newRehearsal(snapshot, x.obstacle)
	start := []core.Input{core.Resume{Notes: &notes}, held.silences, core.Metrics{Latest: latest}, core.Poll{Snapshot: snapshot}}
	if err := r.play(ctx, core.New(settings, p.Policy), append(start, events...)); err != nil {
		return nil, err
	}
	summary := r.runner.Core().Summary()
	preview.Plans, preview.Limits = r.plans(), summary.Limits
	for _, notice := range summary.Notices {
		preview.Notes = append(preview.Notes, notice.Text)
	}
	if s != nil {
		preview.carryOver(s.open)
	}
	return preview, nil
}

func (x *exam) obstacle(name string) string {
	c := x.config
	switch {
	case c.Commands[name].Argv != nil:
	case name == step.Replace && !x.parts.canReport():
		return "there is nowhere to report the node to"
	case name == step.PromQL && c.Metrics.Prometheus == nil:
		return "no query API is configured"
	case step.Lookup(name).Where == step.OnNode && c.Transport == config.TransportNone:
		return string(noTransport)
	}
	return ""
}

// observedEvents raises the faults of the observed incidents again. Slurm's drains raise their own.
func observedEvents(open []bus.Incident) (inputs []core.Input) {
	var deliveries []core.Input
	for _, incident := range open {
		if incident.Node != "" && incident.Identity.BootID != "" {
			inputs = append(inputs, core.Sighting{Node: incident.Node, Identity: incident.Identity})
		}
		for _, fault := range incident.Faults {
			if !incident.Observed || fault.Alert == "" || fault.Alert == "SlurmDrain" {
				continue
			}
			event := bus.Event{At: fault.Since, Name: cmp.Or(fault.Labels["alertname"], fault.Alert), Status: bus.Firing, Node: incident.Node, Labels: fault.Labels}
			deliveries = append(deliveries, core.Delivery{Source: sourceOf(fault), Events: []bus.Event{event}})
		}
	}
	return append(inputs, deliveries...)
}

// sourceOf has to guess for a fault that was migrated from the store's format 1, which kept no source.
func sourceOf(fault bus.Fault) string {
	switch {
	case fault.Source != "":
		return fault.Source
	case fault.Labels["alertname"] != "":
		return sourceAlertmanager
	}
	return "agent"
}

// carryOver adds the server's incidents that the rehearsal cannot speak for.
func (p *Preview) carryOver(open []bus.Incident) {
	planned := map[string]int{}
	for i, plan := range p.Plans {
		planned[plan.Target] = i
	}
	var unplayed []string
	for _, incident := range open {
		i, known := planned[incident.Target()]
		if incident.Observed {
			if !known {
				unplayed = append(unplayed, incident.Target())
			}
			continue
		}
		plan := planOf(incident)
		plan.State = bus.Working
		plan.Reason = "the repair began in enforce mode, and would go on"
		if known {
			p.Plans[i] = plan
		} else {
			p.Plans = append(p.Plans, plan)
		}
	}
	if len(unplayed) > 0 {
		p.Notes = append(p.Notes, "also observed, and not played here (see nodemend explain): "+text.Line(strings.Join(unplayed, ", "), 200))
	}
}

func (x *exam) checkPreview(context.Context) findings {
	preview, err := x.preview()
	if err != nil {
		return skippedOrFailed(err, "raise --timeout")
	}
	drains, held := 0, map[string]int{}
	for _, plan := range preview.Plans {
		if slices.Contains(plan.Steps, stepAdopt) || slices.Contains(plan.Steps, step.Drain) {
			drains++
		}
		if plan.Limit != "" {
			held[plan.Limit]++
		}
	}
	found := passed("enforce would open %s and drain %s now", text.Count(len(preview.Plans), "incident"), text.Count(drains, "node"))
	if preview.Live {
		found = passed("the server already enforces")
	}
	for _, limit := range slices.Sorted(maps.Keys(held)) {
		found = append(found, warned(fmt.Sprintf("the limit %s holds back %s", limit, text.Count(held[limit], "incident")),
			"see that the faults are real; they wait for room or for nodemend approve, or raise it in limits.yaml")...)
	}
	return found
}
