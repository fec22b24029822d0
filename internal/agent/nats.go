package agent

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/agent/wire"
	"github.com/nodemend/nodemend/internal/lib/text"
)

const (
	replyTimeout  = 10 * time.Second
	reconnectWait = 500 * time.Millisecond
	// reconnectJitter spreads out the agents of a whole cluster.
	reconnectJitter = 2 * time.Second
	resendWait      = 2 * time.Second
)

// connect returns at once if NATS is away, and keeps trying for ever.
func (a *agent) connect() (*nats.Conn, error) {
	login, err := a.login()
	if err != nil {
		return nil, err
	}
	onConnect := func(conn *nats.Conn) {
		a.log.Info().Str("server", conn.ConnectedAddr()).Msg("connected to NATS")
		wake(a.connected)
		wake(a.journal.added)
	}
	options := []nats.Option{
		login, nats.Name(wire.UserPrefix + a.Node),
		nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(), nats.Timeout(replyTimeout),
		nats.ReconnectWait(reconnectWait), nats.ReconnectJitter(reconnectJitter, reconnectJitter), nats.PingInterval(15 * time.Second),
		// What must not be lost waits in the journal.
		nats.ReconnectBufSize(-1),
		nats.NoCallbacksAfterClientClose(), nats.ConnectHandler(onConnect), nats.ReconnectHandler(onConnect),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { a.complain(err) }),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) { a.complain(err) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { a.complain(err) }),
	}
	if a.CAFile != "" {
		options = append(options, nats.RootCAs(a.CAFile))
	}
	conn, err := nats.Connect(a.NATSURL, options...)
	if _, quotesURL := errors.AsType[*url.Error](err); quotesURL {
		return nil, errors.New("nats.url is not like nats://host:port") // it may hold a password
	}
	return conn, err
}

// login takes a password, or a .creds file for outside servers.
func (a *agent) login() (nats.Option, error) {
	credential, err := a.readCredential()
	if err != nil {
		return nil, fmt.Errorf("nats.credential_file: %w", err)
	}
	switch {
	case strings.Contains(credential, "BEGIN NATS USER JWT"):
		return nats.UserCredentials(a.CredentialFile), nil
	case credential == "" || strings.Contains(credential, "\n"):
		return nil, fmt.Errorf("%s must hold the line that `nodemend agent-credential %s` prints", a.CredentialFile, a.Node)
	}
	// Each connection reads the file again, so that the password can be rotated.
	return nats.UserInfoHandler(func() (string, string) {
		if latest, err := a.readCredential(); err == nil {
			return wire.UserPrefix + a.Node, latest
		}
		return wire.UserPrefix + a.Node, credential
	}), nil
}

func (a *agent) readCredential() (string, error) {
	data, err := os.ReadFile(a.CredentialFile)
	return strings.TrimSpace(string(text.Decode(data))), err
}

// complain logs a trouble with NATS once a minute at most, however often it is tried.
func (a *agent) complain(err error) {
	if err != nil {
		a.sampledLog.Warn().Err(err).Msg("cannot reach nodemend; findings are kept")
	}
}

func exchange[T bus.Event | wire.Heartbeat](ctx context.Context, a *agent, subject string, message T) ([]byte, error) {
	data, err := json.Marshal(message)
	if err != nil {
		return nil, err
	}
	if !a.conn.IsConnected() {
		return nil, nats.ErrDisconnected
	}
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	return wire.Exchange(ctx, a.conn, subject+a.Node, wire.InboxSubject(rand.Text(), a.Node), data)
}

// sendFindings sends one at a time, so that an alert's end never overtakes its start.
func (a *agent) sendFindings(ctx context.Context) {
	repeat(ctx, resendWait, a.journal.added, func() {
		for finding, found := a.journal.oldestUnsent(); found; finding, found = a.journal.oldestUnsent() {
			var err error
			if finding.Dated {
				err = a.send(ctx, finding.Event)
			} else {
				// The first regular heartbeat waits for the node's identity, which a broken GPU can hold up.
				_, err = a.beat(ctx, wire.Heartbeat{})
			}
			if err != nil {
				if ctx.Err() == nil {
					a.complain(err)
				}
				return
			}
		}
	})
}

func (a *agent) send(ctx context.Context, finding bus.Event) error {
	event := finding
	event.Version, event.Node = bus.Version, a.Node
	reply, err := exchange(ctx, a, bus.SubjectAgent, event)
	if err != nil {
		return err
	}
	var ack wire.Ack
	if err := json.Unmarshal(reply, &ack); err != nil {
		return fmt.Errorf("the ack is unfamiliar: %w", err)
	}
	if ack.Error != "" {
		return errors.New(ack.Error)
	}
	a.journal.sent(finding)
	return nil
}
