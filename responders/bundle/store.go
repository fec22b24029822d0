// Package bundle collects a node's logs for its vendor, keeps them on disk, and packs them with the incident.
package bundle

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"
)

const (
	// MaxBytes bounds the logs of one incident.
	MaxBytes = 128 << 20
	// leaveFree is the disk space that a bundle never takes, since the store shares that disk.
	leaveFree = 256 << 20
)

var plainName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$`)

// Settings says where bundles are kept, and for how long.
type Settings struct {
	Dir string
	// TotalBytes bounds all of them together.
	TotalBytes int64
	Keep       time.Duration
	// NeedRoom fails if the disk of a folder has fewer free bytes.
	NeedRoom func(dir string, bytes int) error
}

// Store has a folder for each incident, which only nodemend's user can read. It is safe for concurrent use.
type Store struct {
	settings Settings

	mu sync.Mutex
	// used is at least what is on disk, once counted is set.
	used    int64
	counted bool
}

// NewStore touches no file.
func NewStore(s Settings) *Store { return &Store{settings: s} }

// path refuses a name that could lead out of the store.
func (s *Store) path(names ...string) (string, error) {
	for _, name := range names {
		if !plainName.MatchString(name) {
			return "", fmt.Errorf("%.40q cannot be the name of a file", name)
		}
	}
	return filepath.Join(s.settings.Dir, filepath.Join(names...)), nil
}

// size is how much of a log has been written.
func (s *Store) size(incident, collection, name string) int64 {
	path, err := s.path(incident, logsFolder, collection, name)
	if err != nil {
		return 0
	}
	return measure(path).bytes
}

// write puts data into a log at the offset, and drops what came after that. So it is safe to repeat.
func (s *Store) write(incident, collection, name string, offset int64, data []byte) error {
	path, err := s.path(incident, logsFolder, collection, name)
	if err != nil {
		return err
	}
	if measure(filepath.Dir(filepath.Dir(path))).bytes+int64(len(data)) > MaxBytes {
		return fmt.Errorf("the bundle has reached its %d MiB", MaxBytes>>20)
	}
	file, err := s.create(incident, path, int64(len(data)))
	if err != nil {
		return err
	}
	_, err = file.WriteAt(data, offset)
	return errors.Join(err, file.Truncate(offset+int64(len(data))), file.Close())
}

// create opens a file of the incident's once there is room for that many more bytes.
func (s *Store) create(incident, path string, bytes int64) (*os.File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.counted || s.used+bytes > s.settings.TotalBytes {
		if err := s.prune(time.Now(), incident, bytes); err != nil {
			return nil, err
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	if s.used+bytes > s.settings.TotalBytes {
		return nil, errors.New("the bundles have reached bundles.max_mib")
	}
	if err := s.settings.NeedRoom(s.settings.Dir, leaveFree+int(bytes)); err != nil {
		return nil, err
	}
	s.used += bytes
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
}

// Prune removes the bundles that are too old, and then the oldest until the rest fit.
func (s *Store) Prune(now time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.prune(now, "", 0)
}

func (s *Store) prune(now time.Time, spare string, room int64) error {
	folders, err := os.ReadDir(s.settings.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	all := make([]usage, len(folders))
	s.used, s.counted = 0, true
	for i, folder := range folders {
		all[i] = measure(filepath.Join(s.settings.Dir, folder.Name()))
		s.used += all[i].bytes
	}
	slices.SortFunc(all, func(a, b usage) int { return a.written.Compare(b.written) })
	for _, u := range all {
		if filepath.Base(u.path) == spare || (now.Sub(u.written) < s.settings.Keep && s.used+room <= s.settings.TotalBytes) {
			continue
		}
		if err := os.RemoveAll(u.path); err != nil {
			return err
		}
		s.used -= u.bytes
	}
	return nil
}

// usage sums up the files at or under a path.
type usage struct {
	path    string
	bytes   int64
	written time.Time
}

func measure(path string) usage {
	u := usage{path: path}
	for _, f := range filesUnder(path) {
		u.bytes += f.Size()
		if f.ModTime().After(u.written) {
			u.written = f.ModTime()
		}
	}
	return u
}

type storedFile struct {
	path string
	fs.FileInfo
}

// filesUnder leaves out links, and what has gone or cannot be read.
func filesUnder(root string) (files []storedFile) {
	_ = filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			files = append(files, storedFile{path, info})
		}
		return nil
	})
	return files
}
