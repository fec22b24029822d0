package fakenode

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
)

// toolFlag, as the first argument, turns a test binary into a program of a load test, within a real Slurm job.
const toolFlag = "-fakenode-tool"

// The programs of JobTools whose paths nodemend must be given.
const (
	GEMMTool = "ubergemm"
	NCCLTool = "all_reduce_perf"
)

// The program takes FOLDER TOOL ARGS.
func init() {
	if len(os.Args) < 4 || os.Args[1] != toolFlag {
		return
	}
	s, err := openStore(os.Args[2])
	if err != nil {
		fmt.Fprintln(os.Stderr, "fakenode:", err)
		syscall.Exit(exitSyntax)
	}
	syscall.Exit(s.runTool(os.Getenv("SLURMD_NODENAME"), os.Args[3:]))
}

// JobTools returns a folder with the load tests' programs, for the PATH of a job. Each answers as the node
// that Slurm runs it on, takes its LoadTime, and is recorded in its Loads.
func (c *Cluster) JobTools() string {
	c.t.Helper()
	self, err := os.Executable()
	c.must(err)
	dir := c.t.TempDir()
	for _, tool := range []string{GEMMTool, NCCLTool, "dcgmproftester13", "dcgmi", "nvidia-smi"} {
		script := fmt.Sprintf("#!/bin/sh\ntest \"$SLURM_PROCID\" = 0 || exit 0\nexec '%s' %s '%s' %s \"$@\"\n", self, toolFlag, c.store.dir, tool)
		c.must(os.WriteFile(filepath.Join(dir, tool), []byte(script), 0o700))
	}
	return dir
}

func (s store) runTool(name string, argv []string) int {
	hosts, _ := cluster.Expand(os.Getenv("SLURM_JOB_NODELIST"))
	nodes := s.answering(hosts)
	own := slices.IndexFunc(nodes, func(n Node) bool { return n.Name == name })
	if own < 0 {
		return 1
	}
	n, copyOf := nodes[own], "0"
	l := Load{Nodes: hosts, Argv: argv, Env: os.Environ(), Start: time.Now(), End: time.Now().Add(n.LoadTime), Job: os.Getenv("SLURM_JOB_ID")}
	switch argv[0] {
	case "nvidia-smi":
		fmt.Print(n.thermalFiles(argv)["samples"])
		return 0
	case GEMMTool:
		l.Test, l.Files, copyOf = "gemm", n.gemmFiles(), argv[len(argv)-1]
	case NCCLTool:
		l.Test, l.Files = "nccl", ncclFiles(slices.Concat(argv, os.Environ(), []string{"--host", strings.Join(hosts, ":1,") + ":1"}), nodes)
	case "dcgmi":
		l.Test, l.Files = "dcgm", n.dcgmFiles()
	default:
		l.Test, l.Files = "thermal", n.thermalFiles(argv)
		seconds, _ := strconv.Atoi(option(argv, "-d"))
		l.End = l.End.Add(time.Duration(seconds) * time.Second)
	}
	if copyOf == "0" && s.update(name, func(n *Node) { n.Loads = append(n.Loads, l) }) != nil {
		return 1
	}
	fmt.Print(l.Files["out."+copyOf])
	exit, err := strconv.Atoi(l.Files["exit."+copyOf])
	hangs := err != nil
	for hangs || l.Running() {
		time.Sleep(100 * time.Millisecond)
		if s.update(name, func(n *Node) { l.End = n.endOf(l) }) != nil {
			return 1
		}
	}
	return exit
}

// endOf follows FinishLoads.
func (n *Node) endOf(l Load) time.Time {
	if i := slices.IndexFunc(n.Loads, func(other Load) bool { return other.Job == l.Job }); i >= 0 {
		return n.Loads[i].End
	}
	return l.End
}
