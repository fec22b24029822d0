package agent

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/nodemend/nodemend/internal/agent/wire"
	"github.com/nodemend/nodemend/internal/step"
)

const baselinesFile = "baselines.json"

// Baseline is what the agent's own configuration says of the node. It overrides what the controller sends.
type Baseline struct {
	GPUs          *int     `yaml:"gpus"`
	NVLinks       *int     `yaml:"nvlinks"`
	IBPorts       *int     `yaml:"ib_ports"`
	FabricManager string   `yaml:"fabric_manager"`
	HarmlessXids  []int    `yaml:"harmless_xids"`
	Skip          []string `yaml:"skip"`
}

// cachedChecks gives the baselines that the controller last sent, or nil.
func (c *Config) cachedChecks() *step.Checks {
	var cached wire.Baselines
	data, err := os.ReadFile(filepath.Join(c.StateDir, baselinesFile))
	if err != nil || json.Unmarshal(data, &cached) != nil || cached.Version > wire.Version {
		return nil
	}
	return cached.Checks
}

// checks gives what the agent judges by when it looks by itself: what the controller has sent, which may be nil,
// with the agent's own baseline over it. The result has exactly one SKU.
func (c *Config) checks(sent *step.Checks) *step.Checks {
	checks := *cmp.Or(sent, &step.Checks{})
	sku := *cmp.Or(checks.SKUOf(c.Node, ""), &step.SKU{})
	sku.Shown = nil // a finding is no report, and a node that may be broken must be heard of
	own := c.Baseline
	sku.Default = true
	sku.FabricManager = cmp.Or(own.FabricManager, sku.FabricManager)
	sku.GPUs = cmp.Or(own.GPUs, sku.GPUs)
	sku.NVLinks = cmp.Or(own.NVLinks, sku.NVLinks)
	sku.IBPorts = cmp.Or(own.IBPorts, sku.IBPorts)
	if own.IBPorts != nil {
		sku.Ports = nil
	}
	checks.SKUs = []step.SKU{sku}
	checks.Skip = slices.Concat(checks.Skip, own.Skip)
	checks.BootSettle = c.BootSettle
	if own.HarmlessXids != nil {
		checks.HarmlessXids = own.HarmlessXids
	}
	return &checks
}
