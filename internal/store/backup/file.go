package backup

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

	"github.com/nodemend/nodemend/internal/store"
)

// A backup is gzip of: a line of JSON (head); for each message a line (entry), its bytes and
// a line break; and a last line with the SHA-256 of all before it.
const (
	fileVersion = 1
	maxLine     = 64 << 10
)

var errNoBackup = errors.New("it is no backup of nodemend's")

type head struct {
	Version int       `json:"nodemend_backup"`
	Format  int       `json:"format"`
	TakenAt time.Time `json:"taken_at"`
}

// entry is the line before a message's data, or the last line.
type entry struct {
	store.Message
	Size int `json:"size,omitempty"`
	// These are on the last line alone.
	store.DumpEnd
	SHA256 string `json:"sha256,omitempty"`
}

type writer struct {
	compressor *gzip.Writer
	sum        hash.Hash
	summed     io.Writer
}

func newWriter(w io.Writer, format int, takenAt time.Time) (*writer, error) {
	compressor, err := gzip.NewWriterLevel(w, gzip.BestSpeed)
	if err != nil {
		return nil, err
	}
	b := &writer{compressor: compressor, sum: sha256.New()}
	b.summed = io.MultiWriter(compressor, b.sum)
	return b, json.NewEncoder(b.summed).Encode(head{fileVersion, format, takenAt})
}

func (b *writer) add(m store.Message) error {
	if err := json.NewEncoder(b.summed).Encode(entry{Message: m, Size: len(m.Data)}); err != nil {
		return err
	}
	_, err := fmt.Fprintf(b.summed, "%s\n", m.Data)
	return err
}

func (b *writer) finish(end store.DumpEnd) error {
	last := entry{DumpEnd: end, SHA256: hex.EncodeToString(b.sum.Sum(nil))}
	if err := json.NewEncoder(b.compressor).Encode(last); err != nil {
		return err
	}
	return b.compressor.Close()
}

type reader struct {
	head
	lines *bufio.Reader
	sum   hash.Hash
}

func newReader(r io.Reader) (*reader, error) {
	decompressor, err := gzip.NewReader(r)
	if err != nil {
		return nil, fmt.Errorf("%w, or its start is damaged: %w", errNoBackup, err)
	}
	b := &reader{lines: bufio.NewReaderSize(decompressor, maxLine), sum: sha256.New()}
	line, err := b.lines.ReadSlice('\n')
	if err != nil || json.Unmarshal(line, &b.head) != nil || b.Version < 1 {
		return nil, fmt.Errorf("%w, or its start is damaged", errNoBackup)
	}
	if b.Version > fileVersion {
		return nil, fmt.Errorf("the backup has version %d, from a newer nodemend; this release reads version %d: upgrade it", b.Version, fileVersion)
	}
	b.sum.Write(line)
	return b, store.CheckFormat("the backup", strconv.Itoa(b.Format))
}

// each passes every message to take, and returns the last line. The checksum comes last, so trust no
// message until each has returned without an error.
func (b *reader) each(take func(store.Message) error) (end entry, err error) {
	for count := 0; ; count++ {
		e, err := b.next()
		switch {
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return end, fmt.Errorf("the backup is cut short, after %d messages", count)
		case err != nil:
			return end, fmt.Errorf("the backup is damaged, after %d messages: %w", count, err)
		case e.SHA256 != "":
			return e, nil
		}
		if err := take(e.Message); err != nil {
			return end, err
		}
	}
}

func (b *reader) next() (e entry, err error) {
	line, err := b.lines.ReadSlice('\n')
	if err != nil {
		return e, err
	}
	if err := json.Unmarshal(line, &e); err != nil {
		return e, err
	}
	if e.SHA256 != "" {
		return e, b.checkEnd(e.SHA256)
	}
	if e.Size < 0 || e.Size > store.MaxMessage {
		return e, fmt.Errorf("a message of %d bytes", e.Size)
	}
	b.sum.Write(line)
	data := make([]byte, e.Size+1)
	_, err = io.ReadFull(b.lines, data)
	b.sum.Write(data)
	e.Data = data[:e.Size]
	return e, err
}

func (b *reader) checkEnd(sum string) error {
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
