package core

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core/inhibit"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/rules"
)

// Nothing that is routed to nodemend goes unheard. This file lists the firing alerts that it does nothing about.

// These keep Notes within one message, and bound the pages, under any flood.
const (
	// maxUnhandled counts the observed entries and the others apart, so that neither crowds out the other.
	maxUnhandled       = 50
	maxUnhandledAlerts = 32
	maxKeptEventBytes  = 64 << 10
)

const (
	// unhandledLasts ends an entry whose alerts are neither resolved nor sent again.
	unhandledLasts = 24 * time.Hour
	// unreadableLasts is for rejected and truncated alerts, whose ends cannot be known.
	unreadableLasts = time.Hour
)

// OtherAlerts is the name of the entry that stands for all that have no room for their own.
const OtherAlerts = "(others)"

// Unhandled is firing alerts of one name that nodemend does nothing about, and that no rule ignores.
// A person must be told of them. Those that are only observed have an entry for each target.
type Unhandled struct {
	Name string `json:"name"`
	// Target is the node, rack or filesystem of an observed fault.
	Target string `json:"target,omitempty"`
	// Fate and Text are those of the latest alert.
	Fate Fate   `json:"fate"`
	Text string `json:"text"`
	// Critical is set if the first alert had that severity.
	Critical bool      `json:"critical,omitempty"`
	Since    time.Time `json:"since"`
	// Nodes is a hostlist. More is set if there were too many alerts to list them all.
	Nodes string `json:"nodes,omitempty"`
	More  bool   `json:"more,omitempty"`
	// Silenced is set while a silence in Alertmanager covers every one of the alerts.
	Silenced bool `json:"silenced,omitempty"`
}

// String is the entry as one sentence.
func (u Unhandled) String() string {
	switch {
	case u.Nodes == "" || u.Nodes == u.Target:
		return u.Text
	case u.More:
		return fmt.Sprintf("%s (on %s and more)", u.Text, u.Nodes)
	}
	return fmt.Sprintf("%s (on %s)", u.Text, u.Nodes)
}

func (u Unhandled) observed() bool { return u.Fate == FateObserved }

// unhandledEntry holds the latest of its alerts. Alertmanager sends all of a group that still fire
// with each one that resolves, so the entry lasts as long as any does.
type unhandledEntry struct {
	Unhandled
	Last   time.Time        `json:"last"`
	Alerts []unhandledAlert `json:"alerts"`
}

type unhandledAlert struct {
	Key   string    `json:"key"`
	Start time.Time `json:"start"`
	Node  string    `json:"node,omitempty"`
	// Kept is nil if there was no room.
	Kept *keptEvent `json:"kept,omitempty"`
}

// keptEvent is what a new policy and the silences are tried on.
type keptEvent struct {
	Source string    `json:"source"`
	Event  bus.Event `json:"event"`
	Fate   Fate      `json:"fate"`
	// Revision is that of the policy that it was last put to.
	Revision string `json:"revision"`
	Size     int    `json:"size"`
}

// listUnhandled takes an event, as it was sent, that led to nothing. Node is Slurm's spelling, if it has one.
func (c *Core) listUnhandled(fate Fate, source string, sent bus.Event, node, why string) {
	if source == sourceSlurm || source == sourceHistory {
		return // these only offer the rules what Slurm or status shows anyway
	}
	entry := Unhandled{Name: sent.Name, Fate: fate, Text: why + text.Suffix(": ", sent.Summary)}
	c.addUnhandled(entry, unhandledAlert{Key: sentKey(sent), Start: sent.At, Node: node}, source, sent)
}

// drop is for an event that a rule matches, and that has no place.
func (c *Core) drop(fate Fate, source string, sent bus.Event, why string) {
	c.notice(fate, 1, why)
	c.listUnhandled(fate, source, sent, "", why)
}

// dropUnread is for alerts that never became events.
func (c *Core) dropUnread(fate Fate, count int, why string) {
	c.notice(fate, count, why)
	c.addUnhandled(Unhandled{Name: "(" + string(fate) + ")", Fate: fate, Text: why}, unhandledAlert{Key: string(fate)}, "", bus.Event{})
}

// listWithNoRoom is for an alert that is of none of the incident's faults, and that none of them can list.
func (c *Core) listWithNoRoom(inc *incident, source string, event bus.Event, key string) {
	words := fmt.Sprintf("the incident %s has no room for %s%s", inc.view.ID, describeEvent(event), text.Suffix(": ", event.Summary))
	c.addUnhandled(Unhandled{Name: event.Name, Fate: FateNoRoom, Text: words}, unhandledAlert{Key: key, Start: event.At, Node: event.Node}, source, event)
}

