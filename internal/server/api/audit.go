package api

import (
	"bytes"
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

const (
	auditPath = "/api/v1/audit"
	// denialPath is how a standby has a denial entered in the audit. Nobody else can reach it.
	denialPath = "/denial"
	// denialsEvery keeps one person's repeated tries from pushing the orders out of the audit.
	denialsEvery = time.Minute
)

type auditList struct {
	Orders []people.Entry `json:"orders"`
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

// Audit reads the orders of a period, whose ends are as [report.ParsePeriod] takes them.
func (c *Client) Audit(ctx context.Context, by, since, until string) ([]people.Entry, error) {
	query := url.Values{"by": {by}, "since": {since}, "until": {until}}
	list, err := request[auditList](ctx, c, http.MethodGet, auditPath+"?"+query.Encode(), nil)
	return list.Orders, err
}

// denials enters in the audit who was refused for their role, or for a token that is revoked.
type denials struct {
	Options
	// last has the time of the latest entry, by person and HTTP method.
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
	return d.Forward(discardedResponse{}, request)
}

func (o Options) takeDenial(r *http.Request) (entry people.Entry, _ error) {
	if err := json.NewDecoder(r.Body).Decode(&entry); err != nil {
		return entry, badRequest("%v", err)
	}
	return entry, o.Controller.Note(r.Context(), entry)
}

// discardedResponse takes an answer that nobody waits for.
type discardedResponse struct{}

func (discardedResponse) Header() http.Header            { return http.Header{} }
func (discardedResponse) WriteHeader(int)                {}
func (discardedResponse) Write(data []byte) (int, error) { return len(data), nil }
