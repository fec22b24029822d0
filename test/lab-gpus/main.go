// Lab-gpus gives the nodes of examples/lab their pretend hardware, which it keeps in LAB/gpus.
//
//	lab-gpus LAB create NODE...
//	lab-gpus LAB ecc|xid79|slow|no-sudo|repair NODE
//
// With the arguments "-fakenode LAB/gpus" it stands in for ssh, as every program that imports fakenode does.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/nodemend/nodemend/test/fakenode"
)

var changes = map[string]func(*fakenode.Node){
	"ecc":     func(n *fakenode.Node) { n.Break(fakenode.ECC, fakenode.UntilReboot) },
	"xid79":   loseGPU,
	"slow":    func(n *fakenode.Node) { n.GPUs[2].Loss = 0.1 },
	"no-sudo": func(n *fakenode.Node) { n.NoSudo = true },
	"repair":  repair,
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "lab-gpus:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) < 3 {
		return errors.New("give the lab's folder, what to do, and a node")
	}
	lab, verb, names := args[0], args[1], args[2:]
	dir := filepath.Join(lab, "gpus")
	if verb == "create" {
		return create(dir, filepath.Join(lab, "slurm"), names)
	}
	change, known := changes[verb]
	if !known {
		return fmt.Errorf("%q is no change to a node", verb)
	}
	return fakenode.Change(dir, names[0], change)
}

func create(dir, slurm string, names []string) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	var nodes []fakenode.Node
	for _, name := range names {
		n := fakenode.GB300(name)
		n.LoadTime = time.Second
		nodes = append(nodes, n)
	}
	bounce := []string{filepath.Join(slurm, "slurm-lab"), "bounce", slurm}
	return fakenode.Create(dir, fakenode.Options{Lab: slurm, RebootHook: bounce}, nodes...)
}

func loseGPU(n *fakenode.Node) {
	n.GPUs[0].Lost = true
	n.LogXid(79, "GPU has fallen off the bus.")
}

// repair ends every fault, as new parts in the same machine would.
func repair(n *fakenode.Node) {
	n.Faults = nil
	n.KernelLog = nil
	n.NoSudo = false
	for i := range n.GPUs {
		n.GPUs[i].Lost = false
		n.GPUs[i].Loss = 0
	}
}
