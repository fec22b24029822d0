// Package notify posts alerts to Alertmanager, and reads its alerts and silences.
package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/common/config"

	"github.com/nodemend/nodemend/internal/lib/httpurl"
	"github.com/nodemend/nodemend/internal/lib/secret"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

const (
	alertsPath = "/api/v2/alerts"
	// timeout is short, since a Send lasts as long as its slowest Alertmanager.
	timeout        = 3 * time.Second
	idleTimeout    = 90 * time.Second
	maxErrorLength = 300
	// Skew up to ignoredSkew is not corrected. It is well above the error of reading a clock from a Date header.
	ignoredSkew = 30 * time.Second
)

// Settings configures a [Client].
type Settings struct {
	// URLs are those of every member of the cluster, such as http://alerts-1:9093. A user and a
	// password in one are sent as basic authentication, unless there is a Token.
	URLs []string
	// Token, if set, gives the bearer token. It is called for each request, so the token may be rotated.
	Token func() (string, error)
}

// Alert is identified by its labels. It is resolved once EndsAt has passed.
type Alert struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations,omitempty"`
	StartsAt    time.Time         `json:"startsAt,omitzero"`
	EndsAt      time.Time         `json:"endsAt,omitzero"`
	// URL is the link that Alertmanager's own templates show as the source.
	URL string `json:"generatorURL,omitempty"`
}

// Client is safe for concurrent use.
type Client struct {
	endpoints []*url.URL
	token     func() (string, error)
	http      *http.Client
	// skew is how far Alertmanager's clock is ahead of this one, as of its latest answer.
	skew atomic.Int64
}

// New returns a Client. It contacts nothing.
func New(s Settings) (*Client, error) {
	if len(s.URLs) == 0 {
		return nil, errors.New("no Alertmanager is named")
	}
	// A redirect would turn a POST into a GET that delivers nothing.
	settings := config.HTTPClientConfig{FollowRedirects: false, EnableHTTP2: true, ProxyConfig: config.ProxyConfig{ProxyFromEnvironment: true}}
	client, err := config.NewClientFromConfig(settings, "alertmanager", config.WithIdleConnTimeout(idleTimeout))
	if err != nil {
		return nil, err
	}
	client.Timeout = timeout
	c := &Client{token: s.Token, http: client}
	for i, raw := range s.URLs {
		base, ok := httpurl.Parse(raw)
		// An @ after the host means that a password has an unescaped / ? or #.
		if !ok || strings.Contains(base.Path+base.RawQuery+base.Fragment, "@") {
			return nil, fmt.Errorf("the URL of Alertmanager %d is not of the form http://HOST:9093; percent-encode any password in it", i+1)
		}
		base.Path, base.RawPath = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), alertsPath)+alertsPath, ""
		c.endpoints = append(c.endpoints, base)
	}
	return c, nil
}

// Send posts the alerts to every Alertmanager at once. Its error names each that did not take them.
// It is safe to repeat. Times are corrected for clock skew, or an alert could arrive already resolved.
func (c *Client) Send(ctx context.Context, alerts []Alert) error {
	assumed := time.Duration(c.skew.Load())
	err := c.send(ctx, alerts, assumed)
	if found := time.Duration(c.skew.Load()); (found - assumed).Abs() > ignoredSkew {
		return c.send(ctx, alerts, found)
	}
	return err
}

func (c *Client) send(ctx context.Context, alerts []Alert, skew time.Duration) error {
	corrected := append([]Alert{}, alerts...)
	for i := range corrected {
		for _, at := range []*time.Time{&corrected[i].StartsAt, &corrected[i].EndsAt} {
			if !at.IsZero() && skew.Abs() > ignoredSkew {
				*at = at.Add(skew)
			}
		}
	}
	body, err := json.Marshal(corrected)
	if err != nil {
		return err
	}
	return errors.Join(c.callAll(ctx, http.MethodPost, "alerts", body, func(int, io.Reader) error { return nil })...)
}

// callAll sends a request for a resource of /api/v2 to every member at once, and gives read each good answer.
// It returns an error, or nil, for each member.
func (c *Client) callAll(ctx context.Context, method, resource string, body []byte, read func(member int, answer io.Reader) error) []error {
	failures := make([]error, len(c.endpoints))
	var calls sync.WaitGroup
	for i, endpoint := range c.endpoints {
		at := *endpoint
		at.Path = strings.TrimSuffix(at.Path, "alerts") + resource
		calls.Go(func() {
			defer step.Contain(&failures[i])
			if err := c.call(ctx, method, &at, body, func(answer io.Reader) error { return read(i, answer) }); err != nil {
				failures[i] = fmt.Errorf("%s://%s%s: %w", at.Scheme, at.Host, at.Path, err)
			}
		})
	}
	calls.Wait()
	return failures
}

func (c *Client) call(ctx context.Context, method string, at *url.URL, body []byte, read func(io.Reader) error) error {
	req, err := http.NewRequestWithContext(ctx, method, at.String(), bytes.NewReader(body))
	if err != nil {
		return secret.WithoutURL(err)
	}
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if err := secret.SetBearer(req, c.token); err != nil {
		return err
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return secret.WithoutURL(err)
	}
	defer resp.Body.Close()
	if date, err := http.ParseTime(resp.Header.Get("Date")); err == nil {
		c.skew.Store(int64(time.Until(date)))
	}
	if resp.StatusCode/100 == 2 {
		return read(resp.Body)
	}
	answer, _ := io.ReadAll(io.LimitReader(resp.Body, 16<<10)) // more than is shown, so that no secret is cut in two
	return errors.New(text.Line("it answered "+resp.Status+" "+secret.Hide(string(answer), req), maxErrorLength))
}
