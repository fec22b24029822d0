//go:build bench || e2e

package site

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/lists"
	"github.com/nodemend/nodemend/test/lab"
)

const incidentsExplained = 5

// Nodemend is a folder that "nodemend init" wrote, and the server that runs from it.
type Nodemend struct {
	// Process is the latest run of the server; nil before Serve.
	*Process
	// Dir holds nodemend.yaml, the tokens and policies.
	Dir string
	// URL is where the server listens, in every run.
	URL string
	// Env is the environment of the server and of each command.
	Env []string

	t testing.TB
	// program, if set, is the command line that runs an installed nodemend.
	program []string
	// elsewhere is the working directory, which is neither Dir nor in the checkout.
	elsewhere string
}

// Init runs "nodemend init" for a cluster, and changes nothing but the addresses and the way to Slurm.
func Init(t testing.TB, slurm *lab.Lab, flags ...string) *Nodemend {
	t.Helper()
	return initWith(t, nil, slurm, flags...)
}

func initWith(t testing.TB, program []string, slurm *lab.Lab, flags ...string) *Nodemend {
	t.Helper()
	n := initIn(t, t.TempDir(), program, slurm, flags...)
	if lab.REST() {
		n.useREST(slurm)
	}
	return n
}

func initIn(t testing.TB, dir string, program []string, slurm *lab.Lab, flags ...string) *Nodemend {
	t.Helper()
	address := FreeAddress(t)
	n := &Nodemend{Dir: dir, URL: "http://" + address, Env: append(os.Environ(), slurm.Env()...), t: t, program: program, elsewhere: t.TempDir()}
	n.succeed(n.Command(append([]string{"init", dir}, flags...)...))
	// The empty list keeps nodemend from any Alertmanager that the test did not start.
	n.Configure(fmt.Sprintf("{listen: %q, alertmanager: {url: []}}", address))
	return n
}

// SlurmTokenFile holds the JWT of the rest backend.
const SlurmTokenFile = "slurm.token"

func (n *Nodemend) useREST(slurm *lab.Lab) {
	n.t.Helper()
	n.WriteFile(SlurmTokenFile, slurm.Token("root", time.Hour))
	n.Configure(fmt.Sprintf("{slurm: {backend: rest, rest: {url: %q, token_file: %s}}}", slurm.RESTURL, SlurmTokenFile))
	n.Env = append(n.Env, "SLURM_CONF="+os.DevNull) // so that none of Slurm's commands works
}

// Serve starts the server, or starts it again after Stop or Kill, and waits until it is ready.
func (n *Nodemend) Serve() {
	n.t.Helper()
	p := StartProcess(n.t, n.configured("serve"), n.URL+"/-/ready")
	n.Process = p
	n.t.Cleanup(func() {
		if n.t.Failed() && p.Running() {
			n.logAccounts()
		}
	})
}

// Restart stops the server cleanly, and starts it again.
func (n *Nodemend) Restart() {
	n.t.Helper()
	n.Stop()
	n.Serve()
}

// Command prepares nodemend with just these arguments.
func (n *Nodemend) Command(args ...string) *exec.Cmd {
	n.t.Helper()
	cmd := exec.Command(Binary(n.t, "nodemend"), args...)
	if n.program != nil {
		cmd = exec.Command(n.program[0], slices.Concat(n.program[1:], args)...)
	}
	cmd.Env, cmd.Dir = n.Env, n.elsewhere
	return cmd
}

// Run runs a command of nodemend's with --config. It must succeed; its output is returned.
func (n *Nodemend) Run(args ...string) string {
	n.t.Helper()
	return n.succeed(n.configured(args...))
}

// Try is Run for a command that may fail.
func (n *Nodemend) Try(args ...string) (string, error) {
	n.t.Helper()
	out, err := n.configured(args...).CombinedOutput()
	return string(out), err
}

func (n *Nodemend) configured(args ...string) *exec.Cmd {
	cmd := n.Command(args...)
	cmd.Args = append(cmd.Args, "--config", n.Path(configFile))
	return cmd
}

func (n *Nodemend) succeed(cmd *exec.Cmd) string {
	n.t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		n.t.Fatalf("nodemend %s: %v\n%s", strings.Join(cmd.Args[1:], " "), err, out)
	}
	return string(out)
}

// logAccounts shows what an operator would read first.
func (n *Nodemend) logAccounts() {
	show := func(args ...string) {
		out, _ := n.Try(args...) // a failure is in the output
		n.t.Logf("$ nodemend %s\n%s", strings.Join(args, " "), out)
	}
	show("status")
	incidents := n.Incidents()
	waiting := slices.DeleteFunc(slices.Clone(incidents), func(incident bus.Incident) bool { return incident.State != bus.Attention })
	shown := map[string]bool{}
	for _, incident := range slices.Concat(lists.Last(waiting, incidentsExplained), lists.Last(incidents, incidentsExplained)) {
		if !shown[incident.ID] {
			shown[incident.ID] = true
			show("explain", incident.ID)
		}
	}
}
