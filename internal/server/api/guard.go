package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/klauspost/compress/gzhttp"
	"golang.org/x/sync/semaphore"

	"github.com/nodemend/nodemend/internal/controller/people"
	"github.com/nodemend/nodemend/internal/lib/throttle"
)

// maxInProgress limits the concurrent requests of each kind of caller. The webhook has its own limit, in bytes.
const maxInProgress = 32

// maxAskingNodes limits those that wait for a node. It is room for several people's checks at once.
const maxAskingNodes = 4 * maxChecksAtOnce

// Orders larger than largeOrder run one at a time, since they need far more memory than their size.
const largeOrder = 64 << 10

var errTooManyFailures = problem{"too many logins from this address have failed; check the token, and try again in a minute", http.StatusTooManyRequests}

// guards keeps the kinds of callers apart, so that neither a flood of the open routes nor nodes that hang hold up an order.
type guards struct {
	Options
	open, page, reader, operator, nodes, large *semaphore.Weighted

	// The webhook's failures are counted apart, since Alertmanager may share its address with people.
	failures, webhookFailures *throttle.Logins
	denials                   *denials
}

func newGuards(o Options) guards {
	slots := func() *semaphore.Weighted { return semaphore.NewWeighted(maxInProgress) }
	return guards{
		Options: o, open: slots(), page: slots(), reader: slots(), operator: slots(),
		nodes: semaphore.NewWeighted(maxAskingNodes), large: semaphore.NewWeighted(1),
		failures: throttle.NewLogins(), webhookFailures: throttle.NewLogins(), denials: &denials{Options: o},
	}
}

func (g guards) guard(r route) http.Handler {
	who, next := r.access, r.handler
	switch who {
	case forAnyone:
		return next
	case forProof:
		return g.countAsGuess(next)
	case forWebhook:
		g.failures = g.webhookFailures
		return g.admit(who, g.logInWebhook, next)
	case forPage:
		next = limited(g.page, gzhttp.GzipHandler(noStore(next)))
		if g.OpenPage {
			return g.admit(who, g.logInToOpenPage, next)
		}
		return g.admit(who, g.logIn, next)
	case forReader:
		return g.admit(who, g.logIn, limited(g.reader, next))
	case forOperatorWithToken, forSharedToken:
		if g.OperatorTokens == nil {
			return refuse(http.StatusForbidden, "this route needs "+operatorKey+" to be set")
		}
	case forOperator:
	}
	slots := g.operator
	if r.asksNode {
		slots = g.nodes
	}
	small, large := limited(slots, next), limited(g.large, next)
	return g.admit(who, g.logIn, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength < 0 || r.ContentLength > largeOrder {
			large.ServeHTTP(w, r)
		} else {
			small.ServeHTTP(w, r)
		}
	}))
}

// countAsGuess counts each request as a failed login, since only the caller learns whether its token was right.
func (g guards) countAsGuess(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		from := throttle.Host(r.RemoteAddr)
		if g.failures.ShutOut(from) {
			writeJSON(w, errTooManyFailures.status, errTooManyFailures)
			return
		}
		g.failures.Fail(from)
		next.ServeHTTP(w, r)
	})
}

// admit passes on the request with its login, if that may use the route.
func (g guards) admit(who access, logIn func(http.ResponseWriter, *http.Request) (Login, error), next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		from := throttle.Host(r.RemoteAddr)
		login, err := Login{}, error(errTooManyFailures)
		if !g.failures.ShutOut(from) {
			login, err = logIn(w, r)
		}
		if err == nil {
			err = who.objectionTo(login)
		}
		if err == nil {
			if login.Role != "" || who == forWebhook {
				g.failures.Succeed(from)
				markAuthenticated(r)
			}
			next.ServeHTTP(w, withLogin(r, login))
			return
		}
		refusal, _ := errors.AsType[problem](err)
		if login.Name != "" {
			g.denials.note(r, login.Name, refusal)
		}
		if refusal.status == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", "Bearer")
			if w.Header().Get(headerNoSession) == "" && g.failures.Fail(from) {
				refusal = errTooManyFailures
			}
		}
		if refusal == errTooManyFailures {
			w.Header().Set("Retry-After", "60")
		}
		w.Header().Set("Connection", "close") // or the server would first read the body
		writeJSON(w, refusal.status, refusal)
	})
}

func (who access) objectionTo(login Login) error {
	switch {
	case who == forSharedToken && login.Name != "":
		// An operator who could add a token could be their own second person.
		return problem{"only the shared token, in " + operatorKey + ", may add, revoke and resume tokens", http.StatusForbidden}
	case (who == forOperator || who == forOperatorWithToken) && login.Role != people.Operator:
		return problem{login.Name + " is a reader, and this needs an operator", http.StatusForbidden}
	}
	return nil
}

// limited makes a request wait for a free slot.
func limited(slots *semaphore.Weighted, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), slotTimeout)
		defer cancel()
		if slots.Acquire(ctx, 1) != nil {
			w.Header().Set("Connection", "close")
			writeJSON(w, http.StatusServiceUnavailable, problem{Message: "too many such requests are in progress; try again"})
			return
		}
		defer slots.Release(1)
		next.ServeHTTP(w, r)
	})
}
