//go:build e2e

package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/test/mountlab"
)

func TestAWriteThatMeetsAFullDiskLosesNothingAndIsMended(t *testing.T) {
	if !mountlab.Enter(t) {
		return
	}
	dir := mountlab.Folder(t)
	mountlab.Mount(t, "small", dir, "tmpfs", 0, "size=32m")
	ctx, opts, filler := patience(t), Options{DataDir: filepath.Join(dir, "data")}, filepath.Join(dir, "filler")
	fillUp := func() {
		if err := os.WriteFile(filler, make([]byte, 32<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("filling the disk gave %v", err)
		}
	}
	s := open(t, opts)
	claim(t, s)
	must(t, s.Append(ctx, webhook("gpu-1")))
	must(t, s.Commit(ctx, []Record{record("a", "1")}, Checkpoint{}))
	next := follow(t, s, 0)

	fillUp()
	wantError(t, s.Append(ctx, webhook("refused")), "is full")
	// These go past the look at the disk, as a tool's event does, or a commit in a race for the last room.
	large := strings.Repeat("x", 64<<10)
	for _, subject := range []string{bus.SubjectExternal + "burnin", SubjectChange + "lost"} {
		brief, cancel := context.WithTimeout(ctx, 300*time.Millisecond)
		_, err := s.js.PublishMsg(brief, newMessage(subject, []byte(large)))
		if cancel(); err == nil {
			t.Fatalf("%s was acknowledged", subject)
		}
	}
	committed := make(chan error)
	go func() {
		committed <- s.Commit(ctx, []Record{record("a", "2"), record("b", "1")}, Checkpoint{Cursor: 1})
	}()

	must(t, os.Remove(filler))
	must(t, <-committed)
	must(t, s.Append(ctx, webhook("gpu-2")))
	if got := fmt.Sprint(next().Events[0].Node, " ", next().Events[0].Node); got != "gpu-1 gpu-2" {
		t.Errorf("the events are %s", got)
	}
	file := backUp(t, s)

	fillUp()
	s.Close()
	_, err := Open(ctx, opts)
	wantError(t, err, "is full")
	must(t, os.Remove(filler))
	s = open(t, opts)
	wantState(t, s, "[{a 2} {b 1}] {1 }")
	wantHistory(t, s, "a", "[1 2]")
	if events, _, err := ReadBackup(bytes.NewReader(file)); err != nil || events != 2 {
		t.Errorf("the backup has %d events, %v", events, err)
	}
}

func TestEventsThatWereReadGiveWayBeforeANewOneIsRefused(t *testing.T) {
	if !mountlab.Enter(t) {
		return
	}
	dir := mountlab.Folder(t)
	mountlab.Mount(t, "small", dir, "tmpfs", 0, "size=96m")
	ctx, s := patience(t), open(t, Options{DataDir: filepath.Join(dir, "data")})
	claim(t, s)
	const old = 60
	for range old {
		noise := make([]byte, 256<<10) // which compression cannot shrink
		_, _ = rand.Read(noise)
		must(t, s.Append(ctx, webhook(hex.EncodeToString(noise))))
	}
	var disk syscall.Statfs_t
	must(t, syscall.Statfs(dir, &disk))
	must(t, os.WriteFile(filepath.Join(dir, "filler"), make([]byte, int64(disk.Bavail)*disk.Bsize-(roomForEvents+roomForCommits)/2), 0o600))

	wantError(t, s.Append(ctx, webhook("refused")), "is full") // none has been read yet
	must(t, s.Commit(ctx, nil, Checkpoint{Cursor: old}))
	must(t, s.Append(ctx, webhook("gpu-1")))
	if got := follow(t, s, old)().Events[0].Node; got != "gpu-1" {
		t.Errorf("the next event is of %.20s", got)
	}
}
