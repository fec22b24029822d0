package notify

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func send(t *testing.T, s Settings) error {
	t.Helper()
	c, err := New(s)
	if err != nil {
		t.Fatal(err)
	}
	return c.Send(t.Context(), []Alert{{Labels: map[string]string{"alertname": "A"}, EndsAt: time.Unix(60, 0).UTC()}})
}

func withPassword(url string) string { return strings.Replace(url, "//", "//ann:hunter2@", 1) }

func TestTheRequest(t *testing.T) {
	requests := make(chan string, 1)
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- strings.Join([]string{r.Method, r.URL.Path, r.Header.Get("Authorization"), r.Header.Get("Content-Type"), string(body)}, " ")
	})
	for want, s := range map[string]Settings{
		"POST /api/v2/alerts Bearer t":               {URLs: []string{url}, Token: func() (string, error) { return "t", nil }},
		"POST /am/api/v2/alerts ":                    {URLs: []string{url + "/am/"}},
		"POST /api/v2/alerts Basic YW5uOmh1bnRlcjI=": {URLs: []string{withPassword(url) + "/api/v2/alerts"}},
	} {
		if err := send(t, s); err != nil {
			t.Fatal(err)
		}
		want += ` application/json [{"labels":{"alertname":"A"},"endsAt":"1970-01-01T00:01:00Z"}]`
		if got := <-requests; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestOneAlertmanagerDoesNotHoldUpAnother(t *testing.T) {
	reached := make(chan struct{})
	slow := serve(t, func(http.ResponseWriter, *http.Request) { <-reached })
	quick := serve(t, func(http.ResponseWriter, *http.Request) { close(reached) })
	if err := send(t, Settings{URLs: []string{slow, quick}}); err != nil {
		t.Error(err)
	}
}

func TestAFailureIsNamedWithoutItsPassword(t *testing.T) {
	good := serve(t, func(http.ResponseWriter, *http.Request) {})
	for want, handler := range map[string]http.HandlerFunc{
		"400 Bad Request no labels": func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "no\nlabels", http.StatusBadRequest) },
		"302 Found":                 func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, good, http.StatusFound) },
		"/api/v2/alerts: ":          func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		bad := serve(t, handler)
		err := send(t, Settings{URLs: []string{good, withPassword(bad) + "?key=hunter2"}})
		if err == nil {
			t.Fatalf("%s passed for a delivery", want)
		}
		if got := err.Error(); !strings.HasPrefix(got, bad) || !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestABadURLIsRefusedWithoutItsPassword(t *testing.T) {
	for _, urls := range [][]string{
		nil, {""}, {"ann:hunter2@am:9093"}, {"ftp://ann:hunter2@am"}, {"http://ann:hunter2@am:port"}, {"http://ann:1/hunter2@am"},
	} {
		if _, err := New(Settings{URLs: urls}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v", urls, err)
		}
	}
}
