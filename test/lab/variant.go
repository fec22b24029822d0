package lab

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// REST reports whether this run of the tests is of the rest backend. Each lab then has a slurmrestd.
func REST() bool { return os.Getenv("NODEMEND_E2E_BACKEND") == "rest" }

// Release returns the version of the Slurm that is first on PATH, such as 24.11.5. Versions compare as text.
func Release(t testing.TB) string {
	t.Helper()
	// Unlike scontrol, slurmd looks for no configuration first, and so for no controller in DNS.
	out, err := exec.Command("sh", "-c", "PATH=$PATH:/usr/sbin slurmd -V").Output()
	if err != nil {
		t.Fatalf("slurmd -V: %v", err)
	}
	_, release, _ := strings.Cut(strings.TrimSpace(string(out)), " ")
	return release
}

// Release returns the cluster's version.
func (l *Lab) Release() string {
	l.t.Helper()
	return Release(l.t)
}

// checkRelease keeps a run that is meant for one release from passing on an earlier one. PATH chooses it.
func (l *Lab) checkRelease() {
	l.t.Helper()
	if want := os.Getenv("NODEMEND_E2E_RELEASE"); l.Release() < want {
		l.t.Fatalf("this run is for Slurm %s or later, and PATH leads to %s", want, l.Release())
	}
}

// Token returns a JWT for slurmrestd as "scontrol token" prints it.
func (l *Lab) Token(user string, life time.Duration) string {
	l.t.Helper()
	return l.Run("scontrol", "token", "username="+user, fmt.Sprintf("lifespan=%.0f", life.Seconds()))
}
