package bus_test

import (
	"context"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/secret"
	"github.com/nodemend/nodemend/internal/store"
	"github.com/nodemend/nodemend/internal/store/natsd"
)

func connected(t *testing.T) (context.Context, *store.Store, *bus.Client) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	server, err := store.Open(ctx, store.Options{DataDir: t.TempDir(), Listen: "127.0.0.1:0", Clients: map[string]natsd.Client{
		"burnin": {Passwords: secret.Fixed("sesame"), Publish: true, Watch: true},
	}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	client, err := bus.Connect(server.ClientURL(), "burnin", "sesame")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return ctx, server, client
}

func TestPublishReturnsOnlyOnceAValidEventIsStored(t *testing.T) {
	ctx, server, client := connected(t)
	if err := client.Publish(ctx, bus.Event{}); err == nil || !strings.Contains(err.Error(), "name is missing") {
		t.Fatalf("an empty event gave %v", err)
	}
	event := bus.Event{At: time.Date(2031, 3, 4, 12, 0, 0, 0, time.UTC), Name: "FanStopped", Status: bus.Firing, Node: "n1"}
	if err := client.Publish(ctx, event); err != nil {
		t.Fatal(err)
	}
	deliveries := make(chan store.Delivery)
	go func() {
		_ = server.Follow(ctx, 0, deliveries)
		close(deliveries)
	}()
	if got := <-deliveries; got.Source != "external.burnin" || !reflect.DeepEqual(got.Events, []bus.Event{event}) {
		t.Fatalf("got %+v", got)
	}

	server.Close()
	brief, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
	defer cancel()
	if client.Publish(brief, event) == nil {
		t.Fatal("Publish succeeded with the server gone")
	}
}

func TestWatchGivesCommittedChangesUntilItEnds(t *testing.T) {
	for _, ending := range []string{"cancel", "close"} {
		t.Run(ending, func(t *testing.T) {
			ctx, server, client := connected(t)
			watching, cancel := context.WithCancel(ctx)
			defer cancel()
			changes, err := client.Watch(watching)
			if err != nil {
				t.Fatal(err)
			}
			if _, err := server.Claim(ctx, func(store.Record) error { return nil }); err != nil {
				t.Fatal(err)
			}
			records := []store.Record{
				{ID: "i1", Data: []byte(`{"version":1,"sequence":1,"id":"i1","state":"working"}`), Private: []byte(`{"rung":2}`)},
				{ID: "i1", Data: []byte(`{"version":1,"sequence":2,"id":"i1","state":"closed"}`)},
			}
			if err := server.Commit(ctx, records, store.Checkpoint{}); err != nil {
				t.Fatal(err)
			}
			for i, state := range []bus.State{bus.Working, bus.Closed} {
				if got := <-changes; got.ID != "i1" || got.Sequence != i+1 || got.State != state {
					t.Fatalf("change %d is %+v", i+1, got)
				}
			}
			if ending == "cancel" {
				cancel()
			} else {
				client.Close()
			}
			if _, open := <-changes; open || ctx.Err() != nil {
				t.Fatal("the watch did not end")
			}
		})
	}
}

func TestConnectTakesTheCredentialFromOptions(t *testing.T) {
	_, server, _ := connected(t)
	client, err := bus.Connect(server.ClientURL(), "burnin", "", nats.UserInfo("burnin", "sesame"))
	if err != nil {
		t.Fatal(err)
	}
	client.Close()
}

func TestConnectFailsWithoutShowingThePassword(t *testing.T) {
	_, server, _ := connected(t)
	for _, servers := range []string{server.ClientURL(), "nats://burnin:hunter2%zz@127.0.0.1:0"} {
		if _, err := bus.Connect(servers, "burnin", "hunter2"); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v", err)
		}
	}
}

func TestWatchJobsGivesRecoveriesAndWatchGivesNone(t *testing.T) {
	ctx, server, client := connected(t)
	jobs, err := client.WatchJobs(ctx)
	if err != nil {
		t.Fatal(err)
	}
	incidents, err := client.Watch(ctx)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := server.Claim(ctx, func(store.Record) error { return nil }); err != nil {
		t.Fatal(err)
	}
	records := []store.Record{
		{ID: "i1", Data: []byte(`{"version":1,"sequence":1,"id":"i1","state":"working"}`)},
		{ID: "job-7", Data: []byte(`{"version":1,"sequence":1,"id":"job-7","job":"7","state":"queued"}`)},
		{ID: "i1", Data: []byte(`{"version":1,"sequence":2,"id":"i1","state":"closed"}`)},
	}
	if err := server.Commit(ctx, records, store.Checkpoint{}); err != nil {
		t.Fatal(err)
	}
	if got := <-jobs; got.Job != "7" || got.Sequence != 1 || got.State != bus.JobQueued {
		t.Errorf("the job's change is %+v", got)
	}
	if first, second := <-incidents, <-incidents; first.ID != "i1" || second.State != bus.Closed {
		t.Errorf("the incident's changes are %+v and %+v", first, second)
	}
}
