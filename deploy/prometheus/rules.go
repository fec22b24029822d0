// Package prometheus holds the shipped alerting rules, so that doctor can tell which of them a site's metrics leave silent.
package prometheus

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"go.yaml.in/yaml/v3"
)

//go:embed rules/*.yml
var files embed.FS

// Files returns the shipped rule files by name.
func Files() map[string][]byte {
	all := map[string][]byte{}
	names, _ := fs.Glob(files, "rules/*.yml") // the pattern is well formed
	for _, name := range names {
		all[path.Base(name)], _ = files.ReadFile(name) // it was just listed
	}
	return all
}

// Rule is one shipped alerting or recording rule.
type Rule struct {
	// File is the name of its file, such as host.yml.
	File                string
	Alert, Record, Expr string
	Labels              map[string]string
}

// String tells apart the rules that raise one alert.
func (r Rule) String() string {
	if cause := r.Labels["cause"]; cause != "" {
		return r.Alert + " (" + cause + ")"
	}
	return r.Alert
}

// Silent is an alerting rule that cannot fire.
type Silent struct {
	Rule
	// Lacks are the fewest metrics that would let it.
	Lacks []string
}

// SilentRules gives the shipped alerts that cannot fire in a Prometheus that has only some metrics.
func SilentRules(has func(metric string) bool) ([]Silent, error) {
	all, err := shippedRules()
	if err != nil {
		return nil, err
	}
	var silent []Silent
	recorded := map[string][]string{}
	lacksOf := func(metric string) []string {
		if lacks, isRecorded := recorded[metric]; isRecorded || has(metric) {
			return lacks
		}
		return []string{metric}
	}
	for _, r := range all {
		lacks := missingMetrics(r.Expr, lacksOf)
		if r.Record != "" {
			recorded[r.Record] = lacks
		} else if len(lacks) > 0 {
			silent = append(silent, Silent{r, lacks})
		}
	}
	return silent, nil
}

func shippedRules() ([]Rule, error) {
	shipped := Files()
	var all []Rule
	for _, name := range slices.Sorted(maps.Keys(shipped)) {
		var file struct{ Groups []struct{ Rules []Rule } }
		if err := yaml.Unmarshal(shipped[name], &file); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		for _, group := range file.Groups {
			for _, r := range group.Rules {
				r.File = name
				all = append(all, r)
			}
		}
	}
	return all, nil
}
