package baseline

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

const (
	// So many nodes with one layout, or one for each commonShare of those that have more, are too many to call broken.
	commonNodes = 8
	commonShare = 10
	// A node's baseline is sure with enoughAlike peers that are just like it, or enoughPeers of its model.
	enoughAlike = 3
	enoughPeers = 16
)

// learned is what the fleet says that a node should look like.
type learned struct {
	*step.Layout
	// peers is the number of other healthy nodes that bear it out.
	peers int
	// theirs is the commonest layout among them, if that is not this one.
	theirs *step.Layout
	// unsure lists what the node may lack by fault or by design, and why says what speaks for a fault.
	unsure []gap
	why    string
	// better is the layout of other nodes that leaves it unsure, if there is one.
	better *step.Layout
	sure   bool
	// alone is the node's own past, if there is no other node to compare it with.
	alone *step.Layout
}

// hasIPoIB reports whether the node or its peers have had IPoIB up on a port.
func (l *learned) hasIPoIB(port string) bool {
	return l.Ports[port].IPoIB || (l.theirs != nil && l.theirs.Ports[port].IPoIB)
}

// learnedOf is nil if nothing healthy stands for the node.
func (f *Fleet) learnedOf(node string) *learned {
	r, known := f.records[node]
	if !known {
		return nil
	}
	r.Latest, r.Settled = nil, false
	l, cached := f.judged[r]
	if !cached {
		l = f.judge(r)
		f.judged[r] = l
	}
	return l
}

// group is the trusted nodes that look alike.
type group struct {
	layout *step.Layout
	nodes  int
	// lacks is what the node in question lacks of them, and extra what it has beyond them.
	lacks, extra []gap
}

// groupsBeside gives the groups of a node's model without that node, the largest first.
func (f *Fleet) groupsBeside(r Record) (groups []group) {
	counts := f.peersOf(r.Best.Model)
	layouts := slices.SortedFunc(maps.Keys(counts), func(a, b *step.Layout) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(f.shared[a].text, f.shared[b].text))
	})
	for _, layout := range layouts {
		nodes := counts[layout]
		if r.Trusted && layout == r.Best {
			nodes--
		}
		if i := slices.IndexFunc(groups, func(g group) bool { return same(g.layout, layout) }); i >= 0 {
			groups[i].nodes += nodes
		} else if nodes > 0 {
			groups = append(groups, group{layout, nodes, gaps(r.Best, layout), gaps(layout, r.Best)})
		}
	}
	slices.SortStableFunc(groups, func(a, b group) int { return b.nodes - a.nodes })
	return groups
}

// peersOf gives a node that has never shown a GPU the peers of its machine, if all of those have one model of GPU.
func (f *Fleet) peersOf(model step.Model) map[*step.Layout]int {
	if model.GPU != "" || f.peers[model] != nil {
		return f.peers[model]
	}
	var found map[*step.Layout]int
	for other, counts := range f.peers {
		if other.VMSize == model.VMSize && other.Product == model.Product {
			if found != nil {
				return nil
			}
			found = counts
		}
	}
	return found
}

func same(a, b *step.Layout) bool { return len(gaps(a, b)) == 0 && len(gaps(b, a)) == 0 }

// alike counts the trusted nodes that look like l.
func (f *Fleet) alike(l *step.Layout) (nodes int) {
	for layout, count := range f.peers[l.Model] {
		if same(l, layout) {
			nodes += count
		}
	}
	return nodes
}

func (f *Fleet) judge(r Record) *learned {
	l := &learned{Layout: r.Best}
	groups := f.groupsBeside(r)
	alike, all := 1, 0
	for _, g := range groups {
		all += g.nodes
		if len(g.lacks) == 0 {
			l.peers += g.nodes
			l.theirs = cmp.Or(l.theirs, g.layout)
		}
		if len(g.lacks) == 0 && len(g.extra) == 0 {
			alike += g.nodes
			if l.NVLinks == nil || l.FabricManager == "" {
				l.Layout = highest(g.layout, l.Layout)
			}
		}
	}
	l.sure = (alike > enoughAlike && alike > all) || all >= enoughPeers
	better, found := betterThan(groups, alike)
	switch {
	case found:
		l.weigh(better, alike)
	case l.peers == 0 && !r.Trusted:
		return nil
	case l.peers == 0:
		l.judgeAlone()
	}
	if l.GPUs > 4 && l.GPUs%2 == 1 && len(l.unsure) == 0 {
		l.unsure = []gap{{check: step.GPUCount, words: text.Count(l.GPUs, "GPU")}}
		l.why = "machines are built with an even number"
	}
	return l
}

// betterThan finds the nearest sizeable group that has more than the node. A node that is like no other
// may also have one thing that they lack, such as a spare port with a cable in it.
func betterThan(groups []group, alike int) (better group, found bool) {
	largest := 0
	for _, g := range groups {
		if len(g.lacks) == 0 || len(g.extra) > 1 || (len(g.extra) == 1 && alike > 1) {
			continue
		}
		if !found {
			better, found, largest = g, true, g.nodes
		}
		if common(g.nodes, largest) && len(g.lacks)+len(g.extra) < len(better.lacks)+len(better.extra) {
			better = g
		}
	}
	return better, found
}

func common(nodes, others int) bool {
	return nodes >= commonNodes || (nodes >= 2 && nodes*commonShare >= others)
}

// weigh decides whether alike nodes that have less than a group are broken, or of another kind.
// Where the numbers allow either, it is left to a person.
func (l *learned) weigh(better group, alike int) {
	damage, many := damaged(better.lacks), common(alike, better.nodes)
	lostGPU := damage && better.lacks[0].check == step.GPUCount
	switch {
	case many && !damage:
	case many && !lostGPU && alike > 2*better.nodes: // a few have a cable in a spare port
	case !many && better.nodes >= 2 && (damage || alike == 1):
		l.Layout, l.peers = highest(l.Layout, better.layout), better.nodes
		l.Model, l.Down = better.layout.Model, nil
	default:
		l.unsure, l.better = better.lacks, better.layout
		l.why = fmt.Sprintf("it differs in that from %s of the same model", text.Count(better.nodes, "other node"))
	}
}

// judgeAlone keeps a node with no peer from teaching itself a fault that was there at its first reading.
func (l *learned) judgeAlone() {
	own := *l.Layout
	own.Ports = maps.Clone(own.Ports)
	for name, p := range l.Ports {
		// With no figure, a check compares the port with its siblings.
		for _, sibling := range l.Ports {
			if sibling.Layer == p.Layer && sibling.Rate > p.Rate {
				p.Rate = 0
			}
			if sibling.Layer == p.Layer && sibling.Width > p.Width {
				p.Width = 0
			}
		}
		own.Ports[name] = p
	}
	for _, name := range slices.Sorted(maps.Keys(own.Down)) {
		if own.Down[name] {
			l.unsure = append(l.unsure, gap{check: step.IBLinks, words: name + " down"})
			l.why = "that port has had a link"
		}
	}
	l.alone, l.Layout = l.Layout, &own
}

// WantsPeers reports whether reading more nodes could change the node's baseline.
func (f *Fleet) WantsPeers(node string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	_, known := f.records[node]
	l := f.learnedOf(node)
	return known && (l == nil || !l.sure)
}
