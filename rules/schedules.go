package rules

import (
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/step"
)

const (
	shortestEvery  = time.Minute
	maxTestsAtOnce = 500
)

// Schedules is schedules.yaml: which load tests each node should have passed how recently.
type Schedules struct {
	AtOnce int
	// Tests is empty while they are turned off. It lacks those that checks.yaml skips.
	Tests []Schedule
}

// Schedule is one test's.
type Schedule struct {
	Test  string
	Every time.Duration
	// Nodes is nil unless the file names some.
	Nodes map[string]bool
}

// Schedules returns schedules.yaml.
func (p *Policy) Schedules() Schedules { return p.schedules }

type schedulesText struct {
	Enabled yamlfile.At[bool]                        `yaml:"enabled"`
	AtOnce  yamlfile.At[int]                         `yaml:"at_once"`
	Tests   yamlfile.At[[]yamlfile.At[scheduleText]] `yaml:"tests"`
}

type scheduleText struct {
	Test  string              `yaml:"test"`
	Every yamlfile.Duration   `yaml:"every"`
	Nodes yamlfile.At[string] `yaml:"nodes"`
}

// schedulable lists the tests that can run as a job on one node.
func schedulable(catalog step.Catalog) (names []string) {
	for _, d := range step.Definitions() {
		if d.IsLoadTest() && d.IsProbe(step.OnNode) && !catalog[d.Name].Command {
			names = append(names, d.Name)
		}
	}
	return names
}

func (l *loader) schedules() Schedules {
	var written schedulesText
	layers := byKey(l, "schedules", &written, nil)
	defer func() { layers.Locate(l.findings) }()
	file := layers.Upper.Name
	ownTests := written.Tests.Set() && !layers.IsLower(written.Tests.Line)
	s := Schedules{AtOnce: written.AtOnce.Or(shippedSchedules().AtOnce.Value)}
	if s.AtOnce < 1 || s.AtOnce > maxTestsAtOnce {
		l.findings.Add(file, written.AtOnce.Line, "at_once must be from 1 to %d", maxTestsAtOnce)
	}
	known := len(l.findings)
	for _, at := range written.Tests.Or(shippedSchedules().Tests.Value) {
		// A site's command in a test's place is no mistake until that test is to run.
		leftOut := l.catalog[at.Value.Test].Command && (!ownTests || !written.Enabled.Value)
		if !leftOut && !slices.Contains(l.skip, at.Value.Test) {
			s.Tests = append(s.Tests, l.schedule(file, at, s.Tests))
		}
	}
	if !written.Enabled.Value {
		s.Tests = nil
	} else if len(s.Tests) == 0 && len(l.findings) == known {
		l.findings.Add(file, written.Enabled.Line, "no test is left to run: name one under tests that checks.yaml does not skip")
	}
	return s
}

func (l *loader) schedule(file string, at yamlfile.At[scheduleText], earlier []Schedule) Schedule {
	s := Schedule{Test: at.Value.Test, Every: time.Duration(at.Value.Every), Nodes: l.nodeSet(file, at.Value.Nodes)}
	switch names := schedulable(l.catalog); {
	case l.catalog[s.Test].Command:
		l.findings.Add(file, at.Line, "%s is a command of yours, which cannot run as a job", s.Test)
	case !slices.Contains(names, s.Test):
		l.findings.Add(file, at.Line, "test must be a load test of one node (%s), and not %q", strings.Join(names, ", "), s.Test)
	case slices.ContainsFunc(earlier, func(e Schedule) bool { return e.Test == s.Test && e.Nodes == nil }):
		l.findings.Add(file, at.Line, "an earlier entry has %s for every node; put the one with nodes first", s.Test)
	}
	if s.Every < shortestEvery {
		l.findings.Add(file, at.Line, "the test needs an every of %s or more", text.Duration(shortestEvery))
	}
	return s
}
