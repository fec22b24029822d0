package core

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core/clock"
	"github.com/nodemend/nodemend/internal/core/hold"
	"github.com/nodemend/nodemend/internal/core/inventory"
	"github.com/nodemend/nodemend/internal/core/limits"
	"github.com/nodemend/nodemend/internal/core/maintenance"
	"github.com/nodemend/nodemend/internal/core/schedule"
	"github.com/nodemend/nodemend/internal/core/suspects"
	"github.com/nodemend/nodemend/internal/lib/lists"
	"github.com/nodemend/nodemend/rules"
)

// This file is what the core stores of incidents and nodes, and how it takes that back. The JSON of Stored,
// Machine and Notes is the store's format: a change that an older record cannot be read by needs a migration.

// Record is one version of an incident: the change that is published, and the state that only the core reads.
type Record struct {
	bus.Change
	Private *Stored `json:"private"`
}

// Rung returns the playbook and the index of the rung that the incident is at, or nil if it is at none.
func (r Record) Rung() (*rules.Playbook, int) {
	for _, f := range r.Private.Faults {
		if run := &r.Private.Run; run.workingState() == remedying && f.Issue == run.Lead && f.hasRung() {
			return f.Plan, f.Ladder.Rung
		}
	}
	return nil, 0
}

// Stored is the part of an incident that outlives a restart, beyond what is published.
type Stored struct {
	Serial   int            `json:"serial"`
	Key      string         `json:"key"`
	Faults   []*fault       `json:"faults"`
	Run      run            `json:"run"`
	Calls    calls          `json:"calls,omitzero"`
	Evidence evidence       `json:"evidence,omitzero"`
	Jobs     jobs           `json:"jobs,omitzero"`
	Hold     *hold.Hold     `json:"hold,omitempty"`
	Claims   claims         `json:"claims,omitzero"`
	Account  limits.Account `json:"account,omitzero"`
	Orders   orders         `json:"orders,omitzero"`
	Ending   *ending        `json:"ending,omitempty"`
	// Clock converts between these times, which are steady, and those of the published part.
	Clock clock.Conversion `json:"clock,omitzero"`
}

func (c *Core) record(inc *incident) Record {
	c.contain(inc, func() { c.listObserved(inc) })
	inc.live.sequence++
	inc.view.UpdatedAt = c.clock.Now
	public := c.publicDespiteBugs(inc)
	c.nodes.History.Update(public)
	conversion := c.clock.From(inc.view.OpenedAt)
	change := bus.Change{Version: bus.Version, Sequence: inc.live.sequence, Incident: conversion.IncidentToWall(public), Entries: inc.live.entries}
	inc.live.entries, inc.live.dirty = nil, false
	return Record{Change: change, Private: &Stored{
		Serial: inc.serial, Key: inc.key, Faults: inc.faults, Run: inc.run, Calls: inc.calls, Evidence: inc.evidence, Jobs: inc.jobs,
		Hold: inc.hold, Claims: inc.claims, Account: inc.account, Orders: inc.orders, Ending: inc.ending, Clock: conversion,
	}}
}

// Restore takes back the latest Record of one incident, and returns its public part. Give it every incident,
// closed ones too and oldest first, before the first Apply.
func (c *Core) Restore(r *Record) bus.Incident {
	s := r.Private
	inc := &incident{
		view: s.Clock.IncidentToSteady(r.Incident), observed: r.Observed, live: live{sequence: r.Sequence},
		serial: s.Serial, key: s.Key, faults: s.Faults, run: s.Run, calls: s.Calls, evidence: s.Evidence, jobs: s.Jobs,
		hold: s.Hold, claims: s.Claims, account: s.Account, orders: s.Orders, ending: s.Ending,
	}
	c.clock.Restored(inc.view.UpdatedAt)
	c.nodes.History.Update(inc.view)
	c.serial = max(c.serial, inc.serial)
	for _, u := range inc.account.Uses {
		c.usageOf(inc).Add(inc.key, u)
	}
	if r.State == bus.Closed {
		ifPossible(func() { c.remember(inc) })
		ifPossible(func() { c.noteEndedHold(inc) })
	} else {
		c.enlist(inc)
		ifPossible(func() { r.Stamp = inc.stamp() }) // an earlier release stored none
	}
	return r.Incident
}

