package rules

import "testing"

func TestAGateGetsAPartOfTheInputHoweverItNamesIt(t *testing.T) {
	const head, allow = "package nodemend.gate\n", `decision := {"verdict": "deny", "reason": "seen"} if `
	q := Question{Action: "drain", History: History{Host: []PastFault{{Issue: "XID79"}}}}
	for name, files := range map[string]map[string]string{
		"by name":            {"a": head + allow + `input.history.host[0].issue == "XID79"`},
		"in brackets":        {"a": head + allow + `count(input["history"].host) == 1`},
		"by a variable":      {"a": head + allow + `{ some part; input[part].host[0].issue == "XID79" }`},
		"by a computed name": {"a": head + allow + `count(input[concat("", ["his", "tory"])].host) == 1`},
		"in the whole":       {"a": head + allow + `count(object.get(input, ["history", "host"], [])) == 1`},
		"in a copy":          {"a": head + "all := input\n" + allow + `count(all.history.host) == 1`},
		"by an import":       {"a": head + "import input.history as past\n" + allow + `count(past.host) == 1`},
		"by input's alias":   {"a": head + "import input as all\n" + allow + `count(all.history.host) == 1`},
		"in a comprehension": {"a": head + allow + `count([f | some f in input.history.host]) == 1`},
		"in every":           {"a": head + allow + `{ every i in [0] { input.history.host[i] } }`},
		"in a template":      {"a": head + allow + `$"{input.history.host[0].issue}" == "XID79"`},
		"in a with":          {"a": head + "x := input.node\n" + allow + `{ x.host[0] with input.node as input.history }`},
		"in an else":         {"a": head + `x := 1 if false else := count(input.history.host)` + "\n" + allow + `x == 1`},
		"inside another":     {"a": head + allow + `{"XID79": true}[input.history.host[0].issue]`},
		"in a rule's name":   {"a": head + "seen[input.history.host[0].issue].once := true\n" + allow + `seen.XID79.once`},
		"in a shared file":   {"a": head + allow + `data.site.faults == 1`, "b": "package site\nfaults := count(input.history.host)"},
	} {
		changes := map[string]string{}
		for file, content := range files {
			changes["gate/"+file+".rego"] = content
		}
		if d, err := mustLoad(t, changes).Decide(q); err != nil || d.Reason != "seen" {
			t.Errorf("%s: got %+v, %v", name, d, err)
		}
	}
	if policy := mustLoad(t, nil); policy.gateReads("history") {
		t.Error("a gate that names no history is given it")
	}
}
