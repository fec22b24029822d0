//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/test/fakeazure"
	"github.com/nodemend/nodemend/test/fakenode"
	"github.com/nodemend/nodemend/test/site"
)

func TestACrashDuringTheRebootRepeatsNoReboot(t *testing.T) {
	t.Parallel()
	crash := func(t *testing.T) *site.Site {
		s := site.Start(t, site.Options{})
		s.Slurm.BlockBoot(node)
		breakPort(s, fakenode.PortDownUntilReboot)
		site.Eventually(t, "the node reboots", func() bool { return s.Slurm.Reboots(node) > 0 })
		s.Kill()
		return s
	}
	finish := func(t *testing.T, s *site.Site) {
		awaitMended(t, s)
		want(t, "reboots", s.Slurm.Reboots(node), 1)
		want(t, "incidents", len(s.Incidents()), 1)
	}

	t.Run("nodemend is back first", func(t *testing.T) {
		t.Parallel()
		s := crash(t)
		s.Serve()
		s.AwaitRepeats()
		s.Slurm.FinishBoot(node)
		finish(t, s)
	})
	t.Run("the node is back first", func(t *testing.T) {
		t.Parallel()
		s := crash(t)
		s.Slurm.FinishBoot(node)
		site.Eventually(t, "Slurm sees the node again", func() bool { return strings.HasPrefix(s.Slurm.State(node), "IDLE+DRAIN") })
		s.Serve()
		finish(t, s)
	})
}

func TestACrashWhileAzuresReplyHangsFilesNoSecondReport(t *testing.T) {
	t.Parallel()
	s := site.Start(t, site.Options{})
	s.Azure.Inject(fakeazure.Fault{Applied: true, Hang: true})
	loseGPU(s)
	site.Eventually(t, "Azure has the report", func() bool { return len(s.Azure.Reports()) > 0 })
	s.Kill()
	s.Serve()

	incident := s.Await(node, bus.Replacing)
	s.AwaitRepeats()
	want(t, "the incident's report", incident.Report, wantOneReport(t, s, "XID79FallenOffBus").Name)
}
