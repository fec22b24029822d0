package scenario

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/rules"
)

// Suite is a policy folder that scenarios can be run against.
type Suite struct {
	files   fs.FS
	options rules.Options
	policy  *rules.Policy
	folder  *rules.Outline
	// isBase is set for the shipped policy within a site's folder.
	isBase bool
}

// Outcome is how one scenario went. It passed if there are no failures.
type Outcome struct {
	Name     string
	Failures yamlfile.Findings
	// Story is every incident's timeline, to show beside a failure.
	Story []string

	reached reached
}

// NewSuite loads the policy. With an error, the suite can still read scenarios, but not run them.
func NewSuite(files fs.FS, options rules.Options) (*Suite, error) {
	policy, folder := rules.Inspect(files, options)
	return &Suite{files: files, options: options, policy: policy, folder: folder}, slices.Clone(folder.Mistakes).Err()
}

// Scenario is one checked scenario, ready to run.
type Scenario struct {
	Name  string
	suite *Suite
	file  string
	line  int
	text  scenarioText
	// ownGates are the files of the gate that its file keeps to itself, and withoutGates those that other files do.
	ownGates, withoutGates []string
}

// Own reads the policy's scenarios, and returns those that can be run. Its error is a yamlfile.Findings.
// Those of the base run on the base alone, so that nothing of the site's can break them.
func (s *Suite) Own() ([]Scenario, error) {
	var findings yamlfile.Findings
	var all []Scenario
	if s.folder.HasBase && s.policy != nil {
		files, _ := fs.Sub(s.files, rules.Base) // the name is well formed
		base, _ := NewSuite(files, rules.Options{Dir: filepath.Join(s.options.Dir, rules.Base)})
		base.isBase = true
		if all = base.read(&findings); len(all) > 0 && base.policy == nil {
			all = nil
			findings = append(findings, base.folder.Mistakes...)
		}
	}
	all = append(all, s.read(&findings)...)
	return all, findings.Err()
}

// read gives the scenarios of the folder tests.
func (s *Suite) read(findings *yamlfile.Findings) []Scenario {
	entries, err := fs.ReadDir(s.files, "tests")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		findings.Add(filepath.Join(s.options.Dir, "tests"), 0, "cannot be read: %v", err)
	}
	var all []Scenario
	for _, entry := range entries {
		name := entry.Name()
		if rules.IsHidden(name) || !rules.IsYAML(name) {
			continue
		}
		shown := filepath.Join(s.options.Dir, "tests", name)
		data, err := fs.ReadFile(s.files, path.Join("tests", name))
		if err != nil {
			findings.Add(shown, 0, "cannot be read: %v", err)
			continue
		}
		scenarios, err := s.Parse(shown, data)
		mistakes, _ := errors.AsType[yamlfile.Findings](err)
		*findings = append(*findings, mistakes...)
		all = append(all, scenarios...)
	}
	kept := map[string]bool{}
	for _, each := range all {
		for _, gate := range each.ownGates {
			kept[gate] = true
		}
	}
	for i := range all {
		for gate := range kept {
			if !slices.Contains(all[i].ownGates, gate) {
				all[i].withoutGates = append(all[i].withoutGates, gate)
			}
		}
	}
	return all
}

// Parse reads one file of scenarios, and returns those that can be run. Its error is a yamlfile.Findings.
func (s *Suite) Parse(file string, data []byte) ([]Scenario, error) {
	var text fileText
	var undecoded yamlfile.Findings
	yamlfile.Decode(file, data, &text, &undecoded)
	findings := slices.Clone(undecoded)
	for _, gate := range text.OnlyHere {
		if gates := s.gateNames(); !slices.Contains(gates, gate.Value) {
			findings.Add(file, gate.Line, "gate/ has no file %q%s", gate.Value, yamlfile.Suggest(gate.Value, gates))
		}
	}
	var scenarios []Scenario
	for i, at := range text.Scenarios {
		// What could not be decoded would be missed in its scenario, and be blamed twice.
		if slices.ContainsFunc(undecoded, func(f yamlfile.Finding) bool {
			return f.Line >= at.Line && (i+1 == len(text.Scenarios) || f.Line < text.Scenarios[i+1].Line)
		}) {
			continue
		}
		at.Value.Mode = yamlfile.Keyword(at.Value.Mode)
		scenario := Scenario{Name: at.Value.Name, suite: s, file: file, line: at.Line, text: at.Value, ownGates: values(text.OnlyHere)}
		before := len(findings)
		scenario.check(&findings)
		if len(findings) == before && len(undecoded) == 0 {
			scenarios = append(scenarios, scenario)
		}
	}
	return scenarios, findings.Err()
}

func (s *Suite) gateNames() (names []string) {
	for file := range s.folder.Files {
		if rules.IsRego(file) {
			names = append(names, filepath.Base(file))
		}
	}
	return names
}

func (s *Suite) ruleNames() (names []string) {
	for _, rule := range s.folder.Rules {
		names = append(names, rule.Name)
	}
	return names
}

// policyWith loads the policy with files laid over it.
func (s *Suite) policyWith(overlay map[string]string) (*rules.Policy, error) {
	if len(overlay) == 0 {
		return s.policy, nil
	}
	files := fstest.MapFS{}
	for _, pattern := range []string{"*", "*/*", rules.Base + "/*/*"} {
		names, _ := fs.Glob(s.files, pattern) // the patterns are well formed
		for _, name := range names {
			if data, err := fs.ReadFile(s.files, name); err == nil {
				files[name] = &fstest.MapFile{Data: data}
			}
		}
	}
	for name, content := range overlay {
		if stem, isYAML := strings.CutSuffix(name, ".yaml"); isYAML {
			delete(files, stem+".yml")
		}
		files[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return rules.Load(files, rules.Options{Commands: s.options.Commands})
}

// Policy returns the policy as it is on disk, or nil if it does not load.
func (s *Suite) Policy() *rules.Policy { return s.policy }

// Folder returns as much of the policy as could be read.
func (s *Suite) Folder() *rules.Outline { return s.folder }
