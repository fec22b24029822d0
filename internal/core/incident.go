package core

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core/hold"
	"github.com/nodemend/nodemend/internal/core/limits"
	"github.com/nodemend/nodemend/internal/lib/lists"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

// incident is all open faults of one node, rack or filesystem, and what is being done about them.
type incident struct {
	// view is the part that others see. The method public fills in the fields that follow from the rest.
	view   bus.Incident
	serial int
	// key is the node's name, or stands for the rack or filesystem. One incident is open for each.
	key string
	// observed is set if its actions are only recorded.
	observed bool
	faults   []*fault

	run      run
	calls    calls
	evidence evidence
	jobs     jobs
	hold     *hold.Hold
	claims   claims
	account  limits.Account
	orders   orders
	// ending is set from the decision to close until the clean-up in Slurm is done.
	ending *ending

	live live
}

// live is the part of an incident that is not stored, and is built up again after a restart.
type live struct {
	// sequence counts its records. entries are the new lines of its timeline, which go out with the next record.
	sequence       int
	entries        []bus.Entry
	touched, dirty bool
	timer          timer
	ticket         limits.Ticket
	share          limits.Share
	// pollAfter makes the incident ignore polls that began earlier. awaitsPoll makes it wait for a later one.
	pollAfter  time.Time
	awaitsPoll bool
	// unresponsiveSince is when Slurm was first seen to hear nothing from the node.
	unresponsiveSince time.Time
	hostWatch         hostWatch
	// awaitsReadings is set while the incident is in survey.waiting. toldOfBaseline is set once its timeline says where
	// its baseline comes from.
	awaitsReadings, toldOfBaseline bool
	// sawOutage is set once a remedy has waited for a filesystem.
	sawOutage bool
}

// openIncidents indexes the open incidents.
type openIncidents struct {
	serial   int                  // the latest incident's
	open     map[string]*incident // by key
	byID     map[string]*incident
	inFlight map[string]*incident // by the id of a call
	rebooted map[string]*incident // by key: those that have had a reboot
	openWide []*incident          // those that are not about one node
}

func newOpenIncidents() openIncidents {
	return openIncidents{open: map[string]*incident{}, byID: map[string]*incident{}, inFlight: map[string]*incident{}, rebooted: map[string]*incident{}}
}

func (x *openIncidents) enlist(inc *incident) {
	x.open[inc.key], x.byID[inc.view.ID] = inc, inc
	x.noteReboot(inc)
	if !inc.isNode() {
		x.openWide = append(x.openWide, inc)
	}
}

func (x *openIncidents) noteReboot(inc *incident) {
	if !inc.evidence.Reboot.From.IsZero() {
		x.rebooted[inc.key] = inc
	}
}

func (x *openIncidents) delist(inc *incident) {
	delete(x.open, inc.key)
	delete(x.rebooted, inc.key)
	delete(x.byID, inc.view.ID)
	if !inc.isNode() {
		x.openWide = lists.Without(x.openWide, inc)
	}
}

// openInOrder keeps every pass over the incidents repeatable.
func (x *openIncidents) openInOrder() []*incident {
	return slices.SortedFunc(maps.Values(x.open), func(a, b *incident) int { return a.serial - b.serial })
}

// incidentAbout returns the open incident under the key, or opens one with the scope and target of about.
func (c *Core) incidentAbout(key string, about bus.Incident) *incident {
	if inc := c.open[key]; inc != nil {
		return inc
	}
	c.serial++
	inc := &incident{
		view: bus.Incident{
			ID: fmt.Sprintf("%s-%d", c.clock.Wall.Format("20060102"), c.serial), Scope: about.Scope, Node: about.Node, Rack: about.Rack,
			Filesystem: about.Filesystem, State: bus.Working, OpenedAt: c.clock.Now,
		},
		serial: c.serial, key: key, observed: !c.settings.Enforce, run: run{MovedAt: c.clock.Now},
	}
	c.enlist(inc)
	return inc
}

// nodeIncident returns the node's open incident, or opens one.
func (c *Core) nodeIncident(node string) *incident {
	return c.incidentAbout(node, bus.Incident{Scope: bus.ScopeNode, Node: node, Rack: c.nodes.RackOf(node)})
}

// nodeOf returns the incident's node as Slurm last showed it. It has no name if there is none.
func (c *Core) nodeOf(inc *incident) cluster.Node { return c.nodes.Node(inc.view.Node) }

// inService reports whether the node has no open incident, and Slurm may give it jobs.
func (c *Core) inService(node string) bool {
	return c.open[node] == nil && c.nodes.Node(node).Available()
}

// handle is what a person types to name the incident.
func (inc *incident) handle() string { return cmp.Or(inc.view.Node, inc.view.ID) }

// drained reports whether Slurm has shown the drain, or an observed incident has pretended it.
func (inc *incident) drained() bool { return inc.hold.IsDrained() }

// holds reports whether the incident has really drained its node or rack.
func (inc *incident) holds() bool { return inc.drained() && !inc.observed }

// begun reports whether anything has been done to the node, or may have been.
func (inc *incident) begun() bool {
	// A drain can be charged and yet not hold, when a person gets to the node first.
	lasting := func(u limits.Use) bool { return u.Action != step.BorrowNodes && u.Action != step.Drain }
	return inc.drained() || !inc.interruptible() || slices.ContainsFunc(inc.account.Made(), lasting)
}

// public returns the incident as others see it. The copy shares nothing that the core will change.
func (inc *incident) public() bus.Incident {
	view, lead := inc.view, inc.lead()
	view.Issue, view.Playbook, view.Observed = lead.Issue, lead.Plan.Name, inc.observed
	view.Drained, view.Parent = inc.holds(), inc.parent()
	view.Kept = lead.Order.keeps() && inc.run.workingState() == remedying && inc.orders.Undrain == nil && inc.interruptible()
	view.Stamp = inc.stamp()
	view.Holds, view.Away = nil, inc.run.Backoff.unreachable()
	for _, member := range inc.claims.members {
		view.Holds = append(view.Holds, member.view.Node)
	}
	view.Faults = make([]bus.Fault, len(inc.faults))
	for i, f := range inc.faults {
		view.Faults[i] = f.Fault
		view.Faults[i].Firing = f.firing()
	}
	return view
}

func (inc *incident) parent() string {
	switch {
	case inc.claims.Held != nil:
		return inc.claims.Held.By
	case inc.claims.Purpose != "" && len(inc.faults) == 0:
		return inc.view.Parent // an incident that only a claim opened shows its parent until it closes
	}
	return inc.lead().Group.Parent
}

// save marks the incident to be stored and published.
func (c *Core) save(inc *incident) {
	if !inc.live.dirty {
		inc.live.dirty = true
		c.changed = append(c.changed, inc)
	}
}

const maxEntryText = 1000

// log adds an entry to the incident's timeline.
func (c *Core) log(inc *incident, entry bus.Entry) {
	entry.At, entry.Revision = c.clock.Wall, c.policy.Revision
	entry.Text = text.Line(entry.Text, maxEntryText)
	inc.live.entries = append(inc.live.entries, entry)
	c.save(inc)
}

func (c *Core) logf(inc *incident, kind, format string, args ...any) {
	c.log(inc, bus.Entry{Kind: kind, Text: fmt.Sprintf(format, args...)})
}
