package executor

import (
	"context"
	"encoding/json"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
)

// cannotRun is asked before a test borrows nodes. It returns the test's result if none of the given
// nodes is set up to run it. A node that does not answer may yet be, so it gives nil.
func (e *Executor) cannotRun(ctx context.Context, req step.Request, nodes []string) *step.Result {
	var obstacle *step.Result
	for _, node := range nodes {
		if obstacle = e.obstacleOn(ctx, req, node); obstacle == nil {
			break
		}
	}
	return obstacle
}

func (e *Executor) obstacleOn(ctx context.Context, req step.Request, node string) *step.Result {
	if e.Transport == nil {
		return new(step.Impossible("there is no transport to the nodes; set nodes.transport, or add %s to skip", req.Step))
	}
	onNode := e.Steps[step.Identity]
	ask := step.Request{ID: req.ID, Node: node, Now: req.Now, Checks: req.Checks}
	ask.Incident.Identity = req.Incident.Identity
	if node != req.Node {
		ask.Step, ask.With = step.Identity, step.IdentityAlone()
		read := onNode(ctx, ask)
		if read.Verdict != step.Pass || read.Identity == nil {
			return nil
		}
		ask.Incident.Identity = bus.Identity{VMSize: read.Identity.VMSize} // it picks the baseline
	}
	ask.Step, ask.With = step.Readiness, map[string]string{step.ForSteps: req.Step, step.WithBaselines: "yes"}
	ready := onNode(ctx, ask)
	var lacks []step.Lack
	switch {
	case ready.Permanent:
		return new(step.Impossible("%s", ready.Summary))
	case ready.Verdict != step.Pass || json.Unmarshal(ready.Memo, &lacks) != nil || len(lacks) == 0:
		return nil
	case lacks[0].Refused:
		return new(step.Impossible("sudo on %s does not allow %s; allow it, or add %s to skip", node, lacks[0].Program, req.Step))
	}
	return new(step.Impossible("%s is not installed on %s; install it, or add %s to skip", lacks[0].Program, node, req.Step))
}
