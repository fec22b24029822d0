package core

import (
	"maps"

	"github.com/nodemend/nodemend/internal/figures"
	"github.com/nodemend/nodemend/rules"
)

// Metrics is the latest readings of Slurm's metrics. It should come after a reading that failed
// too, since that is when the gate learns that a figure has gone stale. Nothing of it is stored.
type Metrics struct{ figures.Latest }

type metrics struct {
	latest figures.Latest
	// values is what was known at the last input, by partition and without the ages.
	values map[string]knownValues
	// read is whether policy reads the figures.
	policy *rules.Policy
	read   bool
}

type knownValues [figures.Count]struct {
	known bool
	value float64
}

func (m Metrics) applyTo(c *Core) {
	if c.metrics.latest = m.Latest; !c.readsMetrics() {
		c.metrics.values = nil
		return
	}
	values := map[string]knownValues{}
	for _, partition := range append(m.Partitions(), "") {
		var v knownValues
		for f, sample := range m.Row(partition, c.clock.wall) {
			v[f].known, v[f].value = sample.Known(), sample.Value
		}
		values[partition] = v
	}
	c.gate.stirred = c.gate.stirred || !maps.Equal(values, c.metrics.values)
	c.metrics.values = values
}

// readsMetrics spares most policies the figures, which add much to the cost of a decision.
func (c *Core) readsMetrics() bool {
	if c.metrics.policy != c.policy {
		c.metrics.policy, c.metrics.read = c.policy, c.policy.ReadsSlurm()
	}
	return c.metrics.read
}

// slurmMetrics is what rules and the gate see, for the whole cluster and the given partitions.
func (c *Core) slurmMetrics(partitions []string) rules.Slurm {
	if !c.readsMetrics() {
		return rules.Slurm{}
	}
	whole := c.figuresOf("")
	s := rules.Slurm{SlurmFigures: whole.SlurmFigures, Age: whole.Age, Partitions: make(map[string]rules.SlurmPartition, len(partitions))}
	for _, name := range partitions {
		s.Partitions[name] = c.figuresOf(name)
	}
	return s
}

func (c *Core) figuresOf(partition string) (p rules.SlurmPartition) {
	values, ages := fieldsOf(&p.SlurmFigures), fieldsOf(&p.Age)
	for f, sample := range c.metrics.latest.Row(partition, c.clock.wall) {
		if sample.Known() {
			*values[f], *ages[f] = new(sample.Value), new(sample.Age(c.clock.wall))
		}
	}
	return p
}

func fieldsOf(s *rules.SlurmFigures) [figures.Count]**float64 {
	return [...]**float64{
		figures.QueueLength: &s.QueueLength, figures.HeldJobs: &s.HeldJobs, figures.RunningJobs: &s.RunningJobs,
		figures.WaitingUsers: &s.WaitingUsers, figures.LongestWait: &s.LongestWaitSeconds, figures.MeanWait: &s.MeanWaitSeconds,
		figures.CompletionRate: &s.CompletionsPerHour, figures.Nodes: &s.Nodes, figures.Available: &s.NodesAvailable,
		figures.Idle: &s.NodesIdle, figures.Allocated: &s.NodesAllocated, figures.Draining: &s.NodesDraining,
		figures.Drained: &s.NodesDrained, figures.Down: &s.NodesDown,
	}
}
