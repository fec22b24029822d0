package api

import (
	"net/http"
	"strings"
)

// anonymousPrefix is put before the path by a standby that has no operator's token, and so has checked none.
const anonymousPrefix = "/anonymous"

func markAnonymous(r *http.Request) *http.Request {
	marked := r.Clone(r.Context())
	marked.URL.Path = anonymousPrefix + r.URL.Path
	marked.URL.RawPath = anonymousPrefix + r.URL.EscapedPath()
	return marked
}

// acceptAnonymous lets such a request through only if this replica would accept it with no token.
func (o Options) acceptAnonymous(routes http.Handler) http.Handler {
	return http.StripPrefix(anonymousPrefix, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if o.OperatorTokens == nil || (o.OpenPage && strings.HasPrefix(r.URL.Path, "/api/v1/page/")) {
			routes.ServeHTTP(w, r)
			return
		}
		writeJSON(w, http.StatusUnauthorized, problem{Message: "the nodemend that acts needs the operator's token, and this standby has no auth.operator_token_file"})
	}))
}
