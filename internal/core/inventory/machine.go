package inventory

import (
	"encoding/json"
	"reflect"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/probe/baseline"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/step/hardware"
)

const (
	// identityLasts is how long a reading of a healthy node is good for.
	identityLasts = 24 * time.Hour
	shortestBoot  = time.Minute
	pruneEvery    = time.Hour
	// MaxIdentityBytes bounds what comes from a node and is stored with every change.
	MaxIdentityBytes = 16 << 10
)

// Machine is what is known of a node ahead of need, so that one that has died can still be reported.
type Machine struct {
	Node     string       `json:"node"`
	Identity bus.Identity `json:"identity,omitzero"`
	// ReadAt is zero once the node has booted or powered down since: the name may then be another machine's.
	ReadAt time.Time `json:"read_at,omitzero"`
	// BootTime is Slurm's, for the boot in which the identity was read.
	BootTime  time.Time        `json:"boot_time,omitzero"`
	RackLabel string           `json:"rack_label,omitempty"`
	Flag      *ReportedHost    `json:"flag,omitempty"`
	Baseline  *baseline.Record `json:"baseline,omitempty"`
	// Speeds are what its load tests have measured.
	Speeds []*baseline.SpeedRecord `json:"speeds,omitempty"`
	// layoutUnread is set if it was restored with no layout, until the survey has looked for one.
	layoutUnread bool
}

// Storable reports whether the identity is within MaxIdentityBytes.
func Storable(id bus.Identity) bool {
	encoded, err := json.Marshal(id)
	return err == nil && len(encoded) <= MaxIdentityBytes
}

// Machine returns a copy of what is known of the node.
func (v *Inventory) Machine(node string) Machine {
	if m := v.machines[node]; m != nil {
		return *m
	}
	return Machine{Node: node}
}

// CurrentIdentity returns the node's identity, or an empty one if it has not been read since the node last booted.
func (v *Inventory) CurrentIdentity(node string) bus.Identity {
	if m := v.Machine(node); !m.ReadAt.IsZero() {
		return m.Identity
	}
	return bus.Identity{}
}

func (v *Inventory) machine(node string) *Machine {
	if v.machines[node] == nil {
		v.machines[node] = &Machine{Node: node}
	}
	return v.machines[node]
}

// Restore takes back a stored Machine.
func (v *Inventory) Restore(m Machine) {
	m.Baseline = v.Baselines.Restore(m.Node, m.Baseline)
	m.layoutUnread = m.Baseline == nil
	v.Baselines.RestoreSpeeds(m.Node, m.Speeds)
	v.machines[m.Node] = &m
	if m.Flag != nil {
		v.flagged[m.Node] = m.Flag
	}
}

// Identified counts the nodes whose identity is current.
func (v *Inventory) Identified() int { return v.identified }

// Identify stores a reading of a node's identity. If the node has just turned up on a host that was
// reported before, it returns that.
func (v *Inventory) Identify(node string, read bus.Identity) (flag *ReportedHost) {
	m := v.machine(node)
	v.forgetSpeedsIfChanged(m, read)
	current := !m.ReadAt.IsZero()
	read.Rack = text.Line(read.Rack, maxRackName)
	if hardware.SameMachine(m.Identity, read) && (current || read.PhysicalHost != "") {
		read = hardware.Merge(m.Identity, read)
	}
	if current && v.clock.Since(m.ReadAt) < identityLasts/2 && reflect.DeepEqual(m.Identity, read) {
		return nil
	}
	if read.Rack != m.Identity.Rack {
		v.racks = nil
	}
	if read.PhysicalHost != m.Identity.PhysicalHost && read.PhysicalHost != "" {
		flag = v.flagIfReported(m, read.PhysicalHost)
	}
	if !current {
		v.identified++
	}
	m.Identity, m.ReadAt = read, v.clock.Now
	m.BootTime = v.nodes[node].BootTime
	v.changed(node)
	return flag
}

// outdateIdentities follows a poll, which shows the nodes that have booted or powered down.
func (v *Inventory) outdateIdentities(lastPollBegan time.Time) {
	v.identified = 0
	for _, name := range v.Names {
		m, node := v.machines[name], v.nodes[name]
		if m == nil || m.ReadAt.IsZero() {
			continue
		}
		booted := node.BootTimeMoved(m.BootTime)
		// An identity that is read just after a boot is ahead of the poll that shows the boot.
		justRead := !m.ReadAt.Before(lastPollBegan) && v.clock.Since(m.ReadAt) < shortestBoot
		switch {
		case node.Off, booted && !justRead && (!m.BootTime.IsZero() || node.BootTime.After(v.clock.ToWall(m.ReadAt))):
			m.ReadAt = time.Time{}
			v.changed(name)
			continue
		case booted:
			m.BootTime = node.BootTime
			v.changed(name)
		}
		v.identified++
	}
}

// IsFresh reports whether the node's identity was read recently enough for the survey to pass it over.
func (v *Inventory) IsFresh(node string) bool {
	return v.clock.Since(v.Machine(node).ReadAt) < identityLasts
}

// Learn takes a node's layout. It must come before Identify takes the identity that was read with it.
func (v *Inventory) Learn(node string, id bus.Identity, layout *step.Layout, inService bool) {
	m := v.machine(node)
	reading := baseline.Reading{Node: node, Layout: layout, InService: inService, Replaced: !hardware.SameMachine(m.Identity, id)}
	if record := v.Baselines.Learn(reading); record != nil {
		m.Baseline, m.layoutUnread = record, false
		v.changed(node)
	}
}

// Surveyed notes that the survey has looked for the node's layout, whether or not it found one.
func (v *Inventory) Surveyed(node string) { v.machine(node).layoutUnread = false }

// WantsLayout reports whether the node's layout should be read again.
func (v *Inventory) WantsLayout(node string) bool {
	m := v.Machine(node)
	return m.layoutUnread || (m.Baseline != nil && !m.Baseline.Settled)
}

// PruneBaselines forgets the nodes that have left Slurm. One that is only being made anew keeps its past.
func (v *Inventory) PruneBaselines(inUse func(node string) bool) {
	if v.clock.Since(v.prunedAt) < pruneEvery {
		return
	}
	v.prunedAt = v.clock.Now
	for name, m := range v.machines {
		if !v.Has(name) && (m.Baseline != nil || m.Speeds != nil) && !inUse(name) && v.clock.Since(m.ReadAt) > identityLasts {
			v.Baselines.Forget(name)
			m.Baseline = nil
			v.forgetSpeeds(m)
		}
	}
}
