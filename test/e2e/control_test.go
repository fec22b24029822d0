//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/test/fakenode"
	"github.com/nodemend/nodemend/test/site"
)

func TestObserveChangesNothingAndTheSwitchToEnforceActs(t *testing.T) {
	t.Parallel()
	s := site.New(t, site.Options{})
	s.Configure("mode: observe")
	s.Serve()
	breakPort(s, fakenode.PortDownUntilSetUp)
	awaitObserved(t, s, "reboot")
	s.AwaitRepeats()
	wantNeverDrained(t, s)
	wantChanges(t, s)
	want(t, "requests to Azure", len(s.Azure.Requests()), 0)
	wantText(t, s.Run("explain", node), "only observed", "drain not run", "ib-links FAILED", "reboot not run")

	s.Configure("mode: enforce")
	s.Restart()
	site.Eventually(t, "the node is drained", func() bool { return drains(s) > 0 })
	awaitMended(t, s)
	wantChanges(t, s, linkUp)
}

// awaitObserved waits until the timeline says that a step would have run.
func awaitObserved(t *testing.T, s *site.Site, step string) {
	t.Helper()
	site.Eventually(t, step+" is observed", func() bool {
		return s.Metric(`nodemend_step_results_total{step="`+step+`",verdict="would"}`) > 0
	})
}

func TestAPauseSurvivesARestart(t *testing.T) {
	t.Parallel()
	s := site.Start(t, site.Options{})
	s.Run("pause", "--reason", "fabric upgrade")
	s.Kill()
	s.Serve()
	breakPort(s, fakenode.PortDownUntilSetUp)
	s.Await(node, bus.Waiting, "fabric upgrade")
	s.AwaitRepeats()
	wantNeverDrained(t, s)
	wantChanges(t, s)
	wantText(t, s.Run("status"), "PAUSED", "fabric upgrade")

	s.Run("unpause")
	awaitMended(t, s)
}

func TestALimitHoldsADrainBackUntilItIsApproved(t *testing.T) {
	t.Parallel()
	s := site.Start(t, site.Options{})
	s.Slurm.Run("scontrol", "update", "NodeName="+peer, "State=DRAIN", "Reason=fan swap")
	site.Eventually(t, "nodemend sees the peer's drain", func() bool { return s.Metric(`nodemend_limit_used{limit="min_available:gpu"}`) == 1 })
	breakPort(s, fakenode.PortDownUntilSetUp)
	s.Await(node, bus.Waiting, "min_available")
	want(t, "the node's state", s.Slurm.State(node), "IDLE")
	wantText(t, s.Run("status"), "Held back", "nodemend approve")

	s.Run("approve", node, "--action", "drain")
	awaitMended(t, s)
}

func TestABrokenPolicyLeavesTheLastGoodOneRunning(t *testing.T) {
	t.Parallel()
	const rules, complaint = "policies/rules/60-site.yaml", "THE POLICY DOES NOT LOAD"
	s := site.Start(t, site.Options{})
	reload := func(content string, loads float64) {
		s.WriteFile(rules, content)
		s.Signal(syscall.SIGHUP)
		site.Eventually(t, "the policy is read again", func() bool { return s.Metric("nodemend_policy_last_reload_successful") == loads })
	}

	reload("rules:\n  - {name: cable, when: event.name ==, issue: cable, playbook: ib-port-down}\n", 0)
	wantText(t, s.Run("status"), complaint, "60-site.yaml:2")
	breakPort(s, fakenode.PortDownUntilSetUp)
	awaitMended(t, s)

	reload("rules:\n  - {name: cable, when: event.name == 'Cable', issue: cable, playbook: ib-port-down, seen_by: [ib-links]}\n", 1)
	want(t, "status still complains", strings.Contains(s.Run("status"), complaint), false)
	s.Alertmanager.Fire(site.NewAlert("Cable", peer))
	site.Eventually(t, "the new rule matches", func() bool {
		return slices.ContainsFunc(s.Incidents(), func(i bus.Incident) bool { return i.Issue == "cable" })
	})
	s.Await(peer, bus.Closed)
}
