package rules

import (
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/yamlfile"
)

type checksText struct {
	Skip              []yamlfile.At[string]          `yaml:"skip"`
	BootSettle        yamlfile.At[yamlfile.Duration] `yaml:"boot_settle"`
	HealthagentSettle yamlfile.At[yamlfile.Duration] `yaml:"healthagent_settle"`
	HarmlessXids      []int                          `yaml:"harmless_xids"`
	SKUs              []yamlfile.At[skuText]         `yaml:"skus"`
}

type skuText struct {
	Name          string              `yaml:"name"`
	VMSizes       []string            `yaml:"vm_sizes"`
	Nodes         yamlfile.At[string] `yaml:"nodes"`
	Default       bool                `yaml:"default"`
	GPUs          *int                `yaml:"gpus"`
	NVLinks       *int                `yaml:"nvlinks"`
	IBPorts       *int                `yaml:"ib_ports"`
	FabricManager string              `yaml:"fabric_manager"`
}

func (l *loader) checks(catalog step.Catalog) *step.Checks {
	f := l.optional("checks")
	var text checksText
	yamlfile.Decode(f.name, f.data, &text, &l.findings)
	checks := &step.Checks{
		BootSettle:        yamlfile.DurationOr(text.BootSettle, 3*time.Minute),
		HealthagentSettle: yamlfile.DurationOr(text.HealthagentSettle, time.Minute),
		HarmlessXids:      text.HarmlessXids,
	}
	for _, name := range text.Skip {
		if _, known := catalog[name.Value]; !known {
			l.findings.Add(f.name, name.Line, "unknown step %q%s", name.Value, yamlfile.Suggest(name.Value, slices.Collect(maps.Keys(catalog))))
		}
		checks.Skip = append(checks.Skip, name.Value)
	}
	for _, at := range text.SKUs {
		sku := l.sku(f.name, at)
		if sku.Default && slices.ContainsFunc(checks.SKUs, func(s step.SKU) bool { return s.Default }) {
			l.findings.Add(f.name, at.Line, "only one SKU can be the default")
		}
		checks.SKUs = append(checks.SKUs, sku)
	}
	return checks
}

func (l *loader) sku(file string, at yamlfile.At[skuText]) step.SKU {
	text := at.Value
	sku := step.SKU{
		Name: text.Name, VMSizes: text.VMSizes, Default: text.Default,
		GPUs: text.GPUs, NVLinks: text.NVLinks, IBPorts: text.IBPorts, FabricManager: text.FabricManager,
	}
	if sku.Name == "" {
		l.findings.Add(file, at.Line, "the SKU has no name")
	}
	if len(sku.VMSizes) == 0 && !text.Nodes.Set() && !sku.Default {
		l.findings.Add(file, at.Line, "the SKU applies to no node; give it vm_sizes, nodes or default: true")
	}
	if slices.Contains(sku.VMSizes, "") {
		l.findings.Add(file, at.Line, "vm_sizes has an empty item")
	}
	if slices.ContainsFunc([]*int{sku.GPUs, sku.NVLinks, sku.IBPorts}, func(n *int) bool { return n != nil && *n < 0 }) {
		l.findings.Add(file, at.Line, "a count cannot be negative")
	}
	if sku.FabricManager != "" && !cluster.ValidName(sku.FabricManager) {
		l.findings.Add(file, at.Line, "fabric_manager must be a systemd unit, %s or %s", step.FabricInRack, step.FabricNone)
	}
	if text.Nodes.Set() {
		names, err := cluster.Expand(text.Nodes.Value)
		if err != nil {
			l.findings.Add(file, text.Nodes.Line, "nodes: %v", err)
		}
		sku.Nodes = map[string]bool{}
		for _, name := range names {
			sku.Nodes[name] = true
		}
	}
	return sku
}
