package provider

import (
	"context"
	"encoding/json"

	"github.com/nodemend/nodemend/internal/step"
)

// providerKey is added to a report's memo, where the provider's own decoding passes over it.
const providerKey = "nodemend_provider"

// Report is the replace step. A case stays with the provider that opened it, whatever becomes of the node's partitions.
func (r *Router) Report(ctx context.Context, req step.Request) step.Result {
	name := providerIn(req.Memo)
	if name == "" || req.Progress == step.NotYet {
		n, err := r.node(ctx, req.Node)
		if err != nil {
			return step.SlurmFailed(err).WithProgress(req.Progress)
		}
		earlier := name
		switch name, err = r.Reporter(n); {
		case err != nil:
			return step.Impossible("%v", err).WithProgress(req.Progress)
		case name == "":
			return step.Impossible("the section providers gives %s no provider to report it to, so %s", req.Node, step.NeedsTicket).WithProgress(req.Progress)
		case earlier != "" && earlier != name:
			req.Memo = nil
		}
	}
	p := r.byName(name)
	if p.Report == nil {
		return step.Impossible("the report was made through %s, which is no longer configured", name).WithProgress(req.Progress)
	}
	result := p.Report(ctx, req)
	result.Memo = withProvider(result.Memo, name)
	if p.Move != nil {
		result = p.Move.Forbid(result)
	}
	return result
}

func providerIn(memo json.RawMessage) (name string) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(memo, &fields) != nil || json.Unmarshal(fields[providerKey], &name) != nil {
		return ""
	}
	return name
}

func withProvider(memo json.RawMessage, name string) json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal(memo, &fields) != nil || fields == nil {
		return memo
	}
	fields[providerKey] = step.Memo(name)
	return step.Memo(fields)
}
