// Package api is nodemend's HTTP interface, and the client that the CLI uses for it.
package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"github.com/rs/zerolog"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/controller"
	"github.com/nodemend/nodemend/internal/controller/people"
	"github.com/nodemend/nodemend/internal/controller/view"
	"github.com/nodemend/nodemend/internal/lib/secret"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/server/web"
	"github.com/nodemend/nodemend/internal/step"
)

const (
	maxOrderBytes  = 1 << 20
	requestTimeout = 20 * time.Second
	// forwardWriteTimeout outlasts an export, and any storage verify that a person waits for.
	forwardWriteTimeout = 2 * time.Hour
)

// Options holds what the routes lead to. Without tokens, their routes are open.
type Options struct {
	Controller    *controller.Controller
	Webhook       http.Handler
	Metrics       http.Handler
	Ready         func() error
	VerifyStorage Verifier
	Backup        Backuper
	PackBundle    Packer
	// Checks gives the live policy's checks.yaml, and Raise stores the events of nodemend check.
	Checks func() *step.Checks
	Raise  func(context.Context, []bus.Event) error
	// The tokens are asked for in each request.
	WebhookTokens, OperatorTokens secret.Source
	// FindToken gives the zero value for an unknown id. Proxy is nil unless there is one.
	FindToken func(ctx context.Context, id string) (people.Hashed, error)
	Proxy     *Proxy
	Log       zerolog.Logger
	// OpenPage lets the web page and what it reads be had with no token.
	OpenPage bool
	// Forward is set on a standby, in place of Controller. It answers the routes that need one.
	Forward func(http.ResponseWriter, *http.Request) error

	sessions *sessions
}

// Handler returns all of nodemend's routes.
func Handler(o Options) http.Handler {
	o.sessions = newSessions()
	mux, guards := http.NewServeMux(), newGuards(o)
	o.Metrics = limited(guards.open, o.Metrics)
	for _, r := range o.routes() {
		if o.Forward != nil && r.needsController() {
			r.handler = http.HandlerFunc(o.forward)
		}
		mux.Handle(r.pattern, guards.guard(r))
	}
	// The page holds no data, and needs no token.
	files := limited(guards.open, gzhttp.GzipHandler(web.Handler()))
	mux.Handle("GET /{$}", files)
	mux.Handle("GET /assets/", files)
	// Another site's page could otherwise post to loopback where no token is set, or ride on the login proxy's cookie.
	return http.NewCrossOriginProtection().Handler(mux)
}

// ForStandbys returns the routes that a standby forwards, once it has checked the token.
func ForStandbys(o Options) http.Handler {
	mux := http.NewServeMux()
	for _, r := range o.routes() {
		if r.needsController() {
			mux.Handle(r.pattern, r.handler)
		}
	}
	mux.Handle("POST "+denialPath, answer(o.takeDenial))
	all := http.NewServeMux()
	all.Handle("/", mux)
	all.Handle(anonymousPrefix+"/", o.acceptAnonymous(mux))
	return all
}

func (o Options) forward(w http.ResponseWriter, r *http.Request) {
	extendWriteDeadline(w, forwardWriteTimeout)
	if o.OperatorTokens == nil {
		r = markAnonymous(r)
	}
	if err := o.Forward(w, r); errors.Is(err, errTooLargeToRelay) {
		writeJSON(w, http.StatusRequestEntityTooLarge, problem{Message: err.Error()})
	} else if err != nil {
		writeJSON(w, http.StatusServiceUnavailable, problem{Message: err.Error()})
	}
}

// problem is the body of every refusal but the webhook's own.
type problem struct {
	Message string `json:"error"`
	status  int
}

func (p problem) Error() string { return p.Message }

func badRequest(format string, args ...any) error {
	return problem{fmt.Sprintf(format, args...), http.StatusBadRequest}
}

// notFound is for the name in the request's path.
func notFound(r *http.Request, err error) error {
	return problem{fmt.Sprintf("%.80q: %v", r.PathValue("name"), err), http.StatusNotFound}
}

func noSuchNode(node string) error { return problem{"Slurm has no node " + node, http.StatusNotFound} }

// parseStrictly refuses a query with any other parameter. A misspelt one would give the default period, and
// numbers that look right.
func parseStrictly(query string, known ...string) (url.Values, error) {
	values, err := url.ParseQuery(query)
	if err != nil {
		return nil, badRequest("the query cannot be read: %v", err)
	}
	for name := range values {
		if !slices.Contains(known, name) {
			last := len(known) - 1
			return nil, badRequest("there is no parameter %.40q; want %s or %s", name, strings.Join(known[:last], ", "), known[last])
		}
	}
	return values, nil
}

func refuse(status int, why string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, status, problem{Message: why}) })
}

// jsonHandler knows the type of its answer, for the OpenAPI file.
type jsonHandler struct {
	http.HandlerFunc
	responseType reflect.Type
}

func answer[T any](route func(*http.Request) (T, error)) jsonHandler {
	return answerSlowly(func(r *http.Request) (T, error) {
		ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
		defer cancel()
		return route(r.WithContext(ctx))
	})
}

// answerSlowly is for a route that keeps a deadline of its own.
func answerSlowly[T any](route func(*http.Request) (T, error)) jsonHandler {
	return jsonHandler{responseType: reflect.TypeFor[T](), HandlerFunc: func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxOrderBytes)
		body, err := route(r)
		if err != nil {
			writeError(w, err)
			return
		}
		writeJSON(w, http.StatusOK, body)
	}}
}

// writeError answers with the status of a problem, and with 503 for any other error.
func writeError(w http.ResponseWriter, err error) {
	refusal, _ := errors.AsType[problem](err)
	writeJSON(w, cmp.Or(refusal.status, http.StatusServiceUnavailable), problem{Message: err.Error()})
}

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	extendWriteDeadline(w, writeTimeout)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	// Nothing can be done about a caller that has gone.
	if page, large := any(body).(view.Page); large {
		_ = writePage(text.Escaping(w), page)
	} else {
		_ = json.NewEncoder(text.Escaping(w)).Encode(body)
	}
}
