// Package merged lists what is in force in a policy folder, with where each part is written.
package merged

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/rules"
)

// Policy is a site's files laid over the base. Its places are paths within the folder, with a line where there is one.
type Policy struct {
	Revision string `json:"revision"`
	// Rules are in the order in which they are tried.
	Rules     []Rule     `json:"rules"`
	Aliases   []Alias    `json:"aliases"`
	Playbooks []Playbook `json:"playbooks"`
	Gate      []File     `json:"gate"`
	Limits    []Setting  `json:"limits"`
	Checks    []Setting  `json:"checks"`
	Schedules []Setting  `json:"schedules"`
}

// Rule is one rule.
type Rule struct {
	Name    string `json:"name"`
	Enabled bool   `json:"enabled"`
	When    string `json:"when"`
	Does    string `json:"does"`
	From    string `json:"from"`
	// Replaces is set for the site's rule in the place of one of the base.
	Replaces bool `json:"replaces_base"`
	// SwitchedAt is where the site turns the base's rule on or off, or moves it.
	SwitchedAt string `json:"switched_at,omitempty"`
}

// Alias is one alias.
type Alias struct {
	Alert  string            `json:"alert"`
	To     string            `json:"to"`
	Labels map[string]string `json:"labels"`
	From   string            `json:"from"`
}

// File is a file that is used whole.
type File struct {
	Name     string `json:"name"`
	From     string `json:"from"`
	Replaces bool   `json:"replaces_base"`
	Text     string `json:"text"`
}

// Playbook is one playbook.
type Playbook struct {
	File
	// Ladder is its rungs, less the steps that checks.yaml skips.
	Ladder []string `json:"ladder"`
}

// Setting is one key, such as drain.max.
type Setting struct {
	Key string `json:"key"`
	// Value is YAML, on one line.
	Value string `json:"value"`
	From  string `json:"from"`
	// Items are those of a list of keys with values, each on one line.
	Items []string `json:"-"`
}

// Of describes a policy that has loaded from the folder dir.
func Of(policy *rules.Policy, outline *rules.Outline, dir string) Policy {
	within := func(place string) string {
		return filepath.ToSlash(strings.TrimPrefix(place, filepath.Clean(dir)+string(filepath.Separator)))
	}
	file := func(name string) File {
		replaces := slices.ContainsFunc(outline.Replaced, func(replaced string) bool {
			return rules.Stem(within(replaced)) == rules.Base+"/"+rules.Stem(within(name))
		})
		return File{rules.Stem(filepath.Base(name)), within(name), replaces, strings.Join(yamlfile.Lines(outline.Files[name]), "\n")}
	}
	p := Policy{Revision: policy.Revision, Rules: []Rule{}, Aliases: []Alias{}, Playbooks: []Playbook{}, Limits: []Setting{}, Checks: []Setting{}, Schedules: []Setting{}}
	for _, r := range outline.Rules {
		from := fmt.Sprintf("%s:%d", within(r.File), r.Line)
		p.Rules = append(p.Rules, Rule{r.Name, r.Enabled, strings.Join(strings.Fields(r.When.Value), " "), r.Does, from, r.Replaces, within(r.SwitchedAt)})
	}
	for _, a := range outline.Aliases {
		p.Aliases = append(p.Aliases, Alias{a.From, a.To, a.Labels, fmt.Sprintf("%s:%d", within(a.File), a.Line)})
	}
	for _, b := range outline.Playbooks {
		playbook := Playbook{file(b.File), []string{}}
		for _, rung := range b.Rungs {
			playbook.Ladder = append(playbook.Ladder, strings.Join(rung.Do, " + "))
		}
		p.Playbooks = append(p.Playbooks, playbook)
	}
	slices.SortFunc(p.Playbooks, func(a, b Playbook) int { return strings.Compare(a.Name, b.Name) })
	for _, module := range slices.Concat(outline.Deciding, outline.Shared) {
		p.Gate = append(p.Gate, file(module.Package.Location.File))
	}
	sections := map[string]*[]Setting{"limits": &p.Limits, "checks": &p.Checks, "schedules": &p.Schedules}
	for _, s := range outline.Settings {
		setting := Setting{Key: s.Key, Value: yamlfile.OneLine(s.Value), From: fmt.Sprintf("%s:%d", within(s.File), s.Line)}
		if items := s.Value.Content; len(items) > 0 && items[0].Kind == yaml.MappingNode {
			for _, item := range items {
				setting.Items = append(setting.Items, yamlfile.OneLine(item))
			}
		}
		*sections[s.Section] = append(*sections[s.Section], setting)
	}
	return p
}
