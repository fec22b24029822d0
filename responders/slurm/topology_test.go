package slurm

import (
	"maps"
	"slices"
	"testing"
)

const tree = "SwitchName=spine Level=1 LinkSpeed=1 Nodes=a[1-3] Switches=leaf[1-2]\n" +
	"SwitchName=leaf1 Level=0 LinkSpeed=1 Nodes=a[1-2]\nSwitchName=leaf2 Level=0 LinkSpeed=1 Nodes=a[2-3] \n"

func TestRacksAreBlocksOrLeaves(t *testing.T) {
	for out, want := range map[string]map[string]string{
		tree: {"a1": "leaf1", "a2": "leaf1", "a3": "leaf2"},
		"BlockName=b1 BlockIndex=0 Nodes=a1 BlockSize=18\nBlockName=b2 BlockIndex=1 Nodes=a2\nBlockName=spare BlockIndex=2 BlockSize=18\n" +
			"AggregatedBlock=b[1-2] BlockIndex=3 Nodes=a[1-2] BlockSize=36\n": {"a1": "b1", "a2": "b2"},
		"":                                    {},
		"No topology information available\n": {},
		"SwitchName=leaf1 Level=0 Nodes=a1":   nil,
		"SwitchName=odd Level=0 Nodes=a[1-2\nSwitchName=leaf Level=0 Nodes=b1\n": {"b1": "leaf"},
	} {
		groups, err := parseTopology([]byte(out), "")
		if got := racksOf(groups, 72); !maps.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("%q: got %v, %v", out, got, err)
		}
	}
}

func TestASwitchOrBlockTooLargeToBeARackIsNone(t *testing.T) {
	leaf := func(name, nodes string) string { return "SwitchName=" + name + " Level=0 Nodes=" + nodes + "\n" }
	block := func(name, nodes string) string { return "BlockName=" + name + " BlockIndex=0 Nodes=" + nodes + "\n" }
	for name, c := range map[string]struct {
		topology string
		want     map[string]string
	}{
		"one leaf for all":       {leaf("all", "a[1-300]"), map[string]string{"a1": ""}},
		"one block for all":      {block("all", "a[1-73]"), map[string]string{"a1": ""}},
		"the largest rack":       {leaf("r", "a[1-72]"), map[string]string{"a72": "r"}},
		"a catch-all first":      {leaf("all", "a[1-80]") + leaf("r", "a[1-70]"), map[string]string{"a1": "r", "a80": ""}},
		"a small catch-all":      {leaf("all", "a[1-40]") + leaf("r1", "a[1-18]") + leaf("r2", "a[19-36]"), map[string]string{"a1": "r1", "a19": "r2", "a40": ""}},
		"two rails":              {leaf("rail1", "a[1-8]") + leaf("rail2", "a[1-8]") + leaf("rail3", "a[1-8]"), map[string]string{"a1": "rail1"}},
		"a block before a leaf":  {leaf("half", "a[1-9]") + block("b", "a[1-18]"), map[string]string{"a1": "b"}},
		"a leaf in a huge block": {block("all", "a[1-300]") + leaf("r", "a[1-18]"), map[string]string{"a1": "r", "a19": ""}},
	} {
		newFakeSlurm(t, slices.Concat(firstReading, []reply{
			{stdout: record("a1", "IDLE", "") + record("a19", "IDLE", "") + record("a40", "IDLE", "") + record("a72", "IDLE", "") + record("a80", "IDLE", "")},
			{stdout: noReservations}, {stdout: config(1) + "TopologyPlugin = topology/tree\n"}, {stdout: c.topology},
		})...)
		got, err := New(Settings{}).Poll(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		for _, node := range got.Nodes {
			if want, named := c.want[node.Name]; named && node.Rack != want {
				t.Errorf("%s: %s is in the rack %q, want %q", name, node.Name, node.Rack, want)
			}
		}
	}
}

// pollOf is the replies to one poll of the node a1, under these lines of configuration. A first poll needs firstReading before it.
func pollOf(settings string, more ...reply) []reply {
	conf := reply{stdout: config(1) + settings}
	return append([]reply{{stdout: record("a1", "IDLE", "")}, {stdout: noReservations}, conf}, more...)
}

var firstReading = []reply{{stdout: config(1)}}

func TestRacksOutlastAFailedReading(t *testing.T) {
	const plugin = "TopologyPlugin = topology/tree\n"
	replies := slices.Concat(firstReading,
		pollOf(plugin, reply{stderr: "Socket timed out", exit: 1}),
		pollOf(plugin, reply{stdout: tree}),
		pollOf(plugin, reply{stderr: "Socket timed out", exit: 1}),
		pollOf(plugin, reply{stderr: "No topology information available"}),
		pollOf(plugin, reply{stdout: "SwitchName=moved Level=0 Nodes=a1\n"}),
		pollOf("TopologyPlugin = topology/default\nSuspendProgram = (null)\n"))
	fake, r := newFakeSlurm(t, replies...), New(Settings{})
	for i, want := range []string{"", "leaf1", "leaf1", "leaf1", "moved", ""} {
		if got, err := r.Poll(t.Context()); err != nil || got.Nodes[0].Rack != want {
			t.Fatalf("poll %d: got %+v, %v; want the rack %q", i, got, err, want)
		}
	}
	if len(fake.calls()) != len(replies) {
		t.Errorf("ran %q", fake.calls())
	}
}
