package scenario

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/cluster/metrics"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/sim"
)

// ageKey is the key that says how old the metrics beside it are.
const ageKey = "age"

// setMetric is a metric as a scenario has set it. It is read anew, with the same age, at every poll.
type setMetric struct {
	known bool
	value float64
	age   time.Duration
}

// simulatedMetrics is the scenario's metrics over those of the simulated nodes.
type simulatedMetrics struct {
	nodes metrics.Reading
	// set is by partition. Those under "" are the cluster's, and each partition's until it has its own.
	set map[string]map[metrics.Figure]setMetric
}

func (s *simulatedMetrics) polled(snapshot cluster.Snapshot) { s.nodes = metrics.CountNodes(snapshot) }

func (s *simulatedMetrics) input(now time.Time) core.Metrics {
	var reading metrics.Reading
	reading.Cluster = s.nodes.Cluster
	overlay(&reading.Cluster, s.set[""], now)
	for name, counted := range s.nodes.Partitions {
		row := reading.Row(name)
		*row = *counted
		overlay(row, s.set[""], now)
		overlay(row, s.set[name], now)
	}
	m := core.Metrics{Latest: metrics.Latest{MaxAge: metrics.DefaultMaxAge}}
	m.Readings[metrics.OfSource] = reading
	return m
}

func overlay(row *metrics.Row, set map[metrics.Figure]setMetric, now time.Time) {
	for f, s := range set {
		row[f] = metrics.Sample{}
		if s.known {
			row[f] = metrics.Sample{Value: s.value, At: now.Add(-s.age)}
		}
	}
}

func (c checker) metrics(e entry) {
	partitions := slices.Collect(maps.Keys(c.text.Cluster.Partitions))
	if len(partitions) == 0 {
		partitions = []string{sim.DefaultPartition}
	}
	if e.Partition.Set() && len(e.Slurm) == 0 {
		c.fail(e.Partition.Line, "partition says whose figures slurm sets, so it needs slurm beside it")
	} else {
		c.oneOf(e.Partition, "partition", partitions)
	}
	readMetrics(e.Slurm, c.fail)
}

func (p *player) setMetrics(e entry) {
	if len(e.Slurm) == 0 {
		return
	}
	if p.metrics.set == nil {
		p.metrics.set = map[string]map[metrics.Figure]setMetric{}
	}
	set := readMetrics(e.Slurm, p.fail)
	for f, earlier := range p.metrics.set[e.Partition.Value] {
		if _, replaced := set[f]; !replaced {
			set[f] = earlier
		}
	}
	p.metrics.set[e.Partition.Value] = set
	p.Turn(p.metrics.input(p.now()))
}

func readMetrics(words map[string]word, fail func(line int, format string, args ...any)) map[metrics.Figure]setMetric {
	var names []string
	for f := range metrics.Count {
		names = append(names, f.String())
	}
	writtenAge, hasAge := words[ageKey]
	age, err := yamlfile.ParseDuration(writtenAge.Or("0s"))
	if hasAge && len(words) == 1 {
		fail(writtenAge.Line, "age is that of the figures beside it, and there are none")
	} else if err != nil {
		fail(writtenAge.Line, "age: %v", err)
	}
	set := map[metrics.Figure]setMetric{}
	for name, w := range words {
		f := slices.Index(names, name)
		value, err := strconv.ParseFloat(w.Value, 64)
		switch known := err == nil && value >= 0 && !math.IsInf(value, 0); {
		case name == ageKey:
		case f < 0:
			fail(w.Line, "unknown figure %q%s", name, yamlfile.Suggest(name, names))
		case !known && w.Value != "unknown":
			fail(w.Line, "%s must be a number from 0 up, or unknown", name)
		default:
			set[metrics.Figure(f)] = setMetric{known, value, age}
		}
	}
	return set
}
