package policies_test

import (
	"io/fs"
	"math/rand/v2"
	"regexp"
	"strconv"
	"testing"
	"testing/fstest"

	"github.com/nodemend/nodemend/policies"
	"github.com/nodemend/nodemend/rules"
)

var quickTest = regexp.MustCompile(`(?m)^\t(limits\.parts\[_\]\..*|.*\bcandidate\b.*)\n`)

func TestTheGatesQuickTestsChangeNoDecision(t *testing.T) {
	source, err := fs.ReadFile(policies.FS, "gate/limits.rego")
	if err != nil || !quickTest.Match(source) {
		t.Fatalf("the gate has no quick test: %v", err)
	}
	shipped, thorough := withGate(t, source), withGate(t, quickTest.ReplaceAll(source, nil))
	random, waits := rand.New(rand.NewPCG(1, 2)), map[string]int{}
	for range 2000 {
		q := randomQuestion(random)
		got, gotErr := shipped.Decide(q)
		want, wantErr := thorough.Decide(q)
		if got != want || gotErr != nil || wantErr != nil {
			t.Fatalf("%+v\ngot %+v, %v\nwant %+v, %v", q, got, gotErr, want, wantErr)
		}
		waits[got.Limit]++
	}
	for _, limit := range []string{"", "drain", "min_available:a", "min_available:b", "out_of_service:partition:b", "reboot:partition:b"} {
		if waits[limit] == 0 {
			t.Errorf("no question met the limit %q: %v", limit, waits)
		}
	}
}

func withGate(t *testing.T, gate []byte) *rules.Policy {
	t.Helper()
	policy, err := rules.Load(fstest.MapFS{
		"rules/r.yaml":     {Data: []byte("rules: [{name: r, when: 'true', issue: i, playbook: p}]")},
		"playbooks/p.yaml": {Data: []byte("{remedies: [[reboot]], verify: [health]}")},
		"gate/limits.rego": {Data: gate},
	}, rules.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

// randomQuestion keeps the numbers small, so that counts often lie at a limit.
func randomQuestion(random *rand.Rand) rules.Question {
	n := random.IntN
	q := rules.Question{
		Action:   []string{"drain", "drain", "reboot"}[n(3)],
		Incident: rules.GateIncident{Scope: []string{"node", "node", "rack"}[n(3)]},
		Node:     rules.GateNode{Out: n(4) == 0},
		Counts:   rules.Counts{Involved: 1 + n(3), Drains: rules.Usage{Used: n(4)}, Available: map[string]int{}, Parts: map[string]rules.PartCounts{}},
		Limits: rules.Allowance{
			OutOfService: rules.Ceiling{Max: 2 + n(4)}, Drain: rules.Ceiling{Max: n(6)}, Reboot: rules.Ceiling{Concurrent: 2 + n(4), PerNode: 1},
			MinAvailable: map[string]int{}, Parts: map[string]map[string]int{},
		},
	}
	q.Counts.Taking = n(q.Counts.Involved + 1)
	for _, name := range []string{"a", "b"}[:n(3)] {
		part := rules.PartPartition + name
		q.Counts.Parts[part] = rules.PartCounts{OutOfService: n(3), Rebooting: n(3), Involved: 1 + n(q.Counts.Involved), Taking: n(q.Counts.Taking + 1)}
		q.Counts.Available[name], q.Limits.MinAvailable[name], q.Limits.Parts[part] = n(6), n(4), map[string]int{}
		for _, key := range []string{"out_of_service", "reboots"} {
			if n(2) == 0 {
				q.Limits.Parts[part][key] = n(4)
			}
		}
	}
	return q
}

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
