//go:build bench || e2e

// Package site gives a test the built nodemend among real neighbours on loopback: Slurm, Alertmanager
// and sshd. Only the nodes' hardware and Azure are fakes. It knows nodemend only as an operator does,
// by its files, commands and HTTP routes.
package site

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/nodemend/nodemend/test/fakeazure"
	"github.com/nodemend/nodemend/test/fakenode"
	"github.com/nodemend/nodemend/test/lab"
)

// Patience bounds each wait. It is generous, since only a failing test uses it up.
const Patience = 90 * time.Second

// Transport is how nodemend reaches the nodes.
type Transport string

// The transports.
const (
	// SSH goes through a real ssh and sshd.
	SSH Transport = "ssh"
	// FakeSSH calls the fake nodes in ssh's place, which costs a fraction of a handshake.
	FakeSSH Transport = "fake ssh"
	// Agents runs a nodemend-agent for each live node.
	Agents Transport = "agent"
)

// Options describes a site. The zero value has two nodes, and reports to the fake Azure.
type Options struct {
	Lab lab.Options
	// Transport is SSH if empty.
	Transport Transport
	// RackSize is how many nodes in a row share a ClusterUUID; all of them if zero.
	RackSize int
	// NoCloud leaves Azure out of the configuration.
	NoCloud bool
	// LastRelease has the last release write the files and run, until UseThisVersion.
	LastRelease bool
}

// Site is a nodemend with all that it talks to. Each node of Slurm's is a healthy GB300.
type Site struct {
	*Nodemend
	Slurm        *lab.Lab
	Nodes        *fakenode.Cluster
	Azure        *fakeazure.Server
	Alertmanager *Alertmanager

	options Options
	// natsURL is where agents connect.
	natsURL string
	agents  map[string]*Agent
}

// For returns the same site, with failures reported to a subtest. Serve stays with the site's own
// test, which the server must last as long as.
func (s *Site) For(t testing.TB) *Site {
	view, nodemend := *s, *s.Nodemend
	nodemend.t = t
	view.Nodemend, view.Slurm = &nodemend, s.Slurm.For(t)
	return &view
}

// Serve starts nodemend, or starts it again, and waits for the agents if the site has them.
func (s *Site) Serve() {
	s.t.Helper()
	s.Nodemend.Serve()
	if s.options.Transport == Agents {
		s.startAgents()
	}
}

// AwaitIdentities waits until nodemend knows every node's machine, and so its rack.
func (s *Site) AwaitIdentities() {
	s.t.Helper()
	Eventually(s.t, "every node is identified", func() bool {
		var status struct{ Nodes, Identified int }
		must(s.t, json.Unmarshal(s.Get("/api/v1/status"), &status))
		return status.Nodes > 0 && status.Identified == status.Nodes
	})
}

// Rack returns the ClusterUUID of the nth rack, counted from 1.
func Rack(n int) string { return fmt.Sprintf("7ac0ffee-1111-4222-8333-%012d", n) }

// Start is New, and then Serve.
func Start(t testing.TB, o Options) *Site {
	t.Helper()
	s := New(t, o)
	s.Serve()
	return s
}

// New starts everything but nodemend, so that the test can first edit its files. They are set to
// enforce, with the shipped policy but for short settle times.
func New(t testing.TB, o Options) *Site {
	t.Helper()
	var program []string
	if o.LastRelease {
		program = []string{LastRelease(t)}
	}
	o.Lab.Live = cmp.Or(o.Lab.Live, 2)
	s := &Site{Slurm: lab.Start(t, o.Lab), Azure: fakeazure.Start(t), options: o, agents: map[string]*Agent{}}
	nodes := make([]fakenode.Node, max(o.Lab.Live, o.Lab.Total))
	for i := range nodes {
		nodes[i] = fakenode.GB300(lab.Node(i + 1))
		s.addVM(&nodes[i])
		nodes[i].Rack = Rack(1 + i/cmp.Or(o.RackSize, len(nodes)))
	}
	s.startNodes(t, nodes)

	s.Nodemend = initWith(t, program, s.Slurm)
	s.Env = append(s.Env, s.Azure.Env()...)
	s.Configure("{mode: enforce, slurm: {poll: 1s}}")
	if lab.REST() {
		s.Configure("reboot: {method: [slurm, node]}") // slurmrestd cannot reboot, so the second method must take over
	}
	switch o.Transport {
	case Agents:
		s.configureAgents()
	case FakeSSH:
		s.configureSSH(s.Nodes.SSH())
	default:
		s.configureSSH(s.Nodes.StartSSHD())
	}
	s.EditPolicy("checks.yaml", "{boot_settle: 1s, healthagent_settle: 1s, ib_flapping: {watch: 2s}}")
	if o.NoCloud {
		// The VM size, which picks the baseline, is known only with Azure.
		s.EditPolicy("checks.yaml", "skus: [{name: GB300, default: true, gpus: 4, nvlinks: 18, ib_ports: 4, fabric_manager: rack}]")
	} else {
		s.Configure(s.Azure.Config())
	}
	s.Alertmanager = StartAlertmanager(t, s.Nodemend)
	return s
}

func (s *Site) addVM(node *fakenode.Node) {
	node.ResourceID = s.Azure.AddVM(node.Name)
	s.Azure.SetVMID(node.ResourceID, node.VMID)
}

// startNodes makes the fake nodes, whose reboots restart their slurmd.
func (s *Site) startNodes(t testing.TB, nodes []fakenode.Node) {
	t.Helper()
	bounce := []string{filepath.Join(s.Slurm.Dir, "slurm-lab"), "bounce", s.Slurm.Dir}
	s.Nodes = fakenode.New(t, fakenode.Options{Lab: s.Slurm.Dir, RebootHook: bounce}, nodes...)
}

func (s *Site) configureSSH(command []string) {
	s.t.Helper()
	s.Configure(fmt.Sprintf("nodes: {transport: ssh, survey: 50ms, ssh: {command: %s}}", List(command...)))
}

// Eventually waits until holds says yes. What names the awaited fact.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	lab.Eventually(t, Patience, what, holds)
}

// FreeAddress returns an address on loopback that is the test's own until it ends.
func FreeAddress(t testing.TB) string {
	t.Helper()
	return fmt.Sprintf("127.0.0.1:%d", lab.ClaimPorts(t, 1))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
