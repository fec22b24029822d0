package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/nodemend/nodemend/bus"
)

// ErrFenced is returned by Commit and Claim when another writer has claimed the store. Stop acting.
var ErrFenced = errors.New("another nodemend has claimed the store")

var errUnclaimed = errors.New("the store must be claimed before a commit, and again after one that failed")

// maxBatch is NATS's default limit on an atomic batch.
const maxBatch = 1000

// BatchIncidents is how many incidents fill a batch.
const BatchIncidents = maxBatch / 2

// Record is one version of one incident or one recovery of a job, or of what is known about one machine.
type Record struct {
	// ID becomes part of a NATS subject: no spaces and no wildcards.
	ID string
	// Data is the incident's change, which is published to other tools as it is. A machine's is not published.
	Data []byte
	// Private is the incident's state that only Claim gives back.
	Private []byte
	// Machine marks a record whose ID is a node's name, or starts with OwnPrefix. Only its latest version is kept.
	Machine bool
}

// OwnPrefix starts the ids of the records that the controller keeps beside the core's.
const OwnPrefix = "@"

// TokensRecord is the id of the one that has people's tokens.
const TokensRecord = OwnPrefix + "tokens"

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
	// unpublished has the change that an earlier writer committed and did not get to write, if there is one.
	unpublished []*nats.Msg
	// claim is the sequence at which the lease was taken, until the records have been loaded.
	claim uint64
}

// Commit stores the records in order, and the checkpoint, all or nothing. Above 1,000 messages, of which
// an incident takes two, it chains such batches, and the checkpoint moves only with the last. It keeps trying
// while NATS is unreachable.
//
// A record that cannot be stored is refused before anything is written. After any other error the commit
// may or may not have happened: Claim tells, and must come before the next Commit.
func (s *Store) Commit(ctx context.Context, records []Record, checkpoint Checkpoint) error {
	if err := checkCommit(records, checkpoint); err != nil {
		return err
	}
	s.writerMu.Lock()
	defer s.writerMu.Unlock()
	if !s.claimed() {
		return errUnclaimed
	}
	w := s.writer
	messages := w.messages(records, checkpoint)
	// Two lone messages are several times cheaper than a batch. The record is the commit: if its change
	// is never written, the next Claim writes it.
	if len(messages) == 2 && isRecord(messages[0]) && len(w.unpublished) == 0 {
		messages[0].Header.Set(headerChangeFollows, "true")
		if err := s.commit(ctx, messages[:1], checkpoint.Cursor); err != nil {
			return err
		}
		messages = messages[1:]
	}
	if err := s.commit(ctx, messages, checkpoint.Cursor); err != nil {
		return err
	}
	w.data = append(w.data[:0], checkpoint.Data...)
	return nil
}

// claimed reports whether the writer has loaded the store. It needs writerMu.
func (s *Store) claimed() bool { return s.writer != nil && s.writer.claim == 0 }

// commit writes messages in as few batches as it can, and moves the cursor with the last. It needs writerMu.
func (s *Store) commit(ctx context.Context, messages []*nats.Msg, cursor uint64) error {
	w := s.writer
	messages = slices.Concat(w.unpublished, messages)
	w.unpublished = nil
	for _, message := range messages {
		setCursor(message, w.cursor)
	}
	for len(messages) > 0 {
		size := min(len(messages), maxBatch)
		switch {
		case size == len(messages):
			setCursor(messages[size-1], cursor)
			w.cursor = cursor
			w.ledger.cursorStoredAt = s.followed.storedAt(cursor)
		case isRecord(messages[size-1]):
			size-- // it stays with its change
		}
		if err := s.commitBatch(ctx, messages[:size]...); err != nil {
			return err
		}
		messages = messages[size:]
	}
	return nil
}

func setCursor(message *nats.Msg, cursor uint64) {
	message.Header.Set(headerCursor, strconv.FormatUint(cursor, 10))
}

func isRecord(message *nats.Msg) bool { return strings.HasPrefix(message.Subject, SubjectRecord) }

// commitBatch writes a batch with its tally, and tells the witness. It needs writerMu.
func (s *Store) commitBatch(ctx context.Context, batch ...*nats.Msg) error {
	w := s.writer
	w.ledger.seal(w.fence, batch)
	if err := s.write(ctx, batch...); err != nil {
		return err
	}
	s.witness.committed(w.fence, w.cursor)
	s.publishJobChanges(batch)
	return nil
}

// publishJobChanges does for recoveries what NATS does for incidents: a stream republishes only one family of subjects.
func (s *Store) publishJobChanges(batch []*nats.Msg) {
	for _, message := range batch {
		if id, isJob := strings.CutPrefix(message.Subject, subjectJobChange); isJob {
			_ = s.conn.Publish(bus.SubjectJob+id, message.Data) // a live view may miss changes
		}
	}
}

// messages returns as few as will do, because a lone message is several times cheaper than a batch.
func (w *writer) messages(records []Record, checkpoint Checkpoint) []*nats.Msg {
	messages := make([]*nats.Msg, 0, 2*len(records)+1)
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
			messages = append(messages, RecordMessage(record).encode(), newMessage(changeSubject(record.ID), record.Data))
		case latest[record.ID] == i:
			messages = append(messages, superseding(newMessage(SubjectMachine+record.ID, record.Data)))
		}
	}
	switch {
	case !bytes.Equal(checkpoint.Data, w.data):
		return append(messages, superseding(newMessage(SubjectCheckpoint, checkpoint.Data)))
	case len(records) == 0:
		return append(messages, superseding(newMessage(subjectCursor, nil)))
	}
	return messages
}

// superseding makes NATS remove the earlier messages of the same subject.
func superseding(message *nats.Msg) *nats.Msg {
	message.Header.Set(jetstream.MsgRollup, jetstream.MsgRollupSubject)
	return message
}

// MachineID is the id of a node's record: its name, or a hash of a name that cannot be part of a subject.
func MachineID(node string) string {
	if validID(node) && !strings.HasPrefix(node, OwnPrefix) {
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
		if size := len(record.Data) + len(record.Private); size > maxData {
			return fmt.Errorf("%s %s takes %d bytes; the limit is %d", kind, record.ID, size, maxData)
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
