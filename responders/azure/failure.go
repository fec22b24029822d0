package azure

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/text"
)

const codeUnregistered = "MissingSubscriptionRegistration"

// failureOf is the result of an exchange that did not succeed. The caller sets its Progress.
func failureOf(x exchange, now time.Time) step.Result {
	if signIn, ok := errors.AsType[*signInError](x.err); ok {
		if signIn.passing {
			return away(retryAfter(signIn.retryAfter, now), signIn.words)
		}
		return step.Impossible("%s; %s", signIn.words, signIn.advice)
	}
	switch {
	case x.err != nil:
		return away(0, "Azure did not answer ("+x.answer()+")")
	case !x.rejected():
		return away(retryAfter(x.retryAfter, now), "Azure cannot take the request now ("+x.answer()+")")
	case x.method == http.MethodGet:
		return step.Impossible("Azure refused to say whether it has the report (%s); %s", x.answer(), x.advice())
	}
	return step.Impossible("Azure refused the report (%s); %s", x.answer(), x.advice())
}

func away(after time.Duration, summary string) step.Result {
	return step.Result{Verdict: step.Unknown, Summary: summary, Away: "azure", After: after}
}

// rejected reports whether Azure answered with a no that waiting will not change.
func (x exchange) rejected() bool {
	return x.err == nil && !x.succeeded() && !passing(x.status) && x.code != "ExpiredAuthenticationToken"
}

// leavesDoubt reports whether a PUT that did not succeed may have filed the report all the same.
func (x exchange) leavesDoubt() bool {
	if x.err == nil {
		return x.status >= 500 || x.status == http.StatusRequestTimeout
	}
	_, noToken := errors.AsType[*signInError](x.err)
	return !noToken && !neverSent(x.err)
}

func (x exchange) advice() string {
	const allowListing = "ask Azure support to allow-list the subscription for Guest Health Reporting"
	switch {
	case x.code == codeUnregistered:
		return "run az provider register --namespace Microsoft.Impact, and " + allowListing
	case strings.Contains(x.code, "ApiVersion"), x.code == "NoRegisteredProviderFound", x.code == "InvalidResourceType":
		return "set azure.api_version to a version that Azure offers, or " + allowListing
	case x.status == http.StatusUnauthorized:
		return "check that the credential belongs to the subscription's tenant, and that azure.endpoint and azure.authority_host are of one cloud"
	case x.status == http.StatusForbidden:
		return "give nodemend's identity the Impact Reporter role on the subscription, or if it has it, " + allowListing
	case x.status == http.StatusNotFound:
		return "check that the VM still exists and that the provider Microsoft.Impact is registered, and " + allowListing
	case x.status < http.StatusBadRequest:
		return "check azure.endpoint"
	}
	return "correct what Azure names, or report the host to Azure support by hand"
}

// causeOf leaves out the URL that net/http puts before an error.
func causeOf(err error) string {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return text.Line(err.Error(), 300)
}
