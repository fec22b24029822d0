package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/nodemend/nodemend/internal/lib/text"
)

const (
	// witnessFile, in data_dir, has a fixed size, so that a full disk does not keep it from being written.
	witnessFile = "witness"
	witnessSize = 4096
	// witnessRest is the least time between two syncs of the file, or two marks in the journal.
	witnessRest = 200 * time.Millisecond
	// headerMark is on the journal's messages on outside servers: the head and the cursor.
	headerMark = "Nodemend-Mark"
)

// mark is how far the streams are known to have got. It may lag behind them, and is never ahead.
type mark struct {
	// Head is the sequence of the last commit in STATE, and Cursor is that commit's.
	Head   uint64 `json:"head"`
	Cursor uint64 `json:"cursor"`
	// Events and Journal are the last sequences of those streams.
	Events  uint64 `json:"events"`
	Journal uint64 `json:"journal"`
	// Loss was found in the files, and no commit has recorded it yet.
	Loss Loss `json:"loss,omitzero"`
}

// witness keeps a mark outside STATE, since a stream that has lost its end looks whole. The embedded
// store has a file for that. Outside servers have it in the journal.
type witness struct {
	mu      sync.Mutex
	mark    mark
	file    *os.File // nil with outside servers
	changed chan struct{}
}

func newWitness() *witness { return &witness{changed: make(chan struct{}, 1)} }

// open takes a file that is missing or damaged for one that knows nothing.
func (w *witness) open(dataDir string) (err error) {
	if w.file, err = os.OpenFile(filepath.Join(dataDir, witnessFile), os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return err
	}
	data, err := io.ReadAll(io.LimitReader(w.file, witnessSize))
	if err != nil {
		return err
	}
	line, sum, _ := bytes.Cut(data, []byte("\n"))
	if string(bytes.TrimSpace(sum)) != fmt.Sprint(crc32.ChecksumIEEE(line)) {
		return nil
	}
	return json.Unmarshal(line, &w.mark)
}

func (w *witness) close() {
	if w.file != nil {
		_ = w.file.Sync() // a mark may lag
		w.file.Close()
	}
}

func (w *witness) current() mark {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.mark
}

// save replaces the mark, and returns once a file has it on disk.
func (w *witness) save(m mark) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.mark = m
	if w.file == nil {
		return nil
	}
	return errors.Join(w.write(), w.file.Sync())
}

// update changes the mark at once, in a way that outlasts the process. keepWitness makes it outlast a power cut.
func (w *witness) update(change func(*mark)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	before := w.mark
	change(&w.mark)
	if w.mark == before || (w.file == nil && w.mark.Head == before.Head) {
		return
	}
	if w.file != nil {
		_ = w.write() // a mark may lag
	}
	select {
	case w.changed <- struct{}{}:
	default:
	}
}

func (w *witness) write() error {
	w.mark.Loss.What = text.Line(w.mark.Loss.What, witnessSize/2)
	line, err := json.Marshal(w.mark)
	if err != nil {
		return err
	}
	_, err = w.file.WriteAt(fmt.Appendf(line, "\n%*d\n", witnessSize-len(line)-2, crc32.ChecksumIEEE(line)), 0)
	return err
}

func (w *witness) committed(head, cursor uint64) {
	w.update(func(m *mark) { m.Head, m.Cursor, m.Loss = head, cursor, Loss{} })
}

func (w *witness) sawEvent(sequence uint64) {
	w.update(func(m *mark) { m.Events = max(m.Events, sequence) })
}

// keepWitness makes each new mark durable, beside the commits and not in their way.
func (s *Store) keepWitness() {
	for {
		select {
		case <-s.witness.changed:
		case <-s.closed:
			return
		}
		rest := witnessRest
		if !s.Shared() {
			_ = s.witness.file.Sync() // a mark may lag
		} else if err := s.markJournal(); err != nil {
			s.log.Debug().Err(err).Msg("could not note the last commit in the journal")
			rest = requestTimeout
		}
		select {
		case <-time.After(rest):
		case <-s.closed:
			return
		}
	}
}

// markJournal adds a message that is no part of any page.
func (s *Store) markJournal() error {
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	return s.publishToJournal(ctx, "0/0", nil)
}

func (s *Store) addMark(message *nats.Msg) {
	if m := s.witness.current(); s.Shared() && m.Head > 0 {
		message.Header.Set(headerMark, fmt.Sprint(m.Head, " ", m.Cursor))
	}
}

// lastMark knows nothing if the journal does not answer, since nodemend must work without it.
func (s *Store) lastMark(ctx context.Context) (m mark) {
	if !s.Shared() {
		return s.witness.current()
	}
	ctx, cancel := context.WithTimeout(ctx, ackTimeout)
	defer cancel()
	var last *jetstream.RawStreamMsg
	journal, err := s.js.Stream(ctx, streamJournal)
	if err == nil {
		last, err = journal.GetLastMsgForSubject(ctx, subjectJournal)
	}
	if err == nil {
		_, err = fmt.Sscan(last.Header.Get(headerMark), &m.Head, &m.Cursor)
	}
	if err != nil {
		return mark{}
	}
	return m
}
