package store

import (
	"context"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Follow sends every delivery past the cursor after to out, in order and once, and waits for NATS
// when it is away. It returns ctx's error when ctx ends, or why EVENTS cannot be read; it never closes out.
func (s *Store) Follow(ctx context.Context, after uint64, out chan<- Delivery) error {
	return s.retry(ctx, "follow events", func() error {
		last, err := s.lastSequence(ctx, streamEvents)
		if err != nil {
			return err
		}
		// Going on would skip new events in silence, until the sequence had caught up.
		if last < after {
			return finalError{fmt.Errorf("the NATS stream %s ends at %d but was read up to %d, so it was deleted or restored without %s",
				streamEvents, last, after, streamState)}
		}
		from := jetstream.ConsumerConfig{DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: after + 1}
		return s.read(ctx, streamEvents, from, func(message *nats.Msg, stored *nats.MsgMetadata) (bool, error) {
			delivery, err := decodeDelivery(message, stored)
			if err != nil {
				return false, finalError{err}
			}
			delivery.Missing = delivery.Sequence - after - 1
			select {
			case out <- delivery:
				after = delivery.Sequence
				return false, nil
			case <-s.closed:
				return false, errClosed
			case <-ctx.Done():
				return false, ctx.Err()
			}
		})
	})
}

func isOwnEvent(subject string) bool { return subject == subjectWebhook || subject == subjectRestore }

func decodeDelivery(message *nats.Msg, stored *nats.MsgMetadata) (Delivery, error) {
	var delivery Delivery
	if isOwnEvent(message.Subject) {
		if err := checkMessageFormat(streamEvents, stored.Sequence.Stream, message.Header); err != nil {
			return Delivery{}, err
		}
		delivery = decodeAppended(message.Data)
	} else {
		delivery = decodeExternal(message.Subject, message.Data)
	}
	delivery.Sequence = stored.Sequence.Stream
	if delivery.ReceivedAt.IsZero() {
		delivery.ReceivedAt = stored.Timestamp.UTC()
	}
	return delivery, nil
}
