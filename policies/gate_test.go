package policies_test

import (
	"strconv"
	"testing"

	"github.com/nodemend/nodemend/policies"
	"github.com/nodemend/nodemend/rules"
)

// BenchmarkTheDrainsOfAStorm asks as the core does: about another node each time, with counts that have moved.
func BenchmarkTheDrainsOfAStorm(b *testing.B) {
	const nodes, part = 100_000, "partition:gpu"
	policy, err := rules.Load(policies.FS, rules.Options{})
	if err != nil {
		b.Fatal(err)
	}
	for i := 0; b.Loop(); i = (i + 1) % 1000 {
		node := "gpu-" + strconv.Itoa(i)
		decision, err := policy.Decide(rules.Question{
			Now: 1767225600e9, Action: "drain", Limits: policy.Limits.For(nodes, map[string]int{part: nodes}),
			Incident: rules.GateIncident{ID: node, Issue: "XID79", Scope: "node", Labels: map[string]string{"node": node, "xid": "79"}},
			Node:     rules.GateNode{Name: node, Partitions: []string{"gpu"}},
			Counts: rules.Counts{
				Nodes: nodes, OutOfService: i, Available: map[string]int{"gpu": nodes - i}, Drains: rules.Usage{Used: i}, Involved: 1, Taking: 1,
				Parts: map[string]rules.PartCounts{part: {OutOfService: i, Involved: 1, Taking: 1}},
			},
		})
		if decision.Verdict != rules.Allow {
			b.Fatal(decision, err)
		}
	}
}
