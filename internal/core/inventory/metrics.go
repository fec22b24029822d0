package inventory

import (
	"maps"

	"github.com/nodemend/nodemend/internal/cluster/metrics"
	"github.com/nodemend/nodemend/internal/core/clock"
	"github.com/nodemend/nodemend/rules"
)

// Metrics is the latest readings of Slurm's metrics. Nothing of it is stored.
type Metrics struct {
	clock  *clock.Clock
	latest metrics.Latest
	// values is what was known at the last reading, by partition and without the ages.
	values map[string]knownValues
	// wanted is whether that policy reads the metrics.
	policy *rules.Policy
	wanted bool
}

type knownValues [metrics.Count]struct {
	known bool
	value float64
}

// Take stores a reading, and reports whether a value that the policy can see has changed.
func (m *Metrics) Take(latest metrics.Latest, policy *rules.Policy) bool {
	m.latest = latest
	if !m.wantedBy(policy) {
		m.values = nil
		return false
	}
	values := map[string]knownValues{}
	for _, partition := range append(latest.Partitions(), "") {
		var v knownValues
		for i, sample := range latest.Row(partition, m.clock.Wall) {
			v[i].known, v[i].value = sample.Known(), sample.Value
		}
		values[partition] = v
	}
	changed := !maps.Equal(values, m.values)
	m.values = values
	return changed
}

// wantedBy spares most policies the metrics, which add much to the cost of a decision.
func (m *Metrics) wantedBy(policy *rules.Policy) bool {
	if m.policy != policy {
		m.policy, m.wanted = policy, policy.ReadsSlurm()
	}
	return m.wanted
}

// For is what the policy's rules and gate see, for the whole cluster and the given partitions.
func (m *Metrics) For(policy *rules.Policy, partitions []string) rules.Slurm {
	if !m.wantedBy(policy) {
		return rules.Slurm{}
	}
	whole := m.of("")
	s := rules.Slurm{SlurmFigures: whole.SlurmFigures, Age: whole.Age, Partitions: make(map[string]rules.SlurmPartition, len(partitions))}
	for _, name := range partitions {
		s.Partitions[name] = m.of(name)
	}
	return s
}

func (m *Metrics) of(partition string) (p rules.SlurmPartition) {
	values, ages := fieldsOf(&p.SlurmFigures), fieldsOf(&p.Age)
	for i, sample := range m.latest.Row(partition, m.clock.Wall) {
		if sample.Known() {
			*values[i], *ages[i] = new(sample.Value), new(sample.Age(m.clock.Wall))
		}
	}
	return p
}

func fieldsOf(s *rules.SlurmFigures) [metrics.Count]**float64 {
	return [...]**float64{
		metrics.QueueLength: &s.QueueLength, metrics.HeldJobs: &s.HeldJobs, metrics.RunningJobs: &s.RunningJobs,
		metrics.WaitingUsers: &s.WaitingUsers, metrics.LongestWait: &s.LongestWaitSeconds, metrics.MeanWait: &s.MeanWaitSeconds,
		metrics.CompletionRate: &s.CompletionsPerHour, metrics.Nodes: &s.Nodes, metrics.Available: &s.NodesAvailable,
		metrics.Idle: &s.NodesIdle, metrics.Allocated: &s.NodesAllocated, metrics.Draining: &s.NodesDraining,
		metrics.Drained: &s.NodesDrained, metrics.Down: &s.NodesDown,
	}
}
