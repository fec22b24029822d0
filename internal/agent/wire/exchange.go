package wire

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
)

// ErrNotSent is wrapped by the error of a message that surely did not leave.
var ErrNotSent = errors.New("not sent")

// Exchange sends data and waits for the reply, on a subject that the caller picks to suit the permissions.
// When nobody listens the error is [nats.ErrNoResponders].
func Exchange(ctx context.Context, conn *nats.Conn, subject, replyTo string, data []byte) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	// A channel of one costs far less memory than a synchronous subscription's buffer.
	replies := make(chan *nats.Msg, 1)
	subscription, err := conn.ChanSubscribe(replyTo, replies)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	defer func() { _ = subscription.Unsubscribe() }()
	switch err := conn.PublishRequest(subject, replyTo, data); {
	case errors.Is(err, nats.ErrReconnectBufExceeded), errors.Is(err, nats.ErrConnectionClosed), errors.Is(err, nats.ErrMaxPayload):
		return nil, fmt.Errorf("%w: %w", ErrNotSent, err)
	case err != nil:
		return nil, err
	}
	select {
	case reply := <-replies:
		if len(reply.Data) == 0 && reply.Header.Get("Status") == "503" {
			return nil, nats.ErrNoResponders
		}
		return reply.Data, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
