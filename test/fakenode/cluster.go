// Package fakenode imitates GPU nodes at their outer edge: the remote command that ssh delivers.
//
// It never executes any part of that command, and opens no connection and no file that the command
// names. It splits the command into words as a POSIX shell would, and answers from the node's
// state. The only program that a fake node ever starts is the test's own reboot hook.
//
// The program behind [Cluster.SSH] and [Cluster.StartSSHD] is the test binary itself, so nothing
// has to be built or installed. All output is made up.
package fakenode

import (
	"os"
	"testing"
)

// Options ties the fake nodes to the rest of a test.
type Options struct {
	// Lab is the folder of a slurm-lab. Each of its bounces is a reboot of the fake node, which
	// does not answer until the bounce ends, nor while the lab's noboot file keeps it off.
	Lab string
	// RebootHook is started by the fake reboot command, with the node's name appended, and is not
	// waited for. With Lab it must bounce the node, and that bounce is the reboot.
	RebootHook []string
}

// Cluster is a set of fake nodes, kept in a folder. It is safe for concurrent use.
type Cluster struct {
	t     testing.TB
	store store
	names []string
}

// New returns a cluster of the given nodes, which lasts as long as the test.
func New(t testing.TB, opts Options, nodes ...Node) *Cluster {
	t.Helper()
	c := &Cluster{t: t, store: store{dir: t.TempDir(), opts: opts}}
	c.must(Create(c.store.dir, opts, nodes...))
	for _, n := range nodes {
		c.names = append(c.names, n.Name)
	}
	return c
}

// Change edits a node. It takes effect with the node's next command.
func (c *Cluster) Change(name string, edit func(*Node)) {
	c.t.Helper()
	c.must(c.store.update(name, edit))
}

// Node returns a node as it is now.
func (c *Cluster) Node(name string) (n Node) {
	c.t.Helper()
	c.Change(name, func(now *Node) { n = *now })
	return n
}

// SSH returns a command that stands in for ssh, and needs neither sshd nor root.
func (c *Cluster) SSH() []string {
	c.t.Helper()
	self, err := os.Executable()
	c.must(err)
	return []string{self, programFlag, c.store.dir}
}

func (c *Cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatalf("fakenode: %v", err)
	}
}
