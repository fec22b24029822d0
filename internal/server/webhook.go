package server

import (
	"context"

	"github.com/nodemend/nodemend/internal/alertmanager/ingest"
	"github.com/nodemend/nodemend/internal/store"
)

// webhookSink is where the webhook's events go.
func (s *Server) webhookSink() ingest.Appender {
	sink := ingest.SkipRepeats(s.store, func(ctx context.Context, repeats store.Delivery) bool {
		c := s.Controller()
		return c != nil && c.HearAgain(ctx, repeats)
	})
	if s.settings().OpenWebhook {
		return anonymousSink{sink}
	}
	return sink
}

// anonymousSink marks events that came with no token, since a nodemend that has one may be the one to read them.
type anonymousSink struct{ next ingest.Appender }

func (a anonymousSink) Append(ctx context.Context, delivery store.Delivery) error {
	delivery.Anonymous = true
	return a.next.Append(ctx, delivery)
}
