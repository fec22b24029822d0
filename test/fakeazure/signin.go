package fakeazure

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	assertion      = "fake-federated-assertion"
	identityHeader = "fake-identity-header"
)

func origin(r *http.Request) string { return "https://" + r.Host }

func serveDiscovery(w http.ResponseWriter, r *http.Request) {
	tenant := origin(r) + "/" + Tenant
	writeJSON(w, http.StatusOK, map[string]string{
		"issuer":                 tenant + "/v2.0",
		"authorization_endpoint": tenant + "/oauth2/v2.0/authorize",
		"token_endpoint":         tenant + "/oauth2/v2.0/token",
	})
}

func serveClientToken(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.FormValue("grant_type") != "client_credentials" || r.FormValue("client_id") != ClientID:
		refuseSignIn(w, http.StatusBadRequest, "unauthorized_client", "The application was not found.")
	case r.FormValue("client_secret") != ClientSecret && r.FormValue("client_assertion") != assertion:
		refuseSignIn(w, http.StatusUnauthorized, "invalid_client", "The secret is not valid.")
	case !slices.Contains(strings.Fields(r.FormValue("scope")), origin(r)+"/.default"):
		refuseSignIn(w, http.StatusBadRequest, "invalid_scope", "The scope is not this endpoint's.")
	default:
		grantToken(w, r)
	}
}

// serveManagedToken speaks App Service's dialect, the one whose address can be set.
func serveManagedToken(w http.ResponseWriter, r *http.Request) {
	switch id := r.FormValue("client_id"); {
	case r.Header.Get("X-Identity-Header") != identityHeader:
		refuseSignIn(w, http.StatusUnauthorized, "invalid_request", "The identity header is not valid.")
	case id != "" && id != ClientID:
		refuseSignIn(w, http.StatusBadRequest, "invalid_request", "Identity not found.")
	case strings.TrimSuffix(r.FormValue("resource"), "/") != origin(r):
		refuseSignIn(w, http.StatusBadRequest, "invalid_resource", "The resource is not this endpoint.")
	default:
		grantToken(w, r)
	}
}

func grantToken(w http.ResponseWriter, r *http.Request) {
	writeJSON(w, http.StatusOK, map[string]string{
		"access_token": Token, "token_type": "Bearer", "resource": origin(r),
		"expires_in": "3600", "expires_on": fmt.Sprint(time.Now().Add(time.Hour).Unix()),
	})
}

func refuseSignIn(w http.ResponseWriter, status int, code, description string) {
	writeJSON(w, status, map[string]string{"error": code, "error_description": description})
}
