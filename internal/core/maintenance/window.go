// Package maintenance knows when nodes are due for maintenance, and which reservations Slurm must therefore
// show. Its times are on the wall clock, since people and clouds give them so.
package maintenance

import (
	"errors"
	"fmt"
	"time"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/lib/times"
)

const (
	// furthest bounds how far ahead a window starts, and how long it lasts. Beyond it, a slip of the hand is likelier.
	furthest = 365 * 24 * time.Hour
	// reservedWithNoEnd is how long a window that has no end is reserved. The drain holds the node after that.
	reservedWithNoEnd = time.Hour
)

// Span is the time of a maintenance. With no End, it lasts until somebody says that it is over.
type Span struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end,omitzero"`
}

// Check returns an error if there can be no such maintenance. One that has begun, or is over, passes.
func (s Span) Check(now time.Time) error {
	switch {
	case s.Start.IsZero():
		return errors.New("it has no start")
	case s.Start.Sub(now).Abs() > furthest:
		return fmt.Errorf("its start, %s, is over a year from now", text.Time(s.Start))
	case s.End.IsZero():
	case !s.End.After(s.Start):
		return fmt.Errorf("its end, %s, is not after its start, %s", text.Time(s.End), text.Time(s.Start))
	case s.End.Sub(s.Start) > furthest:
		return errors.New("it lasts over a year")
	}
	return nil
}

// Rounded gives the span in UTC and in whole seconds, as Slurm has it.
func (s Span) Rounded() Span {
	return Span{s.Start.UTC().Truncate(time.Second), s.End.UTC().Truncate(time.Second)}
}

// Overlaps reports whether the two share a moment.
func (s Span) Overlaps(other Span) bool {
	return (other.End.IsZero() || s.Start.Before(other.End)) && (s.End.IsZero() || other.Start.Before(s.End))
}

func (s Span) String() string {
	if s.End.IsZero() {
		return "from " + text.Time(s.Start) + ", with no set end"
	}
	return fmt.Sprintf("from %s for %s", text.Time(s.Start), text.Duration(s.End.Sub(s.Start)))
}

// Reserved is the time for which Slurm keeps jobs off.
func (s Span) Reserved() Span {
	if s.End.IsZero() {
		s.End = s.Start.Add(reservedWithNoEnd)
	}
	return s
}

// Window is one maintenance of one node.
type Window struct {
	Span
	// By is the operator, or the source of the notice.
	By     string `json:"by"`
	Reason string `json:"reason,omitempty"`
	// Notice is set if an event announced it.
	Notice *Notice `json:"notice,omitempty"`
	// Allowed is set once the gate or a person has allowed it. Only then is it reserved.
	Allowed bool `json:"allowed,omitempty"`
	// Begun is set once the node's incident has been told to hold the node.
	Begun bool `json:"begun,omitempty"`
	// Finished is set if it was said to be over, whatever its End.
	Finished bool `json:"finished,omitempty"`
	// ClosedAt is set once nothing is left to do. A notice is kept for a while after that, so that a repeat changes nothing.
	ClosedAt time.Time `json:"closed_at,omitzero"`
	// Stepped is the sum of the steps that the clock has made since it was announced.
	Stepped time.Duration `json:"stepped,omitempty"`

	// Objection is why it is not allowed yet, as of AskedAt.
	Objection Objection `json:"-"`
	AskedAt   time.Time `json:"-"`
}

// Objection is what holds a window back. The zero value is none.
type Objection struct {
	State State
	Why   string
	// Approvable is set if a person can overrule it.
	Approvable bool
}

// Closed reports whether nothing is left to do.
func (w *Window) Closed() bool { return !w.ClosedAt.IsZero() }

// A step of the clock may have put it right or wrong, so a window lasts from the earlier reading to the later.
func (w *Window) startsAt() time.Time { return w.Start.Add(min(w.Stepped, 0)) }
func (w *Window) endsAt() time.Time   { return times.Shift(w.End, max(w.Stepped, 0)) }

// Started reports whether its start has come.
func (w *Window) Started(now time.Time) bool { return !now.Before(w.startsAt()) }

// Over reports whether the node may be checked and returned.
func (w *Window) Over(now time.Time) bool {
	return w.Finished || (!w.End.IsZero() && !now.Before(w.endsAt()))
}

// Next is its next start or end; zero for none.
func (w *Window) Next(now time.Time) time.Time {
	switch {
	case w.Closed() || w.Over(now):
		return time.Time{}
	case w.Started(now):
		return w.endsAt()
	}
	return w.startsAt()
}

// needsReservation reports whether Slurm should have a reservation for it.
func (w *Window) needsReservation(now time.Time) bool {
	return w.Allowed && !w.Closed() && !w.Finished && now.Before(w.Reserved().End.Add(max(w.Stepped, 0)))
}
