package agent

import (
	"context"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/step"
)

type oneNode struct {
	cluster.Scheduler
	node cluster.Node
	err  error
}

func (s *oneNode) Inspect(context.Context, []string) (map[string]cluster.Node, error) {
	return map[string]cluster.Node{s.node.Name: s.node}, s.err
}

func (s *oneNode) Drain(_ context.Context, _ []string, reason string) (string, error) {
	s.node.Drain, s.node.Reason = true, reason
	return "", nil
}

func TestTheAgentDrainsOnlyANodeThatNobodyHasTakenOut(t *testing.T) {
	report := Report{Node: gpu1, Checks: []CheckResult{{Name: "a", Verdict: step.Fail}, {Name: "b", Verdict: step.Unknown}, {Name: "c", Verdict: step.Fail}}}
	for _, c := range []struct {
		slurm          oneNode
		reason, result string
	}{
		{oneNode{node: cluster.Node{Name: gpu1, Busy: true}}, "nodemend-agent: a, c failed", "drained"},
		{oneNode{node: cluster.Node{Name: gpu1, Drain: true, Reason: "mine"}}, "mine", "left alone"},
		{oneNode{node: cluster.Node{Name: gpu1, Down: true, Reason: "mine"}}, "mine", "left alone"},
		{oneNode{node: cluster.Node{Name: gpu1, Maintenance: true}}, "", "left alone"},
		{oneNode{node: cluster.Node{Name: gpu1}, err: cluster.ErrAway}, "", "not drained"},
		{oneNode{node: cluster.Node{Name: "gpu-2"}}, "", "not drained"},
	} {
		if got := Drain(t.Context(), &c.slurm, report); !strings.HasPrefix(got, c.result) || c.slurm.node.Reason != c.reason {
			t.Errorf("got %q and %+v; want %q and the reason %q", got, c.slurm.node, c.result, c.reason)
		}
	}
}
