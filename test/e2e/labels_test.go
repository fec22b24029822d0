//go:build e2e

package e2e

import (
	"strconv"
	"testing"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/test/fakenode"
	"github.com/nodemend/nodemend/test/site"
)

func TestALabelThatNamesNoSingleNodeDrainsNothing(t *testing.T) {
	t.Parallel()
	s := site.Start(t, site.Options{})
	labels := []string{"ALL", "ccw-gpu-[1-2]", node + "," + peer, node + "\n" + peer, "-x"}
	var alerts []site.Alert
	for _, label := range labels {
		alerts = append(alerts, site.NewAlert("GPUXidError", label, "xid", "79"))
	}
	s.Alertmanager.Fire(alerts...)
	s.AwaitRepeats()

	wantNeverDrained(t, s)
	want(t, "incidents", len(s.Incidents()), 0)
	status := s.Run("status")
	for _, label := range labels {
		wantText(t, status, strconv.Quote(label))
	}

	// They cost a good alert in their group nothing, in whatever way it spells its node.
	setPort(s, fakenode.PortDownUntilSetUp)
	s.Alertmanager.Fire(site.NewAlert("IBPortDown", "", "instance", "CCW-GPU-1.example.org:9100"))
	s.Await(node, bus.Closed)
	want(t, "drains", drains(s), 1)
	wantChanges(t, s, linkUp)
}
