// Package shipped gives the folder base of a site's policy, and finds the edits that were made in one.
package shipped

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/policies"
	"github.com/nodemend/nodemend/rules"
)

// Manifest holds the checksum of each other file of the base.
const Manifest = rules.Base + "/manifest.yaml"

const header = "# \"nodemend policy upgrade\" renews the files in base/. Make your changes outside that folder.\n"

// Files returns this release's base, by path within the policy folder.
func Files() map[string][]byte {
	files := map[string][]byte{}
	manifest := []byte(header + "# It finds edits by these checksums.\n")
	for _, name := range namesIn(policies.FS, ".") {
		data, _ := policies.FS.ReadFile(name) // it was just listed
		data = append([]byte(header), data...)
		files[path.Join(rules.Base, name)] = data
		manifest = fmt.Appendf(manifest, "%s: %q\n", name, Checksum(data))
	}
	files[Manifest] = manifest
	return files
}

// namesIn lists the files of a policy below a folder.
func namesIn(files fs.FS, folder string) (names []string) {
	for _, pattern := range []string{"*", "*/*"} {
		found, _ := fs.Glob(files, path.Join(folder, pattern)) // the patterns are well formed
		for _, name := range found {
			if rules.IsPolicyFile(name) {
				names = append(names, name)
			}
		}
	}
	return slices.Sorted(slices.Values(names))
}

// Checksum is the same for a text whatever its encoding and its line ends.
func Checksum(data []byte) string {
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(strings.TrimSpace(strings.Join(yamlfile.Lines(data), "\n")))))
}

// Edited lists the files in a policy folder's base that differ both from its manifest and from this release,
// by path within the policy folder. A file that was deleted is no edit, since an upgrade loses nothing by writing it again.
func Edited(files fs.FS) (edited []string) {
	var written map[string]string
	if data, err := fs.ReadFile(files, Manifest); err == nil && yaml.Unmarshal(data, &written) != nil {
		written = nil // so every file is compared with this release alone
	}
	current := Files()
	for _, name := range Names(files) {
		data, err := fs.ReadFile(files, name)
		sum := Checksum(data)
		asWritten := sum == written[strings.TrimPrefix(name, rules.Base+"/")]
		asShipped := current[name] != nil && sum == Checksum(current[name])
		if name != Manifest && (err != nil || (!asWritten && !asShipped)) {
			edited = append(edited, name)
		}
	}
	return edited
}

// Names lists the files that a policy folder has in its base.
func Names(files fs.FS) []string { return namesIn(files, rules.Base) }
