package core

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// This file takes an event in: it finds the node, drops repeats, and asks the rules.

// These bound the size of an incident under a flood of labels.
const (
	maxFaults         = 16
	maxAlertsPerFault = 100
	// maxUnlisted is how many more alerts a fault keeps only the key of. Any beyond them resolve with the last of these.
	maxUnlisted     = 1000
	maxLabelBytes   = 2 << 10
	maxAlertSummary = 300
	// maxListedStarts is how often an alert's start and end are entered in the timeline.
	maxListedStarts = 3
	// An alert gets no entry of its own in a commit that has this many.
	maxEntriesAtOnce = 64
)

// The sources of events that the core tells apart.
const (
	sourceAlertmanager = "alertmanager"
	sourceSlurm        = "slurm"
	sourceStep         = "step"
	// SourceCheck is the source of what an inspection or nodemend check --repair raises. The label check names what failed.
	SourceCheck = "check"
)

// fromOutside reports whether something other than nodemend's own checks and history raised an event.
func fromOutside(source string) bool {
	return !slices.Contains([]string{"", sourceStep, SourceSweep, SourceCheck, sourceHistory}, source)
}

// Fate is what became of an event.
type Fate string

// The fates of an event. Those from unknown_node on are also counted in Notes, for a person to see.
const (
	FateFault             Fate = "fault"
	FateChecked           Fate = "checked"
	FateMaintenance       Fate = "maintenance"
	FateRepeat            Fate = "repeat"
	FateResolved          Fate = "resolved"
	FateUnmatched         Fate = "unmatched"
	FateUnknownNode       Fate = "unknown_node"
	FateUnknownRack       Fate = "unknown_rack"
	FateUnknownFilesystem Fate = "unknown_filesystem"
	FatePoweredDown       Fate = "powered_down"
	FateTruncated         Fate = "truncated"
	FateRejected          Fate = "rejected"
	FateRuleError         Fate = "rule_error"
)

// These are used only in Unhandled. The events themselves count as faults or repeats.
const (
	FateObserved Fate = "observed"
	FateNoRoom   Fate = "no_room"
)

func (c *Core) count(fate Fate, n int) {
	if c.out.Events == nil {
		c.out.Events = map[Fate]int{}
	}
	c.out.Events[fate] += n
}

// Delivery is a group of events from one source.
type Delivery struct {
	Source string
	Events []bus.Event
	// Truncated counts the alerts that the sender cut from the group.
	Truncated int
	// Rejected counts those that could not be read, and Why explains some of them.
	Rejected int
	Why      []string
	// Anonymous is set if they came by a webhook that needed no token.
	Anonymous bool
	// Repeated is set if each of them has been delivered before, or is on disk and will be.
	Repeated bool
}

func (d Delivery) applyTo(c *Core) {
	if d.Repeated && !c.Ready() {
		return // no node is known yet
	}
	if d.Anonymous && !c.settings.OpenWebhook {
		c.dropAnonymous(d)
		return
	}
	if d.Truncated > 0 {
		c.dropUnread(FateTruncated, d.Truncated, d.Source+" cut alerts from a group; set max_alerts: 0 in its webhook_configs")
	}
	for _, why := range d.Why {
		c.dropUnread(FateRejected, 1, d.Source+": "+why)
	}
	if rest := d.Rejected - len(d.Why); rest > 0 {
		c.dropUnread(FateRejected, rest, d.Source+": more that could not be read")
	}
	for _, event := range d.Events {
		before := c.eventsActedOn()
		c.takeEvent(d.Source, event)
		if d.Repeated && c.eventsActedOn() > before {
			c.out.Revived = append(c.out.Revived, Delivery{Source: d.Source, Events: []bus.Event{event}})
		}
	}
}

func (c *Core) eventsActedOn() int {
	return c.out.Events[FateFault] + c.out.Events[FateChecked] + c.out.Events[FateMaintenance]
}

// IsOwnAlert reports whether the labels are those of an alert that nodemend sent to people.
func IsOwnAlert(labels map[string]string) bool { return labels["source"] == "nodemend" }

// arrival is an event on its way in.
type arrival struct {
	// Event has Slurm's spelling of the node, and what an alias makes of it. Sent is the event as it came.
	bus.Event
	sent   bus.Event
	source string
	// key stands for its node, and its name and labels as they were sent, so it outlasts a change of aliases.
	key string
}

func (c *Core) arrive(source string, sent bus.Event) arrival {
	a := arrival{Event: c.policy.Aliased(source, sent), sent: sent, source: source}
	a.At = a.At.UTC()
	if source == sourceAlertmanager {
		// Its API cuts a start to the millisecond and its webhook does not, yet both tell of one alert.
		a.At = a.At.Truncate(time.Millisecond)
	}
	a.Node = c.nodes.Index.Resolve(a.Event, c.settings.NodeLabels)
	a.key = alertKey(bus.Event{Node: a.Node, Name: sent.Name, Labels: sent.Labels})
	if c.isAnonymous(source) {
		a.key = anonymousKey + a.key
	}
	return a
}

