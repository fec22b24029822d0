package step

import (
	"slices"
	"strings"
	"time"
)

// Checks is the policy's checks.yaml: what a healthy node looks like.
type Checks struct {
	// Skip lists the checks and soft fixes that the site leaves out.
	Skip []string
	// BootSettle is how long after a reboot links may train and services start before that is a failure.
	BootSettle time.Duration
	// HealthagentSettle is how long healthagent needs after a restart before its report means anything.
	HealthagentSettle time.Duration
	// HarmlessXids do not fail the xids check.
	HarmlessXids []int
	SKUs         []SKU
}

// SKU is the baseline of one kind of node. A nil count means that there is no baseline for it.
type SKU struct {
	Name    string
	VMSizes []string
	Nodes   map[string]bool
	// Default applies to the nodes that no other SKU names.
	Default bool

	GPUs    *int
	NVLinks *int // for each GPU
	IBPorts *int
	// FabricManager is the systemd unit on the node, FabricInRack or FabricNone; empty for no baseline.
	FabricManager string
}

// Values of SKU.FabricManager that are no unit.
const (
	// FabricInRack: it runs on the rack's switch trays, so the GPUs' fabric state is judged.
	FabricInRack = "rack"
	// FabricNone: the node has no NVSwitch.
	FabricNone = "none"
)

// SKUOf finds a node's baseline: by its name, then by its VM size, then the default. It may be nil.
func (c *Checks) SKUOf(node, vmSize string) *SKU {
	hasSize := func(size string) bool { return strings.EqualFold(size, vmSize) }
	for _, matches := range []func(SKU) bool{
		func(s SKU) bool { return s.Nodes[node] },
		func(s SKU) bool { return slices.ContainsFunc(s.VMSizes, hasSize) },
		func(s SKU) bool { return s.Default },
	} {
		if i := slices.IndexFunc(c.SKUs, matches); i >= 0 {
			return &c.SKUs[i]
		}
	}
	return nil
}
