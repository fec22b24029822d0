//go:build e2e

package e2e

import (
	"encoding/json"
	"testing"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/test/site"
)

func TestASitesCommandsCheckAndMend(t *testing.T) {
	t.Parallel()
	s := site.New(t, site.Options{})
	s.WriteFile("check.sh", `echo "check $NODEMEND_NODE" >>calls; test -e cleaned || { echo scratch is full; exit 1; }`)
	s.WriteFile("clean.sh", `echo "clean $NODEMEND_NODE $(sinfo -h -n "$NODEMEND_NODE" -o %T)" >>calls; cat >cleaned`)
	s.Configure("commands: {scratch-free: {argv: [sh, check.sh]}, clean-scratch: {argv: [sh, clean.sh]}}")
	s.WriteFile("policies/rules/10-site.yaml", "rules: [{name: scratch, when: event.name == 'ScratchFull', issue: scratch_full, playbook: scratch}]")
	s.WriteFile("policies/playbooks/scratch.yaml", "{confirm: [scratch-free], remedies: [[clean-scratch]], verify: [scratch-free]}")
	s.Run("policy", "check", s.Path("policies"))
	s.Serve()
	s.Alertmanager.Fire(site.NewAlert("ScratchFull", node))
	awaitMended(t, s)

	want(t, "the calls", s.ReadFile("calls"), "check "+node+"\nclean "+node+" drained\ncheck "+node+"\n")
	var given bus.Incident
	if err := json.Unmarshal([]byte(s.ReadFile("cleaned")), &given); err != nil {
		t.Fatalf("the remedy's input: %v", err)
	}
	want(t, "the issue that the remedy was given", given.Issue, "scratch_full")
	wantText(t, s.Run("explain", node), "scratch is full")
}
