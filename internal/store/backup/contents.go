package backup

import (
	"io"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/store"
	"github.com/nodemend/nodemend/internal/store/migrate"
)

const subjectTokens = store.SubjectMachine + store.TokensRecord

// Contents is what a backup holds.
type Contents struct {
	TakenAt   time.Time
	Incidents int
	// Events counts the messages of that stream, and Unread those that the controller had yet to read.
	Events, Unread int
	// Loss is what the store lacked, and had not yet recorded, when the backup was taken.
	Loss store.Loss
	// Notes is the data of the checkpoint, in the current format.
	Notes []byte
	// Tokens is the data of store.TokensRecord, if there is one.
	Tokens []byte

	cursor, firstEvent, lastEvent uint64
	events                        []uint64
	// latest has the sequence of the latest record of each incident and machine, by subject.
	latest map[string]uint64
	// dropped has the ids of incidents that retention may have purged while they were being read.
	dropped map[string]bool
	sum     string
}

// Read checks a whole backup, and says what it holds.
func Read(r io.Reader) (Contents, error) {
	c := Contents{latest: map[string]uint64{}, dropped: map[string]bool{}}
	head, end, err := readMigrated(r, func(m store.Message) error {
		c.count(m)
		return nil
	})
	if err != nil {
		return Contents{}, err
	}
	for subject := range c.latest {
		if id, ok := strings.CutPrefix(subject, store.SubjectRecord); ok && !c.dropped[id] && !store.IsRecovery(id) {
			c.Incidents++
		}
	}
	c.TakenAt = head.TakenAt
	c.sum = end.SHA256
	c.lastEvent = max(c.lastEvent, end.LastEvent)
	if end.Loss.What != "" {
		c.Loss, c.cursor = end.Loss, end.DumpEnd.Cursor
	}
	if c.cursor > c.lastEvent {
		c.Loss.AddLostEnd(c.cursor, c.lastEvent+1)
		c.cursor = c.lastEvent
	}
	if c.Events == 0 {
		c.firstEvent = c.lastEvent + 1
	}
	c.countUnread()
	return c, nil
}

// readMigrated passes every message of a backup to each, in the current format. It returns the first line and the last.
func readMigrated(r io.Reader, each func(store.Message) error) (head, entry, error) {
	file, err := newReader(r)
	if err != nil {
		return head{}, entry{}, err
	}
	var end entry
	err = migrate.Messages(func(each func(store.Message) error) (err error) {
		end, err = file.each(each)
		return err
	}, each)
	return file.head, end, err
}

func (c *Contents) count(m store.Message) {
	if m.Stream == store.StreamEvents {
		if c.Events == 0 {
			c.firstEvent = m.Sequence
		}
		c.Events++
		c.lastEvent = m.Sequence
		c.events = append(c.events, m.Sequence)
		return
	}
	if cursor, known := m.Cursor(); known {
		c.cursor = cursor
	}
	for _, id := range m.Dropped() {
		c.dropped[id] = true
	}
	if m.Subject == subjectTokens {
		c.Tokens = m.Data
	}
	switch {
	case m.Subject == store.SubjectCheckpoint:
		c.Notes = m.Data
	case strings.HasPrefix(m.Subject, store.SubjectRecord), strings.HasPrefix(m.Subject, store.SubjectMachine):
		c.latest[m.Subject] = m.Sequence
	}
}

// countUnread counts the unread events, and records the missing ones as a loss.
func (c *Contents) countUnread() {
	firstUnread, _ := slices.BinarySearch(c.events, c.cursor+1)
	c.Unread = len(c.events) - firstUnread
	if missing := int(c.lastEvent-c.cursor) - c.Unread; missing > 0 {
		c.Loss.AddUnread(missing)
		c.cursor = max(c.cursor, c.firstEvent-1)
	}
}
