package rules

import (
	"maps"
	"slices"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/step"
)

// Schemas describes a policy's YAML files by their kind.
func Schemas() map[string]*yamlfile.Schema {
	steps := slices.Sorted(maps.Keys(step.Builtin()))
	rules := yamlfile.SchemaOf[ruleFile]("nodemend: rules/*.yaml")
	rules.Word("rules", "scope").Enum = slices.Clone(scopes)
	rules.Word("rules", "seen_by").Examples = steps
	rules.Word("rules", "check").Examples = steps
	rules.Word("rules", "skip_to").Examples = []string{step.Reboot, step.Replace}

	// A site's commands are steps too, so the built-in ones are only offered.
	playbook := yamlfile.SchemaOf[playbookText]("nodemend: playbooks/*.yaml")
	playbook.Word("jobs", "then").Enum = []string{"approval", "requeue"}
	playbook.Word("jobs", "restart").Enum = slices.Clone(restartGrounds)
	playbook.Word("group", "by").Enum = slices.Clone(groupScopes)
	for _, path := range [][]string{{"triage"}, {"confirm"}, {"verify"}, {"remedies", "do"}, {"remedies", "verify"}} {
		playbook.Word(path...).Examples = steps
	}
	checks := yamlfile.SchemaOf[checksText]("nodemend: checks.yaml")
	checks.Word("skip").Examples = steps
	checks.Word("replacement", "verify").Examples = steps
	checks.Word("replacement", "categories", "*").Enum = step.ReportCategories()

	limits := yamlfile.SchemaOf[Limits]("nodemend: limits.yaml")
	limits.Word("deallocate").Enum = []string{string(Approval), string(Allow)}
	schedules := yamlfile.SchemaOf[schedulesText]("nodemend: schedules.yaml")
	schedules.Word("tests", "test").Enum = schedulable(step.Builtin())
	return map[string]*yamlfile.Schema{"schedules": schedules, "rules": rules, "playbook": playbook, "checks": checks, "limits": limits}
}
