package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Client is another tool's connection to nodemend. It is safe for concurrent use.
type Client struct {
	conn    *nats.Conn
	js      jetstream.JetStream
	subject string
}

// Connect connects to servers (URLs, separated by commas) as the tool name, and from then on reconnects
// for ever. Leave password empty when options, which are applied last, carry another kind of credential.
func Connect(servers, name, password string, options ...nats.Option) (*Client, error) {
	if name == "" {
		return nil, errors.New("connect to nodemend: the tool's name is empty")
	}
	defaults := []nats.Option{nats.Name(name), nats.CustomInboxPrefix(nats.InboxPrefix + name), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort()}
	if password != "" {
		defaults = append(defaults, nats.UserInfo(name, password))
	}
	conn, err := nats.Connect(servers, append(defaults, options...)...)
	if _, quotesURL := errors.AsType[*url.Error](err); quotesURL {
		// The URL may hold a password.
		return nil, errors.New("connect to nodemend: a server's URL is not like nats://host:port")
	}
	if err != nil {
		return nil, fmt.Errorf("connect to nodemend: %w", err)
	}
	js, err := jetstream.New(conn)
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("connect to nodemend: %w", err)
	}
	return &Client{conn: conn, js: js, subject: SubjectExternal + name}, nil
}

// Publish validates event, and returns nil once it is on disk. It waits 5 seconds unless ctx has a deadline.
// After an error the event may still be stored. Publishing it again is safe: it is the same alert.
func (c *Client) Publish(ctx context.Context, event Event) error {
	if err := event.Validate(); err != nil {
		return fmt.Errorf("invalid event: %w", err)
	}
	data, err := json.Marshal(event)
	if err != nil {
		return fmt.Errorf("invalid event: %w", err)
	}
	if _, err := c.js.Publish(ctx, c.subject, data); err != nil {
		return fmt.Errorf("publish on %s: %w", c.subject, err)
	}
	return nil
}

// Watch gives the changes that are committed after it returns, and closes the channel when ctx ends or
// the client is closed. It is a live view, which misses changes while the client is disconnected or far
// behind: [Change.Sequence] shows a gap, and the next change holds the whole incident again.
func (c *Client) Watch(ctx context.Context) (<-chan Change, error) {
	return watch[Change](ctx, c, "incidents", SubjectIncident)
}

// WatchJobs is [Client.Watch] for the recoveries of jobs that a fault has hit. The same right allows both.
func (c *Client) WatchJobs(ctx context.Context) (<-chan JobChange, error) {
	return watch[JobChange](ctx, c, "jobs", SubjectJob)
}

func watch[T Change | JobChange](ctx context.Context, c *Client, what, subject string) (<-chan T, error) {
	subscription, err := c.conn.SubscribeSync(subject + ">")
	if err != nil {
		return nil, fmt.Errorf("watch %s: %w", what, err)
	}
	ctx, cancel := context.WithCancel(ctx)
	subscription.SetClosedHandler(func(string) { cancel() })
	stop := func() {
		cancel()
		_ = subscription.Unsubscribe()
	}
	if err := c.conn.Flush(); err != nil {
		stop()
		return nil, fmt.Errorf("watch %s: %w", what, err)
	}
	changes := make(chan T)
	go func() {
		defer close(changes)
		defer stop()
		forward(ctx, subscription, changes)
	}()
	return changes, nil
}

func forward[T Change | JobChange](ctx context.Context, subscription *nats.Subscription, changes chan<- T) {
	for {
		message, err := subscription.NextMsgWithContext(ctx)
		if errors.Is(err, nats.ErrSlowConsumer) {
			continue
		}
		if err != nil {
			return
		}
		var change T
		if json.Unmarshal(message.Data, &change) != nil {
			continue
		}
		select {
		case changes <- change:
		case <-ctx.Done():
			return
		}
	}
}

// Close ends the connection and every Watch.
func (c *Client) Close() { c.conn.Close() }
