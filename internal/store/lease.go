package store

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/nodemend/nodemend/internal/lib/lease"
)

const (
	watchEvery = 250 * time.Millisecond
	// releaseTimeout is short, since a lease that is not released only runs out.
	releaseTimeout = time.Second
)

// Shared reports whether other replicas can have the store too. The embedded one is locked to this process.
func (s *Store) Shared() bool { return s.embedded == nil }

// AwaitTurn returns once this store has taken the lease, which a holder that still writes keeps. Call
// KeepLease at once, and Claim beside it. standingBy is called if there is a wait.
func (s *Store) AwaitTurn(ctx context.Context, standingBy func()) error {
	var watch lease.Watch
	for {
		last, free, err := s.lookAtLease(ctx)
		if final, ok := errors.AsType[finalError](err); ok {
			return final.error
		}
		if err != nil {
			watch.Missed()
		} else if watch.Saw(time.Now(), last) || free {
			if err := s.takeLease(ctx, last); !errors.Is(err, ErrFenced) {
				return err
			}
		}
		standingBy()
		select {
		case <-time.After(watchEvery):
		case <-s.closed:
			return errClosed
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// lookAtLease gives STATE's last sequence, and whether nobody need be waited for.
func (s *Store) lookAtLease(ctx context.Context) (last uint64, free bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, ackTimeout)
	defer cancel()
	state, err := s.leaderStream(ctx, StreamState)
	if err != nil {
		return 0, false, err
	}
	claim, err := s.readFormat(ctx, state)
	if err != nil {
		return 0, false, err
	}
	last = state.CachedInfo().State.LastSeq
	released := claim != nil && claim.Sequence == last && claim.Header.Get(headerReleased) != ""
	return last, last == 0 || released, nil
}

func (s *Store) takeLease(ctx context.Context, fence uint64) error {
	s.writerMu.Lock()
	defer s.writerMu.Unlock()
	s.writer = &writer{fence: fence, claim: fence + 1}
	return s.write(ctx, s.ownClaim())
}

// newClaim is in the format that STATE has, so an older release can take over until it has been migrated.
func (s *Store) newClaim() *nats.Msg {
	claim := newMessage(subjectClaim, nil)
	claim.Header.Set(headerFormat, strconv.Itoa(s.Format()))
	return claim
}

// ownClaim both takes the lease and renews it.
func (s *Store) ownClaim() *nats.Msg {
	claim := superseding(s.newClaim())
	claim.Header.Set(headerHolder, s.holder)
	return claim
}

// write stores one batch behind the writer's fence, which renews the lease. It needs writerMu.
func (s *Store) write(ctx context.Context, batch ...*nats.Msg) error {
	if s.writer == nil {
		return errUnclaimed
	}
	sentAt := time.Now()
	if err := s.writeFenced(ctx, s.writer.fence, batch); err != nil {
		s.holding.Store(&lease.Holding{})
		// A writer that was fenced keeps its fence, and so keeps getting ErrFenced.
		if !errors.Is(err, ErrFenced) {
			s.writer = nil
		}
		return err
	}
	s.writer.fence += uint64(len(batch))
	s.holding.Store(new(lease.Renewed(sentAt)))
	return nil
}

// KeepLease renews the lease until ctx ends, or gives ErrFenced. It keeps trying while NATS is unreachable.
func (s *Store) KeepLease(ctx context.Context) error {
	for {
		wait := lease.RenewAfter - s.holding.Load().Age(time.Now())
		if wait <= 0 {
			if err := s.renew(ctx, s.ownClaim()); err != nil {
				return err
			}
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *Store) renew(ctx context.Context, claim *nats.Msg) error {
	s.writerMu.Lock()
	defer s.writerMu.Unlock()
	return s.write(ctx, claim)
}

// Release lets a standby take over without waiting. Call it once no effect is under way.
func (s *Store) Release() {
	ctx, cancel := context.WithTimeout(context.Background(), releaseTimeout)
	defer cancel()
	claim := s.ownClaim()
	claim.Header.Set(headerReleased, "true")
	_ = s.renew(ctx, claim) // then the lease runs out
	s.holding.Store(&lease.Holding{})
}

// Leased reports whether an effect may start now.
func (s *Store) Leased() bool { return !s.Shared() || s.holding.Load().Held(time.Now()) }

// Peers returns the connection on which the replicas of a shared store reach each other.
func (s *Store) Peers() *nats.Conn { return s.conn }
