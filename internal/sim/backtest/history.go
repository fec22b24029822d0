// Package backtest replays history through a policy: the real core and gate, in virtual time.
package backtest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/controller/journal"
	"github.com/nodemend/nodemend/internal/lib/text"
)

// defaultSource is what rules see as event.source where a history names none.
const defaultSource = "alertmanager"

// History is what happened in a period. It can be replayed any number of times.
type History struct {
	Since, Until time.Time
	// Nodes is the size of the cluster, if the source could tell, and NodesFrom says how.
	Nodes     int
	NodesFrom string
	// Assumptions were made in reading it.
	Assumptions []string

	alerts      []alert
	byKey       map[string]alertID
	words       map[string]string
	occurrences []occurrence
	frames      []journal.Frame
	key         []byte
}

// alert is a name, a node and labels. A million events share a few thousand of them.
type alert struct {
	source string
	event  bus.Event
}

// occurrence is one event. It holds no pointer, so the garbage collector has no million to visit.
type occurrence struct {
	// seen is when nodemend would have had it, in nanoseconds. The event's own time may be out of their range.
	seen, atSeconds int64
	atNanos         int32
	alert           alertID
	resolved        bool
}

// alertID is a place in History.alerts.
type alertID = int32

func (o occurrence) seenAt() time.Time { return time.Unix(0, o.seen).UTC() }

func (h *History) eventOf(o occurrence) bus.Event {
	event := h.alerts[o.alert].event
	event.At = time.Unix(o.atSeconds, int64(o.atNanos)).UTC()
	event.Status = bus.Firing
	if o.resolved {
		event.Status = bus.Resolved
	}
	return event
}

// Add takes an event, in any order of time.
func (h *History) Add(e journal.Event) { h.add(h.intern(e), e) }

func (h *History) add(id alertID, e journal.Event) {
	h.occurrences = append(h.occurrences, occurrence{
		seen: cmp.Or(e.ReceivedAt, e.At).UnixNano(), atSeconds: e.At.Unix(), atNanos: int32(e.At.Nanosecond()),
		alert: id, resolved: e.Status == bus.Resolved,
	})
}

func (h *History) intern(e journal.Event) alertID {
	key, source := h.key[:0], cmp.Or(e.Source, defaultSource)
	add := func(s string) { key = append(append(strconv.AppendInt(key, int64(len(s)), 10), ' '), s...) }
	add(source)
	add(e.Name)
	add(e.Node)
	for _, name := range slices.Sorted(maps.Keys(e.Labels)) {
		if e.Labels[name] != "" {
			add(name)
			add(e.Labels[name])
		}
	}
	h.key = key
	id, known := h.byKey[string(key)]
	if !known {
		if h.byKey == nil {
			h.byKey, h.words = map[string]alertID{}, map[string]string{}
		}
		labels := make(map[string]string, len(e.Labels))
		for name, value := range e.Labels {
			labels[h.word(name)] = h.word(value)
		}
		id = alertID(len(h.alerts))
		h.alerts = append(h.alerts, alert{h.word(source), bus.Event{Name: h.word(e.Name), Node: h.word(e.Node), Labels: labels}})
		h.byKey[string(key)] = id
	}
	return id
}

// word keeps one copy of a text. With a copy in each alert, a large replay waits on the processor's cache.
func (h *History) word(s string) string {
	if known, found := h.words[s]; found {
		return known
	}
	h.words[s] = s
	return s
}

// Finish puts the events in order, and widens the period to hold them. It follows the last Add.
func (h *History) Finish() {
	bySeen := func(a, b occurrence) int { return cmp.Compare(a.seen, b.seen) }
	if !slices.IsSortedFunc(h.occurrences, bySeen) {
		slices.SortStableFunc(h.occurrences, bySeen)
	}
	h.orderTies()
	slices.SortStableFunc(h.frames, func(a, b journal.Frame) int { return a.At.Compare(b.At) })
	if n := len(h.occurrences); n > 0 {
		h.cover(h.occurrences[0].seenAt(), h.occurrences[n-1].seenAt())
	}
	if n := len(h.frames); n > 0 {
		h.cover(h.frames[0].At, h.frames[n-1].At)
	}
	h.byKey, h.words = nil, nil
}

