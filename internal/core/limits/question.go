package limits

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core/clock"
	"github.com/nodemend/nodemend/internal/core/inventory"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// Limits holds the counts of both modes, and reads them for the live policy.
type Limits struct {
	Enforced, Observed *Usage

	clock  *clock.Clock
	nodes  *inventory.Inventory
	policy *rules.Policy
	// reboots and reports are the policy's actions that use those limits.
	reboots, reports []string
}

// New returns limits of which nothing is used.
func New(now *clock.Clock, nodes *inventory.Inventory, policy *rules.Policy) *Limits {
	l := &Limits{Enforced: NewUsage(), Observed: NewUsage(), clock: now, nodes: nodes}
	l.SetPolicy(policy)
	return l
}

// SetPolicy changes the limits at once.
func (l *Limits) SetPolicy(policy *rules.Policy) {
	l.policy = policy
	l.reboots = policy.Steps().Using(step.LimitReboots)
	l.reports = policy.Steps().Using(step.LimitReports)
}

// Allowance is the limits for the cluster as a whole.
func (l *Limits) Allowance() rules.Allowance {
	return l.policy.Limits.For(l.nodes.Counts.PoweredUp, nil)
}

// Window is the time over which the action counts for the whole cluster, or 0 if it does not.
func (l *Limits) Window(action string) time.Duration {
	switch {
	case action == step.Drain:
		return l.Allowance().Drain.Window()
	case step.Reports(action):
		return l.Allowance().Replace.Window()
	}
	return 0
}

// Request is an action that an incident wants, with what only the incident knows.
type Request struct {
	Action string
	// Key and Uses are the incident's own.
	Key      string
	Uses     []Use
	Incident rules.GateIncident
	// Node needs no partitions.
	Node     rules.GateNode
	Involved []Involved
	History  rules.History
	// KeepsBorrowed is set if the action may keep a node that a test has borrowed. Planned work is
	// then judged by what is left once the others are back.
	KeepsBorrowed bool
}

// Involved is a node that an action is about.
type Involved struct {
	Node string
	// Taken is set if the action adds the node to those that are held.
	Taken bool
}

// Question puts together what the gate sees.
func (l *Limits) Question(usage *Usage, r Request) rules.Question {
	planned := r.Incident.Planned
	all := usage.tallyFor("", planned)
	q := rules.Question{
		Now: l.clock.Wall.UnixNano(), Action: r.Action, Incident: r.Incident, Node: r.Node, History: r.History,
		Counts: rules.Counts{
			Nodes: l.nodes.Counts.PoweredUp, OutOfService: all.outOfService, Rebooting: all.rebooting, Borrowed: all.borrowed, Planned: all.planned,
			Available: map[string]int{}, Parts: map[string]rules.PartCounts{},
		},
	}
	if q.Incident.Labels == nil {
		q.Incident.Labels = map[string]string{}
	}
	l.countInvolved(usage, &q.Counts, r)
	q.Node.Partitions = []string{}
	sizes := map[string]int{}
	for part := range q.Counts.Parts {
		name, isPartition := strings.CutPrefix(part, rules.PartPartition)
		if !isPartition {
			sizes[part] = len(l.nodes.RackMembers(strings.TrimPrefix(part, rules.PartRack)))
			continue
		}
		sizes[part] = l.nodes.Counts.Size[name]
		q.Node.Partitions = append(q.Node.Partitions, name)
		q.Counts.Available[name] = l.available(usage, name, r)
	}
	slices.Sort(q.Node.Partitions)
	q.Slurm = l.nodes.Metrics.For(l.policy, q.Node.Partitions)
	q.Limits = l.policy.Limits.For(l.nodes.Counts.PoweredUp, sizes)
	q.Counts.Drains = usage.count([]string{step.Drain}, "", planned, l.startOf(q.Limits.Drain))
	q.Counts.Replaces = usage.count(l.reports, "", planned, l.startOf(q.Limits.Replace))
	q.Counts.OnNode = l.OnNode(usage, r, q.Limits)
	if l.policy.Steps()[r.Action].Reboots && r.Incident.Scope == bus.ScopeNode {
		q.Reboots = new(l.rebootsOnNode(usage, r, q.Limits))
	}
	return q
}

// startOf is where the limit's window begins now.
func (l *Limits) startOf(limit rules.Ceiling) time.Time { return l.clock.Now.Add(-limit.Window()) }

