package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
)

const (
	folderInterval = time.Second
	// quietTime is how long a folder must stay the same before a change counts as finished.
	quietTime = 3 * time.Second
	// kubeletData is the link that the kubelet swaps to update a ConfigMap's volume.
	kubeletData = "..data"
)

var errChanging = errors.New("the policy folder is being written to")

// folder is a policy in a folder of this machine.
type folder struct {
	dir string

	last      *snapshot
	lastErr   error
	sameSince time.Time
	readAt    time.Time
}

// now is for a start or a reload, by which a person says that the writing is done.
// Two readings that agree had no swap of a link in between.
func (f *folder) now(context.Context) (*snapshot, error) {
	const tries = 10
	f.read()
	for range tries {
		if changed := f.read(); !changed {
			return f.last, f.lastErr
		}
	}
	return nil, fmt.Errorf("%s: %w", f.dir, errChanging)
}

func (f *folder) poll(context.Context) (*snapshot, error) {
	// Reading an unchanged folder at each poll would be a good part of an idle server's work.
	if !f.atRest() || time.Since(f.readAt) >= quietTime {
		f.read()
	}
	if !f.atRest() {
		return nil, nil
	}
	return f.last, f.lastErr
}

// atRest reports whether the readings so far have agreed for quietTime.
func (f *folder) atRest() bool { return f.readAt.Sub(f.sameSince) >= quietTime }

func (f *folder) read() (changed bool) {
	f.readAt = time.Now()
	files, err := readFolder(f.dir)
	sameError := err != nil && f.lastErr != nil && err.Error() == f.lastErr.Error()
	if sameError || files.same(f.last) {
		return false
	}
	f.last, f.lastErr, f.sameSince = files, err, time.Now()
	return true
}

func readFolder(dir string) (*snapshot, error) {
	top, err := list(dir)
	if err != nil {
		return nil, fmt.Errorf("%s: the policy folder cannot be read: %w", dir, yamlfile.WithoutPath(err))
	}
	c := folderCopy{dir: dir, files: map[string][]byte{}}
	if err := c.take("", top); err != nil {
		return nil, err
	}
	return &snapshot{Files: c.files}, nil
}

type folderCopy struct {
	dir   string
	files map[string][]byte
	size  tally
}

func (c *folderCopy) take(parent string, entries []folderEntry) error {
	for _, entry := range entries {
		name := path.Join(parent, entry.name)
		var data []byte
		var inside []folderEntry
		var err error
		if isCopied(name) {
			if data, err = readFile(name, entry.path, &c.size); err == nil {
				c.files[name] = data
			}
		} else if isEntered(name) {
			inside, err = list(entry.path)
		}
		if err != nil && isNeeded(name) {
			return fmt.Errorf("%s: cannot be read: %w", filepath.Join(c.dir, name), yamlfile.WithoutPath(err))
		}
		if err := c.take(name, inside); err != nil {
			return err
		}
	}
	return nil
}

type folderEntry struct{ name, path string }

// list gives a folder's entries. The kubelet adds and removes the links into ..data only after it has
// swapped that, so there the names come from ..data itself.
func list(dir string) ([]folderEntry, error) {
	visible, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var entries []folderEntry
	for _, entry := range visible {
		file := filepath.Join(dir, entry.Name())
		if entry.Type() == fs.ModeSymlink {
			if target, _ := os.Readlink(file); target == filepath.Join(kubeletData, entry.Name()) {
				continue
			}
		}
		if entry.Name() != kubeletData {
			entries = append(entries, folderEntry{entry.Name(), file})
			continue
		}
		projected, err := os.ReadDir(file)
		if err != nil {
			return nil, err
		}
		for _, each := range projected {
			entries = append(entries, folderEntry{each.Name(), filepath.Join(file, each.Name())})
		}
	}
	return entries, nil
}

func readFile(name, file string, size *tally) ([]byte, error) {
	info, err := os.Stat(file)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() { // opening a pipe would wait for good
		return nil, errors.New("it is not a plain file")
	}
	counted := *size
	if err := counted.add(name, info.Size()); err != nil {
		return nil, err
	}
	opened, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	*size = counted
	return io.ReadAll(io.LimitReader(opened, info.Size()))
}
