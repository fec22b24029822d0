package limits

import (
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// Purpose is what a node is held for.
type Purpose int

// Tests and planned work use nodes outside the limits on faults.
const (
	ForFault Purpose = iota
	ForPlannedWork
	ForTest
)

// Held is a node that an incident holds, or is about to.
type Held struct {
	Node    string
	Purpose Purpose
	// CaseOpen takes the node out of the count of those out of service.
	CaseOpen bool
	// Rebooting is set from the gate's decision to the end of the reboot.
	Rebooting bool
	// WasOut is set if the node was out of service before it was drained.
	WasOut bool
}

// Share is one incident's part of a Usage.
type Share struct {
	usage *Usage
	parts []string
	tally tally
}

type tally struct {
	outOfService, rebooting, borrowed int
	// claimed counts the held nodes that Slurm still shows as available.
	claimed int
	// planned and plannedReboots are for orders, and no part of outOfService and rebooting.
	planned, plannedReboots int
	// healthy counts the nodes that would be available but for an order or a test.
	healthy int
}

// tallyFor hides planned work from a fault. Planned work sees both, and so gives way.
func (u *Usage) tallyFor(part string, planned bool) tally {
	t := u.tallies[part]
	if planned {
		t.outOfService += t.planned
		t.rebooting += t.plannedReboots
	}
	return t
}

// partsOf names the partitions and the rack of a node.
func (l *Limits) partsOf(node string) []string {
	var parts []string
	for _, partition := range l.nodes.Node(node).Partitions {
		parts = append(parts, rules.PartPartition+partition)
	}
	if rack := l.nodes.RackOf(node); rack != "" {
		parts = append(parts, rules.PartRack+rack)
	}
	return parts
}

// ShareOf returns the share of a held node.
func (l *Limits) ShareOf(usage *Usage, h Held) Share {
	node := l.nodes.Node(h.Node)
	t := tally{claimed: oneIf(node.Available())}
	// A node that is out for another cause would not be available without the hold either.
	usable := !node.Off && !node.Maintenance && !node.TakenBySomeone()
	switch h.Purpose {
	case ForTest:
		t.borrowed, t.healthy = 1, oneIf(usable)
	case ForPlannedWork:
		t.planned, t.plannedReboots = oneIf(!h.CaseOpen), oneIf(h.Rebooting)
		t.healthy = oneIf(!h.CaseOpen && usable && !h.WasOut)
	case ForFault:
		t.outOfService, t.rebooting = oneIf(!h.CaseOpen), oneIf(h.Rebooting)
	}
	return Share{usage, l.partsOf(h.Node), t}
}

// Become replaces the share in the counts with another, and reports whether that frees any room.
func (s *Share) Become(next Share) (freed bool) {
	was, now := s.tally, next.tally
	s.post(-1)
	next.post(1)
	*s = next
	return now.outOfService < was.outOfService || now.rebooting < was.rebooting || now.borrowed < was.borrowed ||
		now.planned < was.planned || now.plannedReboots < was.plannedReboots || now.healthy > was.healthy
}

func (s *Share) post(sign int) {
	if s.usage == nil {
		return
	}
	for _, part := range append([]string{""}, s.parts...) {
		t := s.usage.tallies[part]
		t.outOfService += sign * s.tally.outOfService
		t.rebooting += sign * s.tally.rebooting
		t.borrowed += sign * s.tally.borrowed
		t.claimed += sign * s.tally.claimed
		t.planned += sign * s.tally.planned
		t.plannedReboots += sign * s.tally.plannedReboots
		t.healthy += sign * s.tally.healthy
		s.usage.tallies[part] = t
		if t == (tally{}) {
			delete(s.usage.tallies, part) // Scratch copies them all
		}
	}
}

// Suppose enters an action on a node in a scratch copy, so that the nodes of one order add up against the limits.
func (l *Limits) Suppose(scratch *Usage, name string, use Use, planned bool) {
	node := l.nodes.Node(name)
	var t tally
	switch {
	case use.Action == step.Drain:
		t = tally{outOfService: oneIf(!planned), planned: oneIf(planned), claimed: oneIf(node.Available())}
		t.healthy = t.planned * t.claimed
	case l.policy.Steps().LimitOf(use.Action) == step.LimitReboots && !node.Busy:
		t = tally{rebooting: oneIf(!planned), plannedReboots: oneIf(planned)}
	}
	(&Share{scratch, l.partsOf(name), t}).post(1)
	scratch.Add(name, use)
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
