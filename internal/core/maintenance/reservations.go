package maintenance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

const (
	// CallPrefix and a reservation's name make the id of a call that makes or removes it.
	CallPrefix = "window/"

	// maxNodes keeps a reservation's list of nodes within one argument of a command.
	maxNodes       = 2000
	maxCallsAtOnce = 8
	// A write that Slurm takes and does not show is a failure after maxQuickWrites. A failure is retried after retryAfter.
	maxQuickWrites = 3
	retryAfter     = time.Minute
)

// Reservations compares the reservations that the calendar needs with those that Slurm shows. It stores nothing,
// since a reservation's name says what it holds. Nodes with the same times share one.
type Reservations struct {
	wanted map[string]cluster.Window
	// nameOf gives the reservation that each window needs.
	nameOf map[*Window]string
	shown  map[string]bool
	// writes has those that Slurm does not yet show as they should be, by name.
	writes map[string]*write
	out    int
	// wroteAt is when the latest write was answered. A poll that began before that may not show it.
	wroteAt time.Time
}

type write struct {
	step      string
	out       bool
	tries     int
	notBefore time.Time
	// problem is why it has not been made or removed.
	problem string
}

// NewReservations returns one that knows of none.
func NewReservations() *Reservations {
	return &Reservations{shown: map[string]bool{}, writes: map[string]*write{}}
}

// Want works out what the calendar needs. Known says whether Slurm has a node.
func (r *Reservations) Want(c Calendar, now time.Time, known func(node string) bool) {
	bySpan := map[Span][]NodeWindow{}
	for _, w := range c.all(func(w *Window) bool { return w.needsReservation(now) }) {
		if span := w.Reserved().Rounded(); known(w.Node) {
			bySpan[span] = append(bySpan[span], w)
		}
	}
	r.wanted, r.nameOf = map[string]cluster.Window{}, map[*Window]string{}
	for span, all := range bySpan {
		for members := range slices.Chunk(all, maxNodes) {
			var nodes []string
			for _, m := range members {
				nodes = append(nodes, m.Node)
			}
			reservation := cluster.NewWindow(span.Start, span.End, slices.Compact(nodes))
			r.wanted[reservation.Name] = reservation
			for _, m := range members {
				r.nameOf[m.Window] = reservation.Name
			}
		}
	}
}

// Polled takes the names that a poll shows. Began is in steady time, as every time of a write is.
func (r *Reservations) Polled(names []string, began time.Time) {
	if began.Before(r.wroteAt) {
		return
	}
	clear(r.shown)
	for _, name := range names {
		r.shown[name] = true
	}
	maps.DeleteFunc(r.writes, func(name string, w *write) bool {
		_, wanted := r.wanted[name]
		return !w.out && wanted == r.shown[name]
	})
}

// Idle reports whether nothing is wanted, and Slurm shows nothing.
func (r *Reservations) Idle() bool { return len(r.wanted)+len(r.shown) == 0 }

// Calls returns the writes to start. A reservation is made before the one that it replaces is removed, so that no job
// slips in. If keep is set, none is removed, and keep says why.
func (r *Reservations) Calls(steady, wall time.Time, mayMake bool, keep string) (calls []step.Request) {
	if r.out > 0 {
		return nil // what changes meanwhile goes into one new reservation
	}
	start := func(name string, window cluster.Window) {
		if w := r.writeOf(window.Name, name); !steady.Before(w.notBefore) && r.out < maxCallsAtOnce {
			w.out = true
			r.out++
			calls = append(calls, step.Request{ID: CallPrefix + window.Name, Step: name, Action: true, Window: &window, Now: steady, StartedAt: steady})
		}
	}
	missing := false
	for _, name := range slices.Sorted(maps.Keys(r.wanted)) {
		if window := r.wanted[name]; mayMake && !r.shown[name] && window.End.After(wall) {
			start(step.ReserveWindow, window)
			missing = missing || r.writes[name].problem == ""
		}
	}
	if missing || len(calls) > 0 {
		return calls
	}
	for _, name := range r.unwanted() {
		if keep == "" {
			start(step.UnreserveWindow, cluster.Window{Name: name})
		} else {
			r.writeOf(name, step.UnreserveWindow).problem = keep
		}
	}
	return calls
}

func (r *Reservations) unwanted() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.shown)), func(name string) bool {
		_, wanted := r.wanted[name]
		return wanted
	})
}

func (r *Reservations) writeOf(reservation, name string) *write {
	if w := r.writes[reservation]; w == nil || w.step != name {
		r.writes[reservation] = &write{step: name}
	}
	return r.writes[reservation]
}

// Answered takes the result of a call, and reports whether the call was one of these.
func (r *Reservations) Answered(id string, result step.Result, steady time.Time) bool {
	name, ours := strings.CutPrefix(id, CallPrefix)
	w := r.writes[name]
	if !ours || w == nil || !w.out {
		return false
	}
	w.out, r.wroteAt = false, steady
	r.out--
	switch {
	case result.Away != "" || result.Verdict == step.Again:
		w.notBefore = steady.Add(time.Second) // status tells of the outage, and the next poll ends it
		return true
	case result.Verdict != step.Pass:
		w.problem, w.notBefore = text.Line(result.Summary, 400), steady.Add(retryAfter)
		return true
	case w.tries >= maxQuickWrites:
		w.problem, w.notBefore = "Slurm takes each request, and does not keep the change", steady.Add(retryAfter)
	default:
		w.problem = ""
	}
	w.tries++
	delete(r.shown, name)
	if w.step == step.ReserveWindow {
		r.shown[name] = true
	}
	return true
}

// of says whether Slurm has the window's reservation, or why not.
func (r *Reservations) of(w *Window) (made bool, problem string) {
	name := r.nameOf[w]
	return r.shown[name], cmp.Or(r.writes[name], &write{}).problem
}

// Leftovers has a sentence for each reservation that no window needs, and that stays.
func (r *Reservations) Leftovers() (warnings []string) {
	for _, name := range r.unwanted() {
		if w := r.writes[name]; w != nil && w.step == step.UnreserveWindow && w.problem != "" {
			warnings = append(warnings, fmt.Sprintf(
				"the reservation %[1]s belongs to no maintenance, and is not removed: %[2]s; to remove it: scontrol delete ReservationName=%[1]s", name, w.problem))
		}
	}
	return warnings
}
