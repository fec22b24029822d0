package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	// forwardTimeout outlasts a failover, and ends before the CLI gives up.
	forwardTimeout = 18 * time.Second
	findTimeout    = 500 * time.Millisecond
	findEvery      = 100 * time.Millisecond
)

var (
	// errTooLargeToRelay is for a body that does not fit in a NATS message.
	errTooLargeToRelay = fmt.Errorf("through a standby, a body may have %d KiB", maxRelayedBody>>10)

	errNoActiveReplica = errors.New("this nodemend stands by, and none that acts answers it; is NATS away?")
	errOutcomeUnknown  = errors.New("the nodemend that acts stopped answering, and may have carried the request out; look, and try again")
)

// ActiveReplicaAnswers reports whether the replica that holds the lease can be reached.
func ActiveReplicaAnswers(conn *nats.Conn) bool {
	_, err := conn.Request(subjectFind, nil, findTimeout)
	return err == nil
}

// Forward relays the request to the active replica, and waits through a failover. After an error nothing has been written.
func Forward(conn *nats.Conn, w http.ResponseWriter, r *http.Request) error {
	body, err := io.ReadAll(io.LimitReader(r.Body, maxRelayedBody+1))
	if err != nil {
		return fmt.Errorf("the body cannot be read: %w", err)
	}
	if len(body) > maxRelayedBody {
		return errTooLargeToRelay
	}
	for end := time.Now().Add(forwardTimeout); time.Now().Before(end) && r.Context().Err() == nil; time.Sleep(findEvery) {
		found, err := conn.Request(subjectFind, nil, findTimeout)
		if err != nil {
			continue
		}
		login := loginOf(r)
		header := nats.Header{headerMethod: {r.Method}, headerTarget: {r.URL.RequestURI()}, headerName: {login.Name}, headerRole: {string(login.Role)}}
		begun, err := relay(r.Context(), conn, w, &nats.Msg{Subject: string(found.Data), Header: header, Data: body})
		switch {
		case err == nil:
			return nil
		case begun:
			panic(http.ErrAbortHandler) // the only way to tell the client that its answer is cut short
		case r.Method != http.MethodGet && !errors.Is(err, nats.ErrNoResponders):
			return errOutcomeUnknown
		}
	}
	return errNoActiveReplica
}

func relay(ctx context.Context, conn *nats.Conn, w http.ResponseWriter, request *nats.Msg) (begun bool, err error) {
	answers, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return false, err
	}
	defer func() { _ = answers.Unsubscribe() }() // it fails only with the connection
	request.Reply = answers.Subject
	if err := conn.PublishMsg(request); err != nil {
		return false, err
	}
	for ctx.Err() == nil {
		frame, err := answers.NextMsg(maxSilence)
		if err != nil {
			return begun, err
		}
		var h frameHeader
		switch kind := frame.Header.Get(headerFrame); kind {
		case frameBody:
			_, err = w.Write(frame.Data)
		case frameHead, frameEnd:
			err = json.Unmarshal(frame.Data, &h)
			maps.Copy(w.Header(), h.Header)
			switch {
			case kind == frameEnd:
				_ = frame.Respond(nil) // the answer is whole either way
				return true, err
			case err != nil:
			case h.Status < 100 || h.Status > 999:
				err = fmt.Errorf("the answer has the status %d", h.Status)
			default:
				w.WriteHeader(h.Status)
				begun = true
			}
		}
		if err := errors.Join(err, frame.Respond(nil)); err != nil {
			return begun, err
		}
	}
	return begun, ctx.Err()
}
