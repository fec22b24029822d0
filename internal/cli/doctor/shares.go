package doctor

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/step"
)

// checkShares compares the section providers with the nodes that Slurm has.
func (x *exam) checkShares(context.Context) findings {
	snapshot, err := x.snapshot()
	if err != nil {
		return skipped(string(noSlurm))
	}
	found := x.unknownPartitions(snapshot.Nodes)
	var has []string
	for _, name := range slices.Sorted(maps.Keys(x.config.Shares)) {
		names := namesOf(snapshot.Nodes, x.config.Shares[name].Has)
		if len(names) == 0 {
			found = append(found, warned(name+" has none of the nodes that Slurm lists", "correct providers."+name)...)
		}
		has = append(has, name+" has "+hostlist(names))
	}
	found = append(found, x.strayNodes(snapshot.Nodes)...)
	return found.or(passed("%s", strings.Join(has, "; ")))
}

func (x *exam) unknownPartitions(nodes []cluster.Node) (found findings) {
	for _, name := range slices.Sorted(maps.Keys(x.config.Shares)) {
		for _, partition := range x.config.Shares[name].Partitions {
			if !slices.ContainsFunc(nodes, func(n cluster.Node) bool { return slices.Contains(n.Partitions, partition) }) {
				found = append(found, warned("Slurm lists no node in the partition "+partition, "correct providers."+name+".partitions")...)
			}
		}
	}
	return found
}

// strayNodes finds those that two providers have, and those that could not be reported.
func (x *exam) strayNodes(nodes []cluster.Node) findings {
	p, _ := x.policy() // its own check tells of an error
	router := x.parts.responders.Router
	var stray alike
	for _, n := range nodes {
		if _, err := router.Owner(n); err != nil {
			stray.add(n.Name, failed("two providers have these nodes, so neither acts on them", "give each node to one provider, in the section providers"))
		} else if reporter, _ := router.Reporter(n); reporter == "" && p.uses(step.Replace) {
			stray.add(n.Name, warned("no provider reports these nodes, so replace asks a person",
				"add them to the section providers, or add a command named replace that opens a ticket"))
		}
	}
	return stray.findings()
}

// inShare reports whether the provider has the node.
func (x *exam) inShare(name string, n cluster.Node) bool {
	return x.config.Shares == nil || x.config.Shares[name].Has(n)
}

// withEachProvider adds to the names a node of each provider that has none of them.
func (x *exam) withEachProvider(names []string, nodes []cluster.Node) []string {
	for _, name := range slices.Sorted(maps.Keys(x.config.Shares)) {
		own := slices.DeleteFunc(slices.Clone(nodes), func(n cluster.Node) bool { return !x.inShare(name, n) })
		if more := sample(own); len(more) > 0 && !slices.ContainsFunc(own, func(n cluster.Node) bool { return slices.Contains(names, n.Name) }) {
			names = append(names, more[0])
		}
	}
	return names
}
