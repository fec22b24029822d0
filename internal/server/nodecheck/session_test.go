package nodecheck

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/probe"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/policies"
	"github.com/nodemend/nodemend/responders/azure/imds"
	"github.com/nodemend/nodemend/responders/node"
	"github.com/nodemend/nodemend/rules"
	"github.com/nodemend/nodemend/test/fakenode"
)

// runOn checks one node, and counts the connections. Login wraps the stand-in for ssh, which is "$@".
func runOn(t *testing.T, n cluster.Node, login string) (_ Report, connections int) {
	policy, err := rules.Load(policies.FS, rules.Options{})
	if err != nil {
		t.Fatal(err)
	}
	checks, err := Choose(policy, nil)
	if err != nil {
		t.Fatal(err)
	}
	log := filepath.Join(t.TempDir(), "connections")
	fakes := fakenode.New(t, fakenode.Options{}, fakenode.H100(n.Name))
	ssh := node.New(node.Settings{SSH: append([]string{"sh", "-c", `printf . >>"$0"; ` + login, log}, fakes.SSH()...)})
	job := Job{Nodes: []cluster.Node{n}, Checks: checks, Policy: policy.Checks(), Parallel: 1, Progress: func(int, int) {}}
	job.Connect = func(requests []step.Request) func() step.Func {
		options := probe.Options{Metadata: imds.Service}
		return func() step.Func { return OverSSH(ssh, probe.ReadsOf(requests, options), options) }
	}
	report := job.Run(t.Context())
	made, _ := os.ReadFile(log) // there is none if no connection was made
	return report, len(made)
}

func TestAHealthyNodeCostsOneConnection(t *testing.T) {
	if report, connections := runOn(t, cluster.Node{Name: "gpu-1"}, `exec "$@"`); connections != 1 || len(report.Failures()) > 0 {
		t.Errorf("%d connections gave %+v", connections, report)
	}
}

func TestAnswersThatAreCutShortAreAskedForAgain(t *testing.T) {
	want, _ := runOn(t, cluster.Node{Name: "gpu-1"}, `exec "$@"`)
	got, _ := runOn(t, cluster.Node{Name: "gpu-1"}, `case $(cat "$0") in .|..) exit 0;; esac; exec "$@"`)
	if len(got.Rows) != len(want.Rows) {
		t.Fatalf("got %d rows, want %d", len(got.Rows), len(want.Rows))
	}
	for i, row := range got.Rows {
		if row.Verdict != want.Rows[i].Verdict {
			t.Errorf("got %+v, want %+v", row, want.Rows[i])
		}
	}
}

func TestANodeThatIsPoweredDownIsUnknownAndNotAsked(t *testing.T) {
	if report, connections := runOn(t, cluster.Node{Name: "gpu-1", Off: true}, `exec "$@"`); connections != 0 || report.Verdict != step.Unknown {
		t.Errorf("%d connections gave %+v", connections, report)
	}
}