func (l *Limits) countInvolved(usage *Usage, counts *rules.Counts, r Request) {
	for _, n := range r.Involved {
		counts.Involved++
		counts.Taking += oneIf(n.Taken)
		counts.Busy += oneIf(n.Taken && l.nodes.Node(n.Node).Busy)
		for _, part := range l.partsOf(n.Node) {
			sofar, t := counts.Parts[part], usage.tallyFor(part, r.Incident.Planned)
			counts.Parts[part] = rules.PartCounts{
				OutOfService: t.outOfService, Rebooting: t.rebooting, Involved: sofar.Involved + 1, Taking: sofar.Taking + oneIf(n.Taken),
			}
		}
	}
}

func (l *Limits) available(usage *Usage, partition string, r Request) int {
	t := usage.tallies[rules.PartPartition+partition]
	available := l.nodes.Counts.Available[partition] - t.claimed
	switch {
	case !r.Incident.Planned:
		return available + t.healthy
	case r.KeepsBorrowed:
		return available + t.borrowed
	}
	return available
}

// OnNode counts the request's action on its node, within that action's window.
func (l *Limits) OnNode(usage *Usage, r Request, allowed rules.Allowance) int {
	if step.TraitsOf(r.Action).Limit == step.LimitReboots {
		return l.rebootsOnNode(usage, r, allowed)
	}
	// The incident's own attempts do not count, since the playbook's author chose them. Only a fault that comes back shows
	// that a fix has not lasted.
	from, byHand := l.startOf(allowed.Remedy), r.Incident.ByHand
	count := usage.count([]string{r.Action}, r.Key, byHand, from).Used
	for _, u := range r.Uses {
		if u.Action == r.Action && u.At.After(from) && (byHand || !u.Planned) {
			count--
		}
	}
	return count
}

func (l *Limits) rebootsOnNode(usage *Usage, r Request, allowed rules.Allowance) int {
	return usage.count(l.reboots, r.Key, r.Incident.ByHand, l.startOf(allowed.Reboot)).Used
}

// Gauge is how much of a limit is used. For min_available, Used counts the nodes that are not available.
type Gauge struct {
	Name string `json:"name"`
	Used int    `json:"used"`
	Max  int    `json:"max"`
	Per  string `json:"per,omitempty"`
	// FreesAt is when a limit over a time, which is full, has room again.
	FreesAt time.Time `json:"frees_at,omitzero"`
}

// Gauges gives each limit of the cluster and of its partitions.
func (l *Limits) Gauges(usage *Usage) []Gauge {
	counts, sizes := l.nodes.Counts, map[string]int{}
	for name, size := range counts.Size {
		sizes[rules.PartPartition+name] = size
	}
	allowed, all := l.policy.Limits.For(counts.PoweredUp, sizes), usage.tallies[""]
	rate := func(name string, actions []string, limit rules.Ceiling) Gauge {
		uses := usage.unplanned(actions, l.startOf(limit))
		gauge := Gauge{Name: name, Used: len(uses), Max: limit.Max, Per: limit.Per}
		if limit.Max > 0 && len(uses) >= limit.Max {
			slices.Sort(uses)
			gauge.FreesAt = l.clock.ToWall(uses[len(uses)-limit.Max].Time().Add(limit.Window()))
		}
		return gauge
	}
	gauges := []Gauge{
		{Name: "out_of_service", Used: all.outOfService, Max: allowed.OutOfService.Max},
		rate(step.Drain, []string{step.Drain}, allowed.Drain),
		{Name: rules.LimitPlanned, Used: all.planned, Max: allowed.Planned.Max},
		{Name: step.BorrowNodes, Used: all.borrowed, Max: allowed.Borrow.Max},
		{Name: string(step.LimitReboots), Used: all.rebooting, Max: allowed.Reboot.Concurrent},
		rate(string(step.LimitReports), l.reports, allowed.Replace),
	}
	for _, name := range slices.Sorted(maps.Keys(counts.Size)) {
		size, claimed := counts.Size[name], usage.tallies[rules.PartPartition+name].claimed
		gauges = append(gauges, Gauge{Name: "min_available:" + name, Used: size - counts.Available[name] + claimed, Max: max(0, size-allowed.MinAvailable[name])})
	}
	return gauges
}
