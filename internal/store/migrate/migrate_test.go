package migrate_test

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/store"
	"github.com/nodemend/nodemend/internal/store/backup"
	"github.com/nodemend/nodemend/internal/store/migrate"
)

// Each folder of testdata is the data_dir and the backup that the commit of its name left in the upgrade test
// of test/e2e: eight incidents, a pause, and the consumer "tickets", which has read 20 changes. Never write
// them again: users have such stores. The second has tallies and a witness.
var writers = []string{"1f1aa6f", "1c3d37f"}

const (
	incidents  = 8
	smallBatch = 6
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got the error %v; want one with %q", err, words)
	}
}

func embedded(t *testing.T, writer string) store.Options {
	archive, err := zip.OpenReader(filepath.Join("testdata", writer, "data_dir.zip"))
	must(t, err)
	defer archive.Close()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, archive))
	return store.Options{DataDir: dir}
}

// outside serves the same files from a NATS server of its own.
func outside(t *testing.T, writer string) store.Options {
	config := &server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: embedded(t, writer).DataDir, NoSigs: true}
	must(t, config.ProcessConfigString("accounts: {NODEMEND: {jetstream: enabled, users: [{user: nodemend}]}}, no_auth_user: nodemend"))
	s, err := server.NewServer(config)
	must(t, err)
	s.Start()
	t.Cleanup(func() {
		s.Shutdown()
		s.WaitForShutdown()
	})
	if !s.ReadyForConnections(time.Minute) {
		t.Fatal("the NATS server did not start")
	}
	return store.Options{URL: s.ClientURL()}
}

func open(t *testing.T, opts store.Options) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), opts)
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

func jetStream(t *testing.T, s *store.Store) jetstream.JetStream {
	js, err := jetstream.New(s.Peers())
	must(t, err)
	return js
}

func noBackup(context.Context) error { return nil }

func migrated(t *testing.T, opts store.Options) *store.Store {
	t.Helper()
	s := open(t, opts)
	must(t, migrate.Store(t.Context(), s, noBackup, zerolog.Nop()))
	return s
}

// state is what the core is restored from.
type state struct {
	records    []store.Record
	checkpoint store.Checkpoint
}

func claim(t *testing.T, s *store.Store) state {
	t.Helper()
	var incidents, machines []store.Record
	checkpoint, err := s.Claim(t.Context(), func(r store.Record) error {
		if r.Machine {
			machines = append(machines, r)
		} else {
			incidents = append(incidents, r)
		}
		return nil
	})
	must(t, err)
	return state{append(incidents, machines...), checkpoint}
}

// dump sorts a store's messages into the records, and those that a migration must not touch.
func dump(t *testing.T, s *store.Store) (records int, untouched []store.Message) {
	t.Helper()
	_, err := s.Dump(t.Context(), func(m store.Message) error {
		switch {
		case strings.HasPrefix(m.Subject, store.SubjectRecord):
			records++
		case strings.HasPrefix(m.Subject, store.SubjectChange), m.Stream != store.StreamState && len(m.Data) > 0:
			untouched = append(untouched, m)
		}
		return nil
	})
	must(t, err)
	return records, untouched
}

func follower(t *testing.T, s *store.Store) string {
	t.Helper()
	consumer, err := jetStream(t, s).Consumer(t.Context(), store.StreamState, "tickets")
	must(t, err)
	info := consumer.CachedInfo()
	return fmt.Sprintf("%d read, up to message %d, and %d to come", info.AckFloor.Consumer, info.AckFloor.Stream, info.NumPending)
}

func TestAMigrationKeepsEverythingAndPublishesNothing(t *testing.T) {
	t.Parallel()
	for _, writer := range writers {
		s := open(t, embedded(t, writer))
		_, err := s.Claim(t.Context(), nil)
		wantError(t, err, "has not been migrated")
		must(t, s.AppendJournal(t.Context(), []byte("a page"))) // its own pages expire after 35 days
		_, before := dump(t, s)
		position := follower(t, s)
		published, err := s.Peers().SubscribeSync(bus.SubjectIncident + ">")
		must(t, err)

		must(t, migrate.Store(t.Context(), s, noBackup, zerolog.Nop()))
		got := claim(t, s)
		if records, after := dump(t, s); records != incidents || !reflect.DeepEqual(after, before) {
			t.Errorf("%s: %d records were made, and the changes, events or journal differ", writer, records)
		}
		if now := follower(t, s); now != position || !strings.HasPrefix(now, "20 read") {
			t.Errorf("%s: the follower has %s; it had %s", writer, now, position)
		}
		if count, _, _ := published.Pending(); count > 0 {
			t.Errorf("%s: %d changes were published again", writer, count)
		}
		if got.checkpoint.Loss != (store.Loss{}) || !bytes.Contains(got.checkpoint.Data, []byte("recabling")) || len(got.records) != 2*incidents {
			t.Errorf("%s: %d records, and the checkpoint %+v", writer, len(got.records), got.checkpoint)
		}
		wantLatestVersions(t, s, got.records[:incidents])
	}
}

