//go:build e2e

package fakenode_test

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/responders/node"
	"github.com/nodemend/nodemend/test/fakenode"
	"github.com/nodemend/nodemend/test/lab"
)

func TestARebootThroughTheLabCountsOnceAndTakesTheNodeAway(t *testing.T) {
	slurm, name := lab.Start(t, lab.Options{Live: 1}), lab.Node(1)
	hook := []string{filepath.Join(slurm.Dir, "slurm-lab"), "bounce", slurm.Dir}
	nodes := fakenode.New(t, fakenode.Options{Lab: slurm.Dir, RebootHook: hook}, fakenode.GB300(name))
	transport := node.New(node.Settings{SSH: nodes.StartSSHD()})
	before := nodes.Node(name).BootID()

	if progress, _, err := transport.Reboot(t.Context(), name); progress != step.Done {
		t.Fatal(progress, err)
	}
	lab.Eventually(t, 30*time.Second, "the node goes away", func() bool {
		_, err := transport.BootID(t.Context(), name)
		return err != nil
	})
	lab.Eventually(t, 30*time.Second, "the node is back with a new boot id", func() bool {
		id, err := transport.BootID(t.Context(), name)
		return err == nil && id != before
	})
	if changes := nodes.Node(name).Changes; !slices.Equal(changes, []string{"reboot"}) || slurm.Reboots(name) != 1 {
		t.Errorf("the changes are %q, with %d bounces", changes, slurm.Reboots(name))
	}
}
