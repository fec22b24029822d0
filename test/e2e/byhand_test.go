//go:build e2e

package e2e

import (
	"testing"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/test/fakenode"
	"github.com/nodemend/nodemend/test/lab"
	"github.com/nodemend/nodemend/test/site"
)

func TestUndrainChecksFirstUnlessItIsForced(t *testing.T) {
	t.Parallel()
	s := site.Start(t, site.Options{Lab: lab.Options{Live: 4}})
	s.AwaitIdentities()
	s.Run("drain", "ccw-gpu-[1-2]", "--reason", "cable swap", "--wait")
	wantList(t, "out of service", outOfService(s), []string{node, peer})
	wantDrained(t, s, "manual_cable_swap", s.Await(node, bus.Waiting, "cable swap"))

	setPort(s, fakenode.PortDownForGood)
	out, err := s.Try("undrain", "ccw-gpu-[1-2]", "--wait")
	want(t, "undrain fails", err != nil, true)
	wantText(t, out, "ib-links")
	wantList(t, "out of service", outOfService(s), []string{node})

	s.Run("undrain", node, "--force", "--wait")
	wantInService(t, s, node)
	wantChanges(t, s)
}

func TestRebootWaitsUntilTheNodeIsBackAndADryRunChangesNothing(t *testing.T) {
	t.Parallel()
	s := site.Start(t, site.Options{})
	s.AwaitIdentities()
	wantText(t, s.Run("replace", node, "--dry-run"), node+": would drain", "replace (gate: allow")
	want(t, "incidents", len(s.Incidents()), 0)
	wantNeverDrained(t, s)

	wantText(t, s.Run("reboot", node, "--wait"), node+": closed")
	wantInService(t, s, node)
	wantChanges(t, s, reboot)
	want(t, "requests to Azure", len(s.Azure.Requests()), 0)
}

func TestDrainingARackTakesOneApproval(t *testing.T) {
	t.Parallel()
	const size = 6
	s := site.Start(t, site.Options{Lab: lab.Options{Live: size, Total: 2 * size}, Transport: site.FakeSSH, RackSize: size})
	s.AwaitIdentities()
	wantText(t, s.Run("drain", "--rack", site.Rack(1), "--reason", "switch swap"), "nodemend approve")
	s.AwaitRack(bus.Approval)
	wantNeverDrained(t, s)

	s.Run("approve", "--rack", site.Rack(1))
	for i := range size {
		s.Await(lab.Node(i+1), bus.Waiting, "switch swap")
	}
	want(t, "nodes out of service", len(outOfService(s)), size)

	s.Run("undrain", "--rack", site.Rack(1), "--wait")
	wantList(t, "out of service", outOfService(s), nil)
}
