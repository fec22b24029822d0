//go:build e2e

package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/test/lab"
	"github.com/nodemend/nodemend/test/site"
)

// saveSlurm returns a kill -9 of slurmctld that loses every change since now, as one does before its next save.
func saveSlurm(t *testing.T, s *site.Site) (crash func()) {
	s.Slurm.StopDaemon(lab.Controller)
	s.Slurm.Run("cp", "-a", "state", "saved")
	s.Slurm.StartDaemon(lab.Controller)
	started := time.Now()
	return func() {
		// Slurm gives its start in whole seconds.
		site.Eventually(t, "slurmctld is past its first second", func() bool { return time.Now().Unix() > started.Unix() })
		s.Slurm.Run("sh", "-c", `read -r pid _ <pid/ctld && kill -9 "$pid"`)
		s.Slurm.StopDaemon(lab.Controller) // waits until it has gone
		s.Slurm.Run("sh", "-c", "rm -r state && mv saved state")
		s.Slurm.StartDaemon(lab.Controller)
	}
}

func reserve(s *site.Site, name, nodes string) {
	s.Slurm.Run("scontrol", "create", "reservation", "ReservationName="+name, "Nodes="+nodes,
		"StartTime=now", "Duration=UNLIMITED", "Flags=MAINT,IGNORE_JOBS", "Users=root")
}

func isReserved(s *site.Site, name string) bool {
	return strings.Contains(s.Slurm.Run("scontrol", "-o", "show", "reservation"), "ReservationName="+name+" ")
}

func TestADrainThatACrashLostIsBackBeforeTheNextPollOnRealSlurm(t *testing.T) {
	t.Parallel()
	s := site.New(t, site.Options{Transport: site.FakeSSH})
	s.Configure("slurm: {poll: 10m}")
	crash := saveSlurm(t, s)
	s.Serve()
	s.Run("drain", node)
	s.Await(node, bus.Waiting, "drained it")

	crash()
	site.Eventually(t, "the drain is back", func() bool { return strings.Contains(s.Slurm.State(node), "DRAIN") })
	wantText(t, s.Run("explain", node), "the drain was lost to a restart of slurmctld")
}

func TestWhatACrashBringsBackIsRemovedOrShownOnRealSlurm(t *testing.T) {
	t.Parallel()
	ours, theirs := "nodemend-"+node, "nodemend-upgrade"
	s := site.Start(t, site.Options{Transport: site.FakeSSH})
	reserve(s, theirs, lab.Node(2))
	s.Run("drain", node)
	s.Await(node, bus.Waiting, "drained it")
	reserve(s, ours, node)
	crash := saveSlurm(t, s)
	s.Slurm.Run("scontrol", "delete", "ReservationName="+ours)
	s.Run("undrain", node)
	s.Await(node, bus.Closed)
	s.Stop()
	crash()
	want(t, "the crash has brought the drain back", strings.Contains(s.Slurm.State(node), "DRAIN"), true)
	want(t, "the crash has brought the reservation back", isReserved(s, ours), true)

	useAlertmanager(s)
	advice := "scontrol delete ReservationName=" + ours
	s.Serve()
	site.Eventually(t, "the drain is removed", func() bool { return !strings.Contains(s.Slurm.State(node), "DRAIN") })
	if lab.REST() && s.Slurm.Release() < "25.05" { // whose API cannot remove one
		site.Eventually(t, "status shows the reservation", func() bool { return strings.Contains(s.Run("status"), advice) })
		s.Slurm.Run("scontrol", "delete", "ReservationName="+ours)
	}
	site.Eventually(t, "the reservation is removed", func() bool { return !isReserved(s, ours) })
	want(t, "incidents", len(s.Incidents()), 1)

	s.Stop()
	reserve(s, ours, node)
	found, _ := s.Try("doctor") // its other findings are beside the point
	wantText(t, found, advice)
	s.Configure("mode: observe")
	s.Serve()
	site.Eventually(t, "status shows the reservation", func() bool { return strings.Contains(s.Run("status"), advice) })
	found, _ = s.Try("doctor")
	wantText(t, found, advice)
	site.Eventually(t, "a person is told", func() bool { return len(s.Alertmanager.Firing("NodemendLeftovers")) == 1 })
	want(t, "ours stays in observe mode", isReserved(s, ours), true)
	want(t, "the site's stays", isReserved(s, theirs), true)
}
