package slurm

import (
	"cmp"
	"slices"
)

// Group is a block or a leaf switch of Slurm's topology.
type Group struct {
	Name  string
	Nodes []string

	topology string
	isBlock  bool
}

// Racks divides groups into those that can be racks, best first, and those that cannot. A rack has
// at most maxNodes nodes, and does not hold two smaller racks whole, as a catch-all switch does.
// A block is better than a switch, and a small group better than a large one.
func Racks(groups []Group, maxNodes int) (racks, tooLarge []Group) {
	groups = slices.Clone(groups)
	slices.SortStableFunc(groups, func(a, b Group) int { return cmp.Compare(len(a.Nodes), len(b.Nodes)) })
	var blocks, leaves []Group
	// smallest has the first rack that each node was found in.
	smallest := map[string]*Group{}
	for i, g := range groups {
		switch {
		case len(g.Nodes) > maxNodes || g.racksHeld(smallest) >= 2:
			tooLarge = append(tooLarge, g)
			continue
		case g.isBlock:
			blocks = append(blocks, g)
		default:
			leaves = append(leaves, g)
		}
		for _, node := range g.Nodes {
			if smallest[node] == nil {
				smallest[node] = &groups[i]
			}
		}
	}
	return append(blocks, leaves...), tooLarge
}

// racksHeld counts the racks of its own kind that have all of their nodes in the group.
func (g Group) racksHeld(rackOf map[string]*Group) (count int) {
	shared := map[*Group]int{}
	for _, node := range g.Nodes {
		rack := rackOf[node]
		if rack == nil || rack.isBlock != g.isBlock {
			continue
		}
		shared[rack]++
		if shared[rack] == len(rack.Nodes) {
			count++
		}
	}
	return count
}

// racksOf names each node's rack. A name that several topologies use becomes TOPOLOGY:NAME.
func racksOf(groups []Group, maxNodes int) map[string]string {
	uses := map[string]int{}
	for _, g := range groups {
		uses[g.Name]++
	}
	racks, _ := Racks(groups, maxNodes)
	rackOf := map[string]string{}
	for _, rack := range racks {
		name := rack.Name
		if uses[name] > 1 && rack.topology != "" {
			name = rack.topology + ":" + name
		}
		for _, node := range rack.Nodes {
			rackOf[node] = cmp.Or(rackOf[node], name)
		}
	}
	return rackOf
}
