// Package backup writes the whole store to one file, checks such a file, and restores a store from it.
package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/nodemend/nodemend/internal/lib/wholefile"
	"github.com/nodemend/nodemend/internal/store"
)

// Write writes a backup of an open store, in the format that the store has.
func Write(ctx context.Context, s *store.Store, w io.Writer) error {
	file, err := newWriter(w, s.Format(), time.Now().UTC())
	if err != nil {
		return err
	}
	end, err := s.Dump(ctx, file.add)
	if err != nil {
		return err
	}
	return file.finish(end)
}

// WriteOffline is Write for a store that this process has not opened.
func WriteOffline(ctx context.Context, opts store.Options, w io.Writer) error {
	s, err := store.OpenExisting(ctx, opts)
	if err != nil {
		return err
	}
	defer s.Close()
	return Write(ctx, s, w)
}

// Copy copies the backup that take writes to w, and checks it on the way as a restore would.
func Copy(w io.Writer, take func(io.Writer) error) (Contents, error) {
	reader, writer := io.Pipe()
	taken := make(chan error, 1)
	go func() {
		err := take(io.MultiWriter(w, writer))
		writer.CloseWithError(err)
		taken <- err
	}()
	contents, err := Read(reader)
	reader.CloseWithError(err)
	if cause := <-taken; cause != nil {
		return contents, cause
	}
	return contents, err
}

// Save is Copy to a file, which gets its name only once it is whole, on disk, and accept has returned nil.
// It replaces no file but an earlier backup.
func Save(path string, take func(io.Writer) error, accept func(Contents) error) (Contents, error) {
	if !replaceable(path) {
		return Contents{}, fmt.Errorf("%s exists and is no backup, so it is not replaced", path)
	}
	var contents Contents
	begun := false
	err := wholefile.Replace(path, func(draft *os.File) (err error) {
		begun = true
		if contents, err = Copy(draft, take); err != nil {
			return err
		}
		return accept(contents)
	})
	if !begun {
		return contents, fmt.Errorf("%s cannot be written: %w", path, errors.Unwrap(err))
	}
	return contents, err
}

// replaceable reports whether path is free, is an empty file, or begins as a backup of any version does.
func replaceable(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return errors.Is(err, os.ErrNotExist)
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	_, err = newReader(file)
	return info.Size() == 0 || !errors.Is(err, errNoBackup)
}
