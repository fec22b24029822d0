package core

import (
	"maps"

	"github.com/nodemend/nodemend/internal/step"
)

// subject is what the fault's alerts name, those that have resolved included.
func (f *fault) subject() step.Subject {
	alerts := []map[string]string{f.Labels}
	for _, a := range f.Alerts {
		if len(a.Differs) > 0 {
			labels := maps.Clone(f.firstLabels())
			maps.Copy(labels, a.Differs)
			alerts = append(alerts, labels)
		}
	}
	subject := step.SubjectOf(alerts...)
	if f.Excused { // the hardware is new, or a person has seen to it
		subject = subject.WithoutGPUs()
	}
	subject.Confirmed = !f.FailedAt.IsZero()
	return subject
}
