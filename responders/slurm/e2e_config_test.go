//go:build e2e

package slurm

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/test/lab"
)

func TestRacksOnRealSlurm(t *testing.T) {
	s := startSlurm(t, lab.Options{Live: 1, Total: 140})
	// Odd and even nodes make lines longer than scontrol prints by default.
	var leaves [2][]string
	for n := 1; n < 140; n++ {
		leaves[n%2] = append(leaves[n%2], lab.Node(n))
	}
	topology := "SwitchName=spine Switches=all,even,odd\nSwitchName=all Nodes=ccw-gpu-[1-140]\nSwitchName=even Nodes=" + cluster.Compress(leaves[0]) +
		"\nSwitchName=odd Nodes=" + cluster.Compress(leaves[1]) + "\n"
	if err := os.WriteFile(filepath.Join(s.Dir, "topology.conf"), []byte(topology), 0o644); err != nil {
		t.Fatal(err)
	}
	if node := s.polled(lab.Node(1)); node.Rack != "" || node.Suspendable || node.Gres != "" {
		t.Errorf("with nothing configured: got %+v", node)
	}
	s.StopDaemon(lab.Controller)
	s.Run("sh", "-c", "echo TopologyPlugin=topology/tree >>slurm.conf")
	s.StartDaemon(lab.Controller)
	for n, want := range map[int]string{1: "odd", 138: "even", 139: "odd", 140: ""} {
		if lab.REST() { // which shows no topology
			want = ""
		}
		if got := s.polled(lab.Node(n)).Rack; got != want {
			t.Errorf("node %d: got the rack %q, want %q", n, got, want)
		}
	}
}

func TestRacksOfTopologyYAMLOnRealSlurm(t *testing.T) {
	if lab.REST() || lab.Release(t) < "25.05" {
		t.Skip("make e2e runs this on Slurm 26.05 with the cli backend")
	}
	s := startSlurm(t, lab.Options{Live: 1, Total: 100})
	const topologies = `
- {topology: plain, cluster_default: true, flat: true}
- topology: fabric
  tree:
    switches:
      - {switch: spine, children: "leaf,rest"}
      - {switch: leaf, nodes: "ccw-gpu-[1-6]"}
      - {switch: rest, nodes: "ccw-gpu-[11-100]"}
- {topology: nvlink, block: {block_sizes: [2], blocks: [{block: b1, nodes: "ccw-gpu-[1-2]"}]}}
- {topology: newer, block: {block_sizes: [2], blocks: [{block: b1, nodes: "ccw-gpu-[7-8]"}]}}
`
	if err := os.WriteFile(filepath.Join(s.Dir, "topology.yaml"), []byte(topologies), 0o644); err != nil {
		t.Fatal(err)
	}
	s.StopDaemon(lab.Controller)
	s.StartDaemon(lab.Controller)
	for n, want := range map[int]string{1: "nvlink:b1", 3: "leaf", 7: "newer:b1", 9: "", 11: ""} {
		if got := s.polled(lab.Node(n)).Rack; got != want {
			t.Errorf("node %d: got the rack %q, want %q", n, got, want)
		}
	}
}

func TestANodesOwnSuspendTimeOnRealSlurm(t *testing.T) {
	if lab.Release(t) < "26.05" {
		t.Skip("make e2e runs this on Slurm 26.05")
	}
	s := startSlurm(t, lab.Options{Live: 1, Conf: []string{
		"SuspendProgram=/bin/true", "ResumeProgram=/bin/true",
		"NodeName=sleepy,overruling,spared NodeAddr=127.0.0.1 Port=1 SuspendTime=3600",
		"NodeName=awake NodeAddr=127.0.0.1 Port=1 SuspendTime=INFINITE",
		"PartitionName=never Nodes=overruling SuspendTime=INFINITE",
		"PartitionName=cloud Nodes=awake SuspendTime=3600",
		"PartitionName=kept Nodes=spared", "SuspendExcParts=kept",
	}})
	for name, want := range map[string]bool{"sleepy": true, "overruling": true, "spared": false, "awake": false, lab.Node(1): false} {
		if got := s.polled(name).Suspendable; got != want {
			t.Errorf("%s: Suspendable is %t", name, got)
		}
	}
}

func TestPowerSavingOnRealSlurm(t *testing.T) {
	s := startSlurm(t, lab.Options{Live: 1, Total: 5, Conf: []string{
		"SuspendProgram=/bin/true", "ResumeProgram=/bin/true", "SuspendExcNodes=ccw-gpu-3", "SuspendExcParts=spared",
		"PartitionName=cloud Nodes=ccw-gpu-[2-5] SuspendTime=3600 Hidden=YES",
		"PartitionName=spared Nodes=ccw-gpu-4",
		"PartitionName=never Nodes=ccw-gpu-5 SuspendTime=INFINITE",
	}})
	for n := 1; n <= 5; n++ {
		// Before v0.0.45, slurmrestd shows each partition's SuspendTime, but none of the exemptions.
		if got := s.polled(lab.Node(n)).Suspendable; got != (n == 2 || (s.limitedREST() && (n == 3 || n == 4))) {
			t.Errorf("node %d: Suspendable is %t", n, got)
		}
	}
	s.must(s.r.Drain(t.Context(), []string{lab.Node(2)}, ourReason))
	if at := s.inspect(lab.Node(2)).ReasonAt; time.Since(at).Abs() > patience {
		t.Errorf("the reason dates from %s", at)
	}

	_, err := s.r.Exempt(t.Context(), lab.Node(2), true)
	if lab.REST() {
		s.wantAdvice(err, "SuspendExcStates=DRAIN")
		return
	}
	if release := s.Release(); release < firstExemptingRelease {
		if err == nil || errors.Is(err, cluster.ErrAway) || !strings.Contains(err.Error(), "SuspendExcParts") {
			t.Errorf("on %s: got %v", release, err)
		}
	} else if err != nil || s.polled(lab.Node(2)).Suspendable {
		t.Errorf("on %s the node was not exempted: %v", release, err)
	}
	s.must(s.r.Exempt(t.Context(), lab.Node(2), false))
	if !s.polled(lab.Node(2)).Suspendable || s.polled(lab.Node(3)).Suspendable {
		t.Error("the site's own list did not come back")
	}
}
