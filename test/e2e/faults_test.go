//go:build e2e

package e2e

import (
	"github.com/nodemend/nodemend/test/fakenode"
	"github.com/nodemend/nodemend/test/lab"
	"github.com/nodemend/nodemend/test/site"
)

// node is the one that falls ill, and peer the other.
var node, peer = lab.Node(1), lab.Node(2)

// What the fake node records of each remedy.
const (
	linkUp             = "ip link set dev ib1 up"
	restartHealthagent = "systemctl restart healthagent"
	reboot             = "reboot"
)

func setPort(s *site.Site, state fakenode.Port) {
	s.Nodes.Change(node, func(n *fakenode.Node) { n.Ports[1] = state })
}

// breakPort takes a port down, and fires its alert.
func breakPort(s *site.Site, state fakenode.Port) site.Alert {
	setPort(s, state)
	alert := site.NewAlert("IBPortDown", node, "device", "mlx5_ib1")
	s.Alertmanager.Fire(alert)
	return alert
}

// loseGPU has the first GPU fall off the bus, and fires its alert.
func loseGPU(s *site.Site) {
	logXid79(s)
	s.Alertmanager.Fire(site.NewAlert("GPUXidError", node, "xid", "79"))
}
