package scenario

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"testing/fstest"

	"github.com/nodemend/nodemend/internal/yamlfile"
	"github.com/nodemend/nodemend/rules"
)

// Suite is a policy folder that scenarios can be run against.
type Suite struct {
	files   fs.FS
	options rules.Options
	policy  *rules.Policy
}

// Outcome is how one scenario went. It passed if there are no failures.
type Outcome struct {
	Name     string
	Failures yamlfile.Findings
	// Story is every incident's timeline, to show beside a failure.
	Story []string
}

// NewSuite loads the policy.
func NewSuite(files fs.FS, options rules.Options) (*Suite, error) {
	policy, err := rules.Load(files, options)
	return &Suite{files, options, policy}, err
}

// Scenario is one checked scenario, ready to run.
type Scenario struct {
	Name  string
	suite *Suite
	file  string
	line  int
	text  scenarioText
}

// Own reads the scenarios in the policy's tests folder.
func (s *Suite) Own() ([]Scenario, error) {
	entries, err := fs.ReadDir(s.files, "tests")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var all []Scenario
	var failures []error
	for _, entry := range entries {
		name := entry.Name()
		if extension := strings.ToLower(path.Ext(name)); strings.HasPrefix(name, ".") || (extension != ".yaml" && extension != ".yml") {
			continue
		}
		data, err := fs.ReadFile(s.files, path.Join("tests", name))
		if err != nil {
			return nil, err
		}
		scenarios, err := s.Parse(filepath.Join(s.options.Dir, "tests", name), data)
		all, failures = append(all, scenarios...), append(failures, err)
	}
	return all, errors.Join(failures...)
}

// Parse reads one file of scenarios.
func (s *Suite) Parse(file string, data []byte) ([]Scenario, error) {
	var text fileText
	var findings yamlfile.Findings
	if !yamlfile.Decode(file, data, &text, &findings) {
		return nil, findings.Err()
	}
	var scenarios []Scenario
	for _, at := range text.Scenarios {
		scenario := Scenario{Name: at.Value.Name, suite: s, file: file, line: at.Line, text: at.Value}
		scenario.check(&findings)
		scenarios = append(scenarios, scenario)
	}
	return scenarios, findings.Err()
}

// policyWith loads the policy with files laid over it, under the scenario's limits.
func (s *Suite) policyWith(overlay map[string]string, limits *rules.Limits) (*rules.Policy, error) {
	policy := s.policy
	if len(overlay) > 0 {
		files := fstest.MapFS{}
		for _, pattern := range []string{"*", "*/*"} {
			names, _ := fs.Glob(s.files, pattern) // the patterns are well formed
			for _, name := range names {
				if data, err := fs.ReadFile(s.files, name); err == nil {
					files[name] = &fstest.MapFile{Data: data}
				}
			}
		}
		for name, content := range overlay {
			files[name] = &fstest.MapFile{Data: []byte(content)}
		}
		var err error
		if policy, err = rules.Load(files, rules.Options{Commands: s.options.Commands}); err != nil {
			return nil, err
		}
	}
	limited := *policy
	if limited.Limits = rules.DefaultLimits(); limits != nil {
		limited.Limits = *limits
	}
	return &limited, nil
}

// Policy returns the policy as it is on disk.
func (s *Suite) Policy() *rules.Policy { return s.policy }
