package rules

import (
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/nodemend/nodemend/bus"
)

func FuzzPolicyFile(f *testing.F) {
	names := []string{"limits.yaml", "checks.yaml", "playbooks/ib-port-down.yaml", "playbooks/rack.yaml", "rules/50-default.yaml"}
	for i, name := range names {
		shipped, err := fs.ReadFile(os.DirFS("../policies"), name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(uint8(i), shipped)
	}
	f.Add(uint8(4), []byte("rules: [{name: r, when: event.labels.xid == '79', issue: 'X{{ event.labels.xid }}', playbook: p}]"))
	f.Add(uint8(0), []byte{})
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		policy, err := Load(fstest.MapFS{
			"rules/99.yaml":              {Data: []byte("rules: [{name: last, when: 'true', issue: last, playbook: p}]")},
			"playbooks/p.yaml":           {Data: []byte("{remedies: [[reboot]], verify: [health]}")},
			"gate/g.rego":                {Data: []byte("package nodemend.gate\ndecision := {\"verdict\": \"allow\", \"reason\": \"r\"}")},
			names[int(which)%len(names)]: {Data: data},
		}, Options{})
		if err != nil {
			if len(data) == 0 && which == 0 {
				t.Fatalf("the files around the fuzzed one do not load: %v", err)
			}
			return
		}
		match, _ := policy.Match(Subject{Event: bus.Event{Name: "A", Labels: map[string]string{"xid": "79", "text": "a b\n"}}}) // a rule may fail
		if match != nil && (match.Issue == "" || match.Issue != IssueName(match.Issue)) {
			t.Fatalf("the issue is %q", match.Issue)
		}
	})
}

func FuzzLimit(f *testing.F) {
	for _, seed := range []string{"3", "10%", "0.0001 %", "NaN%", "-1", "1e2%", "9223372036854775807"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		const nodes = 10_000
		var a amount
		if a.UnmarshalText(raw) != nil {
			return
		}
		if down, up := a.roundedDown(nodes), a.roundedUp(nodes); down < 0 || up < down || up-down > 1 || (a.count == 0 && up > nodes) {
			t.Fatalf("%q is %d to %d of %d nodes", raw, down, up, nodes)
		}
	})
}

func FuzzAlias(f *testing.F) {
	f.Add("{from: DCGMXid, to: GPUXidError, labels: {xid: err_code}}", "79", "")
	f.Add("{from: DCGMXid, labels: {xid: err_code, err_code: xid}}", "79", "48")
	f.Fuzz(func(t *testing.T, alias, code, xid string) {
		policy, err := Load(fstest.MapFS{
			"rules/10.yaml":    {Data: []byte("aliases:\n- " + alias)},
			"rules/99.yaml":    {Data: []byte("rules: [{name: last, when: 'true', issue: last, playbook: p}]")},
			"playbooks/p.yaml": {Data: []byte("{remedies: [[reboot]], verify: [health]}")},
			"gate/g.rego":      {Data: []byte("package nodemend.gate\ndecision := {\"verdict\": \"allow\", \"reason\": \"r\"}")},
		}, Options{})
		if err != nil {
			t.Skip(err)
		}
		sent := bus.Event{Name: "DCGMXid", Labels: map[string]string{"err_code": code, "xid": xid}}
		seen := policy.Aliased("alertmanager", sent)
		if strings.TrimSpace(seen.Name) == "" || len(sent.Labels) != 2 || sent.Labels["xid"] != xid {
			t.Fatalf("%+v became %+v", sent, seen)
		}
		restored, differ := LabelsAsSent(seen.Labels)
		if !differ {
			restored = seen.Labels
		}
		for name, value := range sent.Labels {
			if value != "" && restored[name] != value {
				t.Errorf("the label %s=%q is lost in %v", name, value, seen.Labels)
			}
		}
	})
}
