// Package inventory knows the cluster: its nodes as Slurm last showed them, their racks, the machine behind
// each name, and that machine's past faults. It knows nothing of open incidents.
package inventory

import (
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core/clock"
	"github.com/nodemend/nodemend/internal/probe/baseline"
)

// Settings is the part of the configuration that the inventory depends on.
type Settings struct {
	// Enforce is false in observe mode, where faults that were only observed count as history.
	Enforce bool
	// RackSources are tried in order for each node. RackOf is the racks file, by node.
	RackSources []string
	RackLabel   string
	RackOf      map[string]string
}

// Inventory is not safe for concurrent use, except for its Baselines.
type Inventory struct {
	Fleet
	History   History
	Metrics   Metrics
	Baselines *baseline.Fleet

	settings Settings
	clock    *clock.Clock
	// changed is told of each node whose Machine must be stored.
	changed  func(node string)
	machines map[string]*Machine      // by node
	flagged  map[string]*ReportedHost // by node
	racks    map[string][]string      // nil when it must be worked out again
	// identified counts the nodes whose identity is current.
	identified int
	prunedAt   time.Time
}

// New returns an empty inventory. It calls changed for each node whose Machine the caller must store. The caller
// stores resets too.
func New(settings Settings, now *clock.Clock, resets *Resets, changed func(node string)) *Inventory {
	return &Inventory{
		settings: settings, clock: now, changed: changed,
		History:   History{clock: now, enforce: settings.Enforce, resets: resets, byKey: map[string][]*Past{}, byIncident: map[string][]*Past{}},
		Metrics:   Metrics{clock: now},
		Baselines: baseline.NewFleet(),
		machines:  map[string]*Machine{}, flagged: map[string]*ReportedHost{},
	}
}

// TakePoll takes in a poll whose Began is in steady time, except for the nodes of which the caller has
// later news. It reports whether a count that the limits use has changed.
func (v *Inventory) TakePoll(poll cluster.Snapshot, knownBetter func(node string) bool) bool {
	if v.Ready() && !poll.ControllerStart.Equal(v.ControllerStart) {
		v.restartSeen = v.clock.Now
	}
	lastBegan := v.PolledAt
	countsChanged := v.replace(poll, knownBetter)
	v.racks = nil
	v.outdateIdentities(lastBegan)
	return countsChanged
}

// JustRestarted reports whether slurmctld restarted so recently that an answer may be from the one that crashed.
func (v *Inventory) JustRestarted() bool { return v.clock.Since(v.restartSeen) < cluster.SavesWithin }
