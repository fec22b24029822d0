//go:build unix

package wholefile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func wantFile(t *testing.T, path, text string, mode fs.FileMode) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil || string(data) != text {
		t.Fatalf("%s holds %q, %v; want %q", path, data, err, text)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != mode {
		t.Fatalf("%s is %v, %v; want the mode %v", path, info, err, mode)
	}
}

func TestWriteMakesTheFolderAndKeepsTheModeAndALink(t *testing.T) {
	file, link := filepath.Join(t.TempDir(), "a", "b", "file"), filepath.Join(t.TempDir(), "link")
	if err := Write(file, []byte("old")); err != nil {
		t.Fatal(err)
	}
	wantFile(t, file, "old", 0o644)
	if err := errors.Join(os.Chmod(file, 0o640), os.Symlink(file, link), Write(link, []byte("new"))); err != nil {
		t.Fatal(err)
	}
	wantFile(t, file, "new", 0o640)
}

func TestAFailureLeavesTheOldFileAndNoDraft(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := WritePrivate(file, []byte("old")); err != nil {
		t.Fatal(err)
	}
	full := errors.New("the disk is full")
	err := Replace(file, func(draft *os.File) error {
		_, err := draft.WriteString("half")
		return errors.Join(err, full)
	})
	if !errors.Is(err, full) {
		t.Fatalf("got %v", err)
	}
	wantFile(t, file, "old", 0o600)
	if entries, _ := os.ReadDir(filepath.Dir(file)); len(entries) != 1 {
		t.Fatalf("the folder holds %v", entries)
	}
}
