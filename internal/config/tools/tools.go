// Package tools reads where the load tests' programs are, for the server's configuration and the agent's.
package tools

import "maps"

// Text is the key tools, as a file has it.
type Text struct {
	Ubergemm       string `yaml:"ubergemm"`
	DCGMProfTester string `yaml:"dcgmproftester"`
	MPIRun         string `yaml:"mpirun"`
	NCCLTest       string `yaml:"nccl_test"`
}

// Paths gives those that are set, as written: they are paths on the node, and do not start at the file.
func (t Text) Paths() map[string]string {
	paths := map[string]string{
		"ubergemm": t.Ubergemm, "dcgmproftester": t.DCGMProfTester, "mpirun": t.MPIRun, "nccl_test": t.NCCLTest,
	}
	maps.DeleteFunc(paths, func(_, path string) bool { return path == "" })
	return paths
}
