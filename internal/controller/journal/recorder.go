package journal

import (
	"bytes"
	"context"
	"encoding/json"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/rs/zerolog"

	"github.com/nodemend/nodemend/internal/core"
)

const (
	// linger gathers frames into one write, and is how much of the journal a crash loses.
	linger       = time.Second
	maxBacklog   = 4096
	writeTimeout = 5 * time.Second
	// pageInputs ends that wait early, since a storm's second of results takes much memory.
	pageInputs = 2000
	// After so many failures in a row, writes rest: an account may not be allowed to write here at all.
	patience = 3
	rest     = 5 * time.Minute
)

// Recorder writes the journal from a goroutine of its own, so that no drain ever waits for it.
type Recorder struct {
	write   func(context.Context, []byte) error
	log     zerolog.Logger
	turns   chan turn
	flushes chan chan struct{}
	// dropped belongs to the caller of Note, and the rest to Run.
	dropped bool
	framer  framer
	frames  []Frame
	// packer is kept from one page to the next, since a new one takes a megabyte.
	packer *gzip.Writer
	// failures counts the writes in a row that have failed, and failedAt is the last.
	failures int
	failedAt time.Time
}

// NewRecorder takes the function that stores a page: frames as gzipped JSON lines.
func NewRecorder(settings core.Settings, write func(context.Context, []byte) error, log zerolog.Logger) *Recorder {
	return &Recorder{
		write: write, log: log, framer: framer{settings: settings}, packer: gzip.NewWriter(nil),
		turns: make(chan turn, maxBacklog), flushes: make(chan chan struct{}),
	}
}

// Note takes one Apply, and never blocks. Calls must not overlap, and the inputs must not change.
func (r *Recorder) Note(at time.Time, cursor uint64, inputs []core.Input, out core.Output) {
	t := newTurn(at, cursor, inputs, out)
	t.afterLoss = r.dropped
	select {
	case r.turns <- t:
		r.dropped = false
	default:
		r.dropped = true
	}
}

// Flush returns once all that was noted has been written, or given up.
func (r *Recorder) Flush(ctx context.Context) error {
	done := make(chan struct{})
	select {
	case r.flushes <- done:
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Run writes until stop is closed, and then writes what is left.
func (r *Recorder) Run(stop <-chan struct{}) {
	var due <-chan time.Time
	for {
		select {
		case t := <-r.turns:
			r.frames = append(r.frames, r.framer.frames(t)...)
			if r.pageIsFull() {
				r.store()
			} else if due == nil && len(r.frames) > 0 {
				due = time.After(linger)
			}
		case <-due:
			due = nil
			r.store()
		case done := <-r.flushes:
			r.catchUp()
			close(done)
		case <-stop:
			r.catchUp()
			return
		}
	}
}

func (r *Recorder) pageIsFull() bool {
	inputs := 0
	for _, frame := range r.frames {
		inputs += len(frame.Inputs)
	}
	return inputs >= pageInputs
}

func (r *Recorder) catchUp() {
	for range len(r.turns) {
		r.frames = append(r.frames, r.framer.frames(<-r.turns)...)
	}
	r.frames = append(r.frames, r.framer.alive()...)
	r.store()
}

func (r *Recorder) store() {
	if len(r.frames) == 0 {
		return
	}
	if r.failures >= patience && time.Since(r.failedAt) < rest {
		r.frames = nil
		r.framer.lose()
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
	defer cancel()
	page, err := encodePage(r.packer, r.frames)
	r.frames = nil
	if err == nil {
		err = r.write(ctx, page)
	}
	if err == nil {
		r.failures = 0
		return
	}
	r.framer.lose()
	r.failures++
	r.failedAt = time.Now()
	if r.failures == 1 {
		r.log.Warn().Err(err).Msg("the journal cannot be written, so a backtest will lack results; repairs go on")
	}
}

func encodePage(packer *gzip.Writer, frames []Frame) ([]byte, error) {
	var page bytes.Buffer
	packer.Reset(&page)
	encoder := json.NewEncoder(packer)
	for _, frame := range frames {
		if err := encoder.Encode(frame); err != nil {
			return nil, err
		}
	}
	err := packer.Close()
	return page.Bytes(), err
}
