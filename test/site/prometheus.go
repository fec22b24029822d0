//go:build bench || e2e

package site

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"go.yaml.in/yaml/v3"
)

// Prometheus is a real one, which scrapes each second and evaluates its rules four times as often.
type Prometheus struct {
	*Process
	URL string
}

// PrometheusOptions says what a Prometheus scrapes and evaluates, and whom it tells.
type PrometheusOptions struct {
	Targets []Target
	// RuleFiles are paths or patterns.
	RuleFiles []string
	// Alertmanager, if set, gets the alerts.
	Alertmanager *Alertmanager
	// History, if set, is stored before the start. It is in the OpenMetrics format, with a time for each sample.
	History string
}

// Target is a page to scrape.
type Target struct {
	Job string
	// URL is the whole of it, such as http://127.0.0.1:9400/metrics.
	URL string
	// Labels are added to each series. They may replace instance.
	Labels map[string]string
}

// Sample is one series of a query's answer.
type Sample struct {
	Labels map[string]string
	Value  float64
}

// StartPrometheus starts Debian's Prometheus on loopback, and waits until it has tried each target,
// which takes it five seconds.
func StartPrometheus(t testing.TB, o PrometheusOptions) *Prometheus {
	t.Helper()
	dir, address := t.TempDir(), FreeAddress(t)
	config := filepath.Join(dir, "prometheus.yml")
	must(t, os.WriteFile(config, prometheusConfig(t, o), 0o600))
	data := filepath.Join(dir, "data")
	if o.History != "" {
		history := filepath.Join(dir, "history")
		must(t, os.WriteFile(history, []byte(o.History+"# EOF\n"), 0o600))
		if out, err := exec.Command("promtool", "tsdb", "create-blocks-from", "openmetrics", history, data).CombinedOutput(); err != nil {
			t.Fatalf("promtool did not store the history: %v\n%s", err, out)
		}
	}
	cmd := exec.Command("prometheus", "--config.file="+config, "--storage.tsdb.path="+data,
		"--web.listen-address="+address, "--rules.alert.resend-delay=1s")
	base := "http://" + address
	p := &Prometheus{StartProcess(t, cmd, base+"/-/ready"), base}
	Eventually(t, "Prometheus has tried each target", func() bool { return len(p.Query("up")) == len(o.Targets) })
	return p
}

func prometheusConfig(t testing.TB, o PrometheusOptions) []byte {
	t.Helper()
	type object = map[string]any
	var jobs []object
	for i, target := range o.Targets {
		page, err := url.Parse(target.URL)
		must(t, err)
		labels := map[string]string{"job": target.Job, "page": page.Path}
		maps.Copy(labels, target.Labels)
		jobs = append(jobs, object{
			"job_name": strconv.Itoa(i), "metrics_path": page.Path,
			"static_configs": []object{{"targets": []string{page.Host}, "labels": labels}},
			// Page only keeps apart the "up" of two paths on one server.
			"metric_relabel_configs": []object{{"action": "labeldrop", "regex": "page"}},
		})
	}
	var ruleFiles []string
	for _, name := range o.RuleFiles {
		path, err := filepath.Abs(name)
		must(t, err)
		ruleFiles = append(ruleFiles, path)
	}
	config := object{
		"global":         object{"scrape_interval": "1s", "evaluation_interval": "250ms"},
		"scrape_configs": jobs, "rule_files": ruleFiles,
	}
	if o.Alertmanager != nil {
		targets := []string{strings.TrimPrefix(o.Alertmanager.URL, "http://")}
		config["alerting"] = object{"alertmanagers": []object{{"static_configs": []object{{"targets": targets}}}}}
	}
	data, err := yaml.Marshal(config)
	must(t, err)
	return data
}

// Query returns the series that an expression gives now.
func (p *Prometheus) Query(expression string) []Sample {
	p.t.Helper()
	status, body, err := request(http.MethodGet, p.URL+"/api/v1/query?query="+url.QueryEscape(expression), "", nil)
	if err != nil || status != http.StatusOK {
		p.t.Fatalf("Prometheus refused %s: %d %s %v", expression, status, body, err)
	}
	var answer struct {
		Data struct {
			Result []struct {
				Metric map[string]string
				Value  [2]json.RawMessage
			}
		}
	}
	must(p.t, json.Unmarshal(body, &answer))
	samples := make([]Sample, len(answer.Data.Result))
	for i, series := range answer.Data.Result {
		value, err := strconv.ParseFloat(strings.Trim(string(series.Value[1]), `"`), 64)
		must(p.t, err)
		samples[i] = Sample{series.Metric, value}
	}
	return samples
}

// Exporter is a fake one, which serves the page that it was last given on every path.
type Exporter struct {
	// URL ends in /metrics.
	URL  string
	page atomic.Pointer[string]
}

// StartExporter serves a page in Prometheus's text format on loopback.
func StartExporter(t testing.TB, page string) *Exporter {
	t.Helper()
	e := &Exporter{}
	e.Set(page)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		_, _ = io.WriteString(w, *e.page.Load()) // a scrape that is cut off shows in Prometheus
	}))
	t.Cleanup(server.Close)
	e.URL = server.URL + "/metrics"
	return e
}

// Set replaces the page.
func (e *Exporter) Set(page string) {
	page = strings.TrimSpace(page) + "\n"
	e.page.Store(&page)
}
