//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/nodemend/nodemend/test/lab"
	"github.com/nodemend/nodemend/test/site"
)

func TestTheBinaryDoesNotKnowWhereTheCheckoutIs(t *testing.T) {
	t.Parallel()
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	binary, err := os.ReadFile(site.Binary(t, "nodemend"))
	if err != nil {
		t.Fatal(err)
	}
	want(t, "it holds a path of the checkout's", bytes.Contains(binary, []byte(filepath.Join(checkout, "cmd", "nodemend", "main.go"))), false)
}

func TestTheDemoNeedsNothingButTheBinary(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	dir := t.TempDir()
	demo := exec.CommandContext(ctx, site.Binary(t, "nodemend"), "demo")
	demo.Dir, demo.Env = dir, []string{"PATH=" + dir, "TMPDIR=" + dir}
	out, err := demo.CombinedOutput()
	if err != nil {
		t.Fatalf("%v (%v)\n%s", err, ctx.Err(), out)
	}
	wantText(t, string(out), "SIMULATED", "was mended", "accepted a report", "Held back")
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("it left %v behind (%v)", left, err)
	}
}

func TestWhatInitWritesServesAndObserves(t *testing.T) {
	t.Parallel()
	slurm := lab.Start(t, lab.Options{Live: 2})
	nodemend := site.Init(t, slurm)
	nodemend.Run("policy", "test", nodemend.Path("policies"))
	nodemend.Serve()
	site.StartAlertmanager(t, nodemend).Fire(site.NewAlert("GPUXidError", node, "xid", "79"))
	nodemend.AwaitRepeats()

	wantText(t, nodemend.Run("status"), "observe", "Nodes: 2")
	wantText(t, nodemend.Run("incidents"), node, "XID79", "(observed)")
	wantText(t, nodemend.Run("explain", node), "drain not run", "replace not run")
	want(t, "the node's state", slurm.State(node), "IDLE")
	nodemend.Stop()
}
