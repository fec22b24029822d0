package view

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/lib/times"
)

const (
	maxDrainGroups = 200
	maxReason      = 200
)

// The owners that are no user.
const (
	ownerNodemend = "nodemend"
	ownerSlurm    = "slurm"
	ownerUnknown  = "unknown"
)

// Drains is the nodes that are drained, draining or down, as one poll saw them.
type Drains struct {
	// At is zero if there is no poll that is fresh enough.
	At    time.Time `json:"at,omitzero"`
	Nodes int       `json:"nodes"`
	// Groups has the oldest. LeftOut counts the nodes of the rest.
	Groups  []DrainGroup `json:"groups,omitempty"`
	LeftOut int          `json:"left_out,omitempty"`

	// oldestOwn is when the oldest of nodemend's drains began, and oldestOther the oldest of anybody else's.
	oldestOwn, oldestOther time.Time
}

// DrainGroup is the nodes that share a state, a reason and an owner.
type DrainGroup struct {
	// Nodes is a hostlist.
	Nodes  string `json:"nodes"`
	Count  int    `json:"count"`
	State  string `json:"state"`
	Reason string `json:"reason"`
	// Owner is nodemend, slurm for a reason that no person wrote, or the user who set the reason.
	Owner string `json:"owner"`
	// Since is that of the oldest; zero if Slurm does not say.
	Since time.Time `json:"since,omitzero"`
}

func drainsOf(s cluster.Snapshot) Drains {
	type kind struct{ state, reason, owner string }
	type members struct {
		kind
		names []string
		since time.Time
	}
	d := Drains{At: s.Began.UTC()}
	byKind := map[kind]*members{}
	for _, n := range s.Nodes {
		if !n.Drain && !n.Down {
			continue
		}
		k := kind{drainState(n), n.Cause(), ownerOf(n)}
		if byKind[k] == nil {
			byKind[k] = &members{kind: k}
		}
		m := byKind[k]
		d.Nodes++
		m.names = append(m.names, n.Name)
		m.since = times.Earliest(m.since, n.ReasonAt)
		if n.Held() {
			d.oldestOwn = times.Earliest(d.oldestOwn, n.ReasonAt)
		} else {
			d.oldestOther = times.Earliest(d.oldestOther, n.ReasonAt)
		}
	}
	oldestFirst := func(a, b *members) int {
		sinceA, sinceB := cmp.Or(a.since, d.At), cmp.Or(b.since, d.At)
		return cmp.Or(sinceA.Compare(sinceB), cmp.Compare(a.names[0], b.names[0]))
	}
	for _, m := range slices.SortedFunc(maps.Values(byKind), oldestFirst) {
		if len(d.Groups) == maxDrainGroups {
			d.LeftOut += len(m.names)
			continue
		}
		d.Groups = append(d.Groups, DrainGroup{
			Nodes: cluster.Compress(m.names), Count: len(m.names), State: m.state,
			Reason: text.Line(m.reason, maxReason), Owner: text.Line(m.owner, maxReason), Since: m.since,
		})
	}
	return d
}

// othersDrainOf returns nil unless the last poll saw the node under a drain that is not nodemend's.
func (v *View) othersDrainOf(node string) *DrainGroup {
	v.slurm.mu.RLock()
	groups := v.slurm.drains.Groups
	v.slurm.mu.RUnlock()
	for _, group := range groups {
		if group.Owner == ownerNodemend {
			continue
		}
		if names, _ := cluster.ExpandReadable(group.Nodes); slices.Contains(names, node) {
			return &group
		}
	}
	return nil
}

func drainState(n cluster.Node) string {
	switch {
	case n.Down:
		return "down"
	case n.Busy:
		return "draining"
	}
	return "drained"
}

func ownerOf(n cluster.Node) string {
	switch {
	case n.Held():
		return ownerNodemend
	case n.AutomaticReason() || n.Cause() != n.Reason:
		return ownerSlurm
	}
	return cmp.Or(n.ReasonBy, ownerUnknown)
}
