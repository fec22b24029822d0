//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/test/lab"
	"github.com/nodemend/nodemend/test/site"
)

func TestAFailedJobFindsItsBadNodeOnRealSlurm(t *testing.T) {
	t.Parallel()
	s := site.Start(t, site.Options{Transport: site.FakeSSH, Lab: lab.Options{Live: 4}})
	events := func(fate string) int { return int(s.Metric(`nodemend_events_total{fate="` + fate + `"}`)) }

	// These fail by their own fault. Each node is checked for the first, and waits for its turn for the rest.
	const ownFaults = 6
	for range ownFaults {
		s.Slurm.Submit(lab.Node(3)+","+lab.Node(4), "exit 1", "-N2", "--mem=10")
	}
	lab.Eventually(t, site.Patience, "each job is an event for each node", func() bool { return events("checked")+events("repeat") == 2*ownFaults })
	if checked := events("checked"); checked > 4 {
		t.Errorf("%d checks were asked for on two nodes", checked)
	}

	logXid79(s)
	job := s.Slurm.Submit(node+","+peer, "exit 1", "-N2", "--mem=10")
	incident := s.Await(node, bus.Replacing)
	wantDrained(t, s, "XID79", incident)
	wantOneReport(t, s, "XID79FallenOffBus")
	wantText(t, s.Run("explain", node), "CheckFailed", "job "+job+" of root")
	want(t, "incidents", len(s.Incidents()), 1)
	want(t, "drains", drains(s), 1)

	out, err := s.Try("check", "--job", job, "--checks", "xids")
	if err == nil || strings.Contains(out, lab.Node(3)) {
		t.Errorf("check --job gave %v:\n%s", err, out)
	}
	wantText(t, out, "of 2 nodes, 1 passed, 1 failed")
	wantText(t, s.Run("check", "--job", s.Slurm.StartJob(peer, "sleep 600"), "--checks", "xids"), peer)
	out, _ = s.Try("check", "--job", "999")
	wantText(t, out, "Slurm shows no nodes for the job")

	s.Restart()
	s.Slurm.Submit(lab.Node(3)+","+lab.Node(4), "exit 1", "-N2", "--mem=10")
	lab.Eventually(t, site.Patience, "the new job is heard of", func() bool { return events("checked")+events("repeat") >= 2 })
	want(t, "events since the restart", events("checked")+events("repeat"), 2)
}
