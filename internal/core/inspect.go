package core

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// An inspection runs a rule's checks in turn on a node that stays in service, outside any incident.
// A failure is an event for the rules. A pass, or a check that cannot tell, leaves nothing.

const (
	// InspectionPrefix and a node's name make the id of an inspection's call.
	InspectionPrefix = "inspection/"

	maxInspectionsAtOnce = 64
	// maxLooks bounds a check that keeps asking for another look.
	maxLooks = 4
	// maxStoredInspections keeps Notes within one message.
	maxStoredInspections = 2000
)

type inspections struct {
	patrol
	// waiting and running are by node. A node can be in both, since a check that has begun may miss a new fault.
	waiting, running map[string]*inspection
	// ready lists the waiting nodes whose turn has come.
	ready []string
	// began is when each node's last inspection began.
	began map[string]time.Time
	// unsaved is set when Notes.Inspections is out of date.
	unsaved bool
}

type inspection struct {
	rule string
	// cause describes the event that asked for it, and job is set if that was a job's failure.
	cause, job string
	// checks are those that are left, and the first is under way.
	checks []rules.Step
	looks  int
	memo   json.RawMessage
	// startedAt is that of the first check, and againAt is when it wants its next look.
	startedAt, againAt time.Time
}

func newInspections() inspections {
	return inspections{
		patrol:  patrol{prefix: InspectionPrefix, out: map[string]bool{}},
		waiting: map[string]*inspection{}, running: map[string]*inspection{}, began: map[string]time.Time{},
	}
}

// requestInspection has the node inspected now, or else as soon as the rule allows another.
func (c *Core) requestInspection(a arrival, rule string) {
	s := &c.patrols.inspections
	// A check's own failure must not lead to the next, or they would never end.
	if s.waiting[a.Node] != nil || !c.inService(a.Node) || a.source == SourceCheck {
		c.count(FateRepeat, 1)
		return
	}
	c.count(FateChecked, 1)
	s.waiting[a.Node] = &inspection{rule: rule, cause: text.Line(a.Name+text.Suffix(": ", a.Summary), 120)}
	if a.source == sourceSlurm {
		s.waiting[a.Node].job = a.Labels["job"]
	}
	s.unsaved = true
	if c.mayInspect(a.Node) {
		s.ready = append(s.ready, a.Node)
	}
}

// mayInspect reports whether a waiting node's last inspection is over, and was long enough ago.
func (c *Core) mayInspect(node string) bool {
	s := &c.patrols.inspections
	plan := cmp.Or(c.policy.Inspection(s.waiting[node].rule), &rules.Inspection{})
	return s.running[node] == nil && c.clock.Passed(s.began[node].Add(plan.Every))
}

// reviewInspections follows a poll. Inspections have no timers, so each of their waits ends here.
func (c *Core) reviewInspections() {
	s := &c.patrols.inspections
	for _, node := range slices.Sorted(maps.Keys(s.running)) {
		if !s.out[node] && c.clock.Passed(s.running[node].againAt) {
			c.continueInspection(node)
		}
	}
	s.ready = slices.DeleteFunc(slices.Sorted(maps.Keys(s.waiting)), func(node string) bool { return !c.mayInspect(node) })
	maps.DeleteFunc(s.began, func(node string, _ time.Time) bool { return !c.nodes.Has(node) })
}

// inspectNext runs at the end of each Apply, and starts the inspections whose turn has come.
func (c *Core) inspectNext() {
	s := &c.patrols.inspections
	for ; len(s.ready) > 0 && len(s.out) < maxInspectionsAtOnce; s.ready = s.ready[1:] {
		node := s.ready[0]
		next := s.waiting[node]
		delete(s.waiting, node)
		if plan := c.policy.Inspection(next.rule); plan != nil {
			next.checks = plan.Checks
		}
		s.running[node], s.began[node] = next, c.clock.Now
		c.continueInspection(node)
	}
	if s.unsaved {
		c.saveInspections()
	}
}

