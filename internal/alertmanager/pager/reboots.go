package pager

import (
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/responders/notify"
)

// These are the sources of the shipped inhibit rules. They also inhibit each other.
const (
	nodeRebooting = "NodemendRebooting"
	someRebooting = "NodemendReboots"
)

// Reading is Alertmanager as it was last read.
type Reading interface {
	View() ([]notify.Member, []notify.Firing)
	// OwnClusters lists the values of the label cluster that mean this nodemend's.
	OwnClusters() []string
}

// InhibitDuringReboots has the Pager send an alert for each node that nodemend reboots. The shipped inhibit rules
// then mute that node's other alerts. Call it before Run.
func (p *Pager) InhibitDuringReboots(reading Reading, nodeLabels []string) {
	p.reading, p.nodeLabels = reading, slices.Concat(cluster.DefaultNodeLabels(), nodeLabels)
}

// HasInhibitRules reports whether there are members, and each has the shipped rules.
func HasInhibitRules(members []notify.Member) bool {
	return len(members) > 0 && !slices.ContainsFunc(members, func(m notify.Member) bool { return !strings.Contains(m.Config, nodeRebooting) })
}

func (p *Pager) rebootConcerns(rebooting []core.Rebooting, now time.Time) []concern {
	var nodes []cluster.Node
	for _, r := range rebooting {
		if now.Before(r.Until) {
			nodes = append(nodes, r.Node)
		}
	}
	if p.reading == nil || len(nodes) == 0 {
		return nil
	}
	members, firing := p.reading.View()
	// Where no rule asks for them, they would only fall through to the default route, and page.
	if !HasInhibitRules(members) {
		return nil
	}
	concerns := []concern{{identity: identity{name: someRebooting, severity: "info"}, summary: "nodemend is rebooting nodes", command: "nodemend incidents"}}
	// Another cluster may have a node of the same name. The empty name is for alerts without the label.
	clusters := append([]string{""}, p.reading.OwnClusters()...)
	inhibit := func(node, label, value string) {
		id := identity{name: nodeRebooting, severity: "info", node: node, nodeLabels: strings.Join(p.nodeLabels, "\n"), label: label, value: value}
		for _, id.cluster = range clusters {
			concerns = append(concerns, concern{identity: id, summary: "nodemend is rebooting " + node, command: "nodemend explain " + node})
		}
	}
	// Alertmanager compares labels letter for letter, so each spelling of the node needs a source of its own.
	for _, node := range nodes {
		inhibit(node.Name, "", "")
		for _, port := range cluster.ExporterPorts() {
			inhibit(node.Name, "instance", node.Name+port)
		}
	}
	index := cluster.NewIndex(nodes)
	for _, alert := range firing {
		for _, label := range p.nodeLabels {
			value := alert.Labels[label]
			if node := index.Find(value); node != "" && node != value && !core.IsOwnAlert(alert.Labels) {
				inhibit(node, label, value)
			}
		}
	}
	return concerns
}

// spellings gives a source every label that can name a node. Were one missing, it would be equal to that
// of each alert that lacks it too, and inhibit them all.
func (id identity) spellings() map[string]string {
	labels := map[string]string{}
	if id.nodeLabels != "" {
		for name := range strings.SplitSeq(id.nodeLabels, "\n") {
			labels[name] = id.node
		}
	}
	if id.label != "" {
		labels[id.label] = id.value
	}
	return labels
}
