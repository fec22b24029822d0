package limits

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/lib/times"
)

// defaultRetry is when a refused action is decided again if the gate names no time.
const defaultRetry = time.Minute

// Queue holds the actions that await a decision of the gate's. T is who asks.
//
// Those that wait on one limit share a line, and only its head is asked about again: the rest
// cannot pass while the head cannot. That keeps a freed slot cheap with 10,000 waiting.
type Queue[T any] struct {
	fresh []*Entry[T]
	lines map[lineKey]*line[T]
	// dirty is set if room may have been freed in any limit since the lines were last tried.
	dirty bool
	// slotFreed is set if a node, a reboot's slot or a place in a line has come free. That does not help a line
	// that waits on a limit over time.
	slotFreed bool
}

// Entry is one action in the queue. Faults go before planned work, then the highest rank, then the oldest incident.
type Entry[T any] struct {
	From         T
	Action       string
	Planned      bool
	Rank, Serial int

	ticket *Ticket
	number int
	// head is the line that the entry was taken from. If it does not go back there, that line's next entry gets a turn.
	head *line[T]
}

// Ticket is an asker's place in the queue. An entry is good while it holds the ticket's number.
type Ticket struct {
	number         int
	asking, queued bool
}

// Asking reports whether the holder has asked since it last left the queue.
func (t *Ticket) Asking() bool { return t.asking }

// Refusal keeps an entry in the queue.
type Refusal struct {
	// Limit is empty for a refusal that names none. All of those are tried again.
	Limit    string
	Observed bool
	// RetryAfter is 0 if the gate named no time.
	RetryAfter time.Duration
	// OverTime is set if the limit counts what was done within a window.
	OverTime bool
}

type lineKey struct {
	limit    string
	observed bool
}

type line[T any] struct {
	waiting []*Entry[T] // worst first
	retryAt time.Time
	// overTime is the action that a limit over time has refused last, or "" for any other limit.
	overTime string
}

func (e *Entry[T]) withdrawn() bool { return e.number != e.ticket.number }

func worstFirst[T any](a, b *Entry[T]) int {
	return cmp.Or(oneIf(a.Planned)-oneIf(b.Planned), cmp.Compare(b.Rank, a.Rank), cmp.Compare(a.Serial, b.Serial))
}

func insert[T any](entries []*Entry[T], e *Entry[T]) []*Entry[T] {
	i, found := slices.BinarySearchFunc(entries, e, worstFirst)
	if found && entries[i].withdrawn() {
		entries[i] = e
		return entries
	}
	return slices.Insert(entries, i, e)
}

// pop takes the line's head, or gives nil.
func (l *line[T]) pop() *Entry[T] {
	for len(l.waiting) > 0 {
		e := l.waiting[0]
		l.waiting = l.waiting[1:]
		if !e.withdrawn() {
			e.head = l
			return e
		}
	}
	return nil
}

// Ask queues an action. All are decided together, so that the worst fault goes first.
func (q *Queue[T]) Ask(ticket *Ticket, e Entry[T]) {
	ticket.asking = true
	e.ticket, e.number = ticket, ticket.number
	q.fresh = append(q.fresh, &e)
}

// Leave withdraws the ticket's entry.
func (q *Queue[T]) Leave(ticket *Ticket) {
	q.SlotFreedIf(ticket.queued)
	*ticket = Ticket{number: ticket.number + 1}
}

// RetryIf has the waiting actions decided again, if room may have been freed.
func (q *Queue[T]) RetryIf(freed bool) { q.dirty = q.dirty || freed }

// SlotFreedIf is RetryIf for room that a limit over time does not count.
func (q *Queue[T]) SlotFreedIf(freed bool) { q.slotFreed = q.slotFreed || freed }

// HasWork reports whether Decide has anything to do.
func (q *Queue[T]) HasWork() bool { return q.dirty || q.slotFreed || len(q.fresh) > 0 }

// NextRetry is when a window may have freed room; zero for never.
func (q *Queue[T]) NextRetry() (next time.Time) {
	for _, l := range q.lines {
		next = times.Earliest(next, l.retryAt)
	}
	return next
}

// Decide calls decide for each entry whose turn it is, worst first. An entry leaves the queue unless it is refused.
func (q *Queue[T]) Decide(now time.Time, decide func(from T, action string) *Refusal) {
	if !q.HasWork() {
		return
	}
	for turn := q.takeTurn(); len(turn) > 0; {
		e := turn[0]
		turn = turn[1:]
		from := e.head
		var joined *line[T]
		if !e.withdrawn() {
			e.ticket.queued = false
			if refusal := decide(e.From, e.Action); refusal != nil {
				joined = q.keep(e, *refusal, now)
			}
		}
		if from == nil || joined == from {
			continue
		}
		if next := from.pop(); next != nil {
			turn = insert(turn, next)
		}
	}
}

// takeTurn takes the new entries, and those that may now pass: the head of a limit's line, and all that name no limit.
func (q *Queue[T]) takeTurn() []*Entry[T] {
	turn := q.fresh
	for key, l := range q.lines {
		if l.overTime == "" && (q.dirty || q.slotFreed || key.limit != "") {
			turn = q.takeFrom(key, turn)
		}
	}
	for key, l := range q.lines {
		if l.overTime != "" && (q.dirty || l.needsTurnBeside(turn)) {
			turn = q.takeFrom(key, turn)
		}
	}
	q.fresh, q.dirty, q.slotFreed = nil, false, false
	slices.SortFunc(turn, worstFirst)
	return turn
}

// takeFrom adds a line's part to the turn.
func (q *Queue[T]) takeFrom(key lineKey, turn []*Entry[T]) []*Entry[T] {
	l := q.lines[key]
	l.retryAt = time.Time{}
	if key.limit == "" {
		turn = append(turn, l.waiting...)
		l.waiting = nil
	} else if e := l.pop(); e != nil {
		turn = append(turn, e)
	} else {
		delete(q.lines, key)
	}
	return turn
}

// needsTurnBeside reports whether a line that waits on a limit over time must be tried with the turn. It must if its
// head has left, or if the turn has an entry of the same action, which must not pass a worse one in the line.
func (l *line[T]) needsTurnBeside(turn []*Entry[T]) bool {
	return len(l.waiting) == 0 || l.waiting[0].withdrawn() || slices.ContainsFunc(turn, func(e *Entry[T]) bool { return e.Action == l.overTime })
}

func (q *Queue[T]) keep(e *Entry[T], r Refusal, now time.Time) *line[T] {
	if q.lines == nil {
		q.lines = map[lineKey]*line[T]{}
	}
	key := lineKey{r.Limit, r.Observed}
	if q.lines[key] == nil {
		q.lines[key] = &line[T]{}
	}
	l := q.lines[key]
	e.head, e.ticket.queued = nil, true
	l.waiting = insert(l.waiting, e)
	l.overTime = ""
	if r.OverTime {
		l.overTime = e.Action
	}
	l.retryAt = times.Earliest(l.retryAt, now.Add(max(cmp.Or(r.RetryAfter, defaultRetry), time.Second)))
	return l
}