// nodeNamedBy gives Slurm's name for the node of an event as it was sent, or "".
func (c *Core) nodeNamedBy(source string, sent bus.Event) string {
	return c.nodes.Index.Resolve(c.policy.Aliased(source, sent), c.settings.NodeLabels)
}

func (c *Core) takeEvent(source string, sent bus.Event) {
	defer c.reportEventPanic(source, sent)
	if IsOwnAlert(sent.Labels) {
		c.count(FateUnmatched, 1) // what nodemend tells people must never come back as a fault
		return
	}
	a := c.arrive(source, sent)
	c.nodes.LearnRack(a.Event)
	if a.Status == bus.Resolved {
		c.unlistResolved(sent, a.key)
		c.endNotice(a)
		c.resolve(a)
		return
	}
	c.observeAgain(a.Node, a.key)
	if c.isRepeat(a.Node, a) {
		c.heardAgain(a, "")
		c.count(FateRepeat, 1)
		return
	}
	subject := c.subjectOf(source, a.Event)
	match, ignored, err := c.policy.Classify(subject)
	if err != nil {
		c.notice(FateRuleError, 1, err.Error())
	}
	if match == nil {
		c.unmatched(subject, sent, ignored, err)
	} else if c.place(a, match) {
		c.unlistTaken(sent)
	}
}

// memoryFor returns what earlier incidents of that key say, or nil. What a step has just found
// is news, even if the clock has gone back to before an earlier incident's end.
func (c *Core) memoryFor(incidentKey string, a arrival) *memory {
	if a.source == sourceStep {
		return nil
	}
	return c.memories.byKey[incidentKey]
}

func (c *Core) subjectOf(source string, event bus.Event) rules.Subject {
	node := c.nodes.Node(event.Node)
	return rules.Subject{
		Event: event, Source: source, Partitions: node.Partitions, Rack: c.nodes.RackOf(event.Node), Reason: node.Reason,
		History: c.historyOf(event.Node, event.Labels), Slurm: c.nodes.Metrics.For(c.policy, node.Partitions),
	}
}

// place gives an event that a rule matches to the incident of its scope, and reports whether it has a place.
func (c *Core) place(a arrival, match *rules.Match) bool {
	switch remembered := c.memoryFor(a.Node, a); {
	case match.Scope == bus.ScopeRack:
		return c.placeOnRack(a, match)
	case match.Scope == bus.ScopeFilesystem:
		return c.placeOnFilesystem(a, match)
	case a.Node == "":
		c.keepUnplaced(a.source, a.sent, a.key)
		return false
	case c.nodes.Node(a.Node).Off:
		c.notice(FatePoweredDown, 1, fmt.Sprintf("%s on %s changed nothing: the node is powered down", a.Name, a.Node))
	case match.Maintenance:
		return c.announce(a)
	case match.Inspection != nil:
		c.requestInspection(a, match.Rule)
	case c.hasDealtWith(remembered, issueKey(match.Issue), a.At):
		c.heardAgain(a, match.Issue)
		c.count(FateRepeat, 1)
	case !match.Latch && remembered != nil && c.anyCovers(remembered.ended, a.key, a.At):
		c.count(FateRepeat, 1)
	default:
		c.raise(c.nodeIncident(a.Node), a, match)
	}
	return true
}

func (c *Core) placeOnRack(a arrival, match *rules.Match) bool {
	switch rack := cmp.Or(c.nodes.FindRack(match.Key), c.nodes.RackOf(a.Node)); {
	case rack == "":
		c.drop(FateUnknownRack, a.source, a.sent,
			fmt.Sprintf("%.100s is about the rack %.80q, of which no node is known; see racks in the configuration", a.Name, match.Key))
		return false
	case c.isRepeat(rackKey(rack), a):
		c.count(FateRepeat, 1)
	default:
		c.raise(c.rackIncident(rackKey(rack), rack), a, match)
	}
	return true
}

func (c *Core) placeOnFilesystem(a arrival, match *rules.Match) bool {
	path := text.Line(cmp.Or(match.Key, step.FilesystemOf(a.Labels)), maxFilesystemName)
	if path == "" {
		c.drop(FateUnknownFilesystem, a.source, a.sent, fmt.Sprintf("%.100s names no filesystem; give it the label %s", a.Name, step.FilesystemLabel))
		return false
	}
	if c.isRepeat(filesystemKey(path), a) {
		c.count(FateRepeat, 1)
		return true
	}
	inc := c.filesystemIncident(path)
	if inc == nil {
		c.drop(FateUnknownFilesystem, a.source, a.sent, fmt.Sprintf("%.100s changed nothing: %d filesystems have an incident already", a.Name, maxFilesystems))
		return false
	}
	c.raise(inc, a, match)
	return true
}
