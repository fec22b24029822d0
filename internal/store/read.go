package store

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	heartbeat  = 500 * time.Millisecond
	maxSilence = 5 * heartbeat
)

var (
	errSilent = errors.New("NATS stopped sending")
	errGap    = errors.New("a message was lost on its way from NATS")
)

// read passes a stream's messages to each, in order, until each is done or fails. It fails as soon as
// one may have been lost, and the caller starts again from where it got to.
//
// The client library's ordered consumer tells the server's control messages by their headers. Another
// tool can store an empty message with such headers, and that consumer would never get past it.
func (s *Store) read(ctx context.Context, stream string, from jetstream.ConsumerConfig, each func(*nats.Msg, *nats.MsgMetadata) (done bool, err error)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	messages := make(chan *nats.Msg)
	subscription, err := s.conn.Subscribe(s.conn.NewInbox(), func(message *nats.Msg) {
		select {
		case messages <- message:
		case <-ctx.Done():
		}
	})
	if err != nil {
		return err
	}
	// The server drops the consumer once nobody is subscribed.
	defer func() { _ = subscription.Unsubscribe() }()
	if err := s.pushTo(ctx, subscription.Subject, stream, from); err != nil {
		return err
	}

	silence := time.NewTimer(maxSilence)
	defer silence.Stop()
	for received := uint64(0); ; silence.Reset(maxSilence) {
		var message *nats.Msg
		select {
		case message = <-messages:
		case <-silence.C:
			return errSilent
		case <-s.closed:
			return errClosed
		case <-ctx.Done():
			return ctx.Err()
		}
		if message.Subject == subscription.Subject {
			if err := s.answerControl(message, received); err != nil {
				return err
			}
			continue
		}
		stored, err := message.Metadata()
		if err != nil {
			return err
		}
		received++
		if stored.Sequence.Consumer != received {
			return errGap
		}
		if done, err := each(message, stored); done || err != nil {
			return err
		}
	}
}

// pushTo creates a consumer that costs no writes, and that flow control keeps from running far ahead.
// That still allows 32 MB. A reader that wants less sets MaxAckPending, and acknowledges.
func (s *Store) pushTo(ctx context.Context, inbox, stream string, config jetstream.ConsumerConfig) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	config.DeliverSubject = inbox
	config.AckPolicy = jetstream.AckNonePolicy
	if config.MaxAckPending > 0 {
		config.AckPolicy = jetstream.AckAllPolicy
	}
	config.FlowControl = true
	config.IdleHeartbeat = heartbeat
	config.MemoryStorage = true
	config.Replicas = 1
	_, err := s.js.CreatePushConsumer(ctx, stream, config)
	// The name is random, so it is ours: once JetStream has been opened again, the server handles a request twice.
	if hasCode(err, server.JSConsumerAlreadyExists) {
		return nil
	}
	return err
}

// answerControl handles a heartbeat or a request of flow control.
func (s *Store) answerControl(message *nats.Msg, received uint64) error {
	if sent := message.Header.Get(server.JSLastConsumerSeq); sent != "" && sent != strconv.FormatUint(received, 10) {
		return errGap
	}
	if reply := cmp.Or(message.Reply, message.Header.Get(server.JSConsumerStalled)); reply != "" {
		return s.conn.Publish(reply, nil)
	}
	return nil
}
