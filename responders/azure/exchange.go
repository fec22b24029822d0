package azure

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/nodemend/nodemend/bus"
)

// exchange is one request about a report, and what came of it.
type exchange struct {
	method, url string
	sent        []byte
	// err is set if there is no reply.
	err    error
	status int
	// code and message are those of Azure's error.
	code, message string
	retryAfter    string
}

func (r *Responder) request(ctx context.Context, method string, f filing) exchange {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	x := exchange{method: method, url: fmt.Sprintf("%s/subscriptions/%s/providers/Microsoft.Impact/workloadImpacts/%s?api-version=%s",
		r.endpoint, url.PathEscape(f.Subscription), url.PathEscape(f.Name), url.QueryEscape(r.apiVersion))}
	req, err := runtime.NewRequest(ctx, method, x.url)
	if err == nil && method == http.MethodPut {
		if x.sent, err = json.Marshal(f.Report); err == nil {
			err = runtime.MarshalAsJSON(req, json.RawMessage(x.sent))
		}
	}
	if err != nil {
		x.err = err
		return x
	}
	resp, err := r.pipeline.Do(req)
	if err != nil {
		x.err = err
		return x
	}
	defer resp.Body.Close()
	x.read(resp)
	return x
}

func (x *exchange) read(resp *http.Response) {
	x.status, x.retryAfter = resp.StatusCode, resp.Header.Get("Retry-After")
	var body struct {
		Error struct{ Code, Message string }
	}
	// A gateway's error may be no JSON, and then its status is all there is to tell.
	if payload, err := runtime.Payload(resp); err == nil && json.Unmarshal(payload, &body) == nil {
		token := strings.TrimPrefix(resp.Request.Header.Get("Authorization"), "Bearer ")
		x.code, x.message = outsideWords(body.Error.Code, token), outsideWords(body.Error.Message, token)
	}
}

func (x exchange) succeeded() bool { return x.status >= 200 && x.status < 300 }

// answer is the outcome in a few words, such as "403 AuthorizationFailed: no access".
func (x exchange) answer() string {
	if x.err != nil {
		return causeOf(x.err)
	}
	answer := fmt.Sprintf("%d %s", x.status, cmp.Or(x.code, http.StatusText(x.status)))
	if x.message != "" {
		answer += ": " + x.message
	}
	return answer
}

func (x exchange) evidence() bus.Evidence {
	return bus.Evidence{Command: strings.TrimSpace(fmt.Sprintf("%s %s %s", x.method, x.url, x.sent)), Output: x.answer()}
}
