package node

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nodemend/nodemend/internal/probe"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/test/fakenode"
	"github.com/nodemend/nodemend/test/lab"
)

func TestRebootSaysWhetherItBegan(t *testing.T) {
	for _, c := range []struct {
		name     string
		edit     func(*fakenode.Node)
		want     step.Progress
		rebooted bool
	}{
		{"accepted", func(*fakenode.Node) {}, step.Done, true},
		{"connection cut", func(n *fakenode.Node) { n.CutAt = "reboot" }, step.Maybe, true},
		{"unreachable looks the same", func(n *fakenode.Node) { n.Connection = fakenode.Unreachable }, step.Maybe, false},
		{"killed", func(n *fakenode.Node) { n.Replies = map[string]fakenode.Reply{"reboot": {Exit: 143}} }, step.Maybe, false},
		{"no sudo", func(n *fakenode.Node) { n.NoSudo = true }, step.NotYet, false},
		{"not installed", func(n *fakenode.Node) { n.Missing = []string{"reboot"} }, step.NotYet, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			nodes := fakenode.New(t, fakenode.Options{}, fakenode.GB300("n1"))
			r := New(Settings{SSH: nodes.SSH()})
			before, err := r.BootID(t.Context(), "n1")
			if err != nil {
				t.Fatal(err)
			}
			nodes.Change("n1", c.edit)
			progress, evidence, err := r.Reboot(t.Context(), "n1")
			if progress != c.want || (err != nil) != (c.want == step.NotYet) || evidence.Command != "sudo reboot" {
				t.Errorf("got %q, %+v, %v; want %q", progress, evidence, err, c.want)
			}
			if rebooted := nodes.Node("n1").BootID() != before; rebooted != c.rebooted {
				t.Errorf("rebooted: %t", rebooted)
			}
		})
	}
}

func TestRebootStartsTheFakesHook(t *testing.T) {
	dir := t.TempDir()
	nodes := fakenode.New(t, fakenode.Options{RebootHook: []string{"sh", "-c", `: >"$0/$1"`, dir}}, fakenode.GB300("n1"))
	if progress, _, err := New(Settings{SSH: nodes.SSH()}).Reboot(t.Context(), "n1"); progress != step.Done {
		t.Fatal(progress, err)
	}
	lab.Eventually(t, 10*time.Second, "the hook runs", func() bool {
		_, err := os.Stat(filepath.Join(dir, "n1"))
		return err == nil
	})
}

func TestANameThatIsNotOneNodeNeverReachesSSH(t *testing.T) {
	called := filepath.Join(t.TempDir(), "called")
	r := New(Settings{SSH: []string{"sh", "-c", `: >"$0"`, called}})
	for _, name := range []string{"", "ALL", "-oProxyCommand=x", "a b", "a,b", "gpu-[1-2]", "root@a", "a\n", "a'"} {
		if result := r.Run(t.Context(), step.Request{Step: step.Identity, Node: name}); !result.Permanent {
			t.Errorf("%q: %+v", name, result)
		}
		if progress, _, err := r.Reboot(t.Context(), name); progress != step.NotYet || err == nil {
			t.Errorf("%q: the reboot gave %q, %v", name, progress, err)
		}
	}
	if _, err := os.Stat(called); err == nil {
		t.Error("ssh was called")
	}
}

func TestAMissingSSHIsPermanent(t *testing.T) {
	r := New(Settings{SSH: []string{filepath.Join(t.TempDir(), "ssh")}})
	if result := r.Run(t.Context(), step.Request{Step: step.Xids, Node: "n1"}); !result.Permanent || result.Unreachable {
		t.Errorf("got %+v", result)
	}
}

func TestASilentNodeIsUnreachableAndNoFault(t *testing.T) {
	n := fakenode.GB300("n1")
	n.Connection = fakenode.Silent
	r := New(Settings{SSH: fakenode.New(t, fakenode.Options{}, n).SSH()})
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if result := r.Run(ctx, step.Request{Step: step.GPUCount, Node: "n1"}); result.Verdict != step.Unknown || !result.Unreachable {
		t.Errorf("got %+v", result)
	}
}

func TestStoppingIsNotTheNodesSilence(t *testing.T) {
	r := New(Settings{SSH: fakenode.New(t, fakenode.Options{}, fakenode.GB300("n1")).SSH()})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := r.BootID(ctx, "n1"); !errors.Is(err, context.Canceled) || errors.Is(err, probe.ErrUnreachable) {
		t.Errorf("got %v", err)
	}
}
