//go:build samples

package probe

import (
	"slices"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/internal/step"
)

// grepped gives content as grep -H prints it.
func grepped(file, content string) (lines []string) {
	for line := range strings.Lines(content) {
		lines = append(lines, "/proc/fs/lustre/"+file+":"+strings.TrimSuffix(line, "\n"))
	}
	return lines
}

func TestLustreSamplesOfAHealthyClient(t *testing.T) {
	const osc, mdc = "osc/lustrefs-OST0000-osc-ffff88105db50000/", "mdc/lustrefs-MDT0000-mdc-ffff88105db50000/"
	var lines []string
	for _, pair := range [][2]string{
		{"health_check", "health-check-healthy.txt"}, {"mgc/MGC172.20.20.1@o2ib/import", "mgc-import-full.txt"},
		{osc + "import", "osc-import-full.txt"}, {osc + "ost_server_uuid", "osc-server-uuid-full.txt"},
		{osc + "state", "osc-state-full.txt"}, {osc + "state", "state-history-reconnects.txt"},
		{mdc + "import", "mdc-import-full.txt"}, {mdc + "mds_server_uuid", "mdc-server-uuid-full.txt"},
	} {
		lines = append(lines, grepped(pair[0], sample(t, "lustre/"+pair[1]))...)
	}
	client, s := parseLustre(lines), mountState{found: &mounted{source: "172.20.20.1@o2ib:172.20.20.2@o2ib:/lustrefs"}}
	if got := list(describe(client.targetsOf(s.found.source))); got != "MDT0000 at 172.20.20.2@o2ib is FULL; OST0000 at 172.20.20.5@o2ib is FULL" {
		t.Errorf("the targets are %s", got)
	}
	if !s.judgeTargets(client) || s.failed() || len(s.doubts) > 0 || !slices.Equal(s.notes, []string{"2 of 2 targets up"}) {
		t.Errorf("got %+v", s)
	}
}

func TestLustreSamplesOfHealth(t *testing.T) {
	for name, fails := range map[string]bool{"get-param-client-healthy.txt": false, "get-param-server-not-healthy.txt": true} {
		_, value, _ := strings.Cut(sample(t, "lustre/"+name), "health_check=")
		value, _, _ = strings.Cut(value, "ldlm.")
		s := mountState{found: &mounted{source: "a@tcp:/ai400x2"}}
		// Neither has an import's state, so the targets are unknown.
		if s.judgeTargets(parseLustre(grepped("health_check", value))); s.failed() != fails || len(s.doubts) != 1 {
			t.Errorf("%s: got %+v", name, s)
		}
	}
}

func TestLustreSampleOfFreeSpace(t *testing.T) {
	lines := strings.Split(sample(t, "lustre/lfs-df-four-filesystems.txt"), "\n")
	of := func(mount, kind string) []targetSpace {
		return parseLFSDF(where(lines, func(line string) bool { return strings.Contains(line, " "+mount+"["+kind) }))
	}
	for mount, osts := range map[string]int{"/scratch1": 24, "/scratch2": 24, "/scratch3": 36, "/global/cscratch1": 248} {
		var s mountState
		if s.judgeTargetSpace(of(mount, ""), nil); len(of(mount, "OST")) != osts || s.failed() {
			t.Errorf("%s has %d OSTs: %q", mount, len(of(mount, "OST")), s.faults)
		}
	}
	if mdts := len(of("/global/cscratch1", "MDT")); mdts != 5 {
		t.Errorf("got %d MDTs", mdts)
	}
	// The sum has 26% free, and the fullest target 17%.
	s := mountState{Mount: step.Mount{MinFree: step.Headroom{Percent: 20}}}
	if s.judgeTargetSpace(of("/scratch2", ""), nil); !s.shared || !strings.HasSuffix(list(s.faults), ": OST0006 has 14.1 TiB free") {
		t.Errorf("got %q", s.faults)
	}
}

func TestLustreSampleOfTheMountTable(t *testing.T) {
	table, ok := parseMountinfo(sample(t, "lustre/mountinfo-nfs-only.txt"))
	for want, m := range map[string]step.Mount{
		"is not mounted":             {Path: "/data"},
		"is of type nfs, not lustre": {Path: "/logs", Type: "lustre"},
		"is mounted read-only":       {Path: "/public"},
		"":                           {Path: "/le/cmd", Type: "nfs", Source: "node104:/cmd"},
	} {
		s := mountState{Mount: m}
		if s.judgeTable(table, nil); !ok || list(s.faults) != want {
			t.Errorf("%s: got %q, want %q", m.Path, s.faults, want)
		}
	}
}
