package rules_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/nodemend/nodemend/rules"
)

func loadPlaybook(playbook, skip string) (*rules.Policy, error) {
	return rules.Load(fstest.MapFS{
		"playbooks/p.yaml": {Data: []byte(playbook)},
		"rules/r.yaml":     {Data: []byte(`rules: [{name: r, when: "true", issue: i, playbook: p}]`)},
		"gate/all.rego":    {Data: []byte("package nodemend.gate\n\ndecision := {\"verdict\": \"allow\", \"reason\": \"all\"}\n")},
		"checks.yaml":      {Data: []byte("skip: [" + skip + "]")},
	}, rules.Options{})
}

func TestAPreparationGoesWithItsAction(t *testing.T) {
	for skip, want := range map[string]string{"": "collect<gpu-reset reboot ", "collect": "gpu-reset reboot ", "gpu-reset": "reboot "} {
		policy, err := loadPlaybook("{remedies: [[{name: collect, with: {deadline: 2m}}, gpu-reset], [reboot]], verify: [xids]}", skip)
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, rung := range policy.Playbook("p").Remedies {
			if before := rung.Do[0].Before; before != nil {
				got += before.Name + "<"
			}
			got += rung.String() + " "
		}
		if got != want {
			t.Errorf("with %q skipped, the ladder is %q, want %q", skip, got, want)
		}
	}
}

func TestAPreparationStandsNowhereElse(t *testing.T) {
	for _, playbook := range []string{
		"{remedies: [[collect]], verify: [xids]}",
		"{remedies: [[reboot, collect]], verify: [xids]}",
		"{remedies: [[collect, xids, reboot]], verify: [xids]}",
		"{remedies: [[reboot]], verify: [collect]}",
	} {
		if _, err := loadPlaybook(playbook, ""); err == nil || !strings.Contains(err.Error(), "p.yaml:1: collect can only stand just before an action") {
			t.Errorf("%s: %v", playbook, err)
		}
	}
}
