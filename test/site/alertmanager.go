//go:build bench || e2e

package site

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// The receiver is the one that "nodemend init" prints. Alerts repeat each second, so that every test
// also shows that a repeat does no harm.
const alertmanagerConfig = `global: {resolve_timeout: 1h}
route: {receiver: nodemend, group_wait: 100ms, group_interval: 250ms, repeat_interval: 1s}
receivers:
- name: nodemend
  webhook_configs:
  - url: %s/webhooks/alertmanager
    max_alerts: 0
    http_config: {authorization: {credentials_file: %q}}
`

// Alertmanager is a real one, which sends all alerts to a nodemend in one group.
type Alertmanager struct {
	*Process
	URL, ConfigFile string
}

// Alert is an alert as Prometheus posts it.
type Alert struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations,omitempty"`
	StartsAt    time.Time         `json:"startsAt"`
	EndsAt      time.Time         `json:"endsAt,omitzero"`
}

// NewAlert returns an alert that starts now. Any further labels are names and values in turn.
func NewAlert(name, node string, labels ...string) Alert {
	alert := Alert{Labels: map[string]string{"alertname": name, "node": node}, StartsAt: time.Now()}
	for i := 0; i < len(labels); i += 2 {
		alert.Labels[labels[i]] = labels[i+1]
	}
	return alert
}

// StartAlertmanager starts Debian's Alertmanager on loopback, with clustering off.
func StartAlertmanager(t testing.TB, receiver *Nodemend) *Alertmanager {
	t.Helper()
	return StartAlertmanagerWith(t, fmt.Sprintf(alertmanagerConfig, receiver.URL, receiver.Path("webhook.token")))
}

// StartShippedAlertmanager starts one with deploy/alertmanager's file, in which it changes only where
// nodemend and the secrets are. What is for people goes to a Slack on loopback that drops it.
func StartShippedAlertmanager(t testing.TB, receiver *Nodemend) *Alertmanager {
	t.Helper()
	shipped, err := os.ReadFile("../../deploy/alertmanager/alertmanager.yml")
	must(t, err)
	receiver.WriteFile("slack.url", StartExporter(t, "ok").URL)
	config := string(shipped)
	for theirs, ours := range map[string]string{
		"http://127.0.0.1:9780":       receiver.URL,
		"/etc/nodemend/webhook.token": receiver.Path("webhook.token"),
		"/etc/alertmanager/slack.url": receiver.Path("slack.url"),
	} {
		if !strings.Contains(config, theirs) {
			t.Fatalf("the shipped alertmanager.yml no longer has %s", theirs)
		}
		config = strings.ReplaceAll(config, theirs, ours)
	}
	return StartAlertmanagerWith(t, config)
}

// StartAlertmanagerWith starts one with a configuration of the test's own.
func StartAlertmanagerWith(t testing.TB, content string) *Alertmanager {
	t.Helper()
	dir, address := t.TempDir(), FreeAddress(t)
	config := filepath.Join(dir, "alertmanager.yml")
	must(t, os.WriteFile(config, []byte(content), 0o600))
	cmd := exec.Command("prometheus-alertmanager", "--config.file="+config, "--storage.path="+dir,
		"--web.listen-address="+address, "--cluster.listen-address=")
	url := "http://" + address
	return &Alertmanager{StartProcess(t, cmd, url+"/-/ready"), url, config}
}

// Fire posts alerts. They keep firing until Resolve.
func (a *Alertmanager) Fire(alerts ...Alert) {
	a.t.Helper()
	body, err := json.Marshal(alerts)
	must(a.t, err)
	status, answer, err := request(http.MethodPost, a.URL+"/api/v2/alerts", "", bytes.NewReader(body))
	if err != nil || status != http.StatusOK {
		a.t.Fatalf("Alertmanager refused the alerts: %d %s %v", status, answer, err)
	}
}

// Resolve ends an alert.
func (a *Alertmanager) Resolve(alert Alert) {
	a.t.Helper()
	alert.EndsAt = time.Now()
	a.Fire(alert)
}

// Firing returns the alerts of this name that have not ended.
func (a *Alertmanager) Firing(name string) (alerts []Alert) {
	a.t.Helper()
	_, answer, err := request(http.MethodGet, a.URL+"/api/v2/alerts?filter=alertname="+name, "", nil)
	must(a.t, err)
	must(a.t, json.Unmarshal(answer, &alerts))
	return alerts
}
