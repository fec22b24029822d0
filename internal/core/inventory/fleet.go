package inventory

import (
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
)

// Fleet is the nodes as Slurm last showed them, with the counts that the gate needs kept up to date.
type Fleet struct {
	// PolledAt is when the last poll began.
	PolledAt        time.Time
	ControllerStart time.Time
	ResumeTimeout   time.Duration
	// Warnings are the backend's.
	Warnings []string
	Counts   Counts
	// Index finds a node by any of its spellings.
	Index cluster.Index
	// Names are in Slurm's order, and Places gives each name's position. Other goroutines share
	// both, so they are made anew and never changed.
	Names  []string
	Places map[string]int

	nodes       map[string]cluster.Node
	restartSeen time.Time
}

// Counts are of the nodes that are powered up.
type Counts struct {
	PoweredUp, Responding, Suspendable int
	// Size and Available are by partition.
	Size, Available map[string]int
}

func (c *Counts) add(n cluster.Node, sign int) {
	if n.Off {
		return
	}
	c.PoweredUp += sign
	if n.Suspendable {
		c.Suspendable += sign
	}
	if !n.NotResponding {
		c.Responding += sign
	}
	for _, partition := range n.Partitions {
		c.Size[partition] += sign
		if n.Available() {
			c.Available[partition] += sign
		}
	}
}

// Ready reports whether Slurm has been read.
func (f *Fleet) Ready() bool { return f.nodes != nil }

// Node returns the node, or one with no name if Slurm does not have it.
func (f *Fleet) Node(name string) cluster.Node { return f.nodes[name] }

// Has reports whether Slurm has the node.
func (f *Fleet) Has(name string) bool {
	_, has := f.nodes[name]
	return has
}

// IsUp reports whether Slurm has the node, and has not powered it down.
func (f *Fleet) IsUp(name string) bool { return f.Has(name) && !f.nodes[name].Off }

// IsRunning reports whether the node is up, answers Slurm, and is not rebooting.
func (f *Fleet) IsRunning(name string) bool {
	n := f.nodes[name]
	return f.IsUp(name) && !n.NotResponding && !n.Rebooting
}

// OutOfReach reports whether the node is gone, powered down or in somebody's maintenance reservation.
func (f *Fleet) OutOfReach(name string) bool { return !f.IsUp(name) || f.nodes[name].Maintenance }

// Unresponsive reports whether Slurm hears nothing from a node while it hears most of the others.
func (f *Fleet) Unresponsive(name string) bool {
	n := f.nodes[name]
	return n.NotResponding && !n.Off && 2*f.Counts.Responding > f.Counts.PoweredUp-1
}

// Update takes in the flags and reason that a step read back.
func (f *Fleet) Update(seen cluster.Node) {
	before, known := f.nodes[seen.Name]
	if !known {
		return
	}
	seen.Hostname, seen.Address, seen.Partitions = before.Hostname, before.Address, before.Partitions
	seen.BootTime, seen.SlurmdStart = before.BootTime, before.SlurmdStart
	seen.Gres, seen.Rack, seen.Suspendable = before.Gres, before.Rack, before.Suspendable
	f.Counts.add(before, -1)
	f.nodes[seen.Name] = seen
	f.Counts.add(seen, 1)
}

func (f *Fleet) replace(poll cluster.Snapshot, knownBetter func(name string) bool) (countsChanged bool) {
	old := *f
	f.PolledAt, f.ControllerStart = poll.Began, poll.ControllerStart
	f.ResumeTimeout, f.Warnings = poll.ResumeTimeout, poll.Warnings
	f.Counts = Counts{Size: map[string]int{}, Available: map[string]int{}}
	f.takeNames(poll.Nodes)
	sameSpellings := old.Ready() && len(poll.Nodes) == len(old.nodes)
	for _, n := range poll.Nodes {
		before, known := old.nodes[n.Name]
		sameSpellings = sameSpellings && known && before.Hostname == n.Hostname && before.Address == n.Address
		if known && knownBetter(n.Name) {
			n = before
		}
		f.nodes[n.Name] = n
		f.Counts.add(n, 1)
	}
	if !sameSpellings {
		f.Index = cluster.NewIndex(poll.Nodes)
	}
	return f.Counts.PoweredUp != old.Counts.PoweredUp ||
		!maps.Equal(f.Counts.Size, old.Counts.Size) || !maps.Equal(f.Counts.Available, old.Counts.Available)
}

func (f *Fleet) takeNames(nodes []cluster.Node) {
	if f.Ready() && slices.EqualFunc(f.Names, nodes, func(name string, n cluster.Node) bool { return name == n.Name }) {
		return
	}
	f.nodes = make(map[string]cluster.Node, len(nodes))
	f.Names = make([]string, len(nodes))
	f.Places = make(map[string]int, len(nodes))
	for i, n := range nodes {
		f.Names[i], f.Places[n.Name] = n.Name, i
	}
}

// Place is where a node stands: in which rack, and how Slurm shows it.
type Place struct {
	Name       string   `json:"name"`
	Rack       string   `json:"rack,omitempty"`
	State      string   `json:"slurm_state"`
	Reason     string   `json:"slurm_reason,omitempty"`
	Partitions []string `json:"partitions,omitempty"`
	Available  bool     `json:"available"`
	Off        bool     `json:"powered_down,omitempty"`
}

// Place includes what steps have read back since the last poll.
func (v *Inventory) Place(name string) Place {
	n := v.nodes[name]
	return Place{Name: name, Rack: v.RackOf(name), State: n.State, Reason: n.Reason, Partitions: n.Partitions, Available: n.Available(), Off: n.Off}
}
