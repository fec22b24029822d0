package fakenode

import (
	"fmt"
	"slices"
	"strings"
)

const loggedFlaps = 6

// kernelLog is this boot's lines, with those that the node's faults leave.
func (n *Node) kernelLog() []string {
	lines := slices.Concat([]string{"Linux version 6.8.0-fake"}, n.KernelLog)
	if n.Has(FatalSXid) {
		lines = append(lines, "nvidia-nvswitch1: SXid (PCI:0000:c1:00.0): 22013, Fatal, Link 7 Minion Link DLREQ interrupt")
	}
	if n.Has(Flapping) {
		flap := []string{"mlx5_core 0101:00:00.0 ib0: Link down", "mlx5_core 0101:00:00.0 ib0: Link up"}
		lines = append(lines, slices.Repeat(flap, loggedFlaps)...)
	}
	return lines
}

func (n *Node) dmesg() Reply {
	var out strings.Builder
	for _, line := range n.kernelLog() {
		fmt.Fprintf(&out, "[%12.6f] %s\n", n.Uptime.Seconds(), line)
	}
	return Reply{Stdout: out.String()}
}

func (n *Node) journal() Reply {
	var out strings.Builder
	for _, line := range n.kernelLog() {
		fmt.Fprintf(&out, "Mar 01 11:59:00 %s kernel: %s\n", n.Name, line)
	}
	return Reply{Stdout: out.String()}
}
