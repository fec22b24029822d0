// Package probe holds the checks, load tests and soft fixes of a node, written once against a [Host].
//
// It imports no policy engine, bus client or cloud SDK, so that it can also run on the node itself.
package probe

import (
	"context"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

const maxSummary = 400

// NoSuchProbe starts the summary for a step that this release does not have. The server knows an older
// agent by these words, so they must stay.
const NoSuchProbe = "no probe is named"

// Options holds what the probes need to know of the site.
type Options struct {
	// Metadata is the service that the identity step asks, from the node. It is nil outside a cloud.
	Metadata *step.MetadataService
	// Tools replaces the paths of the load tests' programs. It is what [ToolsConfig.Paths] gives.
	Tools map[string]string
	// Parsed, if set, is shared by several calls on one node.
	Parsed *Parsed
	// Jobs, if set, runs the load tests, which then use no Host.
	Jobs cluster.TestRunner

	// cuda12 picks the default programs of a DCGM for CUDA 12.
	cuda12 bool
}

// Run carries out one call of the step that req names.
func Run(ctx context.Context, host Host, req step.Request, opts Options) step.Result {
	v := newVisit(host, req, opts)
	var result step.Result
	switch p := probes[req.Step]; {
	case p.load != nil && (req.Loads || req.NeedsIdle || req.Stop):
		result = v.runLoadTest(ctx, p.load)
	case p.load != nil:
		result = step.Impossible("%s loads the node, so it runs only as a load test, on a node that is drained and idle", req.Step)
	case p.check != nil:
		result = v.unlessAMD(ctx, v.corroborated(ctx, p.check))
		if result.Unreachable && req.Step != step.Identity {
			result = v.unlessBooting(result) // slurmd can be up before sshd is
		}
	case p.fix != nil && req.Action:
		result = p.fix(v, ctx)
		result.Progress = v.progress
	case p.fix != nil:
		result = step.Impossible("%s changes the node, so it cannot run as a check", req.Step)
	default:
		result = step.Impossible("%s %q", NoSuchProbe, req.Step)
	}
	result = v.sku.Doubted(req.Step, result)
	result.Summary = text.Line(result.Summary, maxSummary)
	result.Evidence = trimEvidence(v.evidence)
	return result
}
