package google

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/common/config"
	"golang.org/x/oauth2"

	"github.com/nodemend/nodemend/internal/lib/lease"
	"github.com/nodemend/nodemend/internal/lib/secret"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step/provider"
)

const (
	requestTimeout = 30 * time.Second
	maxReply       = 16 << 20
	// maxPages of 500 items bound a list.
	maxPages = 100
)

// The rights, as IAM names them.
const (
	mayGet            = "compute.instances.get"
	mayList           = "compute.instances.list"
	mayReport         = "compute.instances.update"
	mayReset          = "compute.instances.reset"
	mayStart          = "compute.instances.start"
	mayListOperations = "compute.zoneOperations.list"
)

var errNotFound = errors.New("not found")

type settings struct {
	credential, file  string
	project, endpoint string
	zones             []string
	poll              time.Duration
}

// compute is the provider for Compute Engine. It is safe for concurrent use.
type compute struct {
	settings
	client *http.Client
	tokens oauth2.TokenSource
	board  board
}

func (s settings) open() (provider.Provider, error) {
	// This follows no redirect. A stale connection would leave the outcome of a request unknown.
	client, err := config.NewClientFromConfig(config.HTTPClientConfig{ProxyConfig: config.ProxyConfig{ProxyFromEnvironment: true}},
		computeName, config.WithKeepAlivesDisabled())
	if err != nil {
		return provider.Provider{}, err
	}
	client.Transport, client.Timeout = lease.Guard(client.Transport), requestTimeout
	c := &compute{settings: s, client: client}
	if c.tokens, err = s.tokenSource(client); err != nil {
		return provider.Provider{}, err
	}
	return provider.Provider{
		Host: c.hostOf, Report: follower{c.look, computeName, s.poll}.run, Restart: c.reset, Notices: c.notices, Doctor: c.examine,
		Move: &provider.Move{Method: provider.MoveByAPI, Ask: c.report, Start: c.start},
	}, nil
}

// request is one call of the API. Its path follows the project's, and a body makes it a POST.
type request struct {
	path  string
	query url.Values
	body  json.RawMessage
	// right is what a refusal names.
	right string
}

func (r request) method() string {
	if r.body != nil {
		return http.MethodPost
	}
	return http.MethodGet
}

func call[T any](ctx context.Context, c *compute, r request) (T, error) {
	var reply T
	body, err := c.send(ctx, r)
	if err != nil {
		return reply, err
	}
	if err := json.Unmarshal(body, &reply); err != nil {
		return reply, fmt.Errorf("the reply of Compute Engine cannot be read: %w", err)
	}
	return reply, nil
}

func listAll[T any](ctx context.Context, c *compute, r request) ([]T, error) {
	type page struct {
		Items         []T
		NextPageToken string
	}
	var all []T
	for range maxPages {
		p, err := call[page](ctx, c, r)
		all = append(all, p.Items...)
		if err != nil || p.NextPageToken == "" {
			return all, err
		}
		r.query.Set("pageToken", p.NextPageToken)
	}
	return nil, refusal("check google.endpoint", "the list %s has over %d pages", r.path, maxPages)
}

func (c *compute) send(ctx context.Context, r request) ([]byte, error) {
	token, err := c.signIn(ctx)
	if err != nil {
		return nil, err
	}
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	address := fmt.Sprintf("%s/compute/v1/projects/%s/%s?%s", c.endpoint, c.project, r.path, r.query.Encode())
	req, err := http.NewRequestWithContext(ctx, r.method(), address, bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	token.SetAuthHeader(req)
	req.Header.Set("Content-Type", "application/json")
	resp, err := c.client.Do(req)
	switch {
	case err != nil && !connected.Load():
		return nil, fmt.Errorf("request %w: Compute Engine cannot be reached: %w", errNotTaken, secret.WithoutURL(err))
	case err != nil:
		return nil, fmt.Errorf("no answer from Compute Engine: %w", secret.WithoutURL(err))
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxReply))
	if resp.StatusCode != http.StatusOK {
		return nil, c.explain(r, resp.StatusCode, bytes.ReplaceAll(body, []byte(token.AccessToken), []byte("(token)")))
	}
	return body, err
}

// explain makes an error of an answer. Google says 403 both for a missing right and for a rate limit.
func (c *compute) explain(r request, status int, body []byte) error {
	var reply struct {
		Error struct {
			Message string
			Errors  []struct{ Reason string }
		}
	}
	_ = json.Unmarshal(body, &reply) // a gateway's error may be no JSON
	answer := fmt.Sprintf("%d %s", status, cmp.Or(text.Line(reply.Error.Message, 300), http.StatusText(status)))
	limited := status == http.StatusTooManyRequests
	for _, e := range reply.Error.Errors {
		limited = limited || strings.HasSuffix(strings.ToLower(e.Reason), "ratelimitexceeded") || e.Reason == "resourceNotReady"
	}
	fix := "correct what Google names, or do it by hand"
	switch {
	case limited:
		return fmt.Errorf("request %w: Compute Engine says %s", errNotTaken, answer)
	case status >= http.StatusInternalServerError, status == http.StatusRequestTimeout:
		return errors.New("an error in Compute Engine: " + answer)
	case status == http.StatusNotFound:
		return fmt.Errorf("%w: %w", errNotFound, refusal("check google.project and google.zones", "Compute Engine says %s", answer))
	case status == http.StatusUnauthorized:
		fix = "check google.credential"
	case status == http.StatusForbidden:
		fix = fmt.Sprintf("give nodemend's service account %s in the project %s", r.right, c.project)
	}
	return refusal(fix, "Compute Engine refused %s %s (%s)", r.method(), r.path, answer)
}
