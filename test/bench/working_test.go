//go:build bench

package bench

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/test/lab"
	"github.com/nodemend/nodemend/test/site"
)

const (
	rebooted = 200
	queued   = 5000
	// wavePatience bounds the wait for a whole wave of repairs.
	wavePatience = 10 * time.Minute
)

// repairBy gives every alert a playbook that drains, checks, runs the remedy and checks again. The check is a site's
// command, which runs a script with one argument.
func (n server) repairBy(remedy, script, argument string) {
	n.Configure(fmt.Sprintf("commands: {mended: {argv: %s, kind: check}}", site.List("sh", "-c", script, argument)))
	n.WriteFile("policies/playbooks/bench.yaml", fmt.Sprintf("{confirm: [mended], remedies: [[%s]], verify: [mended]}", remedy))
	n.ruleForEveryAlert()
}

// ruleForEveryAlert leads each to the playbook bench.
func (n server) ruleForEveryAlert() {
	n.WriteFile("policies/rules/00-bench.yaml", `rules: [{name: bench, when: 'event.name == "GPUXidError"', issue: bench, playbook: bench}]`)
}

// repairByFix is repairBy with a site's command for the remedy.
func (n server) repairByFix() {
	mended := n.Path("mended")
	must(n.t, os.MkdirAll(mended, 0o700))
	n.Configure(fmt.Sprintf("commands: {fix: {argv: %s, kind: action}}", site.List("sh", "-c", `: >"$0/$NODEMEND_NODE"`, mended)))
	n.repairBy("fix", `test -e "$0/$NODEMEND_NODE"`, mended)
}

// mend raises a fault on each of the first nodes, and waits until all are back in service.
func (n server) mend(nodes int) {
	n.postAll(n.t, payloads(1, nodes, min(nodes, groupSize)))
	for deadline := time.Now().Add(wavePatience); n.Metric("nodemend_incidents_closed_total") < float64(nodes); time.Sleep(time.Second) {
		if time.Now().After(deadline) || n.Metric(`nodemend_incidents{state="attention"}`) > 0 {
			n.t.Fatal("not every incident closes")
		}
	}
	if mended := n.Metric(`nodemend_incidents_closed_total{outcome="mended"`); mended != float64(nodes) {
		n.t.Fatalf("%g of %d incidents ended as mended", mended, nodes)
	}
}

// TestRebootsBesideALongQueue reboots nodes that each have a slurmd.
func TestRebootsBesideALongQueue(t *testing.T) {
	nodes := scaled(rebooted)
	slurm := lab.Start(t, lab.Options{Live: nodes, Conf: []string{"MaxArraySize=10000", "ResumeTimeout=600", "MessageTimeout=60"}})
	// One array is submitted in a moment, and a change to its tasks gives each a record of its own.
	array := slurm.Run("sbatch", "--parsable", "--hold", fmt.Sprintf("--array=0-%d", queued), "--wrap=true")
	slurm.Run("scontrol", "update", fmt.Sprintf("JobId=%s_[1-%d]", array, queued), "Comment=queued")
	if records := strings.Count(slurm.Run("scontrol", "-o", "show", "job"), "JobId="); records < queued {
		t.Fatalf("the queue has %d records", records)
	}
	n := newNodemend(t, slurm)
	n.EditPolicy("limits.yaml", "reboot: {concurrent: 100%}")
	n.repairBy("reboot", `exec grep -qxF "$NODEMEND_NODE" "$0"`, slurm.Dir+"/log/reboots")
	n.Serve()
	idle, before := peakMemory(t, slurm.ControllerPID()), jobReadings(slurm)

	n.mend(nodes)
	for i := range nodes {
		if count := slurm.Reboots(lab.Node(i + 1)); count != 1 {
			t.Errorf("%s rebooted %d times", lab.Node(i+1), count)
		}
	}
	const work, most = "200 reboots with 5,000 jobs queued: ", 20
	readings := jobReadings(slurm) - before
	table = append(table, row{slurmLoad, work + "`squeue` calls", "", fmt.Sprint(readings), "", fmt.Sprint("at most ", most), readings <= most})
	within(slurmLoad, work+"slurmctld's peak memory", "before", idle, peakMemory(t, slurm.ControllerPID()), 2)
}

var jobInfoCount = regexp.MustCompile(`REQUEST_JOB_INFO +\( *[0-9]+\) count:([0-9]+)`)

// jobReadings is slurmctld's own count of the requests for all jobs.
func jobReadings(slurm *lab.Lab) int {
	count, _ := strconv.Atoi(jobInfoCount.FindStringSubmatch(slurm.Run("sdiag"))[1])
	return count
}

// TestWorkingIncidents has the last release and this version each repair every node of a cluster of its own.
func TestWorkingIncidents(t *testing.T) {
	nodes := scaled(largeCluster)
	type costs struct {
		ours, withPrograms, slurmctld time.Duration
		each                          size
	}
	measure := func(name string, setUp func(*testing.T, *lab.Lab) *site.Nodemend) (c costs) {
		t.Run(name, func(t *testing.T) {
			slurm := startSlurm(t, nodes)
			n := enforcing(t, setUp(t, slurm))
			n.repairByFix()
			n.Serve()
			c = costs{ours: ownCPUTime(t, n.PID()), withPrograms: cpuTime(t, n.PID()), slurmctld: cpuTime(t, slurm.ControllerPID())}
			n.mend(nodes)
			c.ours = ownCPUTime(t, n.PID()) - c.ours
			c.withPrograms = cpuTime(t, n.PID()) - c.withPrograms
			c.slurmctld = cpuTime(t, slurm.ControllerPID()) - c.slurmctld
			n.Stop()
			c.each = n.stored() / size(nodes)
		})
		return c
	}
	before := measure("the last release", func(t *testing.T, slurm *lab.Lab) *site.Nodemend { return site.InitLastRelease(t, slurm) })
	now := measure("this version", func(t *testing.T, slurm *lab.Lab) *site.Nodemend { return site.Init(t, slurm) })
	const work = "10,000 incidents that check, fix and close: "
	within(slurmLoad, work+"our CPU", "the last release", before.ours, now.ours, 0.5)
	within(slurmLoad, work+"with Slurm's commands and the site's 30,000 scripts", "the last release", before.withPrograms, now.withPrograms, 1)
	within(slurmLoad, work+"slurmctld's CPU", "the last release", before.slurmctld, now.slurmctld, 0.5)
	table = append(table, row{
		footprint, work + "stored for each", kilobytes(before.each) + ": the last release", kilobytes(now.each),
		fmt.Sprintf("%.2f", ratio(now.each, before.each)), "at most 6 KB", now.each <= 6000,
	})
}
