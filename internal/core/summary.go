package core

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// Summary is the core's state beyond its incidents, for status and metrics. It shares nothing with the core.
type Summary struct {
	Revision  string `json:"policy_revision"`
	Nodes     int    `json:"nodes"`
	PoweredUp int    `json:"powered_up"`
	// Identified counts the nodes whose identity is known, and Warning is what the site should set up.
	Identified int    `json:"identified"`
	Warning    string `json:"warning,omitempty"`
	// HostWarnings are about the hosts of nodes that are pods.
	HostWarnings []string `json:"host_warnings,omitempty"`
	// Leftovers are the reservations, drains and exemptions that belong to no incident and cannot be removed.
	Leftovers []string `json:"leftovers,omitempty"`
	// Orphans are drained under nodemend's tag with no open incident.
	Orphans       []string       `json:"orphans,omitempty"`
	ReportedHosts []ReportedHost `json:"reported_hosts,omitempty"`
	Pause         *Pause         `json:"pause,omitempty"`
	Pauses        []*Pause       `json:"pauses,omitempty"`
	Limits        []LimitUse     `json:"limits"`
	Dropped       map[Fate]int   `json:"dropped,omitempty"`
	Notices       []Notice       `json:"notices,omitempty"`
	Unhandled     []Unhandled    `json:"unhandled,omitempty"`
	StillFiring   []StillFiring  `json:"still_firing,omitempty"`

	Silences  []SilenceHold `json:"silences,omitempty"`
	Rebooting []Rebooting   `json:"-"`

	Losses []Loss `json:"losses,omitempty"`
}

// LimitUse is how much of a limit is used. For min_available, Used counts the nodes that are not available.
type LimitUse struct {
	Name string `json:"name"`
	Used int    `json:"used"`
	Max  int    `json:"max"`
	Per  string `json:"per,omitempty"`
}

// Summary gives the limits of the mode that nodemend runs in.
func (c *Core) Summary() (summary Summary) {
	defer func() {
		if cause := recover(); cause != nil {
			summary = Summary{Revision: c.policy.Revision, Pause: c.notes.Pause.public(), Warning: fmt.Sprintf("%s, so much is missing here: %v", HitABug, cause)}
		}
	}()
	b := c.observed
	if c.settings.Enforce {
		b = c.enforced
	}
	sizes := map[string]int{}
	for name, size := range c.fleet.size {
		sizes[rules.PartPartition+name] = size
	}
	allowed, all := c.policy.Limits.For(c.fleet.poweredUp, sizes), b.tallies[""]
	limits := []LimitUse{
		{Name: "out_of_service", Used: all.outOfService, Max: allowed.OutOfService.Max},
		{Name: step.Drain, Used: b.usage(step.Drain, "", false, c.now, allowed.Drain.Window()).Used, Max: allowed.Drain.Max, Per: allowed.Drain.Per},
		{Name: rules.LimitPlanned, Used: all.planned, Max: allowed.Planned.Max},
		{Name: step.BorrowNodes, Used: all.borrowed, Max: allowed.Borrow.Max},
		{Name: step.Reboot, Used: all.rebooting, Max: allowed.Reboot.Concurrent},
		{Name: step.Replace, Used: b.usage(step.Replace, "", false, c.now, allowed.Replace.Window()).Used, Max: allowed.Replace.Max, Per: allowed.Replace.Per},
	}
	for _, name := range slices.SortedFunc(maps.Keys(c.fleet.size), strings.Compare) {
		size := c.fleet.size[name]
		limits = append(limits, LimitUse{
			Name: "min_available:" + name,
			Used: size - c.fleet.available[name] + b.tallies[rules.PartPartition+name].claimed, Max: max(0, size-allowed.MinAvailable[name]),
		})
	}
	var pauses []*Pause
	for _, p := range c.notes.Pauses {
		pauses = append(pauses, p.public())
	}
	return Summary{
		Revision: c.policy.Revision, Nodes: len(c.fleet.nodes), PoweredUp: c.fleet.poweredUp, Identified: c.survey.known, Warning: c.powerWarning(), Orphans: c.orphans,
		Pause: c.notes.Pause.public(), Pauses: pauses, Limits: limits,
		Dropped: maps.Clone(c.notes.Dropped), Notices: slices.Clone(c.notes.Notices), ReportedHosts: c.reportedHosts(),
		HostWarnings: c.fleet.warnings, Leftovers: c.leftoverWarnings(), Silences: c.silenceHolds(), Rebooting: c.rebooting(), Unhandled: c.unhandled(),
		Losses: c.notes.shownLosses(c.clock.wall), StillFiring: c.stillFiring(),
	}
}
