//go:build e2e

package e2e

import (
	"testing"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/test/fakenode"
	"github.com/nodemend/nodemend/test/site"
)

func TestSomeoneElsesDrainIsLeftAloneUntilItIsLifted(t *testing.T) {
	t.Parallel()
	s := site.Start(t, site.Options{})
	s.Slurm.Run("scontrol", "update", "NodeName="+node, "State=DRAIN", "Reason=fan swap")
	breakPort(s, fakenode.PortDownUntilSetUp)
	s.Await(node, bus.Attention, "fan swap")
	s.AwaitRepeats()
	want(t, "the node's state", s.Slurm.State(node), "IDLE+DRAIN")
	want(t, "the node's reason", s.Slurm.Reason(node), "fan swap")
	wantChanges(t, s)
	wantText(t, s.Run("status"), node, "fan swap")

	s.Slurm.Run("scontrol", "update", "NodeName="+node, "State=RESUME")
	awaitMended(t, s)
	want(t, "drains, the person's and nodemend's", drains(s), 2)
	wantChanges(t, s, linkUp)
}

func TestAPersonsResumeEndsTheIncidentUntilANewAlert(t *testing.T) {
	t.Parallel()
	s := site.Start(t, site.Options{})
	job := s.Slurm.StartJob(node, "sleep 600")
	alert := breakPort(s, fakenode.PortDownUntilReboot)
	s.Await(node, bus.Waiting, "job")

	s.Slurm.Run("scontrol", "update", "NodeName="+node, "State=RESUME")
	want(t, "the outcome", s.Await(node, bus.Closed).Outcome, "taken_over")
	s.Slurm.Run("scancel", job) // which would let a reboot that was left behind go ahead
	s.AwaitRepeats()
	s.Restart()
	s.AwaitRepeats()
	want(t, "drains", drains(s), 1)
	want(t, "incidents", len(s.Incidents()), 1)
	wantChanges(t, s, linkUp)

	s.Alertmanager.Resolve(alert)
	site.Eventually(t, "the alert's end arrives", func() bool { return s.Metric(`nodemend_events_total{fate="resolved"}`) > 0 })
	breakPort(s, fakenode.PortDownUntilSetUp)
	site.Eventually(t, "the new alert drains the node", func() bool { return drains(s) == 2 })
	awaitMended(t, s)
}

func TestAFaultInSomeonesMaintenanceWaitsForItsEnd(t *testing.T) {
	t.Parallel()
	s := site.Start(t, site.Options{})
	// The alert follows at once: before the next poll, and seconds before Slurm flags the node.
	s.Slurm.Run("scontrol", "create", "reservation", "ReservationName=recabling", "StartTime=now", "Duration=60",
		"Users=root", "Flags=MAINT,IGNORE_JOBS", "Nodes="+node)
	breakPort(s, fakenode.PortDownUntilSetUp)
	s.Await(node, bus.Waiting, "maintenance")
	s.AwaitRepeats()
	wantNeverDrained(t, s)
	wantChanges(t, s)

	s.Slurm.Run("scontrol", "delete", "ReservationName=recabling")
	awaitMended(t, s)
	wantChanges(t, s, linkUp)
}
