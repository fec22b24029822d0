package upgrade

import (
	"testing"

	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/rules"
)

func FuzzAConvertedFileIsStillYAML(f *testing.F) {
	names := []string{"limits.yaml", "checks.yaml", "schedules.yaml", "rules/own.yaml", "tests/own.yaml"}
	for which, written := range []string{
		"# ours\nout_of_service: {max: 5%, at_least: 2} # agreed\ndrain:\n  max: &n 3\n  per: 1h\nreplace: {max: *n, per: 24h}\n",
		"skip: dcgm-diag # too slow\nharmless_xids: [13, 31]\n",
		"{enabled: false, at_once: 4}\n",
		"rules:\n  - name: fatal-xid # ours\n    when: |\n      event.name == \"A\"\n    ignore: true\n  - {name: b, when: 'true', ignore: true}\n",
		"scenarios:\n  - name: a\n",
	} {
		f.Add(uint8(which), written)
	}
	f.Fuzz(func(t *testing.T, which uint8, written string) {
		site := folder{"gate/own.rego": []byte("package nodemend.gate\n\ndecision := {\"verdict\": \"allow\", \"reason\": \"any\"}\n")}
		site["rules/first.yaml"] = []byte("rules:\n  - {name: first, when: 'event.name == \"B\"', ignore: true}\n")
		site[names[int(which)%len(names)]] = []byte(written)
		plan, err := NewPlan(site.fs(), rules.Options{})
		if err != nil {
			t.Skip(err)
		}
		for _, name := range names {
			if _, err := yamlfile.Tree(plan.Write[name]); err != nil {
				t.Fatalf("%s: %v\n%s", name, err, plan.Write[name])
			}
		}
	})
}
