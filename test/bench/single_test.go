//go:build bench

package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/test/lab"
	"github.com/nodemend/nodemend/test/site"
)

const singleAlerts = 51

// TestOneAlert drains by a webhook, by the bare commands and by a tool's event in turn, so that all meet the same load.
func TestOneAlert(t *testing.T) {
	var byNodemend, byCommands, byTool []time.Duration
	slurm := startSlurm(t, largeCluster)
	nodemend, address := newNodemend(t, slurm), site.FreeAddress(t)
	nodemend.WriteFile("tool.password", "password")
	nodemend.Configure(fmt.Sprintf("nats: {listen: %q, clients: {tool: {password_file: tool.password}}}", address))
	nodemend.Serve()
	tool, err := bus.Connect(address, "tool", "password")
	must(t, err)
	defer tool.Close()
	log := followDrains(t, slurm)
	for i := range singleAlerts {
		node := lab.Node(3*i + 1)
		body := payload(time.Now(), 3*i+1, 1)
		began := time.Now()
		must(t, nodemend.post(body))
		byNodemend = append(byNodemend, log.await(1).Sub(began))
		nodemend.Await(node, bus.Attention) // its work after the drain must not slow the other side

		node = lab.Node(3*i + 2)
		began = time.Now()
		slurm.Run("sinfo", "-h", "-N", "-n", node, "-o", "%T|%E")
		slurm.Run("scontrol", "update", "NodeName="+node, "State=DRAIN", "Reason=XID79")
		byCommands = append(byCommands, log.await(1).Sub(began))

		node = lab.Node(3*i + 3)
		began = time.Now()
		must(t, tool.Publish(t.Context(), bus.Event{At: began, Name: "GPUXidError", Status: bus.Firing, Node: node, Labels: map[string]string{"xid": "79"}}))
		byTool = append(byTool, log.await(1).Sub(began))
		nodemend.Await(node, bus.Attention)
	}
	within(draining, "One alert to DRAIN, among 10,000 nodes", "`sinfo`, `scontrol update`", median(byCommands), median(byNodemend), 1.5)
	within(draining, "One event from a tool on NATS, likewise", "`sinfo`, `scontrol update`", median(byCommands), median(byTool), 1.5)
}
