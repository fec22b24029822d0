package scenario

import (
	"maps"
	"slices"

	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/sim"
	"github.com/nodemend/nodemend/internal/step"
)

// Schema describes a file of scenarios.
func Schema() *yamlfile.Schema {
	s := yamlfile.SchemaOf[fileText]("nodemend: tests/*.yaml")
	entry := func(path ...string) *yamlfile.Schema {
		return s.Word(append([]string{"scenarios", "timeline"}, path...)...)
	}
	s.Word("scenarios", "mode").Enum = modes
	entry("restart").Enum = modes
	entry("results", "*").Enum = verdicts
	entry("results", "*", "blame").Enum = step.Blames()
	entry("world").Enum = sim.Happenings()
	entry("operator").Enum = core.Orders()
	entry("expect", "state").Enum = states
	entry("expect", "jobs", "*", "state").Enum = sim.JobStates()
	entry("expect", "jobs", "*", "recovery").Enum = recoveryStates

	actions := []string{step.Drain, step.Undrain, step.Requeue, step.Deallocate}
	builtin := step.Builtin()
	for _, name := range slices.Sorted(maps.Keys(builtin)) {
		if builtin[name].Kind == step.KindAction {
			actions = append(actions, name)
		}
	}
	s.Word("scenarios", "never").Examples = actions
	entry("expect", "actions").Examples = actions
	entry("results", "*", "until").Examples = actions
	return s
}
