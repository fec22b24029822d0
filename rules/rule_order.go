package rules

import (
	"reflect"
	"slices"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
)

// The values of a rule's "after" that name no rule.
const (
	AfterNone = "none"
	AfterAll  = "all"
)

// writtenRule is one entry of a rules file.
type writtenRule struct {
	yamlfile.At[ruleText]
	file file
	// broken is set if its file could only be decoded in part.
	broken bool
	// switched is the site's entry that turns a rule of the base on or off, or moves it.
	switched *writtenRule
	replaces bool
}

// isSwitch reports whether the entry only names a rule, to turn it on or off or to move it.
func (t ruleText) isSwitch() bool {
	return t.Name.Set() && (t.Enabled.Set() || t.After.Set()) && reflect.DeepEqual(t, ruleText{Name: t.Name, Enabled: t.Enabled, After: t.After})
}

// inOrder gives the rules as they are tried: the site's, and then the base's. One with the name of a
// rule of the base takes that rule's place. One with an "after" follows the place of the rule that it names.
func (l *loader) inOrder(own, base []writtenRule) []writtenRule {
	var names []string
	for _, r := range base {
		names = append(names, r.Value.Name.Value)
	}
	// places[0] comes before the base, and places[i+1] after its rule i.
	places := make([][]writtenRule, len(base)+2)
	// inPlace[i] is the base's rule i, or what replaces it. It is nil if that rule has moved.
	inPlace := make([]*writtenRule, len(base))
	for i := range base {
		inPlace[i] = &base[i]
	}
	for _, r := range own {
		after := r.Value.After
		same := slices.Index(names, r.Value.Name.Value)
		place := l.placeAfter(r, names)
		switch {
		case !l.outline.HasBase || !r.Value.isSwitch():
			r.replaces = same >= 0
		case same < 0:
			l.findings.Add(r.file.name, r.Line, "%s/ has no rule named %q%s", Base, r.Value.Name.Value, yamlfile.Suggest(r.Value.Name.Value, names))
			continue
		default:
			entry := r
			r = base[same]
			r.switched = &entry
			r.Value.Enabled.Value = entry.Value.Enabled.Or(r.Value.Enabled.Or(true))
			r.Value.Enabled.Line = entry.Line
		}
		if same >= 0 {
			inPlace[same] = nil
		}
		if same >= 0 && !after.Set() {
			inPlace[same] = &r
		} else {
			places[place] = append(places[place], r)
		}
	}
	ordered := places[0]
	for i, r := range inPlace {
		if r != nil {
			ordered = append(ordered, *r)
		}
		ordered = append(ordered, places[i+1]...)
	}
	return append(ordered, places[len(base)+1]...)
}

func (l *loader) placeAfter(r writtenRule, names []string) int {
	switch after := r.Value.After; {
	case !after.Set():
	case !l.outline.HasBase:
		l.findings.Add(r.file.name, after.Line, "after places a rule among those of %s/, and this policy has no such folder", Base)
	case after.Value == AfterAll:
		return len(names) + 1
	case slices.Contains(names, after.Value):
		return slices.Index(names, after.Value) + 1
	case after.Value != AfterNone:
		l.findings.Add(r.file.name, after.Line, "after must be %s, %s or the name of a rule in %s/, and not %q%s",
			AfterAll, AfterNone, Base, after.Value, yamlfile.Suggest(after.Value, names))
	}
	return 0
}
