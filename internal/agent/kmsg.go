package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"
)

// maxRecord is what one read of /dev/kmsg must have room for.
const maxRecord = 8 << 10

// kernelLog reads /dev/kmsg, a file or a FIFO. It does not use os.File, which cannot tell without
// waiting that there is nothing more to read.
type kernelLog struct {
	read   func([]byte) (int, error)
	close  func()
	buffer []byte
}

func openKernelLog(path string) (*kernelLog, error) {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("open the kernel log %s: %w", path, err)
	}
	return &kernelLog{
		read:   func(p []byte) (int, error) { return syscall.Read(fd, p) },
		close:  func() { _ = syscall.Close(fd) },
		buffer: make([]byte, 0, 2*maxRecord),
	}, nil
}

// drain passes on every whole record that is there now.
func (k *kernelLog) drain(ctx context.Context, each func(record)) error {
	for ctx.Err() == nil {
		n, err := k.read(k.buffer[len(k.buffer):cap(k.buffer)])
		switch {
		// EPIPE says that records were overwritten. The next read gives the oldest that is left.
		case errors.Is(err, syscall.EPIPE), errors.Is(err, syscall.EINTR):
			continue
		case errors.Is(err, syscall.EAGAIN), err == nil && n == 0:
			return nil
		case err != nil:
			return fmt.Errorf("read the kernel log: %w", err)
		}
		data := k.buffer[:len(k.buffer)+n]
		whole := bytes.LastIndexByte(data, '\n') + 1
		for line := range bytes.Lines(data[:whole]) {
			if r, ok := parseRecord(string(line)); ok {
				each(r)
			}
		}
		k.buffer = append(k.buffer[:0], data[whole:]...)
		if len(k.buffer) > maxRecord {
			k.buffer = k.buffer[:0]
		}
	}
	return ctx.Err()
}

func (a *agent) watchKernelLog(ctx context.Context, kernel *kernelLog) error {
	saved, readUntil := a.journal.boot().NextRecord, a.journal.boot().ReadUntil
	defer a.journal.note(func(boot *bootNotes) { boot.ReadUntil = readUntil })
	for tick := time.Tick(a.Every.KernelLog); ; {
		began := time.Since(a.booted)
		err := kernel.drain(ctx, func(r record) {
			finding, found := r.finding()
			if !found {
				return
			}
			now := time.Now()
			finding.At = now.Add(-r.age(readUntil, now.Sub(a.booted)))
			if a.journal.logged(r.sequence, finding) {
				wake(a.lookAtGPUs)
			}
		})
		// The repeats that the limiter dropped must not be raised after a restart either.
		if next := a.journal.boot().NextRecord; next != saved {
			saved = next
			a.journal.flush()
		}
		if err != nil {
			return err
		}
		readUntil = began
		select {
		case <-tick:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
