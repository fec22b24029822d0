package providers

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
)

// Garbler gives an HTTP fake the Garble of a [Subject]. The zero value changes nothing.
type Garbler struct {
	change atomic.Pointer[func(body []byte) []byte]
}

// Garble has the body of each later answer go through change.
func (g *Garbler) Garble(change func(body []byte) []byte) { g.change.Store(&change) }

// Wrap goes around the fake's whole handler.
func (g *Garbler) Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		change := g.change.Load()
		if change == nil {
			next.ServeHTTP(w, r)
			return
		}
		answer := httptest.NewRecorder()
		next.ServeHTTP(answer, r)
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = w.Write((*change)(answer.Body.Bytes())) // the client may have gone
	})
}
