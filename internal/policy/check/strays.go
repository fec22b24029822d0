package check

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/rules"
)

var (
	// readFolders hold YAML files, but for the gate's.
	readFolders = []string{"gate", "playbooks", "rules", "tests"}
	topFiles    = []string{"limits", "checks", "schedules"}
)

// strays finds the files that look like policy, and that the loader passes over in silence.
func (c *checker) strays(files fs.FS, dir string) {
	for _, pattern := range []string{"*", "*/*", "*/*/*"} {
		names, _ := fs.Glob(files, pattern) // the patterns are well formed
		for _, name := range names {
			why := whyUnread(files, name)
			if why == "" || rules.IsHidden(name) {
				continue
			}
			if data, err := fs.ReadFile(files, name); err == nil { // or else it is a folder
				shown := filepath.Join(dir, filepath.FromSlash(name))
				c.Files[shown] = data
				c.add(shown, yamlfile.Place{Line: 1}, "this file is not read: %s", why)
			}
		}
	}
}

// whyUnread returns "" for a file that is read, or that does not look as if it should be.
func whyUnread(files fs.FS, name string) string {
	exists := func(name string) bool { _, err := fs.Stat(files, name); return err == nil }
	// Notepad adds .txt, and Windows hides it.
	meant := strings.TrimSuffix(strings.ToLower(name), ".txt")
	if path.Ext(meant) == ".json" && strings.HasPrefix(name, "gate/") {
		return "the gate takes no data files; write the values as rules of a .rego file"
	}
	if !rules.IsPolicyFile(meant) {
		return ""
	}
	folder, rest, inFolder := strings.Cut(name, "/")
	switch {
	case !inFolder && rules.IsRego(meant):
		return "the gate's files go into gate/"
	case !inFolder:
		stem := yamlfile.Nearest(rules.Stem(meant), topFiles, 1)
		if stem != "" && !exists(stem+".yaml") && !exists(stem+".yml") {
			return "name it " + stem + ".yaml"
		}
	case !slices.Contains(readFolders, folder):
		if near := yamlfile.Nearest(folder, readFolders, 1); near != "" {
			return "its folder should be named " + near
		}
	case strings.Contains(rest, "/"):
		if folder != "tests" { // which may keep other things below it
			return "only those directly in " + folder + "/ are"
		}
	case folder == "gate" && !rules.IsRego(name):
		return "those in gate/ end in .rego"
	case folder != "gate" && !rules.IsYAML(name):
		return "those in " + folder + "/ end in .yaml or .yml"
	}
	return ""
}
