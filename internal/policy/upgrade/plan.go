// Package upgrade brings a site's policy folder to this release's base, and keeps what the site has written.
package upgrade

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/nodemend/nodemend/internal/policy/shipped"
	"github.com/nodemend/nodemend/rules"
)

const backupFolder = ".before-upgrade"

// Plan is what an upgrade does to a folder. Names are paths within it.
type Plan struct {
	Write  map[string][]byte `json:"write"`
	Remove []string          `json:"remove"`

	// Converts is set for a folder that had no base.
	Converts bool `json:"-"`
	// Edited are the files of the base that somebody has changed or added. The plan undoes that.
	Edited []string `json:"-"`
	// Backup is the folder that gets a copy of each file that the site may have written to, or empty.
	Backup string `json:"-"`
	// Notes say what became of the site's edits.
	Notes []string `json:"-"`

	before map[string][]byte
}

// NewPlan reads a folder, and changes nothing.
func NewPlan(folder fs.FS, options rules.Options) (*Plan, error) {
	before, err := read(folder)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", options.Dir, err)
	}
	p := &Plan{Write: map[string][]byte{}, Converts: !rules.HasBase(folder), before: before}
	if p.Converts {
		if _, err := rules.Load(folder, options); err != nil {
			return nil, fmt.Errorf("%s must load before it can be converted:\n%w", options.Dir, err)
		}
		if err := p.convert(); err != nil {
			return nil, err
		}
		p.backUp(folder, slices.Concat(p.Remove, slices.Collect(maps.Keys(p.Write))))
	}
	p.Edited = shipped.Edited(folder)
	p.backUp(folder, p.Edited)
	p.renewBase(shipped.Names(folder))
	return p, nil
}

// read takes the files that can be part of a policy.
func read(folder fs.FS) (map[string][]byte, error) {
	if _, err := fs.ReadDir(folder, "."); err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, pattern := range []string{"*", "rules/*", "playbooks/*", "gate/*", "tests/*", rules.Base + "/*", rules.Base + "/*/*"} {
		names, _ := fs.Glob(folder, pattern) // the patterns are well formed
		for _, name := range names {
			if !rules.IsPolicyFile(path.Base(name)) {
				continue
			}
			data, err := fs.ReadFile(folder, name)
			if err != nil {
				return nil, err
			}
			files[name] = data
		}
	}
	return files, nil
}

func (p *Plan) renewBase(existing []string) {
	base := shipped.Files()
	for _, name := range existing {
		if base[name] == nil {
			p.Remove = append(p.Remove, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(base)) {
		had, existed := p.before[name]
		if existed && shipped.Checksum(had) == shipped.Checksum(base[name]) {
			continue
		}
		p.Write[name] = base[name]
		own := strings.TrimPrefix(name, rules.Base+"/")
		if folder := path.Dir(own); existed && (folder == "playbooks" || folder == "gate") && p.named(rules.Stem(own)) != "" {
			p.notef("%s has changed, and your %s is used in its place: compare them", name, p.named(rules.Stem(own)))
		}
	}
}

// named finds a file by its name without the ending.
func (p *Plan) named(wanted string) string {
	for name := range p.before {
		if rules.Stem(name) == wanted {
			return name
		}
	}
	return ""
}

func (p *Plan) backUp(folder fs.FS, names []string) {
	for _, name := range names {
		data, existed := p.before[name]
		if !existed {
			continue
		}
		for n := 1; p.Backup == ""; n++ {
			candidate := strings.TrimSuffix(fmt.Sprintf("%s-%d", backupFolder, n), "-1")
			if _, err := fs.Stat(folder, candidate); err != nil {
				p.Backup = candidate
			}
		}
		p.Write[path.Join(p.Backup, name)] = data
		p.Write[path.Join(p.Backup, ".gitignore")] = []byte("*\n")
	}
}

func (p *Plan) notef(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// put plans a file's content, unless it has that already.
func (p *Plan) put(name string, data []byte) {
	if !bytes.Equal(p.before[name], data) {
		p.Write[name] = data
	}
}

// Empty reports whether the folder is up to date.
func (p *Plan) Empty() bool { return len(p.Write)+len(p.Remove) == 0 }

// Result returns the policy's files as the plan leaves them.
func (p *Plan) Result() fs.FS {
	files := fstest.MapFS{}
	for _, layer := range []map[string][]byte{p.before, p.Write} {
		for name, data := range layer {
			if !slices.Contains(p.Remove, name) {
				files[name] = &fstest.MapFile{Data: data}
			}
		}
	}
	return files
}
