package fakenode

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/nodemend/nodemend/internal/cluster"
)

const optionsFile = "options"

// store is the folder that the test shares with the fake's processes: one file for each node.
type store struct {
	dir  string
	opts Options
}

// Create puts nodes into the folder dir, which must exist. A test uses [New].
func Create(dir string, opts Options, nodes ...Node) error {
	for _, n := range nodes {
		if err := writeJSON(store{dir: dir}.path(n.Name), n); err != nil {
			return err
		}
	}
	return writeJSON(filepath.Join(dir, optionsFile), opts)
}

// Change edits a node in a folder that [Create] has filled.
func Change(dir, name string, edit func(*Node)) error {
	s, err := openStore(dir)
	if err != nil {
		return err
	}
	return s.update(name, edit)
}

func (s store) path(name string) string { return filepath.Join(s.dir, name+".json") }

// update edits a node under its lock, once it has caught up with the lab's reboots.
func (s store) update(name string, edit func(*Node)) error {
	if !cluster.ValidName(name) {
		return fmt.Errorf("%q is not a node's name", name)
	}
	file, err := os.Open(s.path(name))
	if err != nil {
		return err
	}
	defer file.Close()
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	var n Node
	if err := json.NewDecoder(file).Decode(&n); err != nil {
		return err
	}
	for bounces := lab(s.opts.Lab).bounces(name); n.LabBoots < bounces; n.LabBoots++ {
		n.Reboot()
	}
	edit(&n)
	return writeJSON(s.path(name), n)
}

// answering returns those of the nodes that answer. It holds one lock at a time, so that two runs
// cannot wait on each other.
func (s store) answering(names []string) (nodes []Node) {
	for _, name := range names {
		var node Node
		if s.update(name, func(n *Node) { node = *n }) == nil && node.Connection == Answers && !lab(s.opts.Lab).off(name) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// writeJSON writes in place, which keeps the lock. It does not truncate, so that a process killed
// halfway leaves a value, and readers stop at the end of the first one.
func writeJSON[T Node | Options](path string, value T) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	return json.NewEncoder(file).Encode(value)
}

func openStore(dir string) (store, error) {
	s := store{dir: dir}
	data, err := os.ReadFile(filepath.Join(dir, optionsFile))
	if err != nil {
		return s, err
	}
	err = json.Unmarshal(data, &s.opts)
	return s, err
}
