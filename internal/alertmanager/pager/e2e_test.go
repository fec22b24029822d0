//go:build e2e

package pager

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/nodemend/nodemend/internal/controller/view"
	"github.com/nodemend/nodemend/responders/notify"
	"github.com/nodemend/nodemend/test/lab"
)

const (
	patience = 30 * time.Second
	// route is that of deploy/alertmanager/alertmanager.yml, with short waits.
	route = `
route:
  receiver: nobody
  routes:
  - {matchers: ['source="nodemend"', 'severity!="info"'], receiver: on-call, group_by: [alertname], group_wait: 0s, group_interval: 1s}
receivers:
- name: nobody
- name: on-call
  webhook_configs: [{url: %q}]
`
)

// onCall keeps the latest status that Alertmanager gave it for each alert.
type onCall struct {
	mu     sync.Mutex
	latest map[string]string
}

func (o *onCall) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	var body struct {
		Alerts []struct {
			Status, Fingerprint string
			Annotations         map[string]string
		}
	}
	_ = json.NewDecoder(r.Body).Decode(&body)
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, alert := range body.Alerts {
		if alert.Annotations["summary"] != "" && alert.Annotations["command"] != "" {
			o.latest[alert.Fingerprint] = alert.Status
		}
	}
}

func (o *onCall) count(status string) (n int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, latest := range o.latest {
		if latest == status {
			n++
		}
	}
	return n
}

func startAlertmanager(t *testing.T, address, webhook string) {
	t.Helper()
	dir := t.TempDir()
	file := filepath.Join(dir, "alertmanager.yml")
	if err := os.WriteFile(file, fmt.Appendf(nil, route, webhook), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "prometheus-alertmanager", "--config.file="+file, "--storage.path="+dir,
		"--web.listen-address="+address, "--cluster.listen-address=")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
}

func TestPagesThroughRealAlertmanager(t *testing.T) {
	person := &onCall{latest: map[string]string{}}
	receiver := httptest.NewServer(person)
	t.Cleanup(receiver.Close)
	// This holds the port, and refuses every alert, until Alertmanager takes its place.
	standIn := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(standIn.Close)
	address := standIn.Listener.Addr().String()

	sender, err := notify.New(notify.Settings{URLs: []string{standIn.URL}})
	if err != nil {
		t.Fatal(err)
	}
	var status atomic.Pointer[view.Status]
	status.Store(new(troubled()))
	p := New(func() view.Status { return *status.Load() }, sender, zerolog.Nop())
	go p.Run(t.Context())
	lab.Eventually(t, patience, "the outage shows", func() bool { return !p.Link().Up })

	standIn.Close()
	startAlertmanager(t, address, receiver.URL)
	const paging = 5 // the observed incident wakes nobody
	lab.Eventually(t, patience, "the alerts fire", func() bool { return person.count("firing") == paging && p.Link().Up })

	status.Store(&view.Status{})
	lab.Eventually(t, patience, "the alerts resolve", func() bool { return person.count("resolved") == paging })
	if err := sender.Send(t.Context(), nil); err != nil {
		t.Errorf("an empty set: %v", err)
	}
}
