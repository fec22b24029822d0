package controller

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/controller/view"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/sim"
	"github.com/nodemend/nodemend/internal/store"
	"github.com/nodemend/nodemend/internal/store/backup"
	"github.com/nodemend/nodemend/internal/store/migrate"
	"github.com/nodemend/nodemend/policies"
	"github.com/nodemend/nodemend/rules"
)

// testdata/format1 is the data_dir and the backup of a real run, and what explain said in it. Never write
// it again: users have such stores. ccw-gpu-1 was mended (incident 1) and has an unread alert, 4 is drained
// by hand (2), 3 is paused and its incident cancelled (3), 2 is reported (4), and 5 is silenced.
var (
	format1End     = time.Date(2026, 12, 25, 20, 9, 0, 0, time.UTC)
	cancelledAlert = bus.Event{
		At: time.Date(2026, 12, 25, 20, 8, 36, 475663755, time.UTC), Name: "NodeUnhealthy", Status: bus.Firing,
		Labels: map[string]string{"alertname": "NodeUnhealthy", "node": "ccw-gpu-3"},
	}
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func format1Files(t *testing.T) string {
	archive, err := zip.OpenReader("testdata/format1/data_dir.zip")
	must(t, err)
	defer archive.Close()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, archive))
	return dir
}

func format1Restored(t *testing.T) string {
	file, err := os.ReadFile("testdata/format1/backup.gz")
	must(t, err)
	dir := t.TempDir()
	_, err = backup.Restore(t.Context(), store.Options{DataDir: dir}, bytes.NewReader(file), nil)
	must(t, err)
	return dir
}

// fiveNodes shows the stored cluster with every node in service.
type fiveNodes struct{ cluster.Scheduler }

func (s fiveNodes) Poll(ctx context.Context) (cluster.Snapshot, error) {
	snapshot, err := s.Scheduler.Poll(ctx)
	for i := range snapshot.Nodes {
		snapshot.Nodes[i].Name = "ccw-" + snapshot.Nodes[i].Name
	}
	return snapshot, err
}

// takeUp opens the store under a clock that stands still, for a controller whose calls go nowhere.
func takeUp(t *testing.T, dir string, now time.Time) (*Controller, *store.Store) {
	policy, err := rules.Load(policies.FS, rules.Options{})
	must(t, err)
	s, err := store.Open(t.Context(), store.Options{DataDir: dir})
	must(t, err)
	t.Cleanup(s.Close)
	must(t, migrate.Store(t.Context(), s, func(context.Context) error { return nil }, zerolog.Nop()))
	e := sim.New(sim.Settings{Nodes: 5}, time.Now).Executor(policy.Steps(), time.Hour)
	e.Slurm = fiveNodes{e.Slurm}
	c, err := New(t.Context(), Options{
		Store: s, Executor: e, Policy: policy, Poll: time.Hour, Now: func() time.Time { return now }, Dispatcher: &heldCalls{},
		Settings: core.Settings{Enforce: true, NodeLabels: cluster.DefaultNodeLabels()},
	})
	must(t, err)
	return c, s
}

// readOn gives the controller a poll, and then the events that it has not read.
func readOn(t *testing.T, c *Controller, s *store.Store) (unread []store.Delivery) {
	snapshot, err := c.Executor.Slurm.Poll(t.Context())
	must(t, err)
	snapshot.Began = c.Now()
	takeTurn(t, c, nil, core.Poll{Snapshot: snapshot})
	must(t, s.ReadEvents(t.Context(), ^uint64(0), func(d store.Delivery) error {
		if d.Sequence > c.Loop.Cursor() {
			unread = append(unread, d)
		}
		return nil
	}))
	takeTurn(t, c, unread)
	return unread
}

// strictly fails on a field that was renamed, which would be lost.
func strictly[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	must(t, decoder.Decode(&value))
	return value
}

func strictRecord(t *testing.T, stored store.Record) core.Record {
	t.Helper()
	record := strictly[core.Record](t, fmt.Appendf(nil, `{"private": %s}`, stored.Private))
	record.Change = strictly[bus.Change](t, stored.Data)
	return record
}

func wantIncidents(t *testing.T, c *Controller, want string) {
	t.Helper()
	var got []string
	for _, incident := range listed(c.View, view.Query{State: "all", Limit: 99}) {
		got = append(got, incident.ID[len("20060102-"):]+" on "+incident.Node)
	}
	if fmt.Sprint(got) != want {
		t.Errorf("the incidents are %s; want %s", got, want)
	}
}

