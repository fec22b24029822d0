package feed

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/config"

	"github.com/nodemend/nodemend/internal/lib/httpurl"
	"github.com/nodemend/nodemend/internal/lib/secret"
	"github.com/nodemend/nodemend/internal/lib/text"
)

const (
	postTimeout  = 10 * time.Second
	idleTimeout  = 90 * time.Second
	maxComplaint = 200
)

// Webhook posts to a URL that is itself the secret, so its errors name only the host.
type Webhook struct {
	readURL func() (string, error)
	client  *http.Client
}

// NewWebhook contacts nothing. The URL is read anew for each message, so that it can be changed.
func NewWebhook(readURL func() (string, error)) (*Webhook, error) {
	// A redirect would turn a POST into a GET that delivers nothing.
	settings := config.HTTPClientConfig{FollowRedirects: false, EnableHTTP2: true, ProxyConfig: config.ProxyConfig{ProxyFromEnvironment: true}}
	client, err := config.NewClientFromConfig(settings, "feed", config.WithIdleConnTimeout(idleTimeout))
	if err != nil {
		return nil, err
	}
	client.Timeout = postTimeout
	w := &Webhook{readURL: readURL, client: client}
	_, err = w.url()
	return w, err
}

func (w *Webhook) url() (*url.URL, error) {
	raw, err := w.readURL()
	if err != nil {
		return nil, err
	}
	parsed, ok := httpurl.Parse(raw)
	if !ok {
		return nil, errors.New("the webhook's URL must be like https://host/path")
	}
	return parsed, nil
}

// Dial connects to the webhook's host, or to the proxy on the way there, and sends nothing.
func (w *Webhook) Dial(ctx context.Context) (host string, _ error) {
	target, err := w.url()
	if err != nil {
		return "", err
	}
	if proxy, _ := http.ProxyFromEnvironment(&http.Request{URL: target}); proxy != nil {
		target = proxy
	}
	port := cmp.Or(target.Port(), map[string]string{"http": "80", "https": "443"}[target.Scheme], "1080") // the last is a SOCKS proxy's
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(target.Hostname(), port))
	if err != nil {
		return "", err
	}
	return target.Host, conn.Close()
}

// refusal is an answer other than 2xx.
type refusal struct {
	words      string
	status     int
	retryAfter time.Duration
}

func (r refusal) Error() string { return r.words }

// ofTheContent reports whether another message might have been taken.
func (r refusal) ofTheContent() bool {
	return r.status == http.StatusBadRequest || r.status == http.StatusRequestEntityTooLarge || r.status == http.StatusUnprocessableEntity
}

// Post sends one message.
func (w *Webhook) Post(ctx context.Context, body []byte) error {
	target, err := w.url()
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, target.String(), bytes.NewReader(body))
	if err != nil {
		return errors.New(withoutSecrets(err.Error(), target))
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := w.client.Do(req)
	if err != nil {
		return fmt.Errorf("%s: %s", target.Host, withoutSecrets(secret.WithoutURL(err).Error(), target))
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 == 2 {
		return nil
	}
	said, _ := io.ReadAll(io.LimitReader(resp.Body, 16<<10)) // the status is enough
	seconds, _ := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 16)
	return refusal{
		words:  text.Line(fmt.Sprintf("%s answered %d %s", target.Host, resp.StatusCode, withoutSecrets(string(said), target)), maxComplaint),
		status: resp.StatusCode, retryAfter: time.Duration(seconds) * time.Second,
	}
}

// withoutSecrets is for servers whose error page quotes the request.
func withoutSecrets(s string, target *url.URL) string {
	const shortest = 6
	password, _ := target.User.Password()
	query, _ := url.QueryUnescape(target.RawQuery)
	all := strings.Join([]string{target.EscapedPath(), target.RawQuery, target.Path, query, password}, "/")
	for _, part := range strings.FieldsFunc(all, func(r rune) bool { return strings.ContainsRune("/&=", r) }) {
		if len(part) >= shortest {
			s = strings.ReplaceAll(s, part, "xxx")
		}
	}
	return s
}
