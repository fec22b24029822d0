package pager

import (
	"time"

	"github.com/nodemend/nodemend/internal/controller/view"
	"github.com/nodemend/nodemend/internal/core"
)

const (
	observedAlert  = "NodemendObserved"
	unhandledAlert = "NodemendUnhandled"
	// stallPatience lets a start or a reconnection pass without a page.
	stallPatience = time.Minute
)

// unhandledConcerns pages for the alerts that were routed to nodemend, and that it does nothing about.
// They page in observe mode too.
func unhandledConcerns(all []core.Unhandled) []concern {
	var concerns []concern
	for _, u := range all {
		if !u.Silenced {
			concerns = append(concerns, unhandledConcern(u))
		}
	}
	return concerns
}

func unhandledConcern(u core.Unhandled) concern {
	c := concern{
		identity: identity{name: unhandledAlert, severity: "warning", about: u.Name},
		summary:  u.String(),
		command:  "see to it by hand; nodemend status",
	}
	if u.Critical {
		c.severity = "critical"
	}
	switch u.Fate {
	case core.FateObserved:
		c.name, c.command = observedAlert, "see to it by hand; nodemend incidents"
	case core.FateUnmatched:
		c.command = "see to it by hand; then give the policy a rule for it, or one with ignore: true"
	}
	if u.Target != "" && u.Target == u.Nodes {
		c.node, c.command = u.Target, "see to it by hand; nodemend explain "+u.Target
	} else {
		c.target = u.Target
	}
	if u.Name == core.OtherAlerts {
		c.summary = "There are more, with no alerts of their own. The latest: " + c.summary
	}
	return c
}

// FaultPages returns the labels of each kind of page that stands in for a fault's own alert.
func FaultPages() []map[string]string {
	var pages []map[string]string
	for _, critical := range []bool{false, true} {
		for _, u := range []core.Unhandled{{Fate: core.FateObserved, Target: "gpu-1", Nodes: "gpu-1"}, {Fate: core.FateUnmatched}} {
			u.Name, u.Critical = "GPUXidError", critical
			pages = append(pages, unhandledConcern(u).alert().Labels)
		}
	}
	return pages
}

// stallConcerns pages while no alert gets as far as the rules, since no incident can then ask for a person.
func (p *Pager) stallConcerns(s view.Status, now time.Time) []concern {
	for _, link := range s.Links {
		neverRead := link.Name == "slurm" && s.Nodes == 0
		if link.Up || (link.Name != "nats" && link.Name != "disk" && !neverRead) {
			continue
		}
		if p.stalledSince.IsZero() {
			p.stalledSince = now
		}
		if now.Sub(p.stalledSince) < stallPatience {
			return nil
		}
		return []concern{{
			identity: identity{name: "NodemendStalled", severity: "critical"},
			summary:  "nodemend takes no alerts, so faults reach nobody. Its link to " + link.Name + " is down: " + link.Error,
			command:  "nodemend doctor",
		}}
	}
	p.stalledSince = time.Time{}
	return nil
}
