//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/nodemend/nodemend/test/site"
)

func TestTheRacksFileOutranksWhatTheNodesSay(t *testing.T) {
	t.Parallel()
	s := site.New(t, site.Options{Transport: site.FakeSSH})
	s.WriteFile("racks.yaml", "left: "+node+"\nright: "+peer+"\n")
	s.Configure("racks: {file: racks.yaml}")
	s.Serve()
	s.AwaitIdentities() // by which both are in one rack

	plan := s.Run("drain", "--rack", "right", "--reason", "cabling", "--dry-run")
	wantText(t, plan, peer)
	want(t, "the plan takes the other rack's node", strings.Contains(plan, node), false)
}
