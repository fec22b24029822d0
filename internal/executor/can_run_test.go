package executor

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/probe"
	"github.com/nodemend/nodemend/internal/step"
)

// answering is a node that gives one answer to every command.
type answering struct {
	probe.Host
	stdout string
}

func (a answering) Run(context.Context, probe.Command) (probe.Output, error) {
	return probe.Output{Stdout: a.stdout}, nil
}

func TestNothingIsBorrowedForATestThatCannotRun(t *testing.T) {
	const allThere, noMPI = "ok ok ok ok ok", "ok ok ok missing ok"
	nccl := step.NCCLTest{SizeGiB: 16, Timeout: time.Minute}
	whole := step.SKU{Name: "H100", VMSizes: []string{"big"}, GPUs: new(8), NCCLInRack: &step.Baseline{WarnBelow: 2, FailBelow: 1}}
	unmeasured := whole
	unmeasured.NCCLInRack = nil
	uncounted := whole
	uncounted.GPUs = nil
	for _, c := range []struct {
		checks         step.Checks
		programs, want string
	}{
		{step.Checks{NCCL: nccl, SKUs: []step.SKU{whole}}, allThere, ""},
		{step.Checks{NCCL: nccl, SKUs: []step.SKU{whole}}, noMPI, "mpirun is not installed"},
		{step.Checks{NCCL: nccl, SKUs: []step.SKU{unmeasured}}, allThere, ""},
		{step.Checks{NCCL: nccl, SKUs: []step.SKU{uncounted}}, allThere, "no baseline"},
		{step.Checks{SKUs: []step.SKU{whole}}, allThere, "checks.yaml has no nccl"},
	} {
		identity := bus.Identity{VMSize: "big"}
		e := &Executor{Transport: struct{ step.Transport }{}, Steps: map[string]step.Func{
			step.Identity: func(ctx context.Context, req step.Request) step.Result {
				if req.Step == step.Identity {
					return step.Result{Verdict: step.Pass, Identity: &identity}
				}
				return probe.Run(ctx, answering{stdout: c.programs}, req, probe.Options{})
			},
		}}
		pair := step.Request{Step: step.NCCLPair, Node: "gpu-1", Checks: &c.checks, Incident: bus.Incident{Identity: identity}}
		rack := step.Request{Step: step.NCCLBisect, Members: []string{"gpu-1", "gpu-2"}, Checks: &c.checks}
		for name, r := range map[string]step.Result{pair.Step: e.testPair(t.Context(), pair), rack.Step: e.bisect(t.Context(), rack)} {
			if (r.Borrow != nil) != (c.want == "") || r.Permanent != (c.want != "") || !strings.Contains(r.Summary, c.want) {
				t.Errorf("%s: want %q, got %q, and borrows: %v", name, c.want, r.Summary, r.Borrow != nil)
			}
		}
	}
}