// continueInspection sends the node's next check, or ends its inspection. An incident has checks of its own.
func (c *Core) continueInspection(node string) {
	s := &c.patrols.inspections
	i := s.running[node]
	if len(i.checks) == 0 || !c.inService(node) {
		delete(s.running, node)
		s.unsaved = s.unsaved || len(s.running) == 0
		return
	}
	i.looks++
	if i.looks == 1 {
		i.startedAt = c.clock.Now
	}
	request := c.visit(&s.patrol, node, i.checks[0])
	request.Memo, request.StartedAt, request.ClockOffset = i.memo, i.startedAt, c.clock.Offset()
	request.Checks = c.nodes.Baselines.Checks(request.Checks, node)
	request.Incident.Identity = c.nodes.CurrentIdentity(node)
}

// inspected takes the answer, if it is an inspection's.
func (c *Core) inspected(a Answer) {
	s := &c.patrols.inspections
	node, ours := s.answered(a.ID)
	if !ours {
		return
	}
	i := s.running[node]
	switch {
	case a.Verdict == step.Again && i.looks < maxLooks:
		// A check that wants a soft fix gets none, and gives its verdict at the next look.
		i.againAt = c.clock.Now.Add(a.After)
		if a.Memo != nil {
			i.memo = a.Memo
		}
		return
	case a.Verdict == step.Fail:
		c.raiseFailure(step.FailureOf(node, i.checks[0].Name, a.Result), i)
	case a.Unreachable:
		i.checks = i.checks[:1]
	}
	i.checks, i.looks, i.memo = i.checks[1:], 0, nil
	c.continueInspection(node)
}

func (c *Core) raiseFailure(f step.Failure, i *inspection) {
	f.Summary = text.Line(f.Summary, maxSummary) + " (checked after " + i.cause + ")"
	for _, event := range f.Events(c.clock.Wall) {
		if (f.Check == step.Xids || f.Check == step.SXids) && c.takenOverSinceBoot(event) {
			c.count(FateRepeat, 1)
			continue
		}
		if i.job != "" {
			event.Labels[cluster.LabelFailedJob] = i.job
		}
		c.raiseFromCheck(event)
	}
}

// raiseFromCheck puts to the rules, and into the journal, what a check outside any incident has found.
func (c *Core) raiseFromCheck(event bus.Event) {
	c.out.Found = append(c.out.Found, event)
	c.takeEvent(SourceCheck, event)
}

// takenOverSinceBoot reports whether a person has taken the node with the event's issue in this boot. The kernel's
// log still shows what they mended, and that must not drain the node after each job that fails by itself.
func (c *Core) takenOverSinceBoot(event bus.Event) bool {
	booted := c.nodes.Node(event.Node).BootTime
	match, _, _ := c.policy.Classify(c.subjectOf(SourceCheck, event)) // takeEvent tells of a rule's error
	return match != nil && !booted.IsZero() && c.hasDealtWith(c.memories.byKey[event.Node], issueKey(match.Issue), booted)
}

// saveInspections stores which nodes are still to be checked, since no later event may ask for them again.
func (c *Core) saveInspections() {
	s := &c.patrols.inspections
	all := maps.Clone(s.running)
	maps.Copy(all, s.waiting)
	byRule := map[string][]string{}
	for _, node := range slices.Sorted(maps.Keys(all))[:min(len(all), maxStoredInspections)] {
		byRule[all[node].rule] = append(byRule[all[node].rule], node)
	}
	c.notes.Inspections, s.unsaved = map[string]string{}, false
	for rule, nodes := range byRule {
		c.notes.Inspections[rule] = cluster.Compress(nodes)
	}
	c.saveNotes()
}

func (c *Core) resumeInspections() {
	for rule, hostlist := range c.notes.Inspections {
		nodes, _ := cluster.ExpandReadable(hostlist)
		for _, node := range nodes {
			c.patrols.inspections.waiting[node] = &inspection{rule: rule, cause: "an event for the rule " + rule}
		}
	}
}
