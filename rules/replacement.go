package rules

import (
	"fmt"
	"maps"
	"slices"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/step"
)

// Replacement is what checks.yaml says of hardware that comes back. A rung with a replace takes its
// verify and attempts from here, unless it has its own.
type Replacement struct {
	// Verify runs beside the playbook's own checks.
	Verify []Step
	// Reports bounds the reports for one fault, the first included.
	Reports int
	// Categories gives the category for a replacement that fails a check, by the check's name.
	Categories map[string]string
}

type replacementText struct {
	Verify     []stepText                     `yaml:"verify"`
	Reports    yamlfile.At[int]               `yaml:"reports"`
	Categories map[string]yamlfile.At[string] `yaml:"categories"`
}

func (l *loader) replacement(file string, text replacementText) Replacement {
	reader := l.stepReader(file)
	reader.drains = true
	r := Replacement{Reports: text.Reports.Or(1), Categories: map[string]string{}}
	r.Verify = reader.steps(text.Verify, step.KindCheck)
	if r.Reports < 1 || r.Reports > maxAttempts {
		reader.fail(text.Reports.Line, "replacement.reports must be from 1 to %d", maxAttempts)
	}
	for _, check := range text.Verify {
		if l.catalog[check.Name.Value].Scope == bus.ScopeRack {
			reader.fail(check.Name.Line, "%s is for a rack, and here it would run on a node", check.Name.Value)
		}
	}
	for _, check := range slices.Sorted(maps.Keys(text.Categories)) {
		category := text.Categories[check]
		if _, known := l.catalog[check]; !known {
			reader.unknownStep(category.Line, check)
		} else if err := CheckCategory(category.Value); err != nil {
			reader.fail(category.Line, "%v", err)
		}
		r.Categories[check] = category.Value
	}
	return r
}

// Replacement returns what the policy says of hardware that comes back. The caller must not change it.
func (p *Policy) Replacement() Replacement { return p.replacement }

// CheckCategory returns an error unless a report can have the category.
func CheckCategory(category string) error {
	if !step.IsReportCategory(category) {
		return fmt.Errorf("unknown category %.60q%s", category, yamlfile.Suggest(category, step.ReportCategories()))
	}
	return nil
}
