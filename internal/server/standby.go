package server

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/nodemend/nodemend/internal/store"
)

// takeTurns stands by, acts while it holds the lease, and stands by again once another has taken it.
func (s *Server) takeTurns(ctx context.Context) error {
	for {
		standingBy := sync.OnceFunc(func() {
			s.stoodBy.Store(true)
			s.log.Info().Msg("standing by, since another nodemend may be acting")
		})
		if err := s.store.AwaitTurn(ctx, standingBy); err != nil {
			return err
		}
		s.log.Info().Msg("this nodemend has the lease, and acts")
		switch err := s.holdLease(ctx); {
		case errors.Is(err, store.ErrFenced):
			s.log.Warn().Msg("another nodemend has taken the lease")
		case errors.Is(err, store.ErrEventsLost):
			s.log.Error().Err(err).Msg("the store is loaded again")
			s.store.Release()
		default:
			s.store.Release()
			return err
		}
	}
}

func (s *Server) holdLease(ctx context.Context) error {
	defer s.term.Store(nil)
	defer s.policy.attach(nil)
	group, held := errgroup.WithContext(ctx)
	// The lease outlasts a stop, for as long as the term takes to finish.
	renewing, stopRenewing := context.WithCancel(context.WithoutCancel(ctx))
	group.Go(func() error {
		if err := s.store.KeepLease(renewing); !errors.Is(err, context.Canceled) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		t, err := s.beginTerm(held)
		if err == nil {
			err = t.run(held)
		}
		stopRenewing()
		return err
	})
	return group.Wait()
}

// name tells people which of several nodemends this is.
func (s *Server) name() string {
	host, _ := os.Hostname() // the address is still some help
	return fmt.Sprintf("%s (%s)", host, s.Addr())
}
