package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// ErrFenced is returned by Commit and Claim when another writer has claimed the store. Stop acting.
var ErrFenced = errors.New("another nodemend has claimed the store")

var errUnclaimed = errors.New("the store must be claimed before a commit, and again after one that failed")

// maxBatch is NATS's default limit on an atomic batch.
const maxBatch = 1000

// Record is one version of one incident, or of what is known about one machine.
type Record struct {
	// ID becomes part of a NATS subject: no spaces and no wildcards.
	ID string
	// Data is published to other tools as it is, unless Machine is set.
	Data []byte
	// Machine marks a record whose ID is a node's name. Only its latest version is kept.
	Machine bool
}

// Checkpoint is how far EVENTS has been read, and the controller's own small state.
type Checkpoint struct {
	Cursor uint64
	// Data is written only when it has changed.
	Data []byte
	// Loss is set by Claim alone. The next Commit must record it, since the store then counts as whole.
	Loss Loss
}

// writer is what STATE is known to hold.
type writer struct {
	fence  uint64 // its last sequence
	cursor uint64
	data   []byte
	ledger *ledger
	// claim is the sequence at which the lease was taken, until the records have been loaded.
	claim uint64
}

// Commit stores the records in order, and the checkpoint, all or nothing. Above 1,000 messages it chains
// such batches, and the checkpoint moves only with the last. It keeps trying while NATS is away.
//
// A record that cannot be stored is refused before anything is written. After any other error the commit
// may or may not have happened: Claim tells, and must come before the next Commit.
func (s *Store) Commit(ctx context.Context, records []Record, checkpoint Checkpoint) error {
	if err := checkCommit(records, checkpoint); err != nil {
		return err
	}
	s.writerMu.Lock()
	defer s.writerMu.Unlock()
	w := s.writer
	if w == nil || w.claim != 0 {
		return errUnclaimed
	}
	messages := w.messages(records, checkpoint)
	for i, message := range messages {
		cursor := w.cursor
		if i == len(messages)-1 {
			cursor = checkpoint.Cursor
		}
		message.Header.Set(headerCursor, strconv.FormatUint(cursor, 10))
	}
	for len(messages) > 0 {
		batch := messages[:min(len(messages), maxBatch)]
		if messages = messages[len(batch):]; len(messages) == 0 {
			w.cursor, w.ledger.cursorStoredAt = checkpoint.Cursor, s.followed.storedAt(checkpoint.Cursor)
		}
		if err := s.commitBatch(ctx, batch...); err != nil {
			return err
		}
	}
	w.data = append(w.data[:0], checkpoint.Data...)
	return nil
}

// commitBatch writes a batch with its tally, and tells the witness. It needs writerMu.
func (s *Store) commitBatch(ctx context.Context, batch ...*nats.Msg) error {
	w := s.writer
	w.ledger.seal(w.fence, batch)
	if err := s.write(ctx, batch...); err != nil {
		return err
	}
	s.witness.committed(w.fence, w.cursor)
	return nil
}

// messages returns as few as will do, because a lone message is several times cheaper than a batch.
func (w *writer) messages(records []Record, checkpoint Checkpoint) []*nats.Msg {
	messages := make([]*nats.Msg, 0, len(records)+1)
	// NATS refuses a batch that supersedes one of its own messages.
	latest := map[string]int{}
	for i, record := range records {
		if record.Machine {
			latest[record.ID] = i
		}
	}
	for i, record := range records {
		switch {
		case !record.Machine:
			messages = append(messages, newMessage(subjectIncident+record.ID, record.Data))
		case latest[record.ID] == i:
			messages = append(messages, superseding(subjectMachine+record.ID, record.Data))
		}
	}
	switch {
	case !bytes.Equal(checkpoint.Data, w.data):
		return append(messages, superseding(subjectCheckpoint, checkpoint.Data))
	case len(records) == 0:
		return append(messages, superseding(subjectCursor, nil))
	}
	return messages
}

// superseding returns a message for a subject on which only the last one matters.
func superseding(subject string, data []byte) *nats.Msg {
	message := newMessage(subject, data)
	message.Header.Set(jetstream.MsgRollup, jetstream.MsgRollupSubject)
	return message
}

// MachineID is the id of a node's record: its name, or a hash of a name that cannot be part of a subject.
func MachineID(node string) string {
	if validID(node) {
		return node
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(node)))
}

func checkCommit(records []Record, checkpoint Checkpoint) error {
	for _, record := range records {
		kind, id := "incident", "an incident's id"
		if record.Machine {
			kind, id = "machine", "a machine's name"
		}
		if !validID(record.ID) {
			return fmt.Errorf("%.80q cannot be %s", record.ID, id)
		}
		if len(record.Data) > maxData {
			return fmt.Errorf("%s %s takes %d bytes; the limit is %d", kind, record.ID, len(record.Data), maxData)
		}
	}
	if len(checkpoint.Data) > maxData {
		return fmt.Errorf("the checkpoint takes %d bytes; the limit is %d", len(checkpoint.Data), maxData)
	}
	return nil
}

// validID reports whether id can end a subject, and match no other.
func validID(id string) bool {
	unsafe := func(r rune) bool { return r <= ' ' || r > '~' || r == '*' || r == '>' }
	return len(id) <= 255 && !strings.ContainsFunc(id, unsafe) && server.IsValidPublishSubject(id)
}
