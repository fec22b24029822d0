//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/test/fakenode"
	"github.com/nodemend/nodemend/test/lab"
	"github.com/nodemend/nodemend/test/site"
)

func TestWorkIsKeptWhileSlurmctldIsStopped(t *testing.T) {
	t.Parallel()
	// Slurm's commands try to connect for this long.
	s := site.Start(t, site.Options{Lab: lab.Options{Conf: []string{"MessageTimeout=4"}}})
	awaitSlurm := func(up float64) {
		site.Eventually(t, "nodemend notices slurmctld", func() bool { return s.Metric(`nodemend_link_up{link="slurm"}`) == up })
	}
	job := s.Slurm.StartJob(node, "sleep 600")

	s.Slurm.StopDaemon(lab.Controller)
	breakPort(s, fakenode.PortDownUntilReboot)
	awaitSlurm(0)
	site.Eventually(t, "the drain has failed", func() bool {
		incidents := s.Incidents()
		return len(incidents) == 1 && incidents[0].Away == "slurm"
	})
	wantText(t, s.Run("status"), "slurm is away")
	wantChanges(t, s)
	s.Slurm.StartDaemon(lab.Controller)
	wantDrained(t, s, "IB_port_down", s.Await(node, bus.Waiting, "job"))

	// Now it goes away in the middle of the repair.
	s.Slurm.StopDaemon(lab.Controller)
	awaitSlurm(0)
	s.Slurm.StartDaemon(lab.Controller)
	awaitSlurm(1)
	want(t, "the job", s.Slurm.JobState(job), "RUNNING")
	s.Slurm.Run("scancel", job)
	awaitMended(t, s)
	wantChanges(t, s, linkUp, reboot)
	want(t, "status still complains", strings.Contains(s.Run("status"), "is away"), false)
}
