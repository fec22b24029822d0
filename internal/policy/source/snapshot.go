package source

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"testing/fstest"
	"unicode/utf8"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/rules"
)

const (
	maxFiles = 2000
	maxBytes = 16 << 20
)

// subfolders are those that a policy is made of, beside the YAML files at its top.
var subfolders = []string{"rules", "playbooks", "gate", "tests"}

// snapshot is a policy's files at one moment. What is checked, run and stored is this one copy.
type snapshot struct {
	Commit string            `json:"commit,omitempty"`
	Files  map[string][]byte `json:"files"`
}

func (s *snapshot) sameFiles(other *snapshot) bool {
	return s != nil && other != nil && maps.EqualFunc(s.Files, other.Files, bytes.Equal)
}

func (s *snapshot) same(other *snapshot) bool { return s.sameFiles(other) && s.Commit == other.Commit }

func (s *snapshot) fs() fs.FS {
	files := fstest.MapFS{}
	for name, data := range s.Files {
		files[name] = &fstest.MapFile{Data: data}
	}
	return files
}

func shortCommit(commit string) string { return fmt.Sprintf("%.12s", commit) }

// withinBase gives a file of the base the name that it would have at the top, since both are laid out alike.
func withinBase(name string) string { return strings.TrimPrefix(name, rules.Base+"/") }

// isNeeded reports whether the policy is read from the file or the folder. Anything else is copied only
// if it can be, for the checker to say that it looks misplaced.
func isNeeded(name string) bool {
	if name == rules.Base || name == rules.UnfinishedUpgrade {
		return true
	}
	folder, file := path.Split(withinBase(name))
	switch folder {
	case "":
		stem := rules.Stem(file)
		return slices.Contains(subfolders, file) || rules.IsYAML(file) && (stem == "limits" || stem == "checks" || stem == "schedules")
	case "gate/":
		return rules.IsRego(file)
	}
	return rules.IsYAML(file) && slices.Contains(subfolders, path.Clean(folder))
}

// isCopied picks the files that look like policy, such as a.yaml, a.rego.txt and gate/data.json.
func isCopied(name string) bool {
	meant := path.Base(strings.TrimSuffix(strings.ToLower(name), ".txt"))
	isGateData := path.Ext(meant) == ".json" && strings.HasPrefix(withinBase(name), "gate/")
	return rules.IsPolicyFile(meant) || isGateData && !rules.IsHidden(meant)
}

// isEntered picks the policy's folders, those in them, and those with almost their names.
func isEntered(name string) bool {
	if name == rules.Base {
		return true
	}
	parent, folder := path.Split(withinBase(name))
	if strings.HasPrefix(folder, ".") {
		return false
	}
	if parent == "" {
		return slices.Contains(subfolders, folder) || yamlfile.Nearest(folder, subfolders, 1) != ""
	}
	return parent != "tests/" && slices.Contains(subfolders, path.Clean(parent))
}

// tally keeps a snapshot within its limits. A file is counted before it is read.
type tally struct{ files, bytes int64 }

func (t *tally) add(name string, size int64) error {
	t.files, t.bytes = t.files+1, t.bytes+min(size, maxBytes+1)
	switch {
	case !utf8.ValidString(name) || !fs.ValidPath(name):
		return fmt.Errorf("%q cannot be the name of a policy's file", name)
	case t.files > maxFiles:
		return fmt.Errorf("a policy may have %d files, and %s is one more", maxFiles, name)
	case t.bytes > maxBytes:
		return fmt.Errorf("a policy may be %d MiB in all, and %s takes it past that", maxBytes>>20, name)
	}
	return nil
}
