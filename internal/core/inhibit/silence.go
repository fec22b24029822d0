package inhibit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/core/clock"
	"github.com/nodemend/nodemend/internal/core/inventory"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/lib/times"
)

// maxStoredSilences, in bytes, keeps the stored ones within one message.
const maxStoredSilences = 128 << 10

// Silence is a person's silence in Alertmanager.
type Silence struct {
	ID       string    `json:"id"`
	By       string    `json:"by"`
	Comment  string    `json:"comment,omitempty"`
	Matchers []Matcher `json:"matchers"`
	From     time.Time `json:"from"`
	Until    time.Time `json:"until"`
	// Pending is set if it had not begun when it was read. Otherwise it holds, whatever the clocks make of From.
	Pending bool `json:"pending,omitempty"`
	// Began is From in steady time, as the clocks stood when it was first seen in force. Silences sets it.
	Began time.Time `json:"began,omitzero"`
}

// Matcher is a silence's condition on one label.
type Matcher struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	Regex bool   `json:"regex,omitempty"`
	Not   bool   `json:"not,omitempty"`
}

// Equal reports whether nothing of the silence has changed.
func (s Silence) Equal(o Silence) bool {
	return s.ID == o.ID && s.By == o.By && s.Comment == o.Comment && slices.Equal(s.Matchers, o.Matchers) &&
		s.From.Equal(o.From) && s.Until.Equal(o.Until) && s.Pending == o.Pending
}

// String says who silenced, until when and why.
func (s Silence) String() string {
	return fmt.Sprintf("silenced in Alertmanager by %s until %s%s", cmp.Or(s.By, "somebody"), text.Time(s.Until), text.Suffix(": ", s.Comment))
}

// Silences is all that Alertmanager has.
type Silences struct {
	clock *clock.Clock
	nodes *inventory.Inventory
	// nodeLabels and rackLabel are the labels by which an alert names a node and its rack.
	nodeLabels []string
	rackLabel  string
	all        []Silence
	conditions [][]condition // of each
}

// NewSilences returns an empty set.
func NewSilences(now *clock.Clock, nodes *inventory.Inventory, nodeLabels []string, rackLabel string) *Silences {
	return &Silences{clock: now, nodes: nodes, nodeLabels: nodeLabels, rackLabel: rackLabel}
}

// All lists them. The caller must not change the list.
func (s *Silences) All() []Silence { return s.all }

// Replace takes a new reading, and reports whether anything has changed.
func (s *Silences) Replace(all []Silence) bool {
	if slices.EqualFunc(s.all, all, Silence.Equal) {
		return false
	}
	known := map[string]Silence{}
	for _, old := range s.all {
		known[old.ID] = old
	}
	s.all, s.conditions = nil, nil
	for _, silence := range all {
		if old := known[silence.ID]; old.From.Equal(silence.From) && !old.Began.IsZero() {
			silence.Began = old.Began
		}
		if !silence.Pending {
			silence.Began = s.startOf(&silence)
		}
		s.all = append(s.all, silence)
		s.conditions = append(s.conditions, compile(silence.Matchers))
	}
	return true
}

// Storable returns the newest that fit into the store, in the order of their ids.
func (s *Silences) Storable() (kept []Silence) {
	room := maxStoredSilences
	for _, silence := range slices.SortedStableFunc(slices.Values(s.all), func(a, b Silence) int { return b.From.Compare(a.From) }) {
		if encoded, err := json.Marshal(silence); err == nil && len(encoded) <= room {
			kept = append(kept, silence)
			room -= len(encoded)
		}
	}
	slices.SortFunc(kept, func(a, b Silence) int { return cmp.Compare(a.ID, b.ID) })
	return kept
}

// EndOf gives a silence's end in steady time. Alertmanager's clock may or may not have made the steps of
// this one, so the later reading holds. The next reading of Alertmanager drops a silence that has ended.
func (s *Silences) EndOf(silence *Silence) time.Time {
	return times.Latest(silence.Until, s.clock.ToSteady(silence.Until))
}

// NextStart is when the next silence begins, in steady time; zero for never.
func (s *Silences) NextStart() (next time.Time) {
	for _, silence := range s.all {
		if start := s.clock.ToSteady(silence.From); silence.Pending && !s.clock.Passed(start) {
			next = times.Earliest(next, start)
		}
	}
	return next
}

// startOf gives a silence's start in steady time. As with the end, the later reading holds. Once it is known, no step
// of the clock moves it, since that could put it before an earlier order.
func (s *Silences) startOf(silence *Silence) time.Time {
	return cmp.Or(silence.Began, times.Earliest(times.Latest(silence.From, s.clock.ToSteady(silence.From)), s.clock.Now))
}

func (s *Silences) inForce(silence *Silence) bool {
	return !s.clock.Passed(s.EndOf(silence)) && (!silence.Pending || !s.clock.Wall.Before(silence.From))
}

// Covering returns the silence that covers any of the subjects for longest, or nil. An operator's order
// overrides a silence that began before it; orderedAt is zero if there is no such order.
func (s *Silences) Covering(orderedAt time.Time, subjects ...Subject) (longest *Silence) {
	for i := range s.all {
		silence := &s.all[i]
		overridden := !orderedAt.IsZero() && !orderedAt.Before(s.startOf(silence))
		if !s.inForce(silence) || overridden || (longest != nil && !silence.Until.After(longest.Until)) {
			continue
		}
		if slices.ContainsFunc(subjects, func(subject Subject) bool { return s.matches(s.conditions[i], subject) }) {
			longest = silence
		}
	}
	return longest
}

// Cover reports whether any silence covers the subject.
func (s *Silences) Cover(subject Subject) bool { return s.Covering(time.Time{}, subject) != nil }
