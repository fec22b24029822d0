package azure

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/step"
)

const codeUnregistered = "MissingSubscriptionRegistration"

// failureOf is the result of an exchange that did not succeed. It says that Azure refused to do the
// action, and advise says what to do about that. The caller sets the Progress.
func failureOf(x exchange, now time.Time, action string, advise func(exchange) string) step.Result {
	if signIn, ok := errors.AsType[*signInError](x.err); ok {
		if signIn.temporary {
			return away(retryAfter(signIn.retryAfter, now), signIn.words)
		}
		return step.Impossible("%s; %s", signIn.words, signIn.advice)
	}
	switch {
	case errors.Is(x.err, errEndless):
		return step.Impossible("Azure failed to %s (%s); check azure.endpoint, or look in Azure by hand", action, x.answer())
	case x.err != nil:
		return away(0, "Azure did not answer ("+x.answer()+")")
	case !x.rejected():
		return away(x.wait(now), "Azure cannot take the request now ("+x.answer()+")")
	case x.status == http.StatusUnauthorized:
		advise = adviseOnToken
	}
	return step.Impossible("Azure refused to %s (%s); %s", action, x.answer(), advise(x))
}

func away(after time.Duration, summary string) step.Result {
	return step.Result{Verdict: step.Unknown, Summary: summary, Away: "azure", After: after}
}

// wait is how long Azure asks to be left alone.
func (x exchange) wait(now time.Time) time.Duration {
	return retryAfter(x.header.Get("Retry-After"), now)
}

// rejected reports whether Azure answered with a no that waiting will not change.
func (x exchange) rejected() bool {
	return x.err == nil && !x.succeeded() && !temporary(x.status) && x.code != "ExpiredAuthenticationToken"
}

// leavesDoubt reports whether a request that did not succeed may have been carried out all the same.
func (x exchange) leavesDoubt() bool {
	if x.err == nil {
		return x.status >= 500 || x.status == http.StatusRequestTimeout
	}
	_, noToken := errors.AsType[*signInError](x.err)
	return !noToken && !neverSent(x.err)
}

func adviseOnToken(exchange) string {
	return "check that the credential belongs to the subscription's tenant, and that azure.endpoint and azure.authority_host are of one cloud"
}

func adviseOnReports(x exchange) string {
	const allowListing = "ask Azure support to allow-list the subscription for Guest Health Reporting"
	switch {
	case x.code == codeUnregistered:
		return "run az provider register --namespace Microsoft.Impact, and " + allowListing
	case strings.Contains(x.code, "ApiVersion"), x.code == "NoRegisteredProviderFound", x.code == "InvalidResourceType":
		return "set azure.api_version to a version that Azure offers, or " + allowListing
	case x.status == http.StatusForbidden:
		return "give nodemend's identity the Impact Reporter role on the subscription, or if it has it, " + allowListing
	case x.notFound():
		return "check that the VM still exists and that the provider Microsoft.Impact is registered, and " + allowListing
	case x.status < http.StatusBadRequest:
		return "check azure.endpoint"
	}
	return "correct what Azure names, or report the host to Azure support by hand"
}

func adviseOnVMs(x exchange) string {
	switch {
	case x.status == http.StatusForbidden:
		return "give nodemend's identity a role that may read, deallocate, start and restart VMs, " +
			"such as Virtual Machine Contributor, on the VM's resource group"
	case x.notFound():
		return "check that the VM still exists"
	case x.status < http.StatusBadRequest:
		return "check azure.endpoint"
	}
	return "correct what Azure names, or do it by hand"
}
