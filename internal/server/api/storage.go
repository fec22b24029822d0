package api

import (
	"context"
	"encoding/json"
	"net/http"
	"sync"

	"github.com/nodemend/nodemend/responders/storage"
)

const verifyPath = "/api/v1/storage/verify"

// Verifier runs storage verify.
type Verifier func(context.Context, storage.VerifyOptions) (storage.Report, error)

// oneAtATime is the route of storage verify, which may take minutes. It writes files and starts jobs in any mode.
func (run Verifier) oneAtATime() func(*http.Request) (storage.Report, error) {
	var running sync.Mutex
	return func(r *http.Request) (storage.Report, error) {
		var o storage.VerifyOptions
		decoder := json.NewDecoder(r.Body)
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&o); err != nil {
			return storage.Report{}, badRequest("the body is not the JSON of storage verify's options: %v", err)
		}
		if !running.TryLock() {
			return storage.Report{}, problem{"another storage verify is running", http.StatusConflict}
		}
		defer running.Unlock()
		report, err := run(r.Context(), o)
		if err != nil {
			err = badRequest("%v", err)
		}
		return report, err
	}
}

// VerifyStorage has the server run storage verify.
func (c *Client) VerifyStorage(ctx context.Context, o storage.VerifyOptions) (storage.Report, error) {
	return post[storage.Report](ctx, c.withTimeout(o.Timeout+storage.CleanUpLimit+requestTimeout), verifyPath, o)
}