// orderTies orders an alert's start and end at one instant, whatever their order in the file: an open
// alert ends and starts again, and any other is a fault of no length. Events that were received later
// than they happened keep the order in which they came.
func (h *History) orderTies() {
	type state struct {
		starts, ends int32
		open         bool
	}
	states := make([]state, len(h.alerts))
	isPrompt := func(o occurrence) bool { return o.atSeconds*int64(time.Second)+int64(o.atNanos) == o.seen }
	for from, to := 0, 0; from < len(h.occurrences); from = to {
		for ; to < len(h.occurrences) && h.occurrences[to].seen == h.occurrences[from].seen; to++ {
			switch o := h.occurrences[to]; {
			case !isPrompt(o):
			case o.resolved:
				states[o.alert].ends++
			default:
				states[o.alert].starts++
			}
		}
		// What each alert is after this instant. The events that lead there go last.
		instant := h.occurrences[from:to]
		for _, o := range instant {
			if s := &states[o.alert]; s.starts != s.ends {
				s.open = s.starts > s.ends
			}
		}
		for i := range instant {
			switch o, s := &instant[i], &states[instant[i].alert]; {
			case !isPrompt(*o):
				s.open = !o.resolved
			case s.ends > 0 && (s.open || s.starts == 0):
				o.resolved, s.ends = true, s.ends-1
			default:
				o.resolved, s.starts = false, s.starts-1
			}
		}
	}
}

func (h *History) cover(from, to time.Time) {
	if h.Since.IsZero() || from.Before(h.Since) {
		h.Since = from.UTC()
	}
	if to.After(h.Until) {
		h.Until = to.UTC()
	}
}

// Events yields the events that are no part of a recorded run, in order.
func (h *History) Events(yield func(journal.Event) bool) {
	for _, o := range h.occurrences {
		if !yield(journal.Event{Event: h.eventOf(o), Source: h.alerts[o.alert].source}) {
			return
		}
	}
}

// looseEnds tells of the starts and ends that do not pair up, among the alerts that make faults.
func (h *History) looseEnds(matched []bool, nodes []string) (notes []string) {
	keys := make([]string, len(h.alerts)) // the core knows no source, and one spelling of a node
	for id, a := range h.alerts {
		if matched[id] {
			labels := maps.Clone(a.event.Labels)
			maps.DeleteFunc(labels, func(_, value string) bool { return value == "" })
			keys[id] = fmt.Sprintf("%q%q%q", nodes[id], a.event.Name, labels)
		}
	}
	firing, strays, example := map[string]bool{}, 0, ""
	for _, o := range h.occurrences {
		if !matched[o.alert] {
			continue
		}
		if _, started := firing[keys[o.alert]]; started || !o.resolved {
			firing[keys[o.alert]] = !o.resolved
			continue
		}
		strays++
		if example == "" {
			example = text.Line(h.eventOf(o).Name, 60) + " at " + text.Time(o.seenAt())
		}
	}
	maps.DeleteFunc(firing, func(_ string, still bool) bool { return !still })
	if len(firing) > 0 && len(h.frames) == 0 {
		notes = append(notes, fmt.Sprintf("No end is known of %s, so those faults last to the end of the period.", text.Count(len(firing), "alert")))
	}
	if strays > 0 {
		notes = append(notes, fmt.Sprintf("%s ended nothing, as no alert with the same name, node and labels had started; the first is %s.",
			text.Count(strays, "resolved event"), example))
	}
	return notes
}

// lookalikes tells of alerts that make no fault, and whose name is all but that of one that does.
func (h *History) lookalikes(matched []bool) (warnings []string) {
	makesFaults := map[string]bool{}
	for id, a := range h.alerts {
		makesFaults[a.event.Name] = makesFaults[a.event.Name] || matched[id]
	}
	names, byLetters := slices.Sorted(maps.Keys(makesFaults)), map[string]string{}
	for _, name := range names {
		if makesFaults[name] {
			byLetters[lettersOf(name)] = name
		}
	}
	for _, name := range names {
		if like := byLetters[lettersOf(name)]; like != "" && !makesFaults[name] && len(warnings) < maxMistakes {
			warnings = append(warnings, fmt.Sprintf("%.60q makes no fault, and %.60q does; rules compare names exactly, as they do live", name, like))
		}
	}
	return warnings
}

func lettersOf(name string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(name))
}
