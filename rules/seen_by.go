package rules

import (
	_ "embed"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/step"
)

//go:embed seen_by.yaml
var defaultSeenByText []byte

// defaultSeenBy is by the name of the rule, and then of the event.
var defaultSeenBy = sync.OnceValue(func() (defaults map[string]map[string][]string) {
	if err := yaml.Unmarshal(defaultSeenByText, &defaults); err != nil {
		panic(err)
	}
	return defaults
})

func (l *loader) seenBy(file string, text ruleText, r *rule) {
	if !text.SeenBy.Set() {
		r.seenByEvent = defaultSeenBy()[r.name]
		return
	}
	if !text.Playbook.Set() {
		l.findings.Add(file, text.SeenBy.Line, "seen_by is for a rule that makes a fault, and this one has no playbook")
	}
	for _, name := range text.SeenBy.Value {
		spec, known := l.catalog[name.Value]
		switch {
		case !known:
			l.findings.Add(file, name.Line, "unknown check %q%s", name.Value, yamlfile.SuggestKey(name.Value, l.catalog))
		case spec.Kind == step.KindAction:
			l.findings.Add(file, name.Line, "%s is an action, and only a check can see a fault", name.Value)
		}
		r.match.SeenBy = append(r.match.SeenBy, name.Value)
	}
}
