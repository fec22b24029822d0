//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/test/fakenode"
	"github.com/nodemend/nodemend/test/lab"
	"github.com/nodemend/nodemend/test/site"
)

// The three share a cluster, so together they also stay within the shipped limits.
func TestBisectionFindsNoneThenTwoThenOneBadNode(t *testing.T) {
	t.Parallel()
	r := startFullRack(t)

	r.bisectWithJobsQueued()
	r.awaitVerdict("the rack is fast")
	r.awaitRest()
	want(t, "runs with no bad node", len(r.Nodes.Loads()), 1)

	first, second := lab.Node(3), lab.Node(16)
	r.Nodes.Change(first, broken(fakenode.SlowNCCL, fakenode.UntilReboot))
	r.Nodes.Change(second, broken(fakenode.SlowNCCL, fakenode.UntilReboot))
	r.bisectWithJobsQueued()
	site.Eventually(t, "the halves are being tested", func() bool { return len(r.Nodes.Node(lab.Node(10)).Loads) > 0 })
	r.Kill()
	r.Serve()
	r.awaitVerdict("ccw-gpu-[3,16] are to blame")
	r.wantFewRounds("two bad nodes, and a crash")
	r.awaitRest()
	r.wantRebooted(first, second)
	want(t, "reports", len(r.Azure.Reports()), 0)

	third := lab.Node(7)
	r.Nodes.Change(third, broken(fakenode.SlowNCCL, fakenode.ForGood))
	r.bisectWithJobsQueued()
	r.awaitVerdict(third + " is to blame")
	r.wantFewRounds("one bad node")
	r.Await(third, bus.Replacing)
	r.awaitRest(third)
	r.wantRebooted(first, second, third)
	wantReports(t, r.Site, third, "HpcGenericFailure")
	want(t, "incidents about the rack", len(r.RackIncidents()), 3)
}

// wantFewRounds allows for the whole rack, four halvings, the pairs and the rest.
func (r *fullRack) wantFewRounds(what string) {
	r.t.Helper()
	const most = 7
	account := r.Run("explain", "--rack", site.Rack(1))
	found := regexp.MustCompile(`it took (\d+) rounds`).FindStringSubmatch(account)
	if found == nil {
		r.t.Fatalf("the number of rounds is missing from:\n%s", account)
	}
	r.t.Logf("%s: %s rounds", what, found[1])
	if rounds, _ := strconv.Atoi(found[1]); rounds > most {
		r.t.Errorf("%s took %d rounds, and should take at most %d", what, rounds, most)
	}
}

func TestABadRackIsOneIncidentAndReturnsOnceItPasses(t *testing.T) {
	t.Parallel()
	r := startFullRack(t)
	r.Nodes.BreakRack(r.members...)
	r.bisectWithJobsQueued()
	want(t, "the issue", r.AwaitRack(bus.Approval).Issue, "rack_failure")
	wantText(t, r.Run("explain", "--rack", site.Rack(1)), "no node is to blame")
	// The limits do not let it keep the rack without an approval.
	site.Eventually(t, "the queued jobs have run", func() bool { return r.Slurm.Run("squeue", "-h") == "" })

	r.Run("approve", "--rack", site.Rack(1))
	r.AwaitRack(bus.Attention)
	want(t, "nodes out of service", len(outOfService(r.Site)), rackSize)
	for _, name := range r.members {
		wantText(t, r.Slurm.Reason(name), "rack_failure_")
		r.submit(name, "true")
	}
	wantText(t, r.Run("incidents", "--members"), lab.Node(1), lab.Node(rackSize))

	// A repair between the later rounds of a recheck could get a node blamed.
	r.holdRuns()
	r.duringWholeRun(func() {
		want(t, "jobs that still wait", len(strings.Fields(r.Slurm.Run("squeue", "-h", "-t", "pending", "-o", "%i"))), rackSize)
		r.Nodes.MendRack(r.members...)
	})
	r.awaitVerdict("nccl-bisect passed")
	r.awaitRest()
	r.wantRebooted()
	want(t, "reports", len(r.Azure.Reports()), 0)
	want(t, "incidents about the rack", len(r.RackIncidents()), 1)
}

func TestABusyRackIsTestedOnlyAfterAnApprovalAndItsJobs(t *testing.T) {
	t.Parallel()
	r := startFullRack(t)
	running := r.submit(peer, "until [ -e finish ]; do sleep 0.2; done")
	next := r.submit(peer, "true")
	site.Eventually(t, "the job runs", func() bool { return r.Slurm.JobState(running) == "RUNNING" })
	r.alertSlow()
	incident := r.AwaitRack(bus.Approval)
	r.AwaitRepeats()
	wantText(t, incident.Reason, "jobs")
	wantNeverDrained(t, r.Site)

	r.Run("approve", incident.ID)
	site.Eventually(t, "the rack is drained", func() bool { return len(outOfService(r.Site)) == rackSize })
	r.AwaitRepeats()
	want(t, "runs beside the job", len(r.Nodes.Loads()), 0)
	if err := os.WriteFile(filepath.Join(r.jobDir, "finish"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	r.awaitVerdict("the rack is fast")
	r.awaitRest()
	want(t, "the next job waited for the run", r.timeOf(next+".start").After(r.Nodes.Loads()[0].End), true)
}
