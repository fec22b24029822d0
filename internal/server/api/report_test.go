package api

import (
	"net/http"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/internal/lib/secret"
)

func TestAReportRefusesBadRequests(t *testing.T) {
	handler := Handler(Options{Webhook: http.NotFoundHandler(), Metrics: http.NotFoundHandler(), OperatorTokens: secret.Fixed("boss")})
	for _, c := range []struct {
		query, token string
		status       int
		says         string
	}{
		{"since=7d", "guess", 401, "operator_token_file"},
		{"since=soon", "boss", 400, "write a length of time"},
		{"since=1d&until=2d", "boss", 400, "must be before"},
		{"from=7d", "boss", 400, "want since or until"},
		{"since=%zz", "boss", 400, "cannot be read"},
	} {
		response := ask(handler, "GET /api/v1/report?"+c.query, "Authorization", "Bearer "+c.token)
		if response.Code != c.status || !strings.Contains(response.Body.String(), c.says) {
			t.Errorf("%s: got %d %s; want %d with %q", c.query, response.Code, response.Body, c.status, c.says)
		}
	}
}
