package provider

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/step"
)

// Router finds each node's provider, in a cluster that the section providers shares out. Once its providers
// are added, it is safe for concurrent use.
type Router struct {
	// Shares has each provider's, by name. The ticket command's is under [step.Replace].
	Shares map[string]Share
	// Inspect asks Slurm for the partitions of nodes.
	Inspect func(ctx context.Context, names []string) (map[string]cluster.Node, error)

	// owners are the providers of which a node can have only one.
	owners []named
	ticket step.Func
	// lastSeen has the cluster.Node of each name, since Slurm may not list a node while its machine is away.
	lastSeen sync.Map
}

type named struct {
	name string
	Provider
}

// Owns reports whether the provider identifies, reports or moves machines. A node has one such provider at most.
func (p Provider) Owns() bool { return p.Identity != nil || p.Report != nil || p.Move != nil }

// Add takes in a provider, and returns the parts that need no choice between providers, limited to its share.
func (r *Router) Add(name string, p Provider) (Provider, error) {
	if p.Owns() {
		for _, other := range r.owners {
			if both := r.Shares[name].overlap(r.Shares[other.name]); both != "" {
				return Provider{}, fmt.Errorf("providers: %s and %s both have %s; a node can be with only one of them", other.name, name, both)
			}
		}
		r.owners = append(r.owners, named{name, p})
	}
	return r.limit(name, p), nil
}

// UseTickets takes in the ticket command. With no share of its own, it has the nodes that no provider reports.
func (r *Router) UseTickets(open step.Func) { r.ticket = open }

// Owner gives the name of the provider that identifies and reports the node, or "". It fails if there are several.
func (r *Router) Owner(n cluster.Node) (string, error) {
	owner, err := r.ownerOf(n)
	return owner.name, err
}

func (r *Router) ownerOf(n cluster.Node) (named, error) {
	var owner named
	var names []string
	for _, p := range r.owners {
		if r.Shares[p.name].Has(n) {
			owner = p
			names = append(names, p.name)
		}
	}
	if len(names) > 1 {
		return named{}, fmt.Errorf("%s both have %s, so neither acts on it; correct the section providers, and restart nodemend", strings.Join(names, " and "), n.Name)
	}
	return owner, nil
}

// Reporter gives the name of the provider that would report the node: [step.Replace] for the ticket command, or "".
func (r *Router) Reporter(n cluster.Node) (string, error) {
	owner, err := r.ownerOf(n)
	tickets, limited := r.Shares[step.Replace]
	switch {
	case tickets.Has(n):
		return step.Replace, nil
	case err != nil:
		return "", err
	case owner.Report != nil:
		return owner.name, nil
	case r.ticket != nil && !limited:
		return step.Replace, nil
	}
	return "", nil
}

func (r *Router) byName(name string) Provider {
	if name == step.Replace {
		return Provider{Report: r.ticket}
	}
	if i := slices.IndexFunc(r.owners, func(p named) bool { return p.name == name }); i >= 0 {
		return r.owners[i].Provider
	}
	return Provider{}
}

// node gives the node with its partitions. It asks Slurm only if a share has partitions.
func (r *Router) node(ctx context.Context, name string) (cluster.Node, error) {
	byPartition := false
	for _, share := range r.Shares {
		byPartition = byPartition || len(share.Partitions) > 0
	}
	if !byPartition {
		return cluster.Node{Name: name}, nil
	}
	nodes, err := r.Inspect(ctx, []string{name})
	if n, listed := nodes[name]; listed {
		r.lastSeen.Store(name, cluster.Node{Name: name, Partitions: n.Partitions})
		return n, nil
	}
	if n, seen := r.lastSeen.Load(name); seen {
		return n.(cluster.Node), nil
	}
	if err != nil {
		return cluster.Node{}, fmt.Errorf("the provider of %s depends on its partitions: %w", name, err)
	}
	return cluster.Node{Name: name}, nil
}

// MoveOf gives the provider that moves the node's VM. chosen is an earlier answer for the same move, or "".
func (r *Router) MoveOf(ctx context.Context, node, chosen string) (string, Move, *step.Result) {
	movers := slices.DeleteFunc(slices.Clone(r.owners), func(p named) bool { return p.Move == nil })
	switch {
	case chosen != "":
	case len(movers) == 1: // only its own report can have wanted the move
		chosen = movers[0].name
	default:
		n, err := r.node(ctx, node)
		if err != nil {
			return "", Move{}, new(step.SlurmFailed(err))
		}
		if chosen, err = r.Owner(n); err != nil {
			return "", Move{}, new(step.Impossible("%v", err))
		}
	}
	if move := r.byName(chosen).Move; move != nil {
		return chosen, *move, nil
	}
	return "", Move{}, new(step.Impossible("%s has no provider that can move its VM; see the section providers", node))
}

// Identify has the identity step ask the metadata service of each node's own provider.
func (r *Router) Identify(run step.Func) step.Func {
	return func(ctx context.Context, req step.Request) step.Result {
		if req.Step == step.Identity {
			n, err := r.node(ctx, req.Node)
			if err != nil {
				return step.SlurmFailed(err)
			}
			owner, _ := r.ownerOf(n) // the checks need no provider, and a step that does tells of the mistake
			req.Metadata = owner.Identity
		}
		return run(ctx, req)
	}
}
