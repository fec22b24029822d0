package proc

import (
	"cmp"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

// cappedWriter passes on what is written up to a limit, and drops the rest.
type cappedWriter struct {
	to         func(chunk []byte)
	room       int
	overflowed bool
}

func (w *cappedWriter) Write(p []byte) (int, error) {
	kept := p[:min(len(p), w.room)]
	w.to(kept)
	w.room -= len(kept)
	w.overflowed = w.overflowed || len(kept) < len(p)
	return len(p), nil
}

// buffers are reused, since most programs print a line and would cost two buffers each.
var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// ReadFrom is what io.Copy calls. The struct hides each side's own way to copy, which would make a buffer.
func (w *cappedWriter) ReadFrom(r io.Reader) (int64, error) {
	buffer := buffers.Get().(*[32 << 10]byte)
	defer buffers.Put(buffer)
	return io.CopyBuffer(struct{ io.Writer }{w}, struct{ io.Reader }{r}, buffer[:])
}

// copyOutput copies a pipe until its end. If the pipe's deadline comes first, it still copies what is
// waiting in the pipe, and returns exec.ErrWaitDelay. Package exec would drop that without a word.
func copyOutput(to io.Writer, pipe *os.File) error {
	_, err := io.Copy(to, pipe)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	if err := pipe.SetReadDeadline(time.Time{}); err != nil {
		return err
	}
	waiting, err := unreadBytes(pipe)
	if err != nil {
		return err
	}
	_, err = io.CopyN(to, pipe, int64(waiting))
	return cmp.Or(err, exec.ErrWaitDelay)
}
