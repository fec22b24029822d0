package crusoe

import (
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

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/lease"
	"github.com/nodemend/nodemend/internal/lib/secret"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/step/provider"
)

const (
	requestTimeout = 25 * time.Second
	maxReply       = 16 << 20
)

// client is safe for concurrent use.
type client struct {
	settings
	http *http.Client
}

// newClient follows no redirect, and keeps no connection: a stale one would leave the outcome of a request unknown.
func newClient(s settings) (*client, error) {
	h, err := config.NewClientFromConfig(config.HTTPClientConfig{
		ProxyConfig: config.ProxyConfig{ProxyFromEnvironment: true}, TLSConfig: config.TLSConfig{CAFile: s.caFile},
	}, name, config.WithKeepAlivesDisabled())
	if err != nil {
		return nil, err
	}
	h.Transport, h.Timeout = lease.Guard(h.Transport), requestTimeout
	return &client{s, h}, nil
}

// request is one call of the API. Its path follows the project's.
type request struct {
	method, path string
	query        url.Values
	body         string
	// action is what it does, for messages.
	action string
}

// visit is one call of a step. It collects its requests for the timeline.
type visit struct {
	*client
	evidence []bus.Evidence
}

// failure is a request that did not succeed.
type failure struct {
	error
	// inDoubt is set if Crusoe may have carried the request out all the same.
	inDoubt bool
}

func (f failure) Unwrap() error { return f.error }

func call[T any](ctx context.Context, v *visit, r request) (T, error) {
	var reply T
	body, err := v.send(ctx, r)
	if err == nil {
		if err = json.Unmarshal(body, &reply); err != nil {
			err = failure{error: fmt.Errorf("the reply of Crusoe cannot be read: %w", err), inDoubt: true}
		}
	}
	shown := bus.Evidence{Command: strings.Join(strings.Fields(r.method+" "+r.path+text.Suffix("?", r.query.Encode())+" "+r.body), " "), Output: "200 OK"}
	if err != nil {
		shown.Exit, shown.Output = 1, err.Error()
	}
	v.evidence = append(v.evidence, shown)
	return reply, err
}

func (c *client) send(ctx context.Context, r request) ([]byte, error) {
	key, err := readKey(c.secretFile)
	if err != nil {
		return nil, err
	}
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	address := c.endpoint + "/projects/" + c.project + r.path + text.Suffix("?", r.query.Encode())
	req, err := http.NewRequestWithContext(ctx, r.method, address, strings.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	sign(req, c.keyID, key, time.Now())
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, failure{error: fmt.Errorf("no answer from Crusoe: %w", secret.WithoutURL(err)), inDoubt: connected.Load()}
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxReply)) // one that is cut short fails to decode
	if resp.StatusCode/100 != 2 {
		return nil, c.explain(r, resp.StatusCode, secret.Hide(string(body), req))
	}
	return body, nil
}

// explain gives a [step.AdvisedError] for an answer that waiting will not change.
func (c *client) explain(r request, status int, body string) failure {
	var reply struct{ Message string }
	_ = json.Unmarshal([]byte(body), &reply) // a gateway's error may be no JSON
	answer := fmt.Sprintf("%d %s", status, cmp.Or(text.Line(reply.Message, 200), http.StatusText(status)))
	fix := "correct what Crusoe names, or do it by hand"
	switch {
	case status >= http.StatusInternalServerError, status == http.StatusRequestTimeout, status == http.StatusTooManyRequests:
		return failure{fmt.Errorf("for now Crusoe cannot %s (%s)", r.action, answer), status != http.StatusTooManyRequests}
	case status == http.StatusUnauthorized:
		fix = "check crusoe.access_key_id, crusoe.secret_key_file, that the key has not expired, and this machine's clock"
	case status == http.StatusForbidden && r.method == http.MethodGet:
		fix = "give the key's user the right to read the project " + c.project
	case status == http.StatusForbidden:
		fix = "give the key's user the right to edit the project " + c.project
	case status == http.StatusNotFound && strings.HasPrefix(r.path, "/kubernetes"):
		fix = "check that crusoe.cluster is the id of the VM's Kubernetes cluster, and that it has AutoClusters"
	case status == http.StatusNotFound, status < http.StatusBadRequest:
		fix = "check crusoe.project and crusoe.endpoint"
	}
	return failure{error: step.AdvisedError{Problem: fmt.Sprintf("Crusoe refused to %s (%s)", r.action, answer), Fix: fix}}
}

func inDoubt(err error) bool {
	f, _ := errors.AsType[failure](err)
	return f.inDoubt
}

// failed is the result of a step that has ended in err.
func failed(err error, progress step.Progress) step.Result {
	return provider.Failed(err, name, progress)
}

// withEvidence adds the visit's requests to a result.
func (v *visit) withEvidence(result step.Result) step.Result {
	result.Evidence = v.evidence
	return result
}
