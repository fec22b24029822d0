package provider

import (
	"context"
	"slices"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/step"
)

// limit keeps a provider from the nodes of the others. It leaves out the parts that the router chooses between.
func (r *Router) limit(name string, p Provider) Provider {
	limited := p
	limited.Identity, limited.Report, limited.Move = nil, nil, nil
	if p.Restart != nil {
		limited.Restart = func(ctx context.Context, req step.Request) step.Result {
			// A restart with a memo is under way, and must not be left half done.
			if len(req.Memo) == 0 {
				if refusal := r.refusal(ctx, name, req.Node); refusal != nil {
					return *refusal
				}
			}
			return p.Restart(ctx, req)
		}
	}
	if p.Evidence != nil {
		limited.Evidence = func(ctx context.Context, req step.Request) ([]File, error) {
			if n, err := r.node(ctx, req.Node); err != nil || !r.Shares[name].Has(n) {
				return nil, err
			}
			return p.Evidence(ctx, req)
		}
	}
	if p.Host != nil {
		limited.Host = func(ctx context.Context, node string) (string, error) {
			if n, err := r.node(ctx, node); err != nil || !r.Shares[name].Has(n) {
				return "", err
			}
			return p.Host(ctx, node)
		}
	}
	if p.Notices != nil {
		limited.Notices = func(ctx context.Context) ([]bus.Event, error) {
			events, err := p.Notices(ctx)
			if err != nil {
				return nil, err
			}
			return r.ownNotices(ctx, r.Shares[name], events)
		}
	}
	return limited
}

// refusal is nil if the provider may act on the node.
func (r *Router) refusal(ctx context.Context, name, node string) *step.Result {
	n, err := r.node(ctx, node)
	if err != nil {
		return new(step.SlurmFailed(err))
	}
	if !r.Shares[name].Has(n) {
		return new(step.Impossible("providers.%s does not have %s", name, node))
	}
	if _, err := r.Owner(n); err != nil {
		return new(step.Impossible("%v", err))
	}
	return nil
}

// ownNotices drops those about a node of another's. One that names no node of Slurm's stays, so that it is heard.
func (r *Router) ownNotices(ctx context.Context, share Share, events []bus.Event) ([]bus.Event, error) {
	var doubtful []string
	for _, event := range events {
		if cluster.ValidName(event.Node) && !share.Nodes[event.Node] {
			doubtful = append(doubtful, event.Node)
		}
	}
	if len(doubtful) == 0 {
		return events, nil
	}
	nodes, err := r.Inspect(ctx, slices.Compact(slices.Sorted(slices.Values(doubtful))))
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(events), func(event bus.Event) bool {
		n, listed := nodes[event.Node]
		return listed && !share.Has(n)
	}), nil
}