func TestAStoreOfFormat1OpensWhole(t *testing.T) {
	t.Parallel()
	said, err := os.ReadFile("testdata/format1/accounts.json")
	must(t, err)
	for name, unpack := range map[string]func(*testing.T) string{"its files": format1Files, "its backup": format1Restored} {
		t.Run(name, func(t *testing.T) {
			c, s := takeUp(t, unpack(t), format1End)
			for _, want := range strictly[[]view.Account](t, said) {
				if got, err := c.Explain(t.Context(), want.ID); err != nil || !reflect.DeepEqual(got.Timeline, want.Timeline) || got.State != want.State ||
					got.Report != want.Report || !reflect.DeepEqual(got.Identity, want.Identity) || !reflect.DeepEqual(got.Faults, want.Faults) {
					t.Errorf("explain gives %+v, %v; want %+v", got, err, want)
				}
			}
			status := c.Status()
			if len(status.Losses) > 0 || status.Pause.Reason != "maintenance" || status.Pauses[0].Nodes != "ccw-gpu-3" {
				t.Errorf("the status is %+v", status.Summary)
			}
			if unread := readOn(t, c, s); len(unread) != 1 {
				t.Errorf("unread: %+v", unread)
			}
			wantIncidents(t, c, "[1 on ccw-gpu-1 2 on ccw-gpu-4 3 on ccw-gpu-3 4 on ccw-gpu-2 5 on ccw-gpu-1]")

			identified := 0
			checkpoint, err := s.Claim(t.Context(), func(r store.Record) error {
				if !r.Machine {
					strictRecord(t, r)
				} else if len(strictly[core.Machine](t, r.Data).Identity.GPUs) == 4 {
					identified++
				}
				return nil
			})
			must(t, err)
			if notes := strictly[core.Notes](t, checkpoint.Data); identified != 5 || notes.Silences[0].Comment != "cabling work" {
				t.Errorf("%d machines are known, and the notes are %+v", identified, notes)
			}
		})
	}
}

// dropAt runs retention in one life of nodemend, and gives the controller of the next.
func dropAt(t *testing.T, dir string, days int, retention time.Duration) (*Controller, *store.Store) {
	now := format1End.AddDate(0, 0, days)
	c, s := takeUp(t, dir, now)
	c.Executor.Slurm = awaySlurm{} // so that the open incidents stay open, and the event unread
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = c.Run(ctx) }) // it ends with ctx's error
	_, err := c.DropExpired(ctx, retention, s.Drop)
	stop()
	running.Wait()
	s.Close()
	must(t, err)
	next, s := takeUp(t, dir, now)
	all := view.Query{State: "all", Members: true, Limit: 99}
	if kept, stored := len(listed(c.View, all)), len(listed(next.View, all)); kept != stored {
		t.Errorf("%d incidents stayed in memory, and %d in the store", kept, stored)
	}
	return next, s
}

type awaySlurm struct{ cluster.Scheduler }

func (awaySlurm) Poll(context.Context) (cluster.Snapshot, error) {
	return cluster.Snapshot{}, errors.New("away")
}

func TestRetentionDropsOnlyWhatNoDecisionNeeds(t *testing.T) {
	t.Parallel()
	const day = 24 * time.Hour
	dir := format1Files(t)
	for _, pass := range []struct {
		days      int
		retention time.Duration
		left      string
	}{
		{29, time.Hour, "[1 on ccw-gpu-1 2 on ccw-gpu-4 3 on ccw-gpu-3 4 on ccw-gpu-2]"}, // a limit's window
		{89, 90 * day, "[1 on ccw-gpu-1 2 on ccw-gpu-4 3 on ccw-gpu-3 4 on ccw-gpu-2]"},
		{364, 90 * day, "[1 on ccw-gpu-1 2 on ccw-gpu-4 4 on ccw-gpu-2]"}, // the hardware's history
		{366, 90 * day, "[2 on ccw-gpu-4 4 on ccw-gpu-2]"},
	} {
		c, s := dropAt(t, dir, pass.days, pass.retention)
		wantIncidents(t, c, pass.left)
		s.Close()
	}

	c, s := takeUp(t, dir, format1End.AddDate(0, 0, 366))
	must(t, s.Append(t.Context(), store.Delivery{Source: "alertmanager", Events: []bus.Event{cancelledAlert}}))
	if unread := readOn(t, c, s); len(unread) != 2 {
		t.Errorf("unread: %+v", unread)
	}
	wantIncidents(t, c, "[2 on ccw-gpu-4 4 on ccw-gpu-2 5 on ccw-gpu-1]")
	anew := cancelledAlert
	anew.At = c.Now()
	must(t, s.Append(t.Context(), store.Delivery{Source: "alertmanager", Events: []bus.Event{anew}}))
	readOn(t, c, s)
	wantIncidents(t, c, "[2 on ccw-gpu-4 4 on ccw-gpu-2 5 on ccw-gpu-1 6 on ccw-gpu-3]")
	takeTurn(t, c, nil, core.Order{Verb: core.OrderCancel, Nodes: []string{"ccw-gpu-1", "ccw-gpu-3"}})
	s.Close()

	c, _ = dropAt(t, dir, 999, 90*day)
	wantIncidents(t, c, "[2 on ccw-gpu-4 4 on ccw-gpu-2 6 on ccw-gpu-3]") // the count goes on from the last
}
