//go:build bench

// Package flood sends requests at and past the limits to a server whose memory is capped.
package flood

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sys/unix"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/test/site"
)

const maxMiB = 400

func TestMain(m *testing.M) { site.Main(m) }

func labels(n int) string {
	var all strings.Builder
	for i := range n {
		fmt.Fprintf(&all, `"%x":"",`, i)
	}
	return `"labels":{` + all.String() + `"alertname":"Flood"}`
}

func fullBody(alert string) string {
	return `{"alerts":[` + strings.Repeat(alert+",", 32<<20/(len(alert)+1)-2) + alert + "]}"
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// capMemory has the kernel refuse the server more than so much writable memory, at which Go ends it. That counts
// all that it has ever had in use at once, and not only what is resident.
func capMemory(t *testing.T, s *site.Site, mebibytes uint64) {
	t.Helper()
	must(t, unix.Prlimit(s.PID(), unix.RLIMIT_DATA, &unix.Rlimit{Cur: mebibytes << 20, Max: mebibytes << 20}, nil))
}

func TestPeakMemory(t *testing.T) {
	s, natsAddress := site.New(t, site.Options{Transport: site.FakeSSH}), site.FreeAddress(t)
	s.WriteFile("tool.password", "password")
	s.Configure(fmt.Sprintf("nats: {listen: %q, clients: {tool: {password_file: tool.password}}}", natsAddress))
	measure := func(name string, flood func() string) {
		s.Configure(fmt.Sprintf("data_dir: %q", t.TempDir()))
		s.Serve()
		capMemory(t, s, maxMiB)
		outcome := flood()
		s.Run("status")
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.PID()))
		must(t, err)
		kib, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*([0-9]+)`).FindSubmatch(status)[1]))
		must(t, err)
		if t.Logf("%-50s %d MiB %s", name, kib>>10, outcome); kib>>10 > maxMiB {
			t.Errorf("%s: the target is %d MiB", name, maxMiB)
		}
		s.Kill()
	}
	hold := func(request string) func() string {
		return func() string {
			for range 5000 {
				conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
				must(t, err)
				defer conn.Close()
				_, _ = io.WriteString(conn, request) // it may have been closed already
			}
			status, _ := s.Post("/webhooks/alertmanager", "webhook", `{"alerts":[]}`)
			return fmt.Sprint("a webhook meanwhile: ", status)
		}
	}
	post := func(path, token, body string, times int) func() string {
		return func() string {
			var posts sync.WaitGroup
			var mu sync.Mutex
			answers := map[int]int{}
			for range times {
				request, err := http.NewRequest(http.MethodPost, s.URL+path, strings.NewReader(body))
				must(t, err)
				request.Header.Set("Authorization", "Bearer "+s.Token(token))
				posts.Go(func() {
					status := 0
					if response, err := (&http.Transport{}).RoundTrip(request); err == nil {
						status = response.StatusCode
						response.Body.Close()
					}
					mu.Lock()
					defer mu.Unlock()
					answers[status]++
				})
			}
			posts.Wait()
			return fmt.Sprint("answers: ", answers)
		}
	}
	const alert = `{"status":"firing","startsAt":"2026-01-01T00:00:00Z",%s}`
	var headers strings.Builder
	for i := 0; headers.Len() < 16<<10; i++ {
		fmt.Fprintf(&headers, "%x:\r\n", i)
	}
	measure("idle", func() string { return "" })
	measure("5,000 silent connections", hold(""))
	measure("5,000 with 16 KiB of unfinished headers", hold("GET /metrics HTTP/1.1\r\n"+headers.String()))
	measure("8 webhooks of 32 MiB, 20,000 labels an alert", post("/webhooks/alertmanager", "webhook", fullBody(fmt.Sprintf(alert, labels(20_000))), 8))
	measure("8 webhooks of 32 MiB, 128 labels an alert", post("/webhooks/alertmanager", "webhook", fullBody(fmt.Sprintf(alert, labels(127))), 8))
	measure("8 webhooks of 32 MiB of brackets", post("/webhooks/alertmanager", "webhook", strings.Repeat("[", 32<<20), 8))
	measure("200 orders of 1 MiB", post("/api/v1/drain", "operator", `{"nodes":[`+strings.Repeat(`"",`, 1<<20/3-10)+`""]}`, 200))
	measure("200 events of 1 MB of labels", func() string {
		conn, err := nats.Connect(natsAddress, nats.UserInfo("tool", "password"), nats.CustomInboxPrefix("_INBOX.tool"))
		must(t, err)
		defer conn.Close()
		event := []byte("{" + labels(95_000) + "}")
		for range 200 {
			_, err := conn.Request(bus.SubjectExternal+"tool", event, time.Minute)
			must(t, err)
		}
		site.Eventually(t, "all are rejected", func() bool { return s.Metric(`nodemend_events_total{fate="rejected"`) == 200 })
		return "all rejected"
	})

	s.Configure(fmt.Sprintf("data_dir: %q", t.TempDir()))
	s.Serve()
	capMemory(t, s, maxMiB/8)
	post("/webhooks/alertmanager", "webhook", fullBody(fmt.Sprintf(alert, labels(127))), 8)()
	if !strings.Contains(s.Log(), "out of memory") {
		t.Error("the server outlived a cap that is far too low, so the cap proves nothing")
	}
}
