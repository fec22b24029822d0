package rules

import (
	"slices"

	"github.com/nodemend/nodemend/internal/step"
)

// This file has the steps that only prepare an action. Such a step is no part of the ladder: it is kept with its action.

// prepares reports whether the step is written as one that prepares, whether or not checks.yaml skips it.
func (r playbookReader) prepares(text stepText) bool { return r.catalog[text.Name.Value].Prepares }

// actionsOf reads the steps of a rung. A preparation is left out if its action is skipped.
func (r playbookReader) actionsOf(texts []stepText) (steps []Step) {
	for i, text := range texts {
		if r.prepares(text) {
			if i+1 == len(texts) || r.catalog[texts[i+1].Name.Value].Kind == step.KindCheck {
				r.misplaced(text)
			}
			continue
		}
		read := r.steps(texts[i:i+1], step.KindAction)
		if len(read) > 0 && i > 0 && r.prepares(texts[i-1]) {
			if before := r.steps(texts[i-1:i], step.KindAction); len(before) > 0 {
				read[0].Before = &before[0]
			}
		}
		steps = append(steps, read...)
	}
	return steps
}

func (r playbookReader) misplaced(text stepText) {
	r.fail(text.Name.Line, "%s can only stand just before an action of a rung, as in [%[1]s, reboot]", text.Name.Value)
}

// withPreparations returns the steps, and then the steps that prepare them.
func withPreparations(steps []Step) []Step {
	all := slices.Clone(steps)
	for _, s := range steps {
		if s.Before != nil {
			all = append(all, *s.Before)
		}
	}
	return all
}

// beforeReport returns what prepares the playbook's report, or nil.
func (p *Playbook) beforeReport() *Step {
	steps := p.steps()
	if i := slices.IndexFunc(steps, Step.Reports); i >= 0 {
		return steps[i].Before
	}
	return nil
}