// wantLatestVersions checks that the core can read each record, and that it has its incident's last change.
func wantLatestVersions(t *testing.T, s *store.Store, records []store.Record) {
	t.Helper()
	for _, r := range records {
		_, err := core.NewDecoder().Decode(r.Data, r.Private)
		must(t, err)
		versions, err := s.History(t.Context(), r.ID)
		must(t, err)
		var got, want map[string]any
		must(t, errors.Join(json.Unmarshal(r.Data, &got), json.Unmarshal(versions[len(versions)-1], &want)))
		delete(want, "private")
		if !reflect.DeepEqual(got, want) {
			t.Errorf("the record has %v; want %v", got, want)
		}
	}
}

// cutOff runs so many steps of a migration, and returns the rest.
func cutOff(t *testing.T, s *store.Store, steps int, backUp func(context.Context) error) (rest []func(context.Context) error) {
	t.Helper()
	plan, err := migrate.Plan(t.Context(), s, backUp, smallBatch, zerolog.Nop())
	must(t, err)
	for i, step := range plan {
		if i < steps {
			must(t, step(t.Context()))
		} else {
			rest = append(rest, step)
		}
	}
	return rest
}

func TestAMigrationSurvivesACrashAfterEachStep(t *testing.T) {
	t.Parallel()
	for _, writer := range writers {
		whole := migrated(t, embedded(t, writer))
		want, position := claim(t, whole), follower(t, whole)
		steps := len(cutOff(t, open(t, embedded(t, writer)), 0, noBackup))
		for name, start := range map[string]func(*testing.T, string) store.Options{"embedded": embedded, "outside": outside} {
			for done := range steps + 1 {
				t.Run(fmt.Sprint(writer, "/", name, "/", done), func(t *testing.T) {
					t.Parallel()
					opts := start(t, writer)
					s := open(t, opts)
					var file bytes.Buffer
					backUp := func(ctx context.Context) error {
						file.Reset()
						return backup.Write(ctx, s, &file)
					}
					cutOff(t, s, done, backUp)
					s.Close()

					s = open(t, opts)
					must(t, migrate.Store(t.Context(), s, backUp, zerolog.Nop()))
					wantMigrated(t, s, want, position)
					if restored := claim(t, restore(t, file.Bytes())); !reflect.DeepEqual(restored, want) {
						t.Error("the backup is not the store from before the migration")
					}
				})
			}
		}
	}
}

func wantMigrated(t *testing.T, s *store.Store, want state, position string) {
	t.Helper()
	if got := claim(t, s); !reflect.DeepEqual(got, want) {
		t.Errorf("it has %d records and %+v; want %d and %+v", len(got.records), got.checkpoint, len(want.records), want.checkpoint)
	}
	if records, _ := dump(t, s); records != incidents || follower(t, s) != position {
		t.Errorf("%d records were written, and the follower has %s", records, follower(t, s))
	}
	stream, err := jetStream(t, s).Stream(t.Context(), store.StreamState)
	must(t, err)
	if format := stream.CachedInfo().Config.Metadata["nodemend_format"]; format != "2" {
		t.Errorf("STATE is marked as format %s", format)
	}
}

func TestAReplicaThatStallsInAMigrationIsFenced(t *testing.T) {
	t.Parallel()
	whole := migrated(t, embedded(t, writers[0]))
	want, position := claim(t, whole), follower(t, whole)
	for done := range len(cutOff(t, open(t, embedded(t, writers[0])), 0, noBackup)) {
		opts := outside(t, writers[0])
		stalled := open(t, opts)
		rest := cutOff(t, stalled, done, noBackup)
		migrated(t, opts)
		var err error
		for i := 0; i < len(rest) && err == nil; i++ {
			err = rest[i](t.Context())
		}
		if !errors.Is(err, store.ErrFenced) {
			t.Errorf("after %d steps it went on, and got %v", done, err)
		}
		wantMigrated(t, migrated(t, opts), want, position)
	}
}