// sentKey does not change when a node joins Slurm, as the key of a placed event does.
func sentKey(sent bus.Event) string { return "~" + alertKey(sent) }

// addUnhandled lists the alert under the entry for u. The event is kept with it, unless it has no name or there is no room.
func (c *Core) addUnhandled(u Unhandled, a unhandledAlert, source string, event bus.Event) {
	u.Name, u.Target, u.Text = cutToStore(u.Name, 120), cutToStore(u.Target, 200), cutToStore(u.Text, 800)
	u.Since, u.Critical = c.clock.Wall, event.Labels["severity"] == "critical"
	entry := c.entryFor(u)
	c.refreshUnhandled(entry)
	a.Start = a.Start.UTC().Truncate(time.Millisecond)
	if i := entry.find(a.Key); i >= 0 {
		known := entry.Alerts[i]
		if !a.Start.After(known.Start) && (known.Kept == nil || known.Kept.Fate == u.Fate) {
			return
		}
		entry.Alerts = slices.Delete(entry.Alerts, i, i+1)
	}
	if len(entry.Alerts) == maxUnhandledAlerts {
		entry.Alerts, entry.More = slices.Delete(entry.Alerts, 0, 1), true
	}
	if event.Name != "" {
		a.Kept = c.keepEvent(keptEvent{Source: source, Event: event, Fate: u.Fate, Revision: c.policy.Revision})
	}
	entry.Alerts = append(entry.Alerts, a)
	entry.Fate, entry.Text = u.Fate, u.Text
	c.unlist(func(other *unhandledEntry, b unhandledAlert) bool { return other != entry && b.Key == a.Key })
	c.saveNotes()
}

// entryFor finds or adds the entry, or else the one for all others.
func (c *Core) entryFor(u Unhandled) *unhandledEntry {
	alike := 0
	for _, entry := range c.notes.Unhandled {
		if entry.observed() != u.observed() {
			continue
		}
		if entry.Name == u.Name && entry.Target == u.Target {
			return entry
		}
		if entry.Name != OtherAlerts {
			alike++
		}
	}
	if alike >= maxUnhandled && (u.Name != OtherAlerts || u.Target != "") {
		u.Name, u.Target = OtherAlerts, ""
		return c.entryFor(u)
	}
	entry := &unhandledEntry{Unhandled: u}
	c.notes.Unhandled = append(c.notes.Unhandled, entry)
	if !slices.ContainsFunc(c.notes.Notices, func(n Notice) bool { return n.Fate == u.Fate && n.Last.Equal(c.clock.Wall) }) {
		c.warn(u.Text) // a notice is logged by itself
	}
	return entry
}

func (e *unhandledEntry) find(key string) int {
	return slices.IndexFunc(e.Alerts, func(a unhandledAlert) bool { return a.Key == key })
}

// refreshUnhandled makes the entry last longer. It does so once a minute at most, to spare the store a write for each repeat.
func (c *Core) refreshUnhandled(entry *unhandledEntry) {
	if c.clock.Since(entry.Last).Abs() >= time.Minute {
		entry.Last = c.clock.Now
		c.saveNotes()
	}
}

// keepEvent returns nil if there is no room for the event.
func (c *Core) keepEvent(kept keptEvent) *keptEvent {
	room := maxKeptEventBytes
	for _, entry := range c.notes.Unhandled {
		for _, a := range entry.Alerts {
			if a.Kept != nil {
				room -= a.Kept.Size
			}
		}
	}
	kept.Size = storedSize(kept)
	if kept.Size > min(room, maxStoredEvent) {
		return nil
	}
	return &kept
}

// storedSize counts JSON's escapes, which can make text six times as long.
func storedSize[T string | keptEvent | unplaced](value T) int {
	encoded, _ := json.Marshal(value) // an event's time has been validated, and nothing else can fail
	return len(encoded)
}

// cutToStore cuts the text to one line that takes about limit bytes in the store.
func cutToStore(words string, limit int) string {
	line := text.Line(words, limit)
	for cut := limit / 2; storedSize(line) > limit+len(`"..."`); cut /= 2 {
		line = text.Line(words, cut)
	}
	return line
}

// unlist removes alerts, and the entries that have no other.
func (c *Core) unlist(ended func(*unhandledEntry, unhandledAlert) bool) {
	c.notes.Unhandled = slices.DeleteFunc(c.notes.Unhandled, func(entry *unhandledEntry) bool {
		before := len(entry.Alerts)
		entry.Alerts = slices.DeleteFunc(entry.Alerts, func(a unhandledAlert) bool { return ended(entry, a) })
		if len(entry.Alerts) < before {
			c.saveNotes()
		}
		return len(entry.Alerts) == 0
	})
}

