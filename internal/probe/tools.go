package probe

import (
	"maps"
	"slices"
)

// The keys of Options.Tools.
const (
	toolGEMM     = "ubergemm"
	toolThermal  = "dcgmproftester"
	toolMPIRun   = "mpirun"
	toolNCCLTest = "nccl_test"
)

// defaultTools has the programs where Azure's HPC images put them.
var defaultTools = map[string]string{
	toolGEMM:     "/usr/libexec/datacenter-gpu-manager-4/plugins/cuda13/updated/ubergemm",
	toolThermal:  "dcgmproftester13",
	toolMPIRun:   "mpirun",
	toolNCCLTest: "/opt/nccl-tests/build/all_reduce_perf",
}

// ToolNames lists the keys that Options.Tools may hold.
func ToolNames() []string { return slices.Sorted(maps.Keys(defaultTools)) }

func (o Options) tool(name string) string {
	if path := o.Tools[name]; path != "" {
		return path
	}
	return defaultTools[name]
}