func TestAMigrationThatCannotBeginChangesNothing(t *testing.T) {
	t.Parallel()
	s := open(t, embedded(t, writers[0]))
	wantFormat1 := func() {
		t.Helper()
		must(t, backup.Write(t.Context(), s, io.Discard)) // which refuses any message of format 2
		claim, err := lastMessage(t, s, "nodemend.state.claim")
		if err != nil || claim.Header.Get("Nodemend-Format") != "1" {
			t.Errorf("the last claim is %+v, %v", claim, err)
		}
	}
	full := func(context.Context) error { return errors.New("no space left") }
	wantError(t, migrate.Store(t.Context(), s, full, zerolog.Nop()), "no space left")
	wantFormat1()

	header := nats.Header{"Nodemend-Format": {"1"}, "Nodemend-Cursor": {"1"}}
	_, err := jetStream(t, s).PublishMsg(t.Context(), &nats.Msg{Subject: store.SubjectChange + "odd", Header: header, Data: []byte(`{"id": "odd"}`)})
	must(t, err)
	wantError(t, migrate.Store(t.Context(), s, noBackup, zerolog.Nop()), "(nodemend.state.incident.odd) cannot be converted")
	wantFormat1()
}

func lastMessage(t *testing.T, s *store.Store, subject string) (*jetstream.RawStreamMsg, error) {
	stream, err := jetStream(t, s).Stream(t.Context(), store.StreamState)
	must(t, err)
	return stream.GetLastMsgForSubject(t.Context(), subject)
}

func TestAStoreInMidMigrationIsNotBackedUp(t *testing.T) {
	t.Parallel()
	opts := embedded(t, writers[0])
	s := open(t, opts)
	cutOff(t, s, 4, noBackup)
	s.Close()
	wantError(t, backup.WriteOffline(t.Context(), opts, io.Discard), "start nodemend, which finishes it")
}

func stateDir(opts store.Options) string {
	return filepath.Join(opts.DataDir, server.JetStreamStoreDir, "NODEMEND", "streams", store.StreamState)
}

func TestALossFromBeforeAMigrationIsRecordedOnce(t *testing.T) {
	t.Parallel()
	for done := range 5 {
		opts := embedded(t, writers[1])
		must(t, os.Truncate(filepath.Join(stateDir(opts), "msgs", "1.blk"), 200<<10))
		s := open(t, opts)
		cutOff(t, s, done, noBackup)
		s.Close()
		checkpoint := claim(t, migrated(t, opts)).checkpoint
		losses, err := core.StoredLosses(checkpoint.Data, time.Now())
		if err != nil || len(losses) != 1 || !losses[0].State || checkpoint.Loss != (store.Loss{}) {
			t.Errorf("after a crash at step %d, the notes have %+v (%v), and the store has the loss %+v", done, losses, err, checkpoint.Loss)
		}
	}
}

// NATS forgets a stream whose settings it cannot read, and nodemend creates it again over its old messages.
func TestAStoreWithDamagedSettingsIsStillMigrated(t *testing.T) {
	t.Parallel()
	opts := embedded(t, writers[0])
	must(t, os.WriteFile(filepath.Join(stateDir(opts), server.JetStreamMetaFile), []byte("x"), 0o600))
	if got, want := claim(t, migrated(t, opts)), claim(t, migrated(t, embedded(t, writers[0]))); !reflect.DeepEqual(got, want) {
		t.Errorf("it has %d records; want %d", len(got.records), len(want.records))
	}
}

func restore(t *testing.T, file []byte) *store.Store {
	t.Helper()
	opts := store.Options{DataDir: t.TempDir()}
	_, err := backup.Restore(t.Context(), opts, bytes.NewReader(file), nil)
	must(t, err)
	return open(t, opts)
}

func isPage(m store.Message) bool { return m.Stream == "NODEMEND_JOURNAL" }

func TestARestoreGivesFormat2WithNoPrivateStateInAnyChange(t *testing.T) {
	t.Parallel()
	for _, writer := range writers {
		inPlace := migrated(t, embedded(t, writer))
		want := claim(t, inPlace)
		_, wantMessages := dump(t, inPlace)
		wantMessages = slices.DeleteFunc(wantMessages, isPage) // they expire after 35 days, though not in a backup
		format1, err := os.ReadFile(filepath.Join("testdata", writer, "backup.gz"))
		must(t, err)
		var format2 bytes.Buffer
		must(t, backup.Write(t.Context(), inPlace, &format2))

		for _, file := range [][]byte{format1, format2.Bytes()} {
			s := restore(t, file)
			if got := claim(t, s); !reflect.DeepEqual(got, want) {
				t.Errorf("%s: it has %d records and %+v", writer, len(got.records), got.checkpoint)
			}
			wantLatestVersions(t, s, want.records[:incidents])
			_, messages := dump(t, s)
			if bytes.Equal(file, format1) && !slices.ContainsFunc(messages, isPage) {
				t.Errorf("%s: the journal is gone", writer)
			}
			if messages = slices.DeleteFunc(messages, isPage); len(messages) != len(wantMessages) {
				t.Errorf("%s: %d changes and events; want %d", writer, len(messages), len(wantMessages))
			}
			for _, m := range messages {
				if bytes.Contains(m.Data, []byte(`"private"`)) {
					t.Fatalf("%s: %s has private state", writer, m.Subject)
				}
			}
		}
	}
}