// unlistResolved takes a resolved event under both its keys. The end of an earlier episode ends nothing.
func (c *Core) unlistResolved(sent bus.Event, key string) {
	if len(c.notes.Unhandled) > 0 {
		keys := []string{key, sentKey(sent)}
		c.unlist(func(_ *unhandledEntry, a unhandledAlert) bool {
			return slices.Contains(keys, a.Key) && !sent.At.Before(a.Start)
		})
	}
}

// unlistTaken is for an event that has found a place, or that a rule ignores.
func (c *Core) unlistTaken(sent bus.Event) {
	if len(c.notes.Unhandled) > 0 {
		key := sentKey(sent)
		c.unlist(func(_ *unhandledEntry, a unhandledAlert) bool { return a.Key == key })
	}
}

// reviewUnhandled ends the entries that have run out, and puts the kept events to a new policy.
func (c *Core) reviewUnhandled() {
	c.unlist(func(entry *unhandledEntry, _ unhandledAlert) bool {
		if entry.Fate == FateRejected || entry.Fate == FateTruncated {
			return c.clock.Since(entry.Last) > unreadableLasts
		}
		return c.clock.Since(entry.Last) > unhandledLasts
	})
	for _, entry := range slices.Clone(c.notes.Unhandled) {
		if !entry.observed() {
			c.retakeUnhandled(entry)
		}
	}
}

// retakeUnhandled puts the entry's kept events to a policy that has not seen them yet.
func (c *Core) retakeUnhandled(entry *unhandledEntry) {
	taken := false
	for _, a := range slices.Clone(entry.Alerts) {
		if a.Kept == nil || a.Kept.Revision == c.policy.Revision {
			continue
		}
		a.Kept.Revision = c.policy.Revision
		c.saveNotes()
		event := c.arrive(a.Kept.Source, a.Kept.Event).Event
		match, ignored, err := c.policy.Classify(c.subjectOf(a.Kept.Source, event))
		lackedRule := a.Kept.Fate == FateUnmatched || a.Kept.Fate == FateRuleError
		gainedNode := a.Kept.Fate == FateUnknownNode && event.Node != "" && c.nodes.Index.Resolve(a.Kept.Event, c.settings.NodeLabels) == ""
		if (ignored && err == nil) || (match != nil && (lackedRule || gainedNode)) {
			c.takeEvent(a.Kept.Source, a.Kept.Event)
			taken = true
		}
	}
	// Those that were not kept are like the others. If not, they are listed anew when they are sent again.
	if taken && entry.Name != OtherAlerts && !slices.ContainsFunc(entry.Alerts, func(a unhandledAlert) bool { return a.Kept != nil }) {
		c.unlist(func(e *unhandledEntry, _ unhandledAlert) bool { return e == entry })
	}
}

// unmatched takes an event that makes no fault. Err is that of the rules that failed on it.
func (c *Core) unmatched(subject rules.Subject, sent bus.Event, ignored bool, err error) {
	c.count(FateUnmatched, 1)
	foundByNodemend := subject.Source == sourceStep || subject.Source == SourceSweep
	switch node := subject.Event.Node; {
	case err != nil:
		c.listUnhandled(FateRuleError, subject.Source, sent, node, fmt.Sprintf("%s led to nothing, since %v", describeEvent(sent), err))
	case ignored, foundByNodemend && c.policy.TurnedOff(subject):
		c.unlistTaken(sent)
	default:
		c.listUnhandled(FateUnmatched, subject.Source, sent, node, "no rule matches "+describeEvent(sent))
	}
}

func (c *Core) unhandled() []Unhandled {
	var all []Unhandled
	for _, entry := range c.notes.Unhandled {
		u := entry.Unhandled
		var nodes []string
		for _, a := range entry.Alerts {
			if a.Node != "" && !slices.Contains(nodes, a.Node) {
				nodes = append(nodes, a.Node)
			}
		}
		u.Nodes = cluster.Compress(nodes)
		u.Silenced = !u.More && !slices.ContainsFunc(entry.Alerts, func(a unhandledAlert) bool { return !c.alertIsSilenced(a) })
		all = append(all, u)
	}
	// What no incident shows comes first.
	slices.SortStableFunc(all, func(a, b Unhandled) int { return falseFirst(a.observed(), b.observed()) })
	return all
}

func (c *Core) alertIsSilenced(a unhandledAlert) bool {
	if a.Kept == nil {
		return false
	}
	return c.silences.Cover(inhibit.Subject{Node: a.Node, Alerts: []map[string]string{withName(a.Kept.Event.Labels, a.Kept.Event.Name)}})
}
