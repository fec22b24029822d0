//go:build bench

package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/nodemend/nodemend/internal/agent/wire"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/store"
	"github.com/nodemend/nodemend/responders/agent"
	"github.com/nodemend/nodemend/test/fakenode"
	"github.com/nodemend/nodemend/test/site"
)

const (
	agentSecret    = "a-secret-that-is-long-enough-for-tests"
	agentMemoryMB  = 25
	agentXids      = 100_000
	agentCallRound = 25
)

// TestAgentMemory reads the peak resident size of the built agent, after a flood of Xids and many calls.
func TestAgentMemory(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	dir, node := t.TempDir(), fakenode.H100("gpu-1")
	node.KernelLog = slices.Repeat([]string{strings.Repeat("x", 100)}, 2500)
	s, err := store.Open(ctx, store.Options{DataDir: t.TempDir(), Listen: "127.0.0.1:0", AgentSecret: agentSecret})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	write := func(name, content string) error {
		return os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)
	}
	config := fmt.Sprintf("{node: gpu-1, state_dir: state, kernel_log: kmsg, boot_settle: 0s, nats: {url: %q, credential_file: credential}, host_command: %s}",
		s.ClientURL(), site.List(fakenode.New(t, fakenode.Options{}, node).SSH()...))
	cmd := exec.CommandContext(ctx, site.Binary(t, "nodemend-agent"), "run", "--config", filepath.Join(dir, "agent.yaml"))
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := errors.Join(write("agent.yaml", config), write("credential", wire.Password(agentSecret, node.Name)), write("kmsg", ""), cmd.Start()); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	agents := agent.New(agent.Settings{Conn: s.Agents()})
	site.Eventually(t, "the agent answers", func() bool {
		_, err := agents.BootID(ctx, node.Name)
		return err == nil
	})
	started := statusMB(t, cmd.Process.Pid, "VmRSS")

	var flood strings.Builder
	for i := range agentXids {
		fmt.Fprintf(&flood, "4,%d,%d,-;NVRM: Xid (PCI:0001:00:00): %d, pid=1, name=a\n", i, i, i%100)
	}
	flood.WriteString("2,999999,999999,-;nvidia-nvswitch0: SXid (PCI:0000:00:00.0): 20034, Fatal, Link 30\n")
	if err := write("kmsg", flood.String()); err != nil {
		t.Fatal(err)
	}
	for range agentCallRound {
		var calls sync.WaitGroup
		for _, name := range []string{step.Identity, step.Xids, step.Health} {
			calls.Go(func() {
				if result := agents.Run(ctx, step.Request{Step: name, Node: node.Name, Now: time.Now()}); result.Verdict != step.Pass {
					t.Errorf("%s gave %s: %s", name, result.Verdict, result.Summary)
				}
			})
		}
		calls.Wait()
	}
	awaitAlert(ctx, t, s, "FabricManagerError")

	peak := statusMB(t, cmd.Process.Pid, "VmHWM")
	fmt.Printf("\nnodemend-agent, resident: %.1f MB once started, %.1f MB at its peak; the target is under %d\n", started, peak, agentMemoryMB)
	if peak >= agentMemoryMB {
		t.Fail()
	}
}

func awaitAlert(ctx context.Context, t *testing.T, s *store.Store, name string) {
	deliveries := make(chan store.Delivery)
	go func() { _ = s.Follow(ctx, 0, deliveries) }()
	for {
		select {
		case delivery := <-deliveries:
			if len(delivery.Events) > 0 && delivery.Events[0].Name == name {
				return
			}
		case <-ctx.Done():
			t.Fatalf("%s did not arrive", name)
		}
	}
}

func statusMB(t *testing.T, pid int, field string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), field+":")
	var kib float64
	if _, scanErr := fmt.Sscan(rest, &kib); err != nil || scanErr != nil {
		t.Fatal(errors.Join(err, scanErr))
	}
	return kib * 1024 / 1e6
}
