package probe

import (
	"maps"
)

// The keys of Options.Tools.
const (
	toolGEMM     = "ubergemm"
	toolThermal  = "dcgmproftester"
	toolMPIRun   = "mpirun"
	toolNCCLTest = "nccl_test"
)

// ToolsConfig is the key "tools" of the server's configuration and the agent's.
type ToolsConfig struct {
	Ubergemm       string `yaml:"ubergemm"`
	DCGMProfTester string `yaml:"dcgmproftester"`
	MPIRun         string `yaml:"mpirun"`
	NCCLTest       string `yaml:"nccl_test"`
}

// Paths gives the tools that are set, for Options.Tools. They are paths on the node, so they stay as written.
func (c ToolsConfig) Paths() map[string]string {
	paths := map[string]string{
		toolGEMM:     c.Ubergemm,
		toolThermal:  c.DCGMProfTester,
		toolMPIRun:   c.MPIRun,
		toolNCCLTest: c.NCCLTest,
	}
	maps.DeleteFunc(paths, func(_, path string) bool { return path == "" })
	return paths
}

// defaultTools has the programs where Azure's HPC images put them.
var defaultTools = map[string]string{
	toolGEMM:     "/usr/libexec/datacenter-gpu-manager-4/plugins/cuda13/updated/ubergemm",
	toolThermal:  "dcgmproftester13",
	toolMPIRun:   "mpirun",
	toolNCCLTest: "/opt/nccl-tests/build/all_reduce_perf",
}

// cuda12Tools stand in for the default ones where DCGM was installed for CUDA 12.
var cuda12Tools = map[string]string{
	toolGEMM:    "/usr/libexec/datacenter-gpu-manager-4/plugins/cuda12/updated/ubergemm",
	toolThermal: "dcgmproftester12",
}

func (o Options) tool(name string) string {
	if path := o.Tools[name]; path != "" {
		return path
	}
	if o.cuda12 && cuda12Tools[name] != "" {
		return cuda12Tools[name]
	}
	return defaultTools[name]
}

// standIn gives the program to try if a default one is missing, or "".
func (o Options) standIn(program string) string {
	for name, other := range cuda12Tools {
		if o.Tools[name] == "" && program == defaultTools[name] {
			return other
		}
	}
	return ""
}
