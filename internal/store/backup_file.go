package store

import (
	"bufio"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
)

// A backup is gzip of: a line of JSON (backupHead); for each message a line (backupEntry), its bytes and
// a line break; and a last line with the SHA-256 of all before it.
const (
	backupVersion = 1
	maxBackupLine = 64 << 10
)

var errNoBackup = errors.New("it is no backup of nodemend's")

type backupHead struct {
	Version int       `json:"nodemend_backup"`
	Format  int       `json:"format"`
	TakenAt time.Time `json:"taken_at"`
}

type backupEntry struct {
	Stream   string      `json:"stream,omitempty"`
	Sequence uint64      `json:"sequence,omitempty"`
	Subject  string      `json:"subject,omitempty"`
	Header   nats.Header `json:"header,omitempty"`
	Size     int         `json:"size,omitempty"`
	// These are on the last line alone. LastEvent is where EVENTS ended, which an empty one still does.
	LastEvent uint64 `json:"last_event,omitempty"`
	SHA256    string `json:"sha256,omitempty"`
	// Cursor counts only with a Loss, and then replaces that of STATE.
	Loss   Loss   `json:"loss,omitzero"`
	Cursor uint64 `json:"cursor,omitempty"`

	data []byte
}

type backupWriter struct {
	packer *gzip.Writer
	sum    hash.Hash
	summed io.Writer
}

func newBackupWriter(w io.Writer, takenAt time.Time) (*backupWriter, error) {
	packer, err := gzip.NewWriterLevel(w, gzip.BestSpeed)
	if err != nil {
		return nil, err
	}
	b := &backupWriter{packer: packer, sum: sha256.New()}
	b.summed = io.MultiWriter(packer, b.sum)
	return b, json.NewEncoder(b.summed).Encode(backupHead{backupVersion, FormatVersion, takenAt})
}

func (b *backupWriter) add(entry backupEntry) error {
	entry.Size = len(entry.data)
	if err := json.NewEncoder(b.summed).Encode(entry); err != nil {
		return err
	}
	_, err := fmt.Fprintf(b.summed, "%s\n", entry.data)
	return err
}

func (b *backupWriter) finish(end backupEntry) error {
	end.SHA256 = hex.EncodeToString(b.sum.Sum(nil))
	if err := json.NewEncoder(b.packer).Encode(end); err != nil {
		return err
	}
	return b.packer.Close()
}

type backupReader struct {
	backupHead
	lines *bufio.Reader
	sum   hash.Hash
}

// IsBackup reports whether r begins as a backup does, of whatever version.
func IsBackup(r io.Reader) bool {
	_, err := newBackupReader(r)
	return !errors.Is(err, errNoBackup)
}

func newBackupReader(r io.Reader) (*backupReader, error) {
	unpacker, err := gzip.NewReader(r)
	if err != nil {
		return nil, fmt.Errorf("%w, or its start is damaged: %w", errNoBackup, err)
	}
	b := &backupReader{lines: bufio.NewReaderSize(unpacker, maxBackupLine), sum: sha256.New()}
	line, err := b.lines.ReadSlice('\n')
	if err != nil || json.Unmarshal(line, &b.backupHead) != nil || b.Version < 1 {
		return nil, fmt.Errorf("%w, or its start is damaged", errNoBackup)
	}
	if b.Version > backupVersion {
		return nil, fmt.Errorf("the backup has version %d, from a newer nodemend; this release reads version %d: upgrade it", b.Version, backupVersion)
	}
	b.sum.Write(line)
	return b, checkFormat("the backup", strconv.Itoa(b.Format))
}

// each passes every message, and returns the last line. None is to be trusted until it has returned nil.
func (b *backupReader) each(take func(backupEntry) error) (end backupEntry, err error) {
	for count := 0; ; count++ {
		entry, err := b.next()
		switch {
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return end, fmt.Errorf("the backup is cut short, after %d messages", count)
		case err != nil:
			return end, fmt.Errorf("the backup is damaged, after %d messages: %w", count, err)
		case entry.SHA256 != "":
			return entry, nil
		}
		if err := take(entry); err != nil {
			return end, err
		}
	}
}

func (b *backupReader) next() (entry backupEntry, err error) {
	line, err := b.lines.ReadSlice('\n')
	if err != nil {
		return entry, err
	}
	if err := json.Unmarshal(line, &entry); err != nil {
		return entry, err
	}
	if entry.SHA256 != "" {
		return entry, b.checkEnd(entry.SHA256)
	}
	if entry.Size < 0 || entry.Size > minPayload {
		return entry, fmt.Errorf("a message of %d bytes", entry.Size)
	}
	b.sum.Write(line)
	data := make([]byte, entry.Size+1)
	_, err = io.ReadFull(b.lines, data)
	b.sum.Write(data)
	entry.data = data[:entry.Size]
	return entry, err
}

func (b *backupReader) checkEnd(sum string) error {
	if sum != hex.EncodeToString(b.sum.Sum(nil)) {
		return errors.New("its checksum is wrong")
	}
	// Reading on has gzip check its own sum, which covers the last line too.
	switch _, err := b.lines.ReadByte(); {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil:
		return err
	}
	return errors.New("something follows its end")
}
