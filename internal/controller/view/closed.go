package view

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"
	"unique"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/times"
)

// Only the latest closed incidents are held whole. Of the others the view keeps an outline, which is enough to
// find them and for a report, and it reads those that it shows from the store.
const maxWholeClosed = 1000

// entry is one incident of the index.
type entry struct {
	id string
	// whole is nil once there is only the outline. Nobody changes what it points to.
	whole *bus.Incident
	outline
}

// outline takes some 150 bytes, since what many incidents have in common is held once.
type outline struct {
	place  unique.Handle[place]
	ending unique.Handle[ending]
	faults []faultOutline
	// rare is nil for an incident that has met no job and found no hardware faulty.
	rare                             *rare
	opened, updated, closed, drained times.Instant
}

type rare struct {
	jobs    []bus.Job
	reports []bus.Report
	repairs []bus.Repair
}

type place struct{ scope, node, rack, filesystem, host string }

type ending struct {
	issue, playbook, outcome, parent string
	observed, attended, drained      bool
	gpus                             int
}

type faultOutline struct {
	kind  unique.Handle[faultKind]
	since time.Time
}

type faultKind struct{ issue, playbook, rule, alert string }

// shrink leaves only the outline of a closed incident.
func (e *entry) shrink() {
	i := e.whole
	if i == nil || !isClosed(i) {
		return
	}
	e.whole = nil
	e.outline = outline{
		place:  unique.Make(place{i.Scope, i.Node, i.Rack, i.Filesystem, i.Identity.PhysicalHost}),
		ending: unique.Make(ending{i.Issue, i.Playbook, i.Outcome, i.Parent, i.Observed, i.Attended, i.Drained, len(i.Identity.GPUs)}),
		opened: times.InstantOf(i.OpenedAt), updated: times.InstantOf(i.UpdatedAt), closed: times.InstantOf(i.ClosedAt), drained: times.InstantOf(i.DrainedAt),
	}
	if jobs := jobsMetBy(i); len(jobs)+len(i.Reports)+len(i.Repairs) > 0 {
		e.rare = &rare{jobs, i.Reports, i.Repairs}
	}
	for _, f := range i.Faults {
		e.faults = append(e.faults, faultOutline{unique.Make(faultKind{f.Issue, f.Playbook, f.Rule, f.Alert}), f.Since})
	}
}

// jobsMetBy lists the jobs that ran on the incident's node, or led to it by failing there.
func jobsMetBy(incident *bus.Incident) []bus.Job {
	jobs := slices.Clip(incident.Jobs)
	for _, f := range incident.Faults {
		if id := f.Labels[cluster.LabelFailedJob]; id != "" {
			jobs = append(jobs, bus.Job{ID: id, User: f.Labels["user"]})
		}
	}
	return jobs
}

// unnamedGPUs are placeholders, since an outline keeps only the number of a node's GPUs.
var unnamedGPUs [256]bus.GPU

// known returns the incident as far as it is in memory. An outline is unfolded into scratch, which a pass
// over the index uses for each in turn.
func (e *entry) known(scratch *bus.Incident) *bus.Incident {
	if e.whole != nil {
		return e.whole
	}
	p, end := e.place.Value(), e.ending.Value()
	*scratch = bus.Incident{
		ID: e.id, State: bus.Closed, Scope: p.scope, Node: p.node, Rack: p.rack, Filesystem: p.filesystem,
		Issue: end.issue, Playbook: end.playbook, Outcome: end.outcome, Parent: end.parent, Observed: end.observed,
		OpenedAt: e.opened.Time(), UpdatedAt: e.updated.Time(), ClosedAt: e.closed.Time(), DrainedAt: e.drained.Time(),
		Attended: end.attended, Drained: end.drained, Faults: scratch.Faults[:0],
		Identity: bus.Identity{PhysicalHost: p.host, GPUs: unnamedGPUs[:min(end.gpus, len(unnamedGPUs))]},
	}
	for _, f := range e.faults {
		kind := f.kind.Value()
		scratch.Faults = append(scratch.Faults, bus.Fault{Issue: kind.issue, Playbook: kind.playbook, Rule: kind.rule, Alert: kind.alert, Since: f.since})
	}
	if e.rare != nil {
		scratch.Jobs, scratch.Reports, scratch.Repairs = e.rare.jobs, e.rare.reports, e.rare.repairs
	}
	return scratch
}

// complete returns copies of entries as whole incidents. It reads the store, so the view must not be locked.
func (v *View) complete(ctx context.Context, entries []entry) ([]bus.Incident, error) {
	incidents := make([]bus.Incident, len(entries))
	for n, e := range entries {
		if e.whole != nil {
			incidents[n] = *e.whole
			continue
		}
		data, err := v.options.Store.LastChange(ctx, e.id)
		if err != nil {
			return nil, fmt.Errorf("closed incidents cannot be read: %w", err)
		}
		var change bus.Change
		if data != nil {
			if err := json.Unmarshal(data, &change); err != nil {
				return nil, fmt.Errorf("a stored change of %s cannot be read: %w", e.id, err)
			}
		}
		incidents[n] = change.Incident
		if change.State != bus.Closed {
			e.known(&incidents[n]) // retention has just dropped it, or the store has lost its end
		}
	}
	return incidents, nil
}
