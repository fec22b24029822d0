package store

import (
	"fmt"
	"hash/fnv"
	"hash/maphash"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/nodemend/nodemend/internal/lib/text"
)

// headerTally is on the last message of each batch, so a reader can tell whether it has all that the writer had.
const headerTally = "Nodemend-Tally"

// tally sums up the latest version of every record. Sequences alone cannot show a loss in the middle
// of STATE, since superseded messages and dropped incidents leave gaps too.
type tally struct {
	incidents, machines int
	// digest covers the sequence of each one's latest version, and notes is that of the checkpoint's data.
	digest, notes uint64
	// cursorStoredAt tells the event at the cursor from a later one with its sequence. It is 0 if unknown.
	cursorStoredAt int64
	// records counts the incidents that have a record, and incidents those that have a change.
	records int
}

func (t tally) String() string {
	return fmt.Sprint(t.incidents, t.machines, t.digest, t.notes, t.cursorStoredAt, t.records)
}

// ledger follows STATE message by message, in the same way for whoever writes it and whoever reads it.
type ledger struct {
	tally
	// latest is by the hash of the subject, since the subjects of closed incidents would take megabytes.
	latest map[uint64]uint64
	seed   maphash.Seed
	// dropping has the ids of dropped incidents that may not have been purged yet.
	dropping []string

	// These are of the last message that was no claim.
	head        uint64
	headMessage *nats.Msg
	headAt      time.Time
}

func newLedger() *ledger {
	return &ledger{latest: map[uint64]uint64{}, seed: maphash.MakeSeed(), headMessage: &nats.Msg{}}
}

func (l *ledger) add(message *nats.Msg, sequence uint64, storedAt time.Time) {
	switch subject := message.Subject; {
	case subject == subjectClaim:
		return
	case subject == SubjectCheckpoint:
		l.notes = sequence
	case subject == subjectDropped:
		l.dropping = nil
		for id := range strings.FieldsSeq(string(message.Data)) {
			hadRecord := l.forget(SubjectRecord + id)
			if hadChange := l.forget(changeSubject(id)); hadChange || hadRecord {
				l.dropping = append(l.dropping, id)
			}
		}
	case isRecord(message), IsChange(subject), strings.HasPrefix(subject, SubjectMachine):
		l.forget(subject)
		l.latest[maphash.String(l.seed, subject)] = sequence
		l.count(subject, sequence, 1)
	}
	l.head, l.headMessage, l.headAt = sequence, message, storedAt
}

func (l *ledger) forget(subject string) (known bool) {
	key := maphash.String(l.seed, subject)
	sequence, known := l.latest[key]
	if known {
		delete(l.latest, key)
		l.count(subject, sequence, -1)
	}
	return known
}

func (l *ledger) count(subject string, sequence uint64, change int) {
	sum := fnv.New64a()
	sum.Write(strconv.AppendUint([]byte(subject), sequence, 10))
	l.digest ^= sum.Sum64()
	switch {
	case strings.HasPrefix(subject, SubjectMachine):
		l.machines += change
	case strings.HasPrefix(subject, SubjectRecord):
		l.records += change
	default:
		l.incidents += change
	}
}

// seal enters a batch that is about to follow the fence, and puts the tally on it.
func (l *ledger) seal(fence uint64, batch []*nats.Msg) {
	for i, message := range batch {
		l.add(message, fence+uint64(i)+1, time.Time{})
	}
	batch[len(batch)-1].Header.Set(headerTally, l.String())
}

// written returns the writer's own tally. A store of format 1 may have none, and has no count of records.
func (l *ledger) written() (t tally, known bool) {
	fields, _ := fmt.Sscan(l.headMessage.Header.Get(headerTally), &t.incidents, &t.machines, &t.digest, &t.notes, &t.cursorStoredAt, &t.records)
	return t, fields >= 5
}

// unpublishedChange returns the change of the last record, if its writer stopped between the two.
func (l *ledger) unpublishedChange() ([]*nats.Msg, error) {
	if l.headMessage.Header.Get(headerChangeFollows) == "" {
		return nil, nil
	}
	m, err := decode(StreamState, l.head, l.headMessage)
	if err != nil {
		return nil, err
	}
	record, err := m.record()
	if err != nil {
		return nil, err
	}
	return []*nats.Msg{newMessage(changeSubject(record.ID), record.Data)}, nil
}

// isMidBatch reports whether a message is part of a batch, and not its last.
func isMidBatch(message *nats.Msg) bool {
	return message.Header.Get(server.JSBatchId) != "" && message.Header.Get(server.JSBatchCommit) == ""
}

// audit adds to loss whatever the writer had and the reader has not.
func (l *ledger) audit(loss *Loss) {
	written, known := l.written()
	if !known {
		return
	}
	if l.notes != written.notes {
		loss.add(StreamState, "the pauses, silences and resets of history are gone")
	}
	incidents := max(written.incidents-l.incidents, written.records-l.records)
	if incidents > 0 {
		loss.add(StreamState, "the records of %s are gone", text.Count(incidents, "incident"))
	}
	machines := written.machines - l.machines
	if machines > 0 {
		loss.add(StreamState, "the identities of %s are gone", text.Count(machines, "machine"))
	}
	if l.digest != written.digest && incidents <= 0 && machines <= 0 {
		loss.add(StreamState, "at least one incident is back at an earlier step, or lacks the end of its timeline")
	}
}
