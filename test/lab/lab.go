// Package lab gives a test a real, throw-away Slurm cluster on loopback, by way of test/slurm-lab.
// It needs root, and Slurm and munge installed. Its nodes only pretend to reboot.
package lab

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Options describes a cluster. The zero value is four live nodes.
type Options struct {
	// Live nodes have a slurmd each, run jobs and reboot.
	Live int
	// Total, if above Live, adds placeholders that can only be drained and resumed.
	Total int
	// GPUs is how many each live node has for Slurm, at most 4. Harmless devices stand in for them.
	GPUs int
	// Conf holds extra lines of slurm.conf. A key that is set here replaces the lab's own value.
	Conf []string
	// Boot is how long a reboot keeps a node off; 2 seconds if zero.
	Boot time.Duration
}

// Lab is a running cluster. Its methods fail the test that started it, so give a subtest its own
// view with [Lab.For].
type Lab struct {
	// Dir holds slurm.conf, and the daemons' logs under log.
	Dir string
	// RESTURL is where slurmrestd listens; empty unless [REST].
	RESTURL string

	t      testing.TB
	script string
}

// Node returns the name of the nth node, counted from 1. The live nodes come first.
func Node(n int) string { return fmt.Sprintf("ccw-gpu-%d", n) }

// Start starts a cluster, waits until its nodes are idle, and takes it down when the test ends.
func Start(t testing.TB, o Options) *Lab {
	t.Helper()
	live := cmp.Or(o.Live, 4)
	port := ClaimPorts(t, live+3)
	script := findScript(t)
	// t.TempDir can be too long for the path of a socket.
	dir, err := os.MkdirTemp("/tmp", "lab")
	if err != nil {
		t.Fatal(err)
	}
	l := &Lab{Dir: dir, t: t, script: script}
	l.arrangeTeardown()
	// munge wants every user to be able to reach its socket.
	if err := os.Chmod(dir, 0o755); err != nil {
		t.Fatal(err)
	}

	up := l.Command(script, "up", dir, fmt.Sprint(live), fmt.Sprint(max(live, o.Total)))
	up.Env = append(up.Env, fmt.Sprintf("SLURM_LAB_PORT=%d", port), "SLURM_LAB_CONF="+strings.Join(o.Conf, "\n"),
		fmt.Sprintf("SLURM_LAB_BOOT_S=%.3f", cmp.Or(o.Boot, 2*time.Second).Seconds()))
	if o.GPUs > 0 {
		up.Env = append(up.Env, fmt.Sprint("SLURM_LAB_GPUS=", o.GPUs))
	}
	if REST() {
		up.Env = append(up.Env, "SLURM_LAB_REST=1")
		l.RESTURL = fmt.Sprintf("http://127.0.0.1:%d", port+live+2)
	}
	if out, err := up.CombinedOutput(); err != nil {
		t.Fatalf("slurm-lab up: %v\n%s", err, out)
	}
	l.checkRelease()
	return l
}

// For returns the same cluster, with failures reported to t.
func (l *Lab) For(t testing.TB) *Lab {
	view := *l
	view.t = t
	return &view
}

// Env returns the variables that point Slurm's commands at this cluster.
func (l *Lab) Env() []string { return []string{"SLURM_CONF=" + filepath.Join(l.Dir, "slurm.conf")} }

// arrangeTeardown leaves the work to a process that waits for its input to close, so that the lab
// also goes down when the test binary times out or is killed.
func (l *Lab) arrangeTeardown() {
	l.t.Helper()
	janitor := exec.Command("sh", "-c", `read -r _; "$0" down "$1" && rm -rf "$1" || rmdir "$1"`, l.script, l.Dir)
	janitor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	lifeline, err := janitor.StdinPipe()
	if err == nil {
		err = janitor.Start()
	}
	if err != nil {
		l.t.Fatal(err)
	}
	l.t.Cleanup(func() {
		if l.t.Failed() {
			l.logControllerTail()
		}
		lifeline.Close()
		if err := janitor.Wait(); err != nil {
			l.t.Errorf("the lab in %s did not go down: %v", l.Dir, err)
		}
	})
}

func (l *Lab) logControllerTail() {
	if log, err := os.ReadFile(filepath.Join(l.Dir, "log", "ctld.log")); err == nil {
		lines := strings.Split(strings.TrimSpace(string(log)), "\n")
		l.t.Logf("slurmctld's log ends:\n%s", strings.Join(lines[max(0, len(lines)-30):], "\n"))
	}
}

func findScript(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		script := filepath.Join(dir, "test", "slurm-lab")
		if _, err := os.Stat(script); err == nil {
			return script
		}
	}
	t.Fatal("test/slurm-lab is in no folder above the working directory")
	return ""
}
