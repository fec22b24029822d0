package view

import (
	"github.com/nodemend/nodemend/bus"
)

// logEntry logs one line of a timeline, and counts it in the metrics.
func (v *View) logEntry(incident bus.Incident, entry bus.Entry) {
	line := v.options.Log.Debug()
	switch entry.Kind {
	case bus.KindGate:
		v.counters.decisions.WithLabelValues(entry.Step, entry.Verdict).Inc()
	case bus.KindCheck:
		v.counters.steps.WithLabelValues(entry.Step, entry.Verdict).Inc()
	case bus.KindAction:
		v.counters.steps.WithLabelValues(entry.Step, entry.Verdict).Inc()
		line = v.options.Log.Info()
	case bus.KindRule, bus.KindSlurm:
		line = v.options.Log.Info()
	}
	line = line.Str("node", incident.Target()).Str("incident", incident.ID).Str("kind", entry.Kind)
	if entry.Step != "" {
		line = line.Str("step", entry.Step).Str("verdict", entry.Verdict)
	}
	line.Msg(entry.Text)
}

// logState warns once of each thing that a person should hear of.
func (v *View) logState(previous, incident bus.Incident) {
	if previous.State == incident.State && previous.Action == incident.Action && previous.Limit == incident.Limit {
		return
	}
	line := v.options.Log.Info()
	switch {
	case needsPerson(&incident) || heldByGate(&incident):
		line = v.options.Log.Warn().Str("next", incident.Next)
	case incident.State == bus.Closed:
		v.counters.closed.WithLabelValues(incident.Outcome).Inc()
	case incident.State == bus.Working:
		return
	}
	line.Str("node", incident.Target()).Str("incident", incident.ID).Str("state", string(incident.State)).Msg(incident.Reason)
}
