package slurm

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
)

// Inspect reads every field of some nodes. A name that Slurm does not know is left out.
func (r *Responder) Inspect(ctx context.Context, names []string) (map[string]cluster.Node, error) {
	if err := checkNames(names...); err != nil {
		return nil, err
	}
	began := time.Now()
	nodes, err := r.readNodes(ctx, names)
	if err != nil {
		return nil, err
	}
	reserved, err := r.readMaintenance(ctx)
	if err != nil {
		return nil, err
	}
	return r.tests.conceal(reserved.mark(nodes), began), nil
}

func (r *Responder) readNodes(ctx context.Context, names []string) (map[string]cluster.Node, error) {
	var all nodeList
	var lastRefusal error
	for _, hostlist := range hostlists(names) {
		// An unknown name makes scontrol exit 1, after it has printed the others.
		parser := newNodeParser(max(0, len(names)-len(all.nodes)))
		runErr := r.listNodes(ctx, parser, hostlist)
		if runErr != nil && !refused(runErr) {
			return nil, runErr
		}
		list, err := parser.finish()
		if err != nil {
			return nil, cmp.Or(runErr, fmt.Errorf("scontrol show node: %w", err))
		}
		all.nodes = append(all.nodes, list.nodes...)
		all.notFound = append(all.notFound, list.notFound...)
		lastRefusal = cmp.Or(runErr, lastRefusal)
	}
	if !all.accountsFor(names) {
		return nil, cmp.Or(lastRefusal, fmt.Errorf("scontrol show node: %w", errTruncated))
	}
	asked := setOf(names)
	nodes := make(map[string]cluster.Node, len(all.nodes))
	for _, node := range all.nodes {
		if asked[node.Name] {
			nodes[node.Name] = node
		}
	}
	return nodes, nil
}

// mark replaces Slurm's flag, which comes late and has no owner, by what the reservations say.
func (m maintenance) mark(nodes map[string]cluster.Node) map[string]cluster.Node {
	for name, node := range nodes {
		node.Maintenance = m.covers(name)
		nodes[name] = node
	}
	return nodes
}
