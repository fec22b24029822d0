package api

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/controller/people"
	"github.com/nodemend/nodemend/internal/lib/secret"
	"github.com/nodemend/nodemend/internal/lib/text"
)

// This file finds out who has sent a request.

// headerProxySecret shows that a request comes from the login proxy. An address would not, since users share its machine.
const headerProxySecret = "Nodemend-Proxy-Secret"

// Login is who has sent a request.
type Login struct {
	// Name is empty for the shared token, and where no token is needed.
	Name string `json:"name,omitempty"`
	// Role is empty for a visitor of the open page.
	Role people.Role `json:"role,omitempty"`
}

// Proxy is a login proxy, whose word on who has sent a request is trusted.
type Proxy struct {
	Header  string
	Secrets secret.Source
	// Operators are the names that have that role, or "*" for all. Everyone else is a reader.
	Operators []string
}

type loginKey struct{}

func withLogin(r *http.Request, login Login) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), loginKey{}, login))
}

func loginOf(r *http.Request) Login {
	login, _ := r.Context().Value(loginKey{}).(Login)
	return login
}

// nameOf gives the login's own name, or for the shared token the one that the caller claims.
func nameOf(r *http.Request, claimed string) (name string, ownLogin bool) {
	if name := loginOf(r).Name; name != "" {
		return name, true
	}
	return claimed, false
}

func unauthorized(format string, args ...any) problem {
	return problem{fmt.Sprintf(format, args...), http.StatusUnauthorized}
}

var errUnknownToken = unauthorized("this token is not known here; ask for one from nodemend token add")

func bearerOf(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

func isAmong(given string, accepted []string) bool {
	return slices.ContainsFunc(accepted, func(token string) bool { return secret.Equal(given, token) })
}

// unreadable answers 503, which Alertmanager retries at once. It would give up after a 401.
func (o Options) unreadable(key string, err error) problem {
	o.Log.Error().Err(err).Msgf("%s cannot be read, so its routes answer 503", key)
	return problem{fmt.Sprintf("nodemend cannot read %s; its log says why", key), http.StatusServiceUnavailable}
}

func (o Options) logInWebhook(_ http.ResponseWriter, r *http.Request) (Login, error) {
	const key = "auth.webhook_token_file"
	if o.WebhookTokens == nil {
		return Login{}, nil
	}
	switch accepted, err := o.WebhookTokens(); {
	case err != nil:
		return Login{}, o.unreadable(key, err)
	case !isAmong(bearerOf(r), accepted):
		return Login{}, unauthorized("this route needs the bearer token in %s", key)
	}
	return Login{}, nil
}

const operatorKey = "auth.operator_token_file"

// logIn names a person beside the error, if it is their token that has been revoked or suspended.
func (o Options) logIn(w http.ResponseWriter, r *http.Request) (Login, error) {
	switch {
	case o.OperatorTokens == nil:
		return Login{Role: people.Operator}, nil
	case o.Proxy != nil && r.Header.Get(headerProxySecret) != "":
		return o.logInByProxy(r)
	}
	token := bearerOf(r)
	id, personal := people.Split(token)
	if scheme, credentials, _ := strings.Cut(r.Header.Get("Authorization"), " "); scheme == proofScheme {
		token, id, personal = o.sessions.open(w, r, credentials)
	}
	if id != "" {
		return o.logInByToken(r.Context(), id, personal)
	}
	switch accepted, err := o.OperatorTokens(); {
	case err != nil:
		return Login{}, o.unreadable(operatorKey, err)
	case !isAmong(token, accepted):
		return Login{}, unauthorized("this route needs a bearer token: your own, or the one in %s", operatorKey)
	}
	return Login{Role: people.Operator}, nil
}

// logInToOpenPage lets in a visitor who claims to be nobody.
func (o Options) logInToOpenPage(w http.ResponseWriter, r *http.Request) (Login, error) {
	if o.OperatorTokens != nil && r.Header.Get(headerProxySecret) == "" && bearerOf(r) == "" {
		return Login{}, nil
	}
	return o.logIn(w, r)
}

func (o Options) logInByToken(ctx context.Context, id, personal string) (Login, error) {
	token, err := o.FindToken(ctx, id)
	switch {
	case err != nil:
		return Login{}, o.unreadable("the stored tokens", err)
	case !secret.Equal(people.Hash(personal), token.Hash):
		return Login{}, errUnknownToken
	case token.Revoked():
		return Login{Name: token.Name}, unauthorized("the token of %s was revoked at %s", token.Name, text.Time(token.RevokedAt))
	case token.Suspended:
		return Login{Name: token.Name}, unauthorized("the token of %s is suspended, since the store was restored from a backup; whoever has the shared token can run: nodemend token resume %[1]s", token.Name)
	}
	return Login{token.Name, token.Role}, nil
}

func (o Options) logInByProxy(r *http.Request) (Login, error) {
	const key = "auth.proxy.secret_file"
	accepted, err := o.Proxy.Secrets()
	names := r.Header.Values(o.Proxy.Header)
	switch {
	case err != nil:
		return Login{}, o.unreadable(key, err)
	case !isAmong(r.Header.Get(headerProxySecret), accepted):
		return Login{}, unauthorized("the header %s is not the secret in %s", headerProxySecret, key)
	case len(names) != 1 || names[0] == "" || names[0] != text.Line(names[0], 80):
		return Login{}, unauthorized("the proxy must give one name, of up to 80 bytes, in the header %s", o.Proxy.Header)
	}
	login := Login{names[0], people.Reader}
	if slices.ContainsFunc(o.Proxy.Operators, func(name string) bool { return name == "*" || strings.EqualFold(name, login.Name) }) {
		login.Role = people.Operator
	}
	return login, nil
}
