//go:build bench || e2e

// Package site gives a test the built nodemend among real neighbours on loopback: Slurm, Alertmanager
// and sshd. Only the nodes' hardware and Azure are fakes. It knows nodemend only as an operator does,
// by its files, commands and HTTP routes.
package site

import (
	"cmp"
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

// Options describes a site. The zero value has two nodes, and reports to the fake Azure.
type Options struct {
	Lab lab.Options
	// NoCloud leaves Azure out of the configuration.
	NoCloud bool
}

// Site is a nodemend with all that it talks to. Each live node of Slurm's is a healthy GB300.
type Site struct {
	*Nodemend
	Slurm        *lab.Lab
	Nodes        *fakenode.Cluster
	Azure        *fakeazure.Server
	Alertmanager *Alertmanager
}

// Start is New, and then Serve.
func Start(t testing.TB, o Options) *Site {
	t.Helper()
	s := New(t, o)
	s.Serve()
	return s
}

// New starts everything but nodemend, so that the test can first edit its files. They are set to
// enforce over ssh, with the shipped policy but for short settle times.
func New(t testing.TB, o Options) *Site {
	t.Helper()
	o.Lab.Live = cmp.Or(o.Lab.Live, 2)
	s := &Site{Slurm: lab.Start(t, o.Lab), Azure: fakeazure.Start(t)}
	nodes := make([]fakenode.Node, o.Lab.Live)
	for i := range nodes {
		nodes[i] = fakenode.GB300(lab.Node(i + 1))
		nodes[i].ResourceID = s.Azure.AddVM(nodes[i].Name)
	}
	bounce := []string{filepath.Join(s.Slurm.Dir, "slurm-lab"), "bounce", s.Slurm.Dir}
	s.Nodes = fakenode.New(t, fakenode.Options{Lab: s.Slurm.Dir, RebootHook: bounce}, nodes...)
	ssh := s.Nodes.StartSSHD()

	s.Nodemend = Init(t, s.Slurm)
	s.Env = append(s.Env, s.Azure.Env()...)
	s.Configure(fmt.Sprintf("{mode: enforce, slurm: {poll: 1s}, nodes: {transport: ssh, ssh: {command: %s}}}", List(ssh...)))
	s.EditPolicy("checks.yaml", "{boot_settle: 1s, healthagent_settle: 1s}")
	if o.NoCloud {
		// The VM size, which picks the baseline, is known only with Azure.
		s.EditPolicy("checks.yaml", "skus: [{name: GB300, default: true, gpus: 4, nvlinks: 18, ib_ports: 4, fabric_manager: rack}]")
	} else {
		s.Configure(s.Azure.Config())
	}
	s.Alertmanager = StartAlertmanager(t, s.Nodemend)
	return s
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
