package api

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/controller/view"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/lib/secret"
)

const (
	// maxTries is for a request that reaches another replica than the one that gave the proof.
	maxTries        = 12
	maxRefusalBytes = 1 << 20
)

// ErrNoAnswer means that no answer began, so that nothing of a download has been written.
var ErrNoAnswer = errors.New("no answer from nodemend")

// Client talks to a running nodemend.
type Client struct {
	scheme, address string
	token           func() (string, error)
	transport       *http.Transport
	timeout         time.Duration
	// checks keeps those that the server would not run yet waiting here, however many nodes are asked at once.
	checks *semaphore.Weighted
}

// NewClient takes the address that the server listens on, and the operator's token.
func NewClient(listen, token string) *Client {
	if host, port, err := net.SplitHostPort(listen); err == nil && (host == "" || net.ParseIP(host).IsUnspecified()) {
		listen = net.JoinHostPort("127.0.0.1", port)
	}
	return &Client{
		scheme:    "http",
		address:   listen,
		token:     func() (string, error) { return token, nil },
		transport: &http.Transport{MaxIdleConnsPerHost: maxChecksAtOnce}, // its own, so that the token never goes to a proxy
		timeout:   slotTimeout + requestTimeout + 5*time.Second,
		checks:    semaphore.NewWeighted(maxChecksAtOnce),
	}
}

// TokenFileVariable names the file of a person's own token.
const TokenFileVariable = "NODEMEND_TOKEN_FILE"

// TokenOf is the token that the commands use: the person's own, or else the shared one.
func TokenOf(c *config.Config) config.Secret {
	if file := os.Getenv(TokenFileVariable); file != "" {
		return config.SecretAt(file, TokenFileVariable)
	}
	return c.OperatorToken
}

// ClientOf talks to the server of a configuration, and follows a change of its token or certificate.
func ClientOf(c *config.Config) (*Client, error) {
	client := NewClient(c.Listen, "")
	client.token = TokenOf(c).First
	if _, err := client.token(); err != nil || !c.TLS.On() {
		return client, err
	}
	trust := func() (*tls.Config, error) {
		if c.TLS.CAFile != "" {
			return secret.TrustCAs(c.TLS.CAFile)
		}
		return secret.TrustOnly(c.TLS.CertFile)
	}
	client.scheme = "https"
	// prometheus/common/config cannot pin a certificate whose names may change when it is renewed.
	client.transport.DialTLSContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		trusted, err := trust()
		if err != nil {
			return nil, err
		}
		return (&tls.Dialer{Config: trusted}).DialContext(ctx, network, address)
	}
	_, err := trust()
	return client, err
}

// Status reads the state of nodemend as a whole.
func (c *Client) Status(ctx context.Context) (view.Status, error) {
	return request[view.Status](ctx, c, http.MethodGet, "/api/v1/status", nil)
}

// Explain reads an incident by its id, or a node's latest.
func (c *Client) Explain(ctx context.Context, name string) (view.Account, error) {
	return request[view.Account](ctx, c, http.MethodGet, "/api/v1/incidents/"+url.PathEscape(name), nil)
}

// Order sends an operator's request.
func (c *Client) Order(ctx context.Context, order core.Order) (core.Reply, error) {
	return post[core.Reply](ctx, c, "/api/v1/"+order.Verb, order)
}

// withTimeout gives a copy that waits so long for an answer.
func (c *Client) withTimeout(timeout time.Duration) *Client {
	patient := *c
	patient.timeout = timeout
	return &patient
}

func post[Reply, Body any](ctx context.Context, c *Client, path string, value Body) (reply Reply, _ error) {
	body, err := json.Marshal(value)
	if err != nil {
		return reply, err
	}
	return request[Reply](ctx, c, http.MethodPost, path, body)
}

func request[T any](ctx context.Context, c *Client, method, path string, body []byte) (T, error) {
	var result T
	resp, err := c.send(ctx, c.timeout, method, path, body)
	if err != nil {
		return result, err
	}
	defer resp.Body.Close()
	if err := json.NewDecoder(resp.Body).Decode(&result); err != nil {
		return result, fmt.Errorf("the answer from %s cannot be read: %w", c.address, err)
	}
	return result, nil
}

// send returns only an answer of 200.
func (c *Client) send(ctx context.Context, timeout time.Duration, method, path string, body []byte) (*http.Response, error) {
	var credentials string
	for try := 1; ; try++ {
		req, err := c.newRequest(ctx, method, path, body)
		if err != nil {
			return nil, err
		}
		if try == 1 || try == maxTries/2 { // the second time, in case the first replica has restarted
			if credentials, err = c.credentials(req, body); err != nil {
				return nil, err
			}
		}
		if credentials != "" {
			req.Header.Set("Authorization", credentials)
		}
		resp, err := c.do(req, timeout)
		if err != nil || resp.StatusCode == http.StatusOK {
			return resp, err
		}
		refusal := c.refusalIn(resp)
		resp.Body.Close()
		if resp.Header.Get(headerNoSession) == "" || try == maxTries {
			return nil, refusal
		}
	}
}

// credentials has the token itself only over TLS, where the certificate has shown who listens.
func (c *Client) credentials(req *http.Request, body []byte) (string, error) {
	switch token, err := c.token(); {
	case err != nil || token == "":
		return "", err
	case c.scheme == "https":
		return "Bearer " + token, nil
	default:
		return c.sign(req.Context(), token, req, body)
	}
}

func (c *Client) newRequest(ctx context.Context, method, path string, body []byte) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.scheme+"://"+c.address+path, bytes.NewReader(body))
	if err == nil {
		req.Header.Set("Content-Type", "application/json")
	}
	return req, err
}

func (c *Client) do(req *http.Request, timeout time.Duration) (*http.Response, error) {
	// A redirect could lead the token to another port, or out of TLS.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	resp, err := (&http.Client{Transport: c.transport, Timeout: timeout, CheckRedirect: stay}).Do(req)
	if err != nil {
		return nil, fmt.Errorf("%w at %s; is nodemend serve running with this configuration? (%w)", ErrNoAnswer, c.address, errors.Unwrap(err))
	}
	return resp, nil
}

func (c *Client) refusalIn(resp *http.Response) problem {
	refusal := problem{Message: fmt.Sprintf("%s answered %s; is it nodemend, of this release and with the same tls?", c.address, resp.Status)}
	_ = json.NewDecoder(io.LimitReader(resp.Body, maxRefusalBytes)).Decode(&refusal) // the message above stands if this is not ours
	return refusal
}
