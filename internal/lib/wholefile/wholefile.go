// Package wholefile changes files so that a reader, or a crash, never meets half of one.
package wholefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Write adds or replaces a file, and makes its folder if need be. It keeps the file's mode, its owner, and a link to it.
func Write(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	err := makeFolder(filepath.Dir(path))
	if err == nil {
		err = Replace(path, func(draft *os.File) error {
			mode := fs.FileMode(0o644)
			if info, err := os.Stat(path); err == nil {
				mode = info.Mode().Perm()
				keepOwner(draft, info)
			}
			_, err := draft.Write(data)
			return errors.Join(err, draft.Chmod(mode))
		})
	}
	if err != nil {
		return fmt.Errorf("%s cannot be written: %w", path, err)
	}
	return nil
}

// WritePrivate adds or replaces a file that only this user may read. Its folder must exist.
func WritePrivate(path string, data []byte) error {
	return Replace(path, func(draft *os.File) error {
		_, err := draft.Write(data)
		return err
	})
}

// Replace lets fill write a private draft, which gets the name once it is on disk. After an error, the old file stays.
func Replace(path string, fill func(draft *os.File) error) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(fill(draft), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), path); err != nil {
		return err
	}
	syncFolder(filepath.Dir(path))
	return nil
}

// makeFolder lets others read a new folder whatever the umask, as they can a new file.
func makeFolder(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeFolder(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	syncFolder(filepath.Dir(dir))
	return os.Chmod(dir, 0o755)
}

// Remove deletes a file.
func Remove(path string) error {
	err := os.Remove(path)
	syncFolder(filepath.Dir(path))
	return err
}

func syncFolder(dir string) {
	if folder, err := os.Open(dir); err == nil {
		_ = folder.Sync() // not every system can
		folder.Close()
	}
}
