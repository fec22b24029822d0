package executor

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
)

// Readiness is what a node lacks for some steps, and which machine it is.
type Readiness struct {
	// Error says why the node could not be asked.
	Error    string       `json:"error,omitempty"`
	Lacks    []step.Lack  `json:"lacks,omitempty"`
	Identity bus.Identity `json:"identity,omitzero"`
	Layout   *step.Layout `json:"layout,omitempty"`
	// IdentityError says why the identity is not whole.
	IdentityError string `json:"identity_error,omitempty"`
}

// Readiness asks a node through the transport, and changes nothing.
func (e *Executor) Readiness(ctx context.Context, node string, steps []string) Readiness {
	if e.Transport == nil {
		return Readiness{Error: "nodes.transport is none"}
	}
	onNode := e.Steps[step.Identity]
	var identity step.Result
	var reading step.Group
	reading.Go(func() {
		identity = onNode(ctx, step.Request{Step: step.Identity, Node: node, With: step.IdentityAlone()})
	})
	r := AskReadiness(ctx, onNode, node, steps)
	reading.Wait()
	if identity.Identity != nil {
		r.Identity, r.Layout = *identity.Identity, identity.Layout
	}
	if identity.Verdict != step.Pass {
		r.IdentityError = identity.Summary
	}
	return r
}

// AskReadiness is Readiness without the identity, by any way that runs probes.
func AskReadiness(ctx context.Context, run step.Func, node string, steps []string) (r Readiness) {
	result := run(ctx, step.Request{Step: step.Readiness, Node: node, With: map[string]string{step.ForSteps: strings.Join(steps, ",")}})
	if result.Verdict != step.Pass {
		r.Error = result.Summary
	} else if len(result.Memo) > 0 && json.Unmarshal(result.Memo, &r.Lacks) != nil {
		r.Error = "the node's answer is unfamiliar"
	}
	return r
}
