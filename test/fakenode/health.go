package fakenode

import (
	"cmp"
	"fmt"
	"strings"
)

// health prints a report in the form of healthagent 2.0, and exits 0 whatever it holds.
func (n *Node) health() Reply {
	agent := n.Healthagent
	if agent.Stopped {
		return failure(255, "ERROR - healthagent is not running")
	}
	var network, gpus, epilog []string
	for i, port := range n.Ports {
		name := fmt.Sprintf("ib%d", i)
		switch {
		case i == 0 && agent.Flapped:
			network = append(network, deviceError(name, "IB link flapped 3 times in 3 hours"))
		case i == 0 && agent.Stale, !port.linkUp() && port != PortUnused:
			network = append(network, deviceError(name, "IB link is not active"))
		}
	}
	for i, g := range n.GPUs {
		if g.Lost {
			gpus = append(gpus, deviceError(fmt.Sprintf("GPU_%d", i), "the GPU does not respond"))
		}
	}
	if agent.FailedEpilog {
		epilog = append(epilog, deviceError("GPU_0", "the memory test failed"))
	}
	modules := []string{
		`"network": {` + entry("NetworkInterfaceCheck", network) + `}`,
		`"systemd": {` + entry("SystemdServiceCheck", nil) + `}`,
	}
	if !agent.NoGPUModule {
		modules = append(modules, `"gpu": {`+entry("GpuHealthCheck", gpus)+", "+entry("GpuDiagnosticCheck", epilog)+`}`)
	}
	return Reply{Stdout: "{" + strings.Join(modules, ",\n") + "}\n"}
}

func deviceError(device, message string) string {
	return fmt.Sprintf(`%q: {"errors": [%q], "warnings": []}`, device, message)
}

func entry(name string, deviceErrors []string) string {
	status := "OK"
	if len(deviceErrors) > 0 {
		status = "Error"
	}
	rest := cmp.Or(strings.Join(deviceErrors, ", "), `"error_count": 0`)
	return fmt.Sprintf(`%q: {"status": %q, "last_update": "2026-01-01T00:00:00 UTC", %s}`, name, status, rest)
}
