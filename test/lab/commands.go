package lab

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"time"
)

// Command prepares a program to run against this cluster. Slurm prints times as epoch seconds.
func (l *Lab) Command(argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = append(append(os.Environ(), "SLURM_TIME_FORMAT=%s"), l.Env()...)
	cmd.Dir = l.Dir
	return cmd
}

// Run runs a command that must succeed, and returns its standard output, trimmed.
func (l *Lab) Run(argv ...string) string {
	l.t.Helper()
	var stderr bytes.Buffer
	cmd := l.Command(argv...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		l.t.Fatalf("%s: %v\n%s%s", strings.Join(argv, " "), err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// State returns a node's state with all its flags, such as IDLE+DRAIN.
func (l *Lab) State(node string) string {
	l.t.Helper()
	return strings.ToUpper(l.sinfo(node, "StateComplete:0"))
}

// Reason returns the first line of a node's reason; empty if it has none.
func (l *Lab) Reason(node string) string {
	l.t.Helper()
	if reason := l.sinfo(node, "Reason:0"); reason != "none" {
		return reason
	}
	return ""
}

func (l *Lab) sinfo(node, field string) string {
	l.t.Helper()
	first, _, _ := strings.Cut(l.Run("sinfo", "--all", "-h", "-N", "-n", node, "-O", field), "\n")
	return first
}

// Submit queues a shell script for a node, with any further options of sbatch, and returns the job's id.
func (l *Lab) Submit(node, script string, options ...string) string {
	l.t.Helper()
	return l.Run(append([]string{"sbatch", "--parsable", "-w", node, "-o", "/dev/null", "--wrap", script}, options...)...)
}

// StartJob is Submit, and waits until the job runs.
func (l *Lab) StartJob(node, script string, options ...string) string {
	l.t.Helper()
	id := l.Submit(node, script, options...)
	Eventually(l.t, 30*time.Second, "job "+id+" runs", func() bool { return l.JobState(id) == "RUNNING" })
	return id
}

// JobState returns a job's state, such as PENDING, RUNNING or COMPLETED.
func (l *Lab) JobState(id string) string {
	l.t.Helper()
	return l.Run("squeue", "-h", "-t", "all", "-j", id, "-o", "%T")
}
