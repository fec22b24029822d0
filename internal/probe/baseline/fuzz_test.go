package baseline

import (
	"reflect"
	"testing"
	"testing/fstest"

	"github.com/nodemend/nodemend/rules"
)

func FuzzWritingChangesOnlyTheSKUs(f *testing.F) {
	f.Add("# one\nskip: [health] # two\nskus: [] # three\nboot_settle: 5m\n")
	f.Add("---\nskus:\n- &x {name: Other, nodes: z, gpus: 4}\n- {<<: *x, name: Mine, nodes: a1}\n...\n")
	f.Add(`{"skip": [], "skus": [{"name": "Mine", "default": true, "gpus": 8}]}`)
	f.Add("Skus:\n- name: Mine\n  nodes: a1\n")
	load := func(checks []byte) (*rules.Policy, error) {
		return rules.Load(fstest.MapFS{
			"checks.yaml":      {Data: checks},
			"rules/99.yaml":    {Data: []byte("rules: [{name: last, when: 'true', issue: last, playbook: p}]")},
			"playbooks/p.yaml": {Data: []byte("{remedies: [[reboot]], verify: [gpu-count]}")},
			"gate/g.rego":      {Data: []byte("package nodemend.gate\ndecision := {\"verdict\": \"allow\", \"reason\": \"r\"}")},
		}, rules.Options{})
	}
	if _, err := load(nil); err != nil {
		f.Fatal(err)
	}
	fleet, names := fleetOf(in("a", 3), in("b", 2, l40s))
	f.Fuzz(func(t *testing.T, file string) {
		before, err := load([]byte(file))
		if err != nil {
			t.Skip(err)
		}
		edited, _, err := Write([]byte(file), before.Checks(), fleet.Report(before.Checks(), names).Kinds)
		if err != nil {
			t.Skip(err)
		}
		after, err := load(edited)
		if err != nil {
			t.Fatalf("%v in\n%s", err, edited)
		}
		was, is := *before.Checks(), *after.Checks()
		if is.SKUOf("a1", "") == nil || len(is.SKUs) < len(was.SKUs) {
			t.Errorf("a SKU is missing from\n%s", edited)
		}
		was.SKUs, is.SKUs = nil, nil
		if !reflect.DeepEqual(was, is) {
			t.Errorf("another key has changed in\n%s", edited)
		}
	})
}
