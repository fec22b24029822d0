//go:build bench

package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/test/fakenode"
	"github.com/nodemend/nodemend/test/lab"
	"github.com/nodemend/nodemend/test/site"
)

// TestTransports checks and repairs the same nodes through a real sshd, and through a real agent on each.
func TestTransports(t *testing.T) {
	for _, nodes := range []int{4, 64} {
		bySSH, byAgents := timeTransport(t, site.SSH, nodes), timeTransport(t, site.Agents, nodes)
		within(checking, fmt.Sprintf("`check` of %d nodes, through agents", nodes), "over ssh", bySSH.check, byAgents.check, 1)
		within(checking, fmt.Sprintf("%d ports are found down, set up and checked, through agents", nodes), "over ssh", bySSH.repair, byAgents.repair, 1)
	}
}

type transportTimes struct{ check, repair time.Duration }

func timeTransport(t *testing.T, transport site.Transport, nodes int) (took transportTimes) {
	t.Run(fmt.Sprint(nodes, " nodes by ", transport), func(t *testing.T) {
		s := site.New(t, site.Options{Lab: lab.Options{Live: nodes}, Transport: transport, RackSize: 4})
		n := enforcing(t, s.Nodemend)
		n.WriteFile("policies/playbooks/bench.yaml", "{confirm: [ib-links], remedies: [[ib-link-up]], verify: [ib-links, ib-rate]}")
		n.ruleForEveryAlert()
		s.Serve()
		s.AwaitIdentities()

		var checks []time.Duration
		for range 3 {
			checks = append(checks, n.timeCommand([]string{"check", fmt.Sprintf("ccw-gpu-[1-%d]", nodes)}))
		}
		took.check = median(checks)

		for i := range nodes {
			s.Nodes.Change(lab.Node(i+1), func(n *fakenode.Node) { n.Ports[0] = fakenode.PortDownUntilSetUp })
		}
		began := time.Now()
		n.mend(nodes)
		took.repair = lastChange(n.Incidents()).Sub(began)
	})
	return took
}

func lastChange(incidents []bus.Incident) time.Time {
	return slices.MaxFunc(incidents, func(a, b bus.Incident) int { return a.UpdatedAt.Compare(b.UpdatedAt) }).UpdatedAt
}
