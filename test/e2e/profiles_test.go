//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/test/fakenode"
	"github.com/nodemend/nodemend/test/lab"
	"github.com/nodemend/nodemend/test/site"
)

// putOnPath gives nodemend and its commands a stand-in for a program.
func putOnPath(t *testing.T, s *site.Site, name, script string) {
	t.Helper()
	program := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(program, []byte("#!/bin/sh\n"+script+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	s.Env = append(s.Env, "PATH="+filepath.Dir(program)+":"+os.Getenv("PATH"))
}

func TestEachProfilesSnippetPassesAmtool(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{nil, {"--profile=cyclecloud"}, {"--profile=bare-metal"}, {"--profile=slinky"}, {"--profile=crusoe"}} {
		dir := filepath.Join(t.TempDir(), `it's {a}, "site": #1`)
		snippet := filepath.Join(dir, "alertmanager-snippet.yml")
		run := func(argv ...string) string {
			out, err := exec.CommandContext(t.Context(), argv[0], argv[1:]...).CombinedOutput()
			if err != nil {
				t.Fatalf("%q: %v\n%s", argv, err, out)
			}
			return string(out)
		}
		run(append([]string{site.Binary(t, "nodemend"), "init", dir}, flags...)...)
		if checked := run("amtool", "check-config", snippet); !strings.Contains(checked, "inhibit rules") || strings.Contains(checked, " 0 inhibit rules") {
			t.Errorf("%q has no inhibit rule:\n%s", flags, checked)
		}
		run("amtool", "config", "routes", "test", "--config.file="+snippet, "--verify.receivers=nodemend", "nodemend=fault")

		// The other tests have an ssh command of their own. With -G, ssh only reads its options.
		c, err := config.Load(filepath.Join(dir, config.FileName))
		if err != nil {
			t.Fatal(err)
		}
		if c.Transport == "ssh" {
			wantText(t, run(append(c.SSHCommand, "-F", "none", "-G", "127.0.0.1")...), "batchmode yes")
		}
	}
}

func TestTheCycleCloudProfileRebootsAndReplaces(t *testing.T) {
	t.Parallel()
	s := site.NewFromProfile(t, "cyclecloud", lab.Options{Live: 4, Conf: []string{"ReturnToService=2"}}, fakenode.GB300)
	s.FollowAzure(site.OnHost("NEWHOST1"))
	wantText(t, s.Run("doctor"), "own reboots page nobody")
	s.UseJobTools()
	s.Serve()

	s.Nodes.Change(node, func(n *fakenode.Node) { n.Healthagent.FailedEpilog = true })
	s.Slurm.Run("scontrol", "update", "NodeName="+node, "State=DRAIN", "Reason=Healthcheck failures: GpuDiagnosticCheck")
	awaitMended(t, s)
	wantChanges(t, s, reboot)
	wantText(t, s.Run("explain", node), "health FAILED", "through node")

	logXid79(s)
	s.Alertmanager.Fire(site.NewAlert("GPUXidError", node, "xid", "79", "nodemend", "fault"))
	job := queueJob(s)
	wantOneReport(t, s, "XID79FallenOffBus")
	resolveReport(t, s, "XID79FallenOffBus")
	s.Await(node, bus.Approval)
	s.Run("approve", node)
	awaitReturn(t, s, job)
	for _, load := range s.Nodes.Loads() {
		want(t, load.Test+" ran as a job", load.Job != "", true)
	}
	want(t, "load tests", len(s.Nodes.Loads()), 2)
}

// ownMachine has nothing of Azure's, and neither DCGM nor the load tests' programs.
func ownMachine(name string) fakenode.Node {
	n := fakenode.H100(name)
	n.PhysicalHost, n.ResourceID = "", ""
	n.Missing = []string{"/usr/bin/health", "dcgmi", "dcgmproftester13", "mpirun"}
	return n
}

func TestTheBareMetalProfileMendsWithWhatSuchNodesHave(t *testing.T) {
	t.Parallel()
	s := site.NewFromProfile(t, "bare-metal", lab.Options{Live: 2}, ownMachine)
	s.Run("doctor")
	s.Serve()

	s.Nodes.Change(node, func(n *fakenode.Node) { n.Break(fakenode.Throttled, fakenode.UntilReboot) })
	s.Alertmanager.Fire(site.NewAlert("GPUPerformanceDegraded", node, "nodemend", "fault"))
	awaitMended(t, s)
	wantText(t, s.Run("explain", node), "through slurm")

	editSlurmConf(s, "/^RebootProgram/d")
	s.Nodes.Change(peer, func(n *fakenode.Node) { n.Ports[1] = fakenode.PortDownUntilReboot })
	s.Slurm.Run("scontrol", "update", "NodeName="+peer, "State=DRAIN", "Reason=NHC: check_hw_ib: no port")
	want(t, "the outcome", s.Await(peer, bus.Closed).Outcome, "mended")
	wantInService(t, s, peer)
	wantText(t, s.Run("explain", peer), "through node")
}

func TestTheBareMetalProfilePowerCyclesANodeThatHangs(t *testing.T) {
	t.Parallel()
	s := site.NewFromProfile(t, "bare-metal", lab.Options{Live: 4, Conf: []string{"SlurmdTimeout=15", "MessageTimeout=4"}}, ownMachine)
	s.EditPolicy("playbooks/general.yaml", "retry: {times: 1, after: 1s}")
	// The example's command takes the place of Redfish, which has no password and so contacts nothing.
	script, _ := filepath.Abs("../../examples/ipmitool/power-cycle")
	s.Configure(fmt.Sprintf(`commands: {power-cycle: {argv: [%q, "{}-bmc", admin, ipmi.password], kind: action}}`, script))
	putOnPath(t, s, "ipmitool", `echo "$*" >>bmc.calls; echo Chassis Power is on`)
	wantText(t, s.Run("doctor"), "the reboot method power-cycle was not tried")
	s.Configure(fmt.Sprintf(`commands: {power-cycle: {argv: [%q, "{}-bmc", admin, ipmi.password], kind: action,
		dry_run: [%[1]q, --dry-run, "{}-bmc", admin, ipmi.password]}}`, script))
	lacking, err := s.Try("doctor")
	want(t, "doctor fails with no password", err != nil, true)
	wantText(t, lacking, "the dry run of power-cycle failed: the BMCs' password is not in ipmi.password")
	s.WriteFile("ipmi.password", "a secret\n")
	wantText(t, s.Run("doctor"), "the dry run of power-cycle passes")
	want(t, "doctor has cycled a node", strings.Contains(s.ReadFile("bmc.calls"), "cycle"), false)
	s.WriteFile("bmc.calls", "")
	s.Serve()

	s.SwitchOff(node)
	site.Eventually(t, "the BMC is told", func() bool { return strings.Contains(s.ReadFile("bmc.calls"), "cycle") })
	s.SwitchOn(node, func(*fakenode.Node) {})
	awaitMended(t, s)
	call := "-I lanplus -H " + node + "-bmc -U admin -f ipmi.password chassis power "
	want(t, "the BMC's calls", s.ReadFile("bmc.calls"), call+"status\n"+call+"cycle\n")
}
