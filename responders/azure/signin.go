package azure

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/nodemend/nodemend/internal/lib/text"
)

// signInError means that there is no token, and so that Azure was asked nothing. It holds no secret.
type signInError struct {
	words, advice string
	temporary     bool
	retryAfter    string
}

func (e *signInError) Error() string { return e.words }

// explainedCredential turns every failure of its source into a signInError.
type explainedCredential struct {
	source       azcore.TokenCredential
	kind, advice string
}

func (c explainedCredential) GetToken(ctx context.Context, o policy.TokenRequestOptions) (azcore.AccessToken, error) {
	var last signInExchange
	token, err := c.source.GetToken(context.WithValue(ctx, signInKey{}, &last), o)
	if err == nil {
		return token, nil
	}
	// The SDK's error can go on to quote a reply, token and all.
	why, _, _ := strings.Cut(err.Error(), "\n")
	why, _, _ = strings.Cut(why, "{")
	why, _, _ = strings.Cut(why, " To troubleshoot")
	// A VM's token service answers 404 and 410 while it is being updated.
	updating := c.kind == "managed_identity" && (last.status == http.StatusNotFound || last.status == http.StatusGone)
	if last.refusal != "" {
		why = last.refusal
	}
	return token, &signInError{
		words:      fmt.Sprintf("signing in with the %s credential failed (%s)", c.kind, outsideWords(why, os.Getenv("AZURE_CLIENT_SECRET"))),
		advice:     c.advice,
		temporary:  ctx.Err() != nil || last.unanswered || temporary(last.status) || updating,
		retryAfter: last.retryAfter,
	}
}

// signInExchange is how the last request of a sign-in went. azidentity flattens a network error to
// text, so this is what tells an outage from a wrong set-up.
type signInExchange struct {
	unanswered          bool
	status              int
	refusal, retryAfter string
}

type signInKey struct{}

// signInWatcher fills in the signInExchange of a request's context.
type signInWatcher struct{}

func (signInWatcher) Do(req *policy.Request) (*http.Response, error) {
	resp, err := req.Next()
	if last, ok := req.Raw().Context().Value(signInKey{}).(*signInExchange); ok {
		*last = signInExchange{unanswered: err != nil}
		if err == nil && resp.StatusCode >= 400 {
			last.status, last.refusal, last.retryAfter = resp.StatusCode, signInRefusal(resp), resp.Header.Get("Retry-After")
		}
	}
	return resp, err
}

func signInRefusal(resp *http.Response) string {
	var body struct {
		Error       string `json:"error"`
		Description string `json:"error_description"`
	}
	if payload, err := runtime.Payload(resp); err != nil || json.Unmarshal(payload, &body) != nil {
		return resp.Status
	}
	return fmt.Sprintf("%d %s: %s", resp.StatusCode, body.Error, body.Description)
}

// outsideWords makes a server's words fit for a summary, even if they echo the secret.
func outsideWords(words, secret string) string {
	if secret != "" {
		words = strings.ReplaceAll(words, secret, "[secret]")
	}
	return text.Line(strings.TrimSuffix(strings.TrimSpace(words), "."), 300)
}
