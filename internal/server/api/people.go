package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/nodemend/nodemend/internal/controller"
	"github.com/nodemend/nodemend/internal/controller/people"
	"github.com/nodemend/nodemend/internal/controller/report"
	"github.com/nodemend/nodemend/internal/core"
)

// This file has the routes of people's tokens, and of the audit.

const (
	tokensPath = "/api/v1/tokens"
	revokePath = "/api/v1/tokens/revoke"
	resumePath = "/api/v1/tokens/resume"
	auditPath  = "/api/v1/audit"
	// denialPath is how a standby has a denial entered in the audit. Nobody else can reach it.
	denialPath = "/denial"
	// denialsEvery keeps one person's repeated tries from pushing the orders out of the audit.
	denialsEvery = time.Minute
)

type tokenOrder struct {
	Name string      `json:"name"`
	Role people.Role `json:"role,omitempty"`
	By   string      `json:"by,omitempty"`
}

type newToken struct {
	Token string `json:"token"`
}

type tokenList struct {
	Tokens []people.Token `json:"tokens"`
}

type auditList struct {
	Orders []people.Entry `json:"orders"`
}

func (o Options) listTokens(*http.Request) (tokenList, error) {
	return tokenList{o.Controller.Tokens.List()}, nil
}

func (o Options) addToken(r *http.Request) (newToken, error) {
	var order tokenOrder
	err := json.NewDecoder(r.Body).Decode(&order)
	wanted := people.Token{Name: order.Name, Role: order.Role}
	if err := cmp.Or(err, wanted.Validate()); err != nil {
		return newToken{}, badRequest("%v", err)
	}
	token, err := o.Controller.AddToken(r.Context(), order.By, wanted)
	return newToken{token}, asConflict(err)
}

func (o Options) revokeToken(r *http.Request) (tokenList, error) {
	return o.changeToken(r, o.Controller.RevokeToken)
}

func (o Options) resumeToken(r *http.Request) (tokenList, error) {
	return o.changeToken(r, o.Controller.ResumeToken)
}

func (o Options) changeToken(r *http.Request, change func(ctx context.Context, by, name string) error) (tokenList, error) {
	var order tokenOrder
	if err := json.NewDecoder(r.Body).Decode(&order); err != nil {
		return tokenList{}, badRequest("%v", err)
	}
	err := change(r.Context(), order.By, order.Name)
	return tokenList{o.Controller.Tokens.List()}, asConflict(err)
}

func asConflict(err error) error {
	if errors.Is(err, controller.ErrTokenRefused) {
		return problem{err.Error(), http.StatusConflict}
	}
	return err
}

func (o Options) audit(r *http.Request) (auditList, error) {
	values := r.URL.Query()
	period, err := report.ParsePeriod(values.Get("since"), values.Get("until"), time.Now())
	if err != nil {
		return auditList{}, badRequest("%v", err)
	}
	orders, err := o.Controller.Audit.List(values.Get("by"), period.Since, period.Until)
	return auditList{orders}, err
}

// denials enters in the audit who was refused for their role, or for a token that is revoked.
type denials struct {
	Options
	// last is by person and kind of refusal.
	last sync.Map
}

func (d *denials) note(r *http.Request, name string, refusal problem) {
	if last, tried := d.last.Load([2]string{name, r.Method}); tried && time.Since(last.(time.Time)) < denialsEvery { //nolint:errcheck // nothing else is stored
		return
	}
	d.last.Store([2]string{name, r.Method}, time.Now())
	order := deniedOrder(r)
	order.By, order.OwnLogin = name, true
	entry := controller.AuditEntry(order, core.Reply{Refused: []string{refusal.Message}})
	ctx, cancel := context.WithTimeout(r.Context(), slotTimeout)
	defer cancel()
	if err := d.enter(ctx, entry); err != nil {
		d.Log.Warn().Err(err).Str("by", name).Msg("a refused request could not be entered in the audit")
	}
}

// deniedOrder is what the request asked for. It has only the verb if the body is large, or is no order.
func deniedOrder(r *http.Request) core.Order {
	if r.Method == http.MethodGet {
		return core.Order{Verb: "read"}
	}
	var order core.Order
	if err := json.NewDecoder(io.LimitReader(r.Body, largeOrder)).Decode(&order); err != nil {
		order = core.Order{}
	}
	order.Verb = strings.TrimPrefix(r.URL.Path, "/api/v1/")
	return order
}

func (d *denials) enter(ctx context.Context, entry people.Entry) error {
	if d.Forward == nil {
		return d.Controller.Note(ctx, entry)
	}
	body, marshalErr := json.Marshal(entry)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, denialPath, bytes.NewReader(body))
	if err := errors.Join(marshalErr, err); err != nil {
		return err
	}
	return d.Forward(unread{}, request)
}

func (o Options) takeDenial(r *http.Request) (entry people.Entry, _ error) {
	if err := json.NewDecoder(r.Body).Decode(&entry); err != nil {
		return entry, badRequest("%v", err)
	}
	return entry, o.Controller.Note(r.Context(), entry)
}

// unread takes an answer that nobody waits for.
type unread struct{}

func (unread) Header() http.Header            { return http.Header{} }
func (unread) WriteHeader(int)                {}
func (unread) Write(data []byte) (int, error) { return len(data), nil }

// Tokens lists people's tokens.
func (c *Client) Tokens(ctx context.Context) ([]people.Token, error) {
	list, err := request[tokenList](ctx, c, http.MethodGet, tokensPath, nil)
	return list.Tokens, err
}

// AddToken returns a new token.
func (c *Client) AddToken(ctx context.Context, by, name string, role people.Role) (string, error) {
	added, err := post[newToken](ctx, c, tokensPath, tokenOrder{name, role, by})
	return added.Token, err
}

// RevokeToken ends the token of that name.
func (c *Client) RevokeToken(ctx context.Context, by, name string) error {
	_, err := post[tokenList](ctx, c, revokePath, tokenOrder{Name: name, By: by})
	return err
}

// ResumeToken lets in the token of that name, which a restore has suspended.
func (c *Client) ResumeToken(ctx context.Context, by, name string) error {
	_, err := post[tokenList](ctx, c, resumePath, tokenOrder{Name: name, By: by})
	return err
}

// Audit reads the orders of a period, whose ends are as [report.ParsePeriod] takes them.
func (c *Client) Audit(ctx context.Context, by, since, until string) ([]people.Entry, error) {
	query := url.Values{"by": {by}, "since": {since}, "until": {until}}
	list, err := request[auditList](ctx, c, http.MethodGet, auditPath+"?"+query.Encode(), nil)
	return list.Orders, err
}
