//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/test/fakenode"
	"github.com/nodemend/nodemend/test/site"
)

func TestAToolsEventTakesTheSamePathAndItsChangesComeBack(t *testing.T) {
	t.Parallel()
	s, address := site.New(t, site.Options{}), site.FreeAddress(t)
	s.WriteFile("burnin.password", "right\n")
	s.Configure(fmt.Sprintf("nats: {listen: %q, clients: {burnin: {password_file: burnin.password}}}", address))
	s.Serve()
	if stranger, err := bus.Connect("nats://"+address, "burnin", "wrong"); err == nil {
		stranger.Close()
		t.Error("a wrong password was let in")
	}
	tool, err := bus.Connect("nats://"+address, "burnin", "right")
	if err != nil {
		t.Fatal(err)
	}
	defer tool.Close()
	ctx, cancel := context.WithTimeout(t.Context(), site.Patience)
	defer cancel()
	changes, err := tool.Watch(ctx)
	if err != nil {
		t.Fatal(err)
	}

	setPort(s, fakenode.PortDownUntilSetUp)
	if err := tool.Publish(ctx, bus.Event{At: time.Now(), Name: "IBPortDown", Status: bus.Firing, Node: node}); err != nil {
		t.Fatal(err)
	}
	var timeline []bus.Entry
	sequence := 0
	for change := range changes {
		sequence++
		want(t, "the change's sequence", change.Sequence, sequence)
		if timeline = append(timeline, change.Entries...); change.State == bus.Closed {
			break
		}
	}

	awaitMended(t, s)
	wantChanges(t, s, linkUp)
	wantText(t, s.Run("explain", node), "burnin")
	if stored := s.Account(node).Timeline; !slices.EqualFunc(timeline, stored, func(a, b bus.Entry) bool { return a.Text == b.Text }) {
		t.Errorf("the changes told %d entries, which are not the timeline's %d", len(timeline), len(stored))
	}
}

func TestAnOutsideNATSHoldsAllTheState(t *testing.T) {
	t.Parallel()
	outside, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoSigs: true})
	if err != nil {
		t.Fatal(err)
	}
	outside.Start()
	t.Cleanup(func() {
		outside.Shutdown()
		outside.WaitForShutdown()
	})
	if !outside.ReadyForConnections(site.Patience) {
		t.Fatal("the NATS server did not start")
	}
	s := site.New(t, site.Options{})
	s.Configure(fmt.Sprintf("nats: {url: %q}", outside.ClientURL()))
	s.Serve()
	job := s.Slurm.StartJob(node, "sleep 600")
	breakPort(s, fakenode.PortDownUntilReboot)
	s.Await(node, bus.Waiting, "job")

	s.Kill()
	s.Configure("data_dir: as-on-another-machine")
	s.Serve()
	s.Slurm.Run("scancel", job)
	awaitMended(t, s)
	wantChanges(t, s, linkUp, reboot)
	want(t, "incidents", len(s.Incidents()), 1)

	outside.Shutdown()
	site.Eventually(t, "status says that NATS is away", func() bool { return strings.Contains(s.Run("status"), "nats is away") })
}
