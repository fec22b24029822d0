package controller

import (
	"container/list"
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// firstTurn is how long a check keeps its slot while others wait. Each later turn is turnGrowth times as long.
	firstTurn  = 3 * time.Second
	turnGrowth = 4
	// rounds is the number of turns' lengths. The longest is over 3 hours.
	rounds = 7
	// interruptEvery spreads the interruptions out, so that a slot is never far away.
	interruptEvery = 10 * time.Millisecond
)

var errInterrupted = errors.New("the check has given way to another")

// checkSlots bounds the checks that run together, without letting those that hang keep the others out.
//
// A check that hangs cannot be told from one that works until it has run for a while. So while checks
// wait, one that has used up its turn is interrupted, and starts again later with a longer turn.
// Those that have used up the fewest turns go first, and among them the newest: that is the next
// step of a repair which is getting on. While no check waits, none is interrupted.
type checkSlots struct {
	mu      sync.Mutex
	size    int
	running list.List // of *turn, oldest first
	waiting [rounds]list.List
	// leaving counts the running turns that have been interrupted.
	leaving int
	ticking bool
}

// turn is one run of a check.
type turn struct {
	round       int
	granted     chan struct{}
	interrupt   context.CancelCauseFunc
	place       *list.Element
	since       time.Time
	interrupted bool
}

func (t *turn) usedUp() bool {
	length := firstTurn
	for range t.round {
		length *= turnGrowth
	}
	return time.Since(t.since) >= length
}

// run calls check until one call has ended uninterrupted. Once ctx has ended, that call needs no slot.
func (s *checkSlots) run(ctx context.Context, check func(context.Context)) {
	for round := 0; ; round = min(round+1, rounds-1) {
		turnCtx, interrupt := context.WithCancelCause(ctx)
		t := &turn{round: round, granted: make(chan struct{}), interrupt: interrupt}
		s.await(ctx, t)
		check(turnCtx)
		s.release(t)
		interrupt(nil)
		if !errors.Is(context.Cause(turnCtx), errInterrupted) {
			return
		}
	}
}

func (s *checkSlots) await(ctx context.Context, t *turn) {
	s.mu.Lock()
	t.place = s.waiting[t.round].PushBack(t)
	s.grant()
	if t.since.IsZero() && !s.ticking {
		s.ticking = true
		time.AfterFunc(interruptEvery, s.tick)
	}
	s.mu.Unlock()
	select {
	case <-t.granted:
	case <-ctx.Done():
	}
}

func (s *checkSlots) release(t *turn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.since.IsZero() {
		s.waiting[t.round].Remove(t.place)
		return
	}
	s.running.Remove(t.place)
	if t.interrupted {
		s.leaving--
	}
	s.grant()
}

// next gives the waiting turn that goes first, or nil. It is called with mu, as grant and victim are.
func (s *checkSlots) next() *turn {
	for round := range s.waiting {
		if newest := s.waiting[round].Back(); newest != nil {
			return newest.Value.(*turn)
		}
	}
	return nil
}

// room keeps a quarter of the slots for first turns.
func (s *checkSlots) room(t *turn) int {
	if t.round == 0 {
		return s.size
	}
	return s.size - s.size/4
}

func (s *checkSlots) grant() {
	for t := s.next(); t != nil && s.running.Len() < s.room(t); t = s.next() {
		s.waiting[t.round].Remove(t.place)
		t.place = s.running.PushBack(t)
		t.since = time.Now()
		close(t.granted)
	}
}

func (s *checkSlots) tick() {
	s.mu.Lock()
	defer s.mu.Unlock()
	next := s.next()
	if next == nil {
		s.ticking = false
		return
	}
	if t := s.victim(next); t != nil {
		t.interrupted = true
		s.leaving++
		t.interrupt(errInterrupted)
	}
	time.AfterFunc(interruptEvery, s.tick)
}

// victim gives the oldest turn that is used up, unless enough are leaving already.
func (s *checkSlots) victim(next *turn) *turn {
	if s.running.Len()-s.leaving+s.waiting[next.round].Len() <= s.room(next) {
		return nil
	}
	for e := s.running.Front(); e != nil; e = e.Next() {
		if t := e.Value.(*turn); !t.interrupted && t.usedUp() {
			return t
		}
	}
	return nil
}
