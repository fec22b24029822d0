//go:build e2e

package e2e

import (
	"testing"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/test/site"
)

func TestWhoeverWaitsForARebootIsToldThatAnUndrainEndedIt(t *testing.T) {
	t.Parallel()
	s := site.Start(t, site.Options{})
	s.Slurm.StartJob(node, "sleep 600")
	var out string
	ended := make(chan error)
	go func() {
		var err error
		out, err = s.Try("reboot", node, "--wait")
		ended <- err
	}()
	incident := s.Await(node, bus.Waiting, "reboot waits for")

	s.Run("undrain", incident.ID, "--wait")
	want(t, "reboot --wait fails", <-ended != nil, true)
	wantText(t, out, "reboot was not carried out", "asked for undrain")
	want(t, "reboots", s.Slurm.Reboots(node), 0)
}
