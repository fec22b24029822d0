package api

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/internal/lib/secret"
)

func TestRefusals(t *testing.T) {
	handler := Handler(Options{Webhook: accepting, Metrics: accepting, WebhookTokens: secret.Fixed("hook"), OperatorTokens: secret.Fixed("boss")})
	for _, c := range []struct {
		route, authorization, body string
		status                     int
		says                       string
	}{
		{"POST /webhooks/alertmanager", "Bearer hook", "", 202, ""},
		{"POST /webhooks/alertmanager", "Bearer boss", "", 401, "auth.webhook_token_file"},
		{"POST /webhooks/alertmanager", "Basic hook", "", 401, ""},
		{"POST /webhooks/alertmanager", "", "", 401, ""},
		{"GET /metrics", "", "", 202, ""},
		{"GET /-/healthy", "", "", 200, ""},
		{"POST /-/reload", "Bearer hook", "", 401, "auth.operator_token_file"},
		{"GET /api/v1/incidents", "", "", 401, ""},
		{"POST /api/v1/reboot", "Bearer hook", `{"nodes": ["a"]}`, 401, ""},
		{"GET /api/v1/incidents?state=shut", "Bearer boss", "", 400, "want one of"},
		{"GET /api/v1/incidents?limit=0", "Bearer boss", "", 400, "from 1 to"},
		{"GET /api/v1/jobs/7", "", "", 401, ""},
		{"GET /api/v1/jobs/gpu-1", "Bearer boss", "", 400, "is not a job"},
		{"POST /api/v1/pause", "Bearer boss", "{}", 400, "needs a reason"},
		{"POST /api/v1/drain", "Bearer boss", "{}", 400, "either nodes or a rack"},
		{"POST /api/v1/drain", "Bearer boss", `{"nodes": ["a"], "dryrun": true}`, 400, "dryrun"},
		{"POST /api/v1/cancel", "Bearer boss", `{"nodes": ["a"], "dry_run": true}`, 400, "does not take"},
		{"POST /api/v1/replace", "Bearer boss", `{"nodes": ["a"], "category": "NVLink"}`, 400, "did you mean"},
	} {
		method, path, _ := strings.Cut(c.route, " ")
		request, response := httptest.NewRequest(method, path, strings.NewReader(c.body)), httptest.NewRecorder()
		request.Header.Set("Authorization", c.authorization)
		if handler.ServeHTTP(response, request); response.Code != c.status || !strings.Contains(response.Body.String(), c.says) {
			t.Errorf("%s as %q: got %d %s; want %d with %q", c.route, c.authorization, response.Code, response.Body, c.status, c.says)
		}
	}
}
