package inhibit

import (
	"fmt"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/lib/lists"
	"github.com/nodemend/nodemend/internal/lib/times"
)

// All pauses are stored in one message.
const (
	maxPauses     = 100
	maxPauseBytes = 256 << 10
)

// Pauses is all pauses, as they are stored.
type Pauses struct {
	// Cluster is the whole cluster's, and Partial are those of some nodes or playbooks.
	Cluster *Pause   `json:"pause,omitempty"`
	Partial []*Pause `json:"pauses,omitempty"`
}

// All lists them, the whole cluster's first. The list stays as it is when they change.
func (s *Pauses) All() []*Pause {
	if s.Cluster == nil {
		return s.Partial
	}
	return append([]*Pause{s.Cluster}, s.Partial...)
}

// Covering returns the first pause that holds the work back, or nil.
func (s *Pauses) Covering(w Work) *Pause {
	return lists.Find(s.All(), func(p *Pause) bool { return p.Covers(w) })
}

// Like returns the pause with the same scope, or nil.
func (s *Pauses) Like(p *Pause) *Pause {
	return lists.Find(s.All(), func(old *Pause) bool { return old.Nodes == p.Nodes && slices.Equal(old.Playbooks, p.Playbooks) })
}

// CoversNode reports whether the node is paused for every playbook.
func (s *Pauses) CoversNode(node string) bool {
	return lists.Find(s.All(), func(p *Pause) bool { return len(p.Playbooks) == 0 && p.coversNode(node) }) != nil
}

// SinglesOut reports whether a pause other than the whole cluster's covers the playbook on the node.
func (s *Pauses) SinglesOut(node, playbook string) bool {
	return slices.ContainsFunc(s.Partial, func(p *Pause) bool { return p.coversNode(node) && p.coversPlaybook(playbook) })
}

// Add puts the pause in place of one with the same scope. It fails if there is no room.
func (s *Pauses) Add(p *Pause) error {
	if p.Whole() {
		s.Cluster = p
		return nil
	}
	others := lists.Without(s.Partial, s.Like(p))
	size := len(p.Nodes)
	for _, other := range others {
		size += len(other.Nodes)
	}
	if len(others) >= maxPauses || size > maxPauseBytes {
		return fmt.Errorf("there is room for %d pauses, with %d KiB of hostlists; end some, or pause the whole cluster", maxPauses, maxPauseBytes>>10)
	}
	s.Partial = slices.Concat(others, []*Pause{p})
	return nil
}

// Replace ends the pause, and keeps rest in its place unless that is nil.
func (s *Pauses) Replace(p, rest *Pause) {
	if p.Whole() {
		s.Cluster = nil
		return
	}
	s.Partial = lists.Without(s.Partial, p)
	if rest != nil {
		s.Partial = append(s.Partial, rest)
	}
}

// NextEnd is when the first of them runs out; zero for never.
func (s *Pauses) NextEnd() (next time.Time) {
	for _, p := range s.All() {
		next = times.Earliest(next, p.Until)
	}
	return next
}

// Shift follows a step of the wall clock, so that each pause lasts as long as was asked.
func (s *Pauses) Shift(by time.Duration) {
	for _, p := range s.All() {
		p.Since = times.Shift(p.Since, by)
		p.Until = times.Shift(p.Until, by)
	}
}

// Extend adds time that nothing measured to each pause that has an end.
func (s *Pauses) Extend(by time.Duration) {
	for _, p := range s.All() {
		p.Until = times.Shift(p.Until, by)
	}
}
