package rules

import (
	"slices"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/step"
)

// This file reads the steps of a playbook, with their arguments.

// steps reads a list of steps. A rung (KindAction) may hold checks too; the other lists only checks.
func (r playbookReader) steps(texts []stepText, place step.Kind) []Step {
	var steps []Step
	for _, text := range texts {
		name, line := text.Name.Value, text.Name.Line
		spec, known := r.catalog[name]
		if spec.Kind == step.KindEither {
			spec.Kind = place
		}
		switch {
		case step.OfCore(name):
			r.fail(line, "nodemend runs %s by itself; a playbook cannot name it", name)
		case !known:
			r.unknownStep(line, name)
		case spec.Kind == step.KindAction && place == step.KindCheck:
			r.fail(line, "%s is an action, and only checks can stand here", name)
		case spec.Prepares && place == step.KindCheck:
			r.misplaced(text)
		// A rack's test borrows the rack, and a site's reboot method has the node drained when its turn comes.
		case spec.NeedsIdle && !r.drains && spec.Scope != bus.ScopeRack && (!spec.Command || !spec.Reboots):
			r.fail(line, "%s needs an idle node, and here the node is not drained", name)
		case !slices.Contains(r.skip, name):
			s := Step{Name: name, Spec: spec, With: r.arguments(name, spec, text.With)}
			for issue, arguments := range text.ByIssue {
				if s.ByIssue == nil {
					s.ByIssue = map[string]map[string]string{}
				}
				s.ByIssue[issue] = r.arguments(name, spec, arguments)
			}
			steps = append(steps, s)
		}
	}
	return steps
}

func (r playbookReader) unknownStep(line int, name string) {
	r.fail(line, "unknown step %q%s", name, yamlfile.SuggestKey(name, r.catalog))
}

// arguments checks those of a built-in step. A site's command takes any.
func (r playbookReader) arguments(name string, spec step.Spec, texts argumentsText) map[string]string {
	if len(texts) == 0 {
		return nil
	}
	arguments := map[string]string{}
	for key, text := range texts {
		arguments[key] = text.Value
		allowed, known := spec.Params[key]
		switch {
		case spec.Command && spec.Params == nil:
		case !known:
			r.fail(text.Line, "%s takes no argument %q%s", name, key, yamlfile.SuggestKey(key, spec.Params))
		case slices.Equal(allowed, []string{step.AnyCount}):
			if err := new(count).UnmarshalText([]byte(text.Value)); err != nil {
				r.fail(text.Line, "%s: %v", key, err)
			}
		case slices.Equal(allowed, []string{step.AnyDuration}):
			length, err := yamlfile.ParseDuration(text.Value)
			if err != nil {
				r.fail(text.Line, "%s: %v", key, err)
			}
			arguments[key] = length.String()
		case slices.Equal(allowed, []string{step.AnyLoadTests}):
			r.checkLoadTests(text)
		case slices.Equal(allowed, []string{step.AnyCategory}):
			if err := CheckCategory(text.Value); err != nil {
				r.fail(text.Line, "%v", err)
			}
		case len(allowed) > 0 && !slices.Contains(allowed, text.Value):
			r.fail(text.Line, "unknown %s %q%s", key, text.Value, yamlfile.Suggest(text.Value, allowed))
		}
	}
	return arguments
}

func (r playbookReader) checkLoadTests(list yamlfile.At[string]) {
	names := step.Names(list.Value)
	if len(names) == 0 {
		r.fail(list.Line, "the list names no test")
	}
	for i, name := range names {
		switch spec, known := r.catalog[name]; {
		case !known:
			r.unknownStep(list.Line, name)
		case spec.Kind == step.KindAction || !spec.NeedsIdle || step.Lookup(name).Uses != "":
			r.fail(list.Line, "%s is no load test of one node", name)
		case slices.Contains(names[:i], name):
			r.fail(list.Line, "%s is in the list twice", name)
		}
	}
}
