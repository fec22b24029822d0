package examples

import (
	"os"
	"testing"

	"github.com/nodemend/nodemend/policies"
	"github.com/nodemend/nodemend/rules"
)

// The default policy's own scenarios run too: they must still pass for a site that adds the gate.
func TestCapacityGateScenariosPass(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, policies.FS); err != nil {
		t.Fatal(err)
	}
	if err := os.CopyFS(dir, os.DirFS("capacity-gate/policies")); err != nil {
		t.Fatal(err)
	}
	playScenarios(t, os.DirFS(dir), rules.Options{}, "capacity")
}
