package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/lib/times"
)

// Fleet is the nodes that the figures are shares of.
type Fleet struct {
	Nodes map[string]Node
	// RecordsSince is when the records begin. Nothing is known of the time before.
	RecordsSince time.Time
}

// Node is what is known of a node today. Any of it may be unknown.
type Node struct {
	Rack, Kind string
	GPUs       int
}

// withPast fills in what only the incidents know, and adds the nodes of the period that have left Slurm since.
func (f Fleet) withPast(incidents []incident, p Period) Fleet {
	nodes := make(map[string]Node, len(f.Nodes))
	past := map[string]Node{}
	for _, i := range incidents {
		earlier := past[i.Node]
		past[i.Node] = Node{Rack: cmp.Or(i.Rack, earlier.Rack), GPUs: cmp.Or(len(i.Identity.GPUs), earlier.GPUs)}
	}
	for _, i := range incidents {
		if i.Node != "" && p.Overlaps(i.OpenedAt, i.ClosedAt) {
			nodes[i.Node] = past[i.Node]
		}
	}
	for name, today := range f.Nodes {
		nodes[name] = Node{cmp.Or(today.Rack, past[name].Rack), today.Kind, cmp.Or(today.GPUs, past[name].GPUs)}
	}
	return Fleet{nodes, f.RecordsSince}
}

// recorded is the length of the part of the period that there are records of.
func (f Fleet) recorded(p Period) time.Duration {
	return max(0, p.Until.Sub(times.Latest(p.Since, f.RecordsSince)))
}

// Reliability sets the faults and the lost hours of some nodes against their number.
type Reliability struct {
	Nodes int `json:"nodes"`
	// Availability is the share of their time in which nodemend did not hold them, from 0 to 1.
	// It is nil if there are no records, or if their faults were only observed.
	Availability *float64 `json:"availability"`
	// BetweenFaults is the mean time from one fault on any of them to the next, and nil with no fault.
	BetweenFaults *float64 `json:"hours_between_faults"`
	// BetweenFaultsOfANode is the same for one of them, in hours of service.
	BetweenFaultsOfANode *float64 `json:"node_hours_between_faults"`
}

func reliabilityOf(nodes int, t Tally, recorded time.Duration) Reliability {
	r := Reliability{Nodes: nodes}
	if nodes == 0 || recorded == 0 {
		return r
	}
	all := float64(nodes) * recorded.Hours()
	inService := max(0, all-t.NodeHours)
	if onlyObserved := t.Observed > 0 && t.Observed == t.Faults && t.NodeHours == 0; !onlyObserved {
		r.Availability = new(inService / all)
	}
	if t.Faults > 0 {
		r.BetweenFaults = new(recorded.Hours() / float64(t.Faults))
		r.BetweenFaultsOfANode = new(inService / float64(t.Faults))
	}
	return r
}

// Part is one rack, or one kind of machine. The one with no name has the nodes of which that is not known.
type Part struct {
	Name string `json:"name"`
	Tally
	Reliability
}

// split tallies the fleet by part, with the most hours lost per node first. It is empty if no part has a name.
func (f Fleet) split(incidents []incident, losses []loss, p Period, partOf func(Node) string) []Part {
	sizes := map[string]int{}
	for _, node := range f.Nodes {
		sizes[partOf(node)]++
	}
	if sizes[""] == len(f.Nodes) {
		return []Part{}
	}
	byName := tallyBy(incidents, losses, p, func(i incident, _ string) (string, bool) {
		if i.Node == "" {
			name := partOf(Node{Rack: i.Rack}) // a rack's own fault is of no one kind of machine
			return name, name != ""
		}
		return partOf(f.Nodes[i.Node]), true
	})
	var parts []Part
	for name, size := range sizes {
		parts = append(parts, Part{name, byName[name].settled(), reliabilityOf(size, byName[name], f.recorded(p))})
	}
	lostByEach := func(part Part) float64 { return part.NodeHours / float64(part.Nodes) }
	slices.SortFunc(parts, func(a, b Part) int {
		return cmp.Or(cmp.Compare(lostByEach(b), lostByEach(a)), cmp.Compare(b.Faults, a.Faults), cmp.Compare(a.Name, b.Name))
	})
	return parts
}