// Machine is what is stored of a node apart from its incidents.
type Machine struct {
	Version int `json:"version"`
	inventory.Machine
	nodeMemory
	// LetSleep is set from the end of an exemption from power saving until Slurm has saved that.
	LetSleep *hold.Write `json:"let_sleep,omitempty"`
	// FailedJobs is the case against a node on which jobs have failed.
	FailedJobs *suspects.Tally `json:"failed_jobs,omitempty"`
	// Windows are its maintenance.
	Windows []*maintenance.Window `json:"windows,omitempty"`
	// IdleTests says how its scheduled tests have gone.
	IdleTests *schedule.Record `json:"idle_tests,omitempty"`
}

// saveNode marks the node's Machine to be stored.
func (c *Core) saveNode(node string) {
	if !slices.Contains(lists.Last(c.changedNodes, 1), node) {
		c.changedNodes = append(c.changedNodes, node)
	}
}

func (c *Core) machine(node string) *Machine {
	m := &Machine{Version: bus.Version, Machine: c.nodes.Machine(node), LetSleep: c.leftovers.Lifted[node], FailedJobs: c.suspects.Tally(node)}
	m.Windows = c.windows.Calendar[node]
	m.IdleTests = c.idle.book.Record(node)
	if remembered := c.memories.byKey[node]; remembered != nil {
		m.nodeMemory = remembered.nodeMemory
	}
	return m
}

// RestoreMachine takes back a stored Machine, before the first Apply.
func (c *Core) RestoreMachine(data []byte) error {
	var m Machine
	if err := json.Unmarshal(data, &m); err != nil {
		return fmt.Errorf("the stored identity of %q cannot be read: %w", m.Node, err)
	}
	if m.Version > bus.Version {
		return fmt.Errorf("the stored identity of %q has version %d; this release reads version %d", m.Node, m.Version, bus.Version)
	}
	c.nodes.Restore(m.Machine)
	c.suspects.Restore(m.Node, m.FailedJobs)
	c.restoreWindows(m.Node, m.Windows)
	c.idle.book.Restore(m.Node, m.IdleTests)
	if m.LetSleep != nil {
		c.leftovers.Lifted[m.Node] = m.LetSleep
	}
	if len(m.Remembered) > 0 || len(m.Firing) > 0 || m.PersonsReason != "" {
		c.memories.of(m.Node).nodeMemory = m.nodeMemory
		c.memories.noteFiring(m.Node)
	}
	return nil
}

// Resume is the first input after Restore. Notes is nil if none were ever stored.
type Resume struct{ Notes *Notes }

func (r Resume) applyTo(c *Core) {
	if r.Notes != nil {
		c.notes = *r.Notes
		c.suspects.RestoreRates(c.notes.JobRates)
	}
	c.resumeClock()
	c.silences.Replace(c.notes.Silences)
	c.resumeInspections()
	c.resumeIdleTests()
	c.followOpenRoutes()
	c.takeUpRestored()
	c.takeUpLostState()
	for _, inc := range c.openInOrder() {
		if parent := c.claimant(inc); parent != nil {
			parent.claims.members = append(parent.claims.members, inc)
		} else {
			inc.claims.Held = nil
		}
	}
	c.eachOpen(c.resumeIncident)
	c.resumeCampaigns()
}

func (c *Core) resumeIncident(inc *incident) {
	switch {
	case inc.observed && c.settings.Enforce:
		c.decideAfresh(inc, "nodemend started in enforce mode")
	case c.onlyObservesNow(inc) && !inc.begun() && inc.claims.Held == nil:
		c.enter(inc, triage)
		inc.observed = true
	}
	// Time has passed, so a permission that was not used is asked for again.
	if cl := inc.calls.active(); cl == nil || !cl.Step.IsLoadTest() { // which would give back its borrowed nodes
		c.dropUnstarted(inc)
	}
	inc.jobs.Idle = false
	c.recount(inc)
}
