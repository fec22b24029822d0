package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/executor"
	"github.com/nodemend/nodemend/internal/step"
)

const (
	fewestVisits = 3
	mostVisits   = 8
	// MaxNodes is how many may be named, and so be visited at once.
	MaxNodes = 64
)

const (
	noTransport blocked = "nodes.transport is none"
	noServer    blocked = "the agents need a running server"
	noNodeIsUp  blocked = "no node is up"
	noAnswer    blocked = "no node has answered"
)

// visit is what one node said.
type visit struct {
	node string
	executor.Readiness
}

func (x *exam) visitNodes(ctx context.Context) ([]visit, error) {
	if x.config.Transport == config.TransportNone {
		return nil, noTransport
	}
	names, err := x.chosenNodes()
	if err != nil {
		return nil, err
	}
	ask := x.parts.responders.Readiness
	switch {
	case x.parts.kubeErr != nil:
		return nil, blocked("the nodes' hosts cannot be found without Kubernetes")
	case x.config.Transport == config.TransportAgent:
		s, _ := x.server() // its own check tells of an error
		if s == nil {
			return nil, noServer
		}
		ask = func(ctx context.Context, node string, steps []string) executor.Readiness {
			r, err := s.client.Readiness(ctx, node, steps)
			if err != nil {
				r.Error = err.Error()
			}
			return r
		}
	}
	return visitEach(names, func(node string) executor.Readiness { return ask(ctx, node, x.stepsOn(node)) }), nil
}

func visitEach(names []string, ask func(node string) executor.Readiness) []visit {
	visits := make([]visit, len(names))
	var visiting sync.WaitGroup
	for i, name := range names {
		visiting.Go(func() { visits[i] = visit{name, ask(name)} })
	}
	visiting.Wait()
	return visits
}

// stepsOn lists the steps that the transport would carry out on a node.
func (x *exam) stepsOn(node string) []string {
	p, err := x.policy()
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p.steps), func(name string) bool {
		switch where := step.Lookup(name).Where; {
		case name == step.Reboot:
			return !x.rebootsBy(executor.RebootByNode)
		case where == step.OnClient:
			return x.config.Kubernetes != nil || !p.Checks().Storage.On(node)
		default:
			return where != step.OnNode
		}
	})
}

func (x *exam) chosenNodes() ([]string, error) {
	snapshot, err := x.snapshot()
	if err != nil {
		return nil, noSlurm
	}
	if len(x.Nodes) == 0 {
		if names := sample(snapshot.Nodes); len(names) > 0 {
			return x.withEachProvider(names, snapshot.Nodes), nil
		}
		return nil, noNodeIsUp
	}
	index := cluster.NewIndex(snapshot.Nodes)
	var names []string
	for _, given := range x.Nodes {
		name := index.Find(given)
		if name == "" {
			return nil, step.AdvisedError{Problem: fmt.Sprintf("Slurm has no node %.80q", given), Fix: "correct --nodes"}
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, nil
}

// sample takes a node of each kind, from those with GPUs and in service if there are any.
func sample(nodes []cluster.Node) (names []string) {
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(n cluster.Node) bool { return n.Off || n.NotResponding || n.Rebooting })
	for _, preferred := range []func(cluster.Node) bool{
		func(n cluster.Node) bool { return strings.Contains(n.Gres, "gpu") }, cluster.Node.Available,
	} {
		if slices.ContainsFunc(nodes, preferred) {
			nodes = slices.DeleteFunc(nodes, func(n cluster.Node) bool { return !preferred(n) })
		}
	}
	seen := map[string]bool{}
	for _, n := range nodes {
		if kind := fmt.Sprint(n.Gres, n.Partitions); !seen[kind] && len(names) < mostVisits {
			seen[kind] = true
			names = append(names, n.Name)
		}
	}
	for _, n := range nodes {
		if len(names) < fewestVisits && !slices.Contains(names, n.Name) {
			names = append(names, n.Name)
		}
	}
	return names
}

// answered gives the visits that came to something.
func (x *exam) answered() ([]visit, error) {
	visits, err := x.visits()
	if why, ok := errors.AsType[blocked](err); ok {
		return nil, why
	}
	if visits = slices.DeleteFunc(slices.Clone(visits), func(v visit) bool { return v.Error != "" }); len(visits) == 0 {
		return nil, noAnswer
	}
	return visits, nil
}

func visited(visits []visit) string {
	names := make([]string, len(visits))
	for i, v := range visits {
		names[i] = v.node
	}
	return hostlist(names)
}

// alike gathers the nodes that have the same thing amiss, in the order in which that was first seen.
type alike struct {
	order []Finding
	nodes map[Finding][]string
}

func (a *alike) add(node string, found findings) {
	if a.nodes == nil {
		a.nodes = map[Finding][]string{}
	}
	for _, f := range found {
		if a.nodes[f] == nil {
			a.order = append(a.order, f)
		}
		a.nodes[f] = append(a.nodes[f], node)
	}
}

func (a *alike) findings() (found findings) {
	for _, f := range a.order {
		f.Summary = hostlist(a.nodes[f]) + ": " + f.Summary
		found = append(found, f)
	}
	return found
}
