package view

import (
	"slices"
	"time"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster/metrics"
	"github.com/nodemend/nodemend/internal/core"
)

type counters struct {
	events, decisions, steps, closed *prometheus.CounterVec
	jobs                             jobCounters
}

func newCounters() *counters {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Namespace: "nodemend", Name: name, Help: help}, labels)
	}
	m := &counters{
		events:    counter("events_total", "Events, by what became of them.", "fate"),
		decisions: counter("gate_decisions_total", "Decisions of the gate that entered a timeline.", "action", "verdict"),
		steps:     counter("step_results_total", "Results of checks and actions that entered a timeline.", "step", "verdict"),
		closed:    counter("incidents_closed_total", "Incidents that closed, by outcome.", "outcome"),
		jobs:      newJobCounters(),
	}
	// An alert on the increase of a counter misses its first rise unless it starts at 0.
	for _, fate := range []core.Fate{core.FateUnknownNode, core.FateUnknownRack, core.FateUnknownFilesystem, core.FatePoweredDown, core.FateTruncated, core.FateRejected, core.FateRuleError} {
		m.events.WithLabelValues(string(fate))
	}
	return m
}

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("nodemend_"+name, help, labels, nil)
}

var (
	incidentsGauge  = gauge("incidents", "Open incidents, by state.", "state")
	heldGauge       = gauge("actions_held", "Actions that the gate holds back.", "action", "limit")
	limitUsedGauge  = gauge("limit_used", "How much of a limit is used.", "limit")
	limitMaxGauge   = gauge("limit_max", "How much a limit allows.", "limit")
	linkGauge       = gauge("link_up", "Whether an outside system answers.", "link")
	nodesGauge      = gauge("nodes", "Nodes that are powered up.")
	identifiedGauge = gauge("nodes_identified", "Nodes whose identity is known, and could be reported if they died.")
	orphansGauge    = gauge("nodes_orphaned", "Nodes drained under nodemend's tag with no open incident.")
	reportedGauge   = gauge("nodes_on_reported_hosts", "Nodes that have turned up on a host that was reported before.")
	powerGauge      = gauge("power_saving_unsafe", "Whether power saving would shut down a node that nodemend holds.")
	lossesGauge     = gauge("store_losses", "Losses of the store that status shows.")
	pausedGauge     = gauge("paused", "Whether new actions are paused.")
	pausesGauge     = gauge("partial_pauses", "Pauses of some nodes or playbooks.")
	enforcingGauge  = gauge("enforcing", "1 in enforce mode, 0 in observe mode.")
	policyGauge     = gauge("policy_last_reload_successful", "Whether the policy in the folder or the repository is the one that runs.")
	verifiedGauge   = gauge("policy_verified", "Whether the policy that runs has passed its checks and tests.")
	revisionGauge   = gauge("policy_info", "The revision of the policy that runs.", "revision")
)

// Describe makes the view a prometheus.Collector. It describes nothing, which leaves it unchecked.
func (v *View) Describe(chan<- *prometheus.Desc) {}

// Collect gives the counters, and the gauges of Status.
func (v *View) Collect(out chan<- prometheus.Metric) {
	for _, counter := range []*prometheus.CounterVec{v.counters.events, v.counters.decisions, v.counters.steps, v.counters.closed} {
		counter.Collect(out)
	}
	set := func(desc *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	s := v.Status()
	for _, state := range []bus.State{bus.Working, bus.Waiting, bus.Approval, bus.Replacing, bus.Attention} {
		set(incidentsGauge, s.Incidents[state], string(state))
	}
	for _, held := range s.Held {
		set(heldGauge, held.Count, held.Action, held.Limit)
	}
	for _, limit := range s.Limits {
		set(limitUsedGauge, limit.Used, limit.Name)
		set(limitMaxGauge, limit.Max, limit.Name)
	}
	for _, link := range slices.Concat(s.Links, s.Slurm.Sources) {
		set(linkGauge, oneIf(link.Up), link.Name)
	}
	set(nodesGauge, s.PoweredUp)
	set(identifiedGauge, s.Identified)
	set(orphansGauge, len(s.Orphans))
	set(reportedGauge, len(s.ReportedHosts))
	set(powerGauge, oneIf(s.Warning != ""))
	set(lossesGauge, len(s.Losses))
	set(pausedGauge, oneIf(s.Pause != nil))
	set(pausesGauge, len(s.Pauses))
	set(enforcingGauge, oneIf(v.options.Enforce))
	set(policyGauge, oneIf(s.PolicyError == ""))
	set(verifiedGauge, oneIf(s.PolicyUnverified == ""))
	set(revisionGauge, 1, s.Revision)
	collectIdleTests(set, s.IdleTests)
	v.collectJobs(out)
	collectSlurm(out, s.Slurm, time.Now())
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

var (
	metricAgeGauge   = gauge("slurm_figure_age_seconds", "The age of each known figure of the whole cluster.", "figure", "source")
	oldestDrainGauge = gauge("slurm_oldest_drain_seconds", "The age of the oldest reason on a node that is drained or down.", "owner")
)

// collectSlurm leaves out what is unknown, so that no alert reads it as 0.
func collectSlurm(out chan<- prometheus.Metric, s SlurmStatus, now time.Time) {
	set := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	for f := range metrics.Count {
		name := f.String()
		if metric, known := s.Metrics[name]; known {
			set(gauge("slurm_"+name, f.Help()), metric.Value)
			set(metricAgeGauge, metric.Age, name, metric.Source)
		}
		byPartition := gauge("slurm_partition_"+name, f.Help(), "partition")
		for partition, all := range s.Partitions {
			if metric, known := all[name]; known && utf8.ValidString(partition) {
				set(byPartition, metric.Value, partition)
			}
		}
	}
	for owner, since := range map[string]time.Time{ownerNodemend: s.Drains.oldestOwn, "other": s.Drains.oldestOther} {
		if !since.IsZero() {
			set(oldestDrainGauge, max(0, now.Sub(since).Round(time.Second).Seconds()), owner)
		}
	}
}
