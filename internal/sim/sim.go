// Package sim is a simulated cluster: Slurm with its quirks, the nodes' hardware and a cloud. The
// demo runs it in real time, and policy tests in virtual time, under the real executor.
package sim

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/executor"
	_ "github.com/nodemend/nodemend/internal/probe" // registers the steps that run on nodes
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/responders/storage"
)

// DefaultPartition has every node of a cluster that names none.
const DefaultPartition = "gpu"

// Settings describes a simulated cluster. Its nodes are gpu-1 to gpu-N.
type Settings struct {
	Nodes int
	// GPUs is how many each node's identity lists.
	GPUs int
	// Racks and Partitions give each one's nodes.
	Racks map[string][]string
	// PowerSaving is "", or "old" or "new" for a Slurm that cannot or can leave a node out of it.
	PowerSaving   string
	Partitions    map[string][]string
	Boot          time.Duration
	ResumeTimeout time.Duration
	// ReturnToService is Slurm's setting: at 2, a node that boots late goes straight back into service.
	ReturnToService int
	NoTransport     bool
	NoCloud         bool
	// CloudNodes are powered down and up through Slurm.
	CloudNodes bool
}

// Cluster is safe for concurrent use. It catches up with the clock whenever it is called.
type Cluster struct {
	settings Settings
	clock    func() time.Time

	mu              sync.Mutex
	now             time.Time
	nodes           []*node
	byName          map[string]*node
	controllerStart time.Time
	windows         []cluster.Window
	slurmAway       bool
	cloudAway       bool
	serial          int
	reports         map[string]*report
	filesystemFull  bool
	loginMounts     step.Verdict
	lastReported    string
	jobs            []*Job
	loads           map[string]*load
	actions         []Action
	unsaved         []unsaved
	breaches        []string
	witness         func(string, Truth)
}

// Action is something that nodemend did to the world, or the start of a queued job.
type Action struct {
	At   time.Time
	Name string
	Node string
}

// The names of the Actions that are no step's.
const (
	// JobStart is a queued job starting.
	JobStart = "job"
	// Adoption is a drain that overwrote somebody else's reason.
	Adoption = "adopt"
)

// New returns a cluster of healthy, idle nodes.
func New(s Settings, clock func() time.Time) *Cluster {
	now := clock()
	c := &Cluster{settings: s, clock: clock, now: now, controllerStart: now.Add(-time.Hour), byName: map[string]*node{}, reports: map[string]*report{}, loads: map[string]*load{}}
	for i := 1; i <= s.Nodes; i++ {
		n := &node{name: fmt.Sprintf("gpu-%d", i), host: c.newHost(), cloud: s.CloudNodes, boot: s.Boot, bootedAt: c.controllerStart, scripts: map[string]Script{}}
		if len(s.Partitions) == 0 {
			n.partitions = []string{DefaultPartition}
		}
		c.nodes = append(c.nodes, n)
		c.byName[n.name] = n
	}
	for partition, names := range s.Partitions {
		for _, name := range names {
			if n := c.byName[name]; n != nil {
				n.partitions = append(n.partitions, partition)
				slices.Sort(n.partitions)
			}
		}
	}
	for rack, names := range s.Racks {
		for _, name := range names {
			c.byName[name].rack = rack
		}
	}
	return c
}

// Executor returns the real executor, with this cluster behind every step of the catalog.
func (c *Cluster) Executor(catalog step.Catalog, rebootTimeout time.Duration) *executor.Executor {
	e := &executor.Executor{
		Slurm: scheduler{c}, Steps: map[string]step.Func{step.Identity: c.identity}, Commands: map[string]step.Func{},
		RebootMethods: []string{executor.RebootBySlurm}, RebootTimeout: rebootTimeout,
		OneByOne: true,
	}
	for name, spec := range catalog {
		switch {
		case spec.Reboots:
			e.Commands[name] = c.rebootCommand
		case spec.Command && !step.Reports(name):
			e.Commands[name] = c.command
		default:
			e.Steps[name] = c.builtin
		}
	}
	e.Mounts = c.mounts
	e.Storage = storage.Checker{Mounts: e.CheckMounts, OneByOne: true}
	e.Use("cloud", c.provider())
	if !c.settings.NoTransport {
		e.Transport = transport{c}
		e.RebootMethods = append(e.RebootMethods, executor.RebootByNode)
	}
	return e
}

// enter locks the cluster and brings it up to date. Call the result to unlock.
func (c *Cluster) enter() func() {
	c.mu.Lock()
	if now := c.clock(); now.After(c.now) {
		c.now = now
		for _, n := range c.nodes {
			c.catchUp(n)
		}
		c.followJobs()
	}
	return c.mu.Unlock
}

func (c *Cluster) newHost() string {
	c.serial++
	return fmt.Sprintf("SIMHOST%04d", c.serial)
}

// did records an action, which ends the scripted results that last until it.
func (c *Cluster) did(name string, n *node) {
	c.actions = append(c.actions, Action{c.now, name, n.name})
	c.tell(name, n)
	if name != step.Reboot {
		n.mend(name)
	}
}

func (c *Cluster) breach(n *node, what string) {
	c.breaches = append(c.breaches, fmt.Sprintf("%s: %s; Slurm showed %s", n.name, what, n.view()))
}

// Actions returns everything that was done so far, in order.
func (c *Cluster) Actions() []Action {
	defer c.enter()()
	return slices.Clone(c.actions)
}

// Breaches lists what nodemend did that it must never do, as the simulated world saw it.
func (c *Cluster) Breaches() []string {
	defer c.enter()()
	return slices.Clone(c.breaches)
}

// Node returns a node as Slurm shows it, and whether nodemend has a reservation or an exemption on it.
func (c *Cluster) Node(name string) (view cluster.Node, reserved, known bool) {
	defer c.enter()()
	n := c.byName[name]
	if n == nil {
		return cluster.Node{}, false, false
	}
	return n.view(), n.reserved || n.exempt || c.meetsWindow(n, math.MaxInt64), true
}
