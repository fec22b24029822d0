//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core/campaign"
	"github.com/nodemend/nodemend/test/lab"
	"github.com/nodemend/nodemend/test/site"
)

// installDriverUpgrade sets the example up. Its ssh installs whichever version the file "package" names.
func installDriverUpgrade(t *testing.T, s *site.Site) {
	t.Helper()
	example, err := filepath.Abs("../../examples/driver-upgrade")
	if err == nil {
		err = os.CopyFS(s.Path("policies"), os.DirFS(example+"/policies"))
	}
	if err != nil {
		t.Fatal(err)
	}
	s.Configure(fmt.Sprintf("commands: {driver-version: {argv: [%[1]s/driver-version], kind: check}, driver-install: {argv: [%[1]s/driver-install], kind: action}}", example))
	putOnPath(t, s, "ssh", fmt.Sprintf(`cd %s
if [ "$4" = cat ]; then cat "driver.$3" 2>/dev/null || echo 570.172.08; else cp package "driver.$3"; fi`, s.Dir))
}

func latestCampaign(t *testing.T, s *site.Site) campaign.View {
	t.Helper()
	var all []campaign.View
	if err := json.Unmarshal([]byte(s.Run("campaigns", "--json")), &all); err != nil {
		t.Fatal(err)
	}
	return all[len(all)-1]
}

func TestADriverUpgradeRollsThroughABusyCluster(t *testing.T) {
	t.Parallel()
	const size, width, nodes = 12, 4, "ccw-gpu-[2-13]"
	s := site.New(t, site.Options{Transport: site.FakeSSH, Lab: lab.Options{Live: size + 1}})
	installDriverUpgrade(t, s)
	s.EditPolicy("limits.yaml", "{planned: {max: 6}, reboot: {concurrent: 6}}")
	useAlertmanager(s)
	s.Serve()
	submit := func(options ...string) {
		s.Slurm.Run(append([]string{"sbatch", "-o", "/dev/null", "--exclusive", "--exclude", node, "--time=5"}, options...)...)
	}
	submit("-N3", "--array=1-40", "--wrap", "sleep 5")
	submit("-N1", "--array=1-100", "--wrap", "sleep 3")
	wantText(t, s.Run("run", "driver-upgrade", nodes, "--max", fmt.Sprint(width), "--dry-run"), "would go first", "would take about")
	wantNeverDrained(t, s)

	// A bad package costs one node.
	s.WriteFile("package", "0.1")
	out, err := s.Try("run", "driver-upgrade", nodes, "--max", fmt.Sprint(width), "--wait")
	want(t, "the command fails", err != nil, true)
	wantText(t, out, "campaign-1 (driver-upgrade) is stopped", "nodemend retry campaign-1")
	want(t, "nodes out of service", len(outOfService(s)), 1)
	want(t, "incidents", len(s.Incidents()), 1)
	site.Eventually(t, "on-call is told", func() bool { return len(s.Alertmanager.Firing("NodemendCampaignStopped")) == 1 })
	first := outOfService(s)[0]

	s.WriteFile("package", "580.95.05")
	s.Run("retry", "campaign-1")
	mostHeld := 0
	awaitDone := func(count int) {
		lab.Eventually(t, 2*site.Patience, fmt.Sprint(count, " nodes are done"), func() bool {
			mostHeld = max(mostHeld, strings.Count(s.Slurm.Run("sinfo", "-h", "-N", "-t", "drain", "-o", "%E"), "planned_driver-upgrade"))
			return latestCampaign(t, s).Count(campaign.Done) >= count
		})
	}
	awaitDone(2)
	// A kill between an action's commit and its effect rightly stops that node, which the simulation covers.
	s.Run("pause", "--reason", "a crash")
	site.Eventually(t, "no action is under way", func() bool { return s.Metric(`nodemend_incidents{state="working"}`) == 0 })
	s.Kill()
	s.Serve()
	s.Run("unpause")
	loseGPU(s)
	s.Await(node, bus.Replacing)
	want(t, "the campaign, when a fault elsewhere has been dealt with", latestCampaign(t, s).State, campaign.Running)
	awaitDone(size)

	want(t, "the most nodes held at once", mostHeld, width)
	wantList(t, "out of service", outOfService(s), []string{node})
	for i := 2; i <= size+1; i++ {
		reboots := 1
		if lab.Node(i) == first {
			reboots = 2
		}
		want(t, "reboots of "+lab.Node(i), s.Slurm.Reboots(lab.Node(i)), reboots)
	}
	for row := range strings.Lines(s.Slurm.Run("squeue", "-h", "-t", "all", "-O", "RestartCnt:|,State:0")) {
		if state, whole := strings.CutPrefix(strings.TrimSpace(row), "0|"); !whole || !slices.Contains([]string{"PENDING", "RUNNING", "COMPLETING", "COMPLETED"}, state) {
			t.Errorf("a job was ended or restarted: %s", row)
		}
	}
	wantText(t, s.Run("run", "driver-upgrade", nodes, "--wait"), "unneeded  12: "+nodes)
}
