package server

import (
	"context"
	"errors"
	"time"
)

const tidyEvery = time.Hour

// tidy removes what has outlived its retention, until ctx ends.
func (t *term) tidy(ctx context.Context) {
	for {
		err := errors.Join(t.store.TrimEvents(ctx, time.Now()), t.responders.bundles.Prune(time.Now()))
		if t.config.Retention > 0 {
			dropped, dropErr := t.controller.DropExpired(ctx, t.config.Retention, t.store.Drop)
			err = errors.Join(err, dropErr)
			if dropped > 0 {
				t.log.Info().Int("incidents", dropped).Msg("dropped closed incidents, as retention says")
			}
		}
		if err != nil && ctx.Err() == nil {
			t.log.Warn().Err(err).Msg("old events, incidents or bundles could not be removed; it is tried again in an hour")
		}
		select {
		case <-time.After(tidyEvery):
		case <-ctx.Done():
			return
		}
	}
}
