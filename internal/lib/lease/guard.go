package lease

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
)

// ErrLapsed is given for a request that was not sent.
var ErrLapsed = errors.New("not sent, since this nodemend's lease has lapsed")

type heldKey struct{}

// Within lets [Guard] ask, for each request made with the context, whether the lease is held.
func Within(ctx context.Context, held func() bool) context.Context {
	return context.WithValue(ctx, heldKey{}, held)
}

// Lapsed reports whether the context has a lease, and that is not held now.
func Lapsed(ctx context.Context) bool {
	held, leased := ctx.Value(heldKey{}).(func() bool)
	return leased && !held()
}

// Guard refuses requests that change something once the lease has lapsed. It is for responders whose
// steps make several requests, between which a process may be frozen.
func Guard(next http.RoundTripper) http.RoundTripper { return guard{next} }

type guard struct{ next http.RoundTripper }

func (g guard) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method == http.MethodGet {
		return g.next.RoundTrip(r)
	}
	if Lapsed(r.Context()) {
		if r.Body != nil {
			r.Body.Close()
		}
		return nil, ErrLapsed
	}
	// Making a connection can take longer than a take-over.
	var closed atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
		closed.Store(!got.Reused && Lapsed(r.Context()))
		if closed.Load() {
			got.Conn.Close()
		}
	}}
	response, err := g.next.RoundTrip(r.WithContext(httptrace.WithClientTrace(r.Context(), trace)))
	if err != nil && closed.Load() {
		return nil, ErrLapsed
	}
	return response, err
}
