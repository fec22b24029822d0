// Package check finds the mistakes in a policy folder that do not keep it from loading, and runs its tests.
//
// The loader refuses only what it cannot run, since a policy that one release has run must run in the
// next. What is merely not what its author can have meant is found here.
package check

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/policy/shipped"
	"github.com/nodemend/nodemend/internal/sim/scenario"
	"github.com/nodemend/nodemend/rules"
)

// Report is what Check made of a folder.
type Report struct {
	// Findings are in order of file and line. They include the notes.
	Findings yamlfile.Findings
	// Scenarios can be run only if the suite has a policy.
	Suite     *scenario.Suite
	Scenarios []scenario.Scenario
}

// Err returns the findings that are not notes, or nil if there are none.
func (r Report) Err() error {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f yamlfile.Finding) bool { return f.Note }).Err()
}

// Check finds all that it can in one run: what keeps the policy from loading, what does not, and the
// mistakes in its tests. It runs no test.
func Check(files fs.FS, options rules.Options) Report {
	suite, _ := scenario.NewSuite(files, options) // the folder has the same mistakes
	c := &checker{Outline: suite.Folder(), found: slices.Clone(suite.Folder().Doubts)}
	report := Report{Suite: suite, Findings: c.Mistakes}
	if c.Steps == nil { // the folder cannot be read
		return report
	}
	c.rules()
	c.aliases()
	c.playbooks()
	c.baselines()
	c.gate()
	c.strays(files, options.Dir)
	if c.HasBase {
		base, _ := fs.Sub(files, rules.Base) // the name is well formed
		c.strays(base, filepath.Join(options.Dir, rules.Base))
		c.editsInBase(files, options.Dir)
	}

	var err error
	report.Scenarios, err = suite.Own()
	inTests, _ := errors.AsType[yamlfile.Findings](err)
	all := slices.Concat(c.Mistakes, slices.DeleteFunc(c.found, c.accepted), inTests)
	report.Findings, _ = errors.AsType[yamlfile.Findings](all.Err()) // which sorts them
	return report
}

func (c *checker) editsInBase(files fs.FS, dir string) {
	for _, name := range shipped.Edited(files) {
		c.note(filepath.Join(dir, filepath.FromSlash(name)), yamlfile.Place{},
			`this is not as nodemend wrote it, so "policy upgrade" will refuse; make the change outside %s/`, rules.Base)
	}
}

type checker struct {
	*rules.Outline
	found yamlfile.Findings
}

func (c *checker) add(file string, at yamlfile.Place, format string, args ...any) {
	c.found = append(c.found, yamlfile.Finding{File: file, Line: at.Line, Column: at.Column, Message: fmt.Sprintf(format, args...)})
}

func (c *checker) note(file string, at yamlfile.Place, format string, args ...any) {
	c.add(file, at, format, args...)
	c.found[len(c.found)-1].Note = true
}

var acceptance = regexp.MustCompile(`(?i)#\s*nodemend:\s*accept\b`)

// accepted reports whether the finding's line, or a comment line just above it, says that it is meant.
func (c *checker) accepted(f yamlfile.Finding) bool {
	lines := append([]string{""}, yamlfile.Lines(c.Files[f.File])...)
	if f.Line < 1 || f.Line >= len(lines) {
		return false
	}
	above := strings.TrimSpace(lines[f.Line-1])
	return acceptance.MatchString(lines[f.Line]) || (strings.HasPrefix(above, "#") && acceptance.MatchString(above))
}

// misspelt returns the known word that an unknown one is surely a slip for, or "".
func misspelt(word string, known []string) string {
	if slices.Contains(known, word) {
		return ""
	}
	return yamlfile.Nearest(word, known, min(len(word)/3, 2))
}
