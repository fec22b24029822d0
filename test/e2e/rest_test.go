//go:build e2e

package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/test/fakenode"
	"github.com/nodemend/nodemend/test/lab"
	"github.com/nodemend/nodemend/test/site"
)

func TestWorkIsKeptUntilSlurmrestdsTokenIsRenewed(t *testing.T) {
	if !lab.REST() {
		t.Skip("make e2e runs this with the rest backend")
	}
	t.Parallel()
	s := site.Start(t, site.Options{})
	s.WriteFile(site.SlurmTokenFile, s.Slurm.Token("root", time.Second))
	site.Eventually(t, "status blames the token", func() bool { return strings.Contains(s.Run("status"), "refuses the token") })
	breakPort(s, fakenode.PortDownUntilReboot)
	site.Eventually(t, "the drain has failed", func() bool {
		incidents := s.Incidents()
		return len(incidents) == 1 && incidents[0].Away == "slurm" && incidents[0].State != bus.Attention
	})
	wantNeverDrained(t, s)

	s.WriteFile(site.SlurmTokenFile, s.Slurm.Token("root", time.Hour))
	awaitMended(t, s)
	wantChanges(t, s, linkUp, reboot)
	account := s.Run("explain", node, "--full")
	wantText(t, account, "/node/"+node+` {"state":["DRAIN"]`, "slurmrestd cannot reboot", "asked for through node")
	want(t, "the reboot went without a reservation", strings.Contains(account, "no reservation is made"), s.Slurm.Release() < "25.05")
	// Every JWT starts so.
	want(t, "a token is in the account", strings.Contains(account, "eyJ"), false)
}
