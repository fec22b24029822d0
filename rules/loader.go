package rules

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	_ "github.com/nodemend/nodemend/internal/probe" // registers the steps that run on nodes
	"github.com/nodemend/nodemend/internal/step"
)

// loader reads one policy folder. It goes on after a mistake, so that one run finds them all.
type loader struct {
	fsys    fs.FS
	dir     string
	catalog step.Catalog
	// skip and xids are from checks.yaml, which is read first.
	skip []string
	xids xidTable

	findings yamlfile.Findings
	// read is what the revision is a hash of.
	read    bytes.Buffer
	texts   []SourceFile
	outline Outline
}

func newLoader(fsys fs.FS, dir string) *loader {
	return &loader{fsys: fsys, dir: dir, catalog: step.Builtin(), outline: Outline{Files: map[string][]byte{}}}
}

// policy returns nil if there is any mistake.
func (l *loader) policy(commands map[string]Command) *Policy {
	if _, err := fs.ReadDir(l.fsys, "."); err != nil {
		l.findings.Add(l.dir, 0, "%s: %v", unreadableFolder, yamlfile.WithoutPath(err))
		return nil
	}
	if _, err := fs.Stat(l.fsys, UnfinishedUpgrade); err == nil {
		l.findings.Add(l.shown(UnfinishedUpgrade), 0, `an upgrade of this folder has not finished; run "nodemend policy upgrade" on it again`)
		return nil
	}
	l.outline.HasBase = HasBase(l.fsys)
	for name, command := range commands {
		l.catalog.AddCommand(name, step.Spec{Kind: step.Kind(command.Kind), NeedsIdle: command.NeedsIdle, Reboots: command.Reboots})
	}
	p := &Policy{steps: l.catalog}
	p.checks, p.replacement = l.checks()
	p.xids = l.xids
	p.playbooks = l.playbooks(p.replacement)
	p.written = l.rules(p.playbooks)
	p.turnOn(nil)
	p.aliases = l.outline.Aliases
	p.Limits = l.limits()
	p.schedules = l.schedules()
	p.gate = l.gate()
	l.outline.Steps, l.outline.Checks = p.steps, p.checks
	if len(l.findings) > 0 {
		return nil
	}
	p.texts = l.texts
	p.Revision = fmt.Sprintf("%.6x", sha256.Sum256(l.read.Bytes()))
	return p
}

// keep notes a file that was read.
func (l *loader) keep(name, stem string, data []byte) file {
	fmt.Fprintf(&l.read, "%s %d\n%s", name, len(data), data)
	l.outline.Files[l.shown(name)] = data
	l.texts = append(l.texts, SourceFile{Name: name, Text: string(data)})
	return file{l.shown(name), stem, data, strings.HasPrefix(name, Base+"/")}
}

// despite runs check on a file that could only be decoded in part. It drops the findings that may
// only follow from that: those about what is missing, and those on a line that has one already.
func (l *loader) despite(check func()) {
	known := len(l.findings)
	check()
	earlier := l.findings[:known]
	l.findings = slices.Concat(earlier, slices.DeleteFunc(l.findings[known:], func(f yamlfile.Finding) bool {
		return f.Line <= 1 || strings.HasPrefix(f.Message, ruleLacks) || earlier.OnLine(f.File, f.Line)
	}))
}

// file is one file of the policy. Its name is the one that errors show.
type file struct {
	name string
	stem string
	data []byte
	// inBase is set for a file of the shipped policy.
	inBase bool
}

func (l *loader) shown(name string) string { return filepath.Join(l.dir, filepath.FromSlash(name)) }

// files reads those of a folder's files that are of a kind, in name order. It leaves out those
// that have the name of one in replacedBy.
func (l *loader) files(folder string, replacedBy []file, isOfKind func(name string) bool) []file {
	entries, err := fs.ReadDir(l.fsys, folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		l.findings.Add(l.shown(folder), 0, "cannot be read: %v", yamlfile.WithoutPath(err))
	}
	var files []file
	for _, entry := range entries {
		name, stem := path.Join(folder, entry.Name()), Stem(entry.Name())
		if IsHidden(name) || !isOfKind(name) {
			continue
		}
		if slices.ContainsFunc(replacedBy, func(f file) bool { return f.stem == stem }) {
			l.outline.Replaced = append(l.outline.Replaced, l.shown(name))
			continue
		}
		data, err := fs.ReadFile(l.fsys, name)
		if err != nil {
			l.findings.Add(l.shown(name), 0, "cannot be read: %v", yamlfile.WithoutPath(err))
			continue
		}
		files = append(files, l.keep(name, stem, data))
	}
	return files
}

// optional reads a file at the top of the folder, under either extension. A missing one reads as empty.
func (l *loader) optional(stem string) file {
	found := file{name: l.shown(stem + ".yaml")}
	for _, name := range []string{stem + ".yaml", stem + ".yml"} {
		data, err := fs.ReadFile(l.fsys, name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			l.findings.Add(l.shown(name), 0, "cannot be read: %v", yamlfile.WithoutPath(err))
		case found.data != nil:
			l.findings.Add(l.shown(name), 0, "%s.yaml exists too; keep one of them", stem)
		default:
			found = l.keep(name, stem, data)
		}
	}
	return found
}
