package api

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/nodemend/nodemend/internal/lib/secret"
)

var accepting = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusAccepted) })

func TestTokensAreReadForEachRequest(t *testing.T) {
	var file []string
	handler := Handler(Options{Webhook: accepting, Metrics: accepting, WebhookTokens: func() ([]string, error) {
		if file == nil {
			return nil, &os.PathError{Op: "open", Path: "/the/file", Err: os.ErrPermission}
		}
		return file, nil
	}})
	for _, c := range []struct {
		file []string
		want map[string]int
	}{
		{[]string{"old"}, map[string]int{"old": 202, "new": 401, "": 401}},
		{[]string{"new", "old"}, map[string]int{"old": 202, "new": 202, "": 401}},
		{nil, map[string]int{"old": 503, "new": 503, "": 503}},
		{[]string{"new"}, map[string]int{"old": 401, "new": 202}},
	} {
		file = c.file
		for token, status := range c.want {
			response := ask(handler, "POST /webhooks/alertmanager", "Authorization", "Bearer "+token)
			if response.Code != status || strings.Contains(response.Body.String(), "/the/file") {
				t.Errorf("%q with the file %q: got %d %s; want %d", token, file, response.Code, response.Body, status)
			}
		}
	}
}

// pipes is a listener whose connections obey synctest's clock.
type pipes chan net.Conn

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}
func (p pipes) Close() error   { close(p); return nil }
func (p pipes) Addr() net.Addr { return &net.UnixAddr{} }

func serveOnPipes(t *testing.T, metrics http.Handler, c *connLimiter) (send func(request string) net.Conn) {
	listener := make(pipes)
	server := newServer(Handler(Options{Webhook: accepting, Metrics: metrics, WebhookTokens: secret.Fixed("hook"), OperatorTokens: secret.Fixed("boss")}), zerolog.Nop(), c)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() {
		server.Close()
		time.Sleep(time.Minute) // the server lingers over a connection that it has refused
	})
	return func(request string) net.Conn {
		client, served := net.Pipe()
		listener <- served
		go func() { _, _ = io.WriteString(client, request) }()
		synctest.Wait()
		return client
	}
}

func statusOf(conn net.Conn) int {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

const (
	aWebhook = "POST /webhooks/alertmanager HTTP/1.1\r\nHost: h\r\nAuthorization: Bearer hook\r\n\r\n"
	aScrape  = "GET /metrics HTTP/1.1\r\nHost: h\r\n\r\n"
)

func order(length int, body string) string {
	return fmt.Sprintf("POST /api/v1/drain HTTP/1.1\r\nHost: h\r\nAuthorization: Bearer boss\r\nContent-Length: %d\r\n\r\n%s", length, body)
}

func TestSlowAndHugeRequestsEndWithinTheirLimits(t *testing.T) {
	for name, c := range map[string]struct {
		request string
		status  int
		within  time.Duration
	}{
		"silence":          {"", 0, headerTimeout},
		"half a header":    {"GET /metrics HTTP/1.1\r\n", 0, headerTimeout},
		"a huge header":    {"GET /metrics HTTP/1.1\r\n" + strings.Repeat("A: b\r\n", maxHeaderBytes), 431, time.Second},
		"half an order":    {order(100, "{"), 400, readTimeout},
		"a huge order":     {order(2*maxOrderBytes, `{"reason": "`+strings.Repeat("x", 2*maxOrderBytes)), 400, time.Second},
		"a nested order":   {order(100_009, `{"nodes":`+strings.Repeat("[", 100_000)), 400, time.Second},
		"a stranger's 1GB": {"POST /api/v1/drain HTTP/1.1\r\nHost: h\r\nContent-Length: 1000000000\r\n\r\n", 401, time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				status := statusOf(serveOnPipes(t, accepting, &connLimiter{maxAnonymous: 1, maxAuthenticated: 1})(c.request))
				if took := time.Since(began); status != c.status || took > c.within {
					t.Errorf("got %d after %s of virtual time; want %d within %s", status, took, c.status, c.within)
				}
			})
		})
	}
}

func TestAReaderThatStallsIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn := serveOnPipes(t, accepting, &connLimiter{maxAnonymous: 1})(aScrape)
		time.Sleep(writeTimeout + time.Second)
		if status := statusOf(conn); status != 0 {
			t.Errorf("got %d", status)
		}
	})
}

func TestAnonymousConnectionsShutNobodyOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stalled := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
		send := serveOnPipes(t, stalled, &connLimiter{maxAnonymous: 2 * maxInProgress, maxAuthenticated: 3})
		known, oldest := send(aWebhook), send("")
		statusOf(known)
		var last net.Conn
		for range 2 * maxInProgress {
			last = send(aScrape)
		}
		began := time.Now()
		go func() { _, _ = io.WriteString(known, aWebhook) }()
		got := fmt.Sprint(statusOf(oldest), statusOf(known), statusOf(send(aWebhook)), statusOf(send(order(2, "{}"))), time.Since(began), statusOf(last))
		if want := "0 202 202 400 0s 503"; got != want {
			t.Errorf("got %s; want %s", got, want)
		}
	})
}
