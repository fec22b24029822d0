package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
)

const (
	labelAlertName = "alertname"
	// sentPrefix keeps the value of a label that an alias has overwritten. Prometheus sends no label that starts so.
	sentPrefix = "__sent_"
)

// ownSources raise their events by the names that the shipped rules know.
var ownSources = []string{"slurm", "history", "step", "sweep", "check"}

// Alias gives a site's alert the name and the labels that the rules know.
type Alias struct {
	From, To string
	// Labels gives, for each label to set, the alert's own label that has its value.
	Labels map[string]string
	File   string
	Line   int
}

// String writes the alias as a rules file does.
func (a Alias) String() string {
	var labels []string
	for _, name := range slices.Sorted(maps.Keys(a.Labels)) {
		labels = append(labels, name+": "+a.Labels[name])
	}
	if len(labels) == 0 {
		return fmt.Sprintf("{from: %s, to: %s}", a.From, a.To)
	}
	return fmt.Sprintf("{from: %s, to: %s, labels: {%s}}", a.From, a.To, strings.Join(labels, ", "))
}

type aliasText struct {
	From   string                         `yaml:"from"`
	To     yamlfile.At[string]            `yaml:"to"`
	Labels map[string]yamlfile.At[string] `yaml:"labels"`
}

// alias reads one alias of a rules file. The site's are read first, and hide the base's aliases of the same alert.
func (l *loader) alias(f file, at yamlfile.At[aliasText]) {
	text := at.Value
	a := Alias{From: text.From, To: text.To.Or(text.From), Labels: map[string]string{}, File: f.name, Line: at.Line}
	for name, from := range text.Labels {
		a.Labels[name] = from.Value
		if strings.TrimSpace(name) == "" || strings.TrimSpace(from.Value) == "" || name == labelAlertName {
			l.findings.Add(f.name, from.Line, "each of an alias's labels is written as LABEL: YOUR_LABEL, and cannot be %s", labelAlertName)
		}
	}
	earlier := slices.IndexFunc(l.outline.Aliases, func(other Alias) bool { return other.From == a.From })
	switch {
	case strings.TrimSpace(a.From) == "" || strings.TrimSpace(a.To) == "":
		l.findings.Add(f.name, at.Line, "an alias needs from, the name of your alert, and to, the name that the rules know")
	case a.From == a.To && len(a.Labels) == 0:
		l.findings.Add(f.name, at.Line, "the alias of %s changes nothing; give it a to, or labels", a.From)
	case earlier < 0:
		l.outline.Aliases = append(l.outline.Aliases, a)
	case !f.inBase:
		first := l.outline.Aliases[earlier]
		l.findings.Add(f.name, at.Line, "%s has an alias already, at %s:%d", a.From, first.File, first.Line)
	}
}

// Aliased returns an event as the rules see it. Apply it once: one alias does not lead to another.
// The label alertname keeps the name that was sent.
func (p *Policy) Aliased(source string, sent bus.Event) bus.Event {
	i := slices.IndexFunc(p.aliases, func(a Alias) bool { return a.From == sent.Name })
	if i < 0 || slices.Contains(ownSources, source) {
		return sent
	}
	return p.aliases[i].Apply(sent)
}

// Apply leaves a label as it is if the event lacks the one that would give its value.
func (a Alias) Apply(sent bus.Event) bus.Event {
	event := sent
	event.Name = a.To
	event.Labels = map[string]string{labelAlertName: sent.Name}
	maps.Copy(event.Labels, sent.Labels)
	for name, from := range a.Labels {
		value, had := sent.Labels[from], sent.Labels[name]
		if value == "" || value == had {
			continue
		}
		event.Labels[name] = value
		if had != "" {
			event.Labels[sentPrefix+name] = had
		}
	}
	return event
}

// LabelsAsSent puts back the values that an alias has overwritten, and reports whether there were any.
func LabelsAsSent(labels map[string]string) (sent map[string]string, differ bool) {
	for name, value := range labels {
		if overwritten, found := strings.CutPrefix(name, sentPrefix); found && value != "" {
			if sent == nil {
				sent = maps.Clone(labels)
			}
			sent[overwritten] = value
		}
	}
	return sent, sent != nil
}
