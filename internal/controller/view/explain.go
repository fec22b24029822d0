package view

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core/maintenance"
)

const maxEarlier = 10

// Account is the whole story of one incident.
type Account struct {
	bus.Incident
	Timeline []bus.Entry `json:"timeline"`
	// FaultyHosts are the physical hosts that the node has left in this incident. Identity is then the new one's.
	FaultyHosts []string `json:"faulty_hosts,omitempty"`
	// Earlier lists the node's incidents before this one, latest first.
	Earlier []bus.Incident `json:"earlier,omitempty"`
	// Maintenance is the node's. If the node has that and no incident, the incident has only its Node set.
	Maintenance []maintenance.Entry `json:"maintenance,omitempty"`
	// Drain is set if the node's latest incident is closed, and the last poll saw somebody else's drain on it.
	Drain *DrainGroup `json:"drain,omitempty"`
}

// ErrNoIncident is returned by Explain for a node that has never had one, and is due for no maintenance.
var ErrNoIncident = errors.New("nodemend has no incident for it; if somebody else has drained it, nodemend status shows who and why")

// Explain returns an incident by its id, or a node's latest.
func (v *View) Explain(ctx context.Context, name string) (Account, error) {
	var account Account
	incidents, err := v.complete(ctx, v.withEarlier(name))
	if err != nil {
		return account, err
	}
	if len(incidents) == 0 {
		return v.explainMaintenance(name)
	}
	account.Incident, account.Earlier = incidents[0], incidents[1:]
	account.Maintenance = v.maintenanceOf(cmp.Or(account.Node, name))
	changes, err := v.changes(ctx, account.ID)
	for _, change := range changes {
		account.Incident = change.Incident
		account.Timeline = append(account.Timeline, change.Entries...)
	}
	account.FaultyHosts = formerHosts(account.Incident)
	if account.State == bus.Closed && name != account.ID {
		account.Drain = v.othersDrainOf(account.Node)
	}
	return account, err
}

// explainMaintenance is for a node that has had no incident.
func (v *View) explainMaintenance(node string) (Account, error) {
	planned := v.maintenanceOf(node)
	if len(planned) == 0 {
		return Account{}, ErrNoIncident
	}
	return Account{Incident: bus.Incident{Scope: bus.ScopeNode, Node: planned[0].Nodes}, Maintenance: planned}, nil
}

// withEarlier returns the incident that the name stands for, and then its target's earlier ones.
func (v *View) withEarlier(name string) []entry {
	v.mu.RLock()
	defer v.mu.RUnlock()
	wanted := v.incidents.find(name)
	if wanted == nil {
		return nil
	}
	entries := []entry{*wanted}
	for _, other := range slices.Backward(v.incidents.byTarget[wanted.known(&bus.Incident{}).Target()]) {
		if byOpening(other, wanted) < 0 && len(entries) <= maxEarlier {
			entries = append(entries, *other)
		}
	}
	return entries
}

// find takes an id, or a target in any case and with or without its domain. It returns nil if there is none.
func (x *index) find(name string) *entry {
	if incident := x.byID[name]; incident != nil {
		return incident
	}
	if incidents := x.byTarget[name]; incidents != nil {
		return incidents[len(incidents)-1]
	}
	for target, incidents := range x.byTarget {
		if strings.EqualFold(target, cluster.ShortName(name)) {
			return incidents[len(incidents)-1]
		}
	}
	return nil
}
