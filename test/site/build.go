//go:build bench || e2e

package site

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

var binaries string

// Main builds the programs once, and runs the tests. Call it from TestMain. They are built with
// -trimpath and outside the checkout, so no test can pass on a file that an installation lacks.
func Main(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) (err error) {
	if binaries, err = os.MkdirTemp("", "nodemend-bin"); err != nil {
		return err
	}
	defer os.RemoveAll(binaries)
	build := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-o", binaries,
		"github.com/nodemend/nodemend/cmd/...", "github.com/nodemend/nodemend/test/lab-gpus")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	m.Run()
	return nil
}

// Binary returns the path of a program of cmd, such as nodemend.
func Binary(t testing.TB, name string) string {
	t.Helper()
	if binaries == "" {
		t.Fatal("TestMain must call site.Main")
	}
	return filepath.Join(binaries, name)
}
