package store

import (
	"context"
	"time"

	"github.com/nodemend/nodemend/internal/store/natsd"
)

// Writes stop short of a full disk: events first, since their senders keep them, and commits last, so that
// repairs under way can be stored.
const (
	roomForEvents  = 16 << 20
	roomForCommits = natsd.MinFreeBytes
)

// purgeTakes bounds the wait for the room of purged events.
const purgeTakes = 500 * time.Millisecond

// Full says why events cannot be stored for lack of disk space, or is nil. It is always nil with outside servers.
func (s *Store) Full() error { return s.needRoom(roomForEvents) }

// makeRoom gives up the events that have been read before it lets a new one be refused. They serve only backtests.
func (s *Store) makeRoom(ctx context.Context) error {
	if s.Full() == nil {
		return nil
	}
	// A commit that waits for room holds the writer, and with it the cursor. That must not hold up the refusal.
	if s.needRoom(roomForCommits) == nil && s.makingRoom.TryLock() {
		defer s.makingRoom.Unlock()
		if err := s.trimEvents(ctx, time.Time{}, 0); err != nil {
			s.log.Warn().Err(err).Msg("the disk is full, and the events that have been read could not be removed")
		} else if s.awaitRoom() {
			s.log.Warn().Msg("the disk was full, so the events that had been read are removed; backtests reach back only to now")
		}
	}
	return s.Full()
}

// awaitRoom reports whether a purge has made room. NATS deletes the files just after it has answered.
func (s *Store) awaitRoom() bool {
	for deadline := time.Now().Add(purgeTakes); s.Full() != nil; time.Sleep(purgeTakes / 50) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func (s *Store) needRoom(bytes int) error {
	if s.Shared() {
		return nil
	}
	return s.embedded.NeedRoom(bytes)
}
