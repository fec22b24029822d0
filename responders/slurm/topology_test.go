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
		"":                                       nil,
		"No topology information available\n":    nil,
		"SwitchName=leaf1 Level=0 Nodes=a1":      nil,
		"SwitchName=leaf1 Level=0 Nodes=a[1-2\n": nil,
	} {
		if got, err := parseTopology([]byte(out)); !maps.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("%q: got %v, %v", out, got, err)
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
