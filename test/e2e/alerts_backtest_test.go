//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/test/site"
)

// asNewcomer runs nodemend in a folder of its own, with no configuration and no server.
func asNewcomer(t *testing.T, args ...string) (string, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), site.Binary(t, "nodemend"), args...)
	cmd.Dir, cmd.Env = t.TempDir(), []string{}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

type backtested struct{ Nodes, Incidents, Drains, Replacements int }

func backtestAlerts(t *testing.T, args ...string) (b backtested) {
	t.Helper()
	out, err := asNewcomer(t, append([]string{"policy", "backtest", "builtin", "--json", "--prometheus"}, args...)...)
	if err != nil || json.Unmarshal([]byte(out), &b) != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return b
}

func TestABacktestReadsWhatTheShippedRulesFired(t *testing.T) {
	t.Parallel()
	page := func(xid int) (all string) {
		for n := 2; n <= 8; n++ {
			all += dcgmPage(fmt.Sprintf(`Hostname="gpu-%d"`, n), 0)
		}
		return all + dcgmPage(`Hostname="GPU-1.example"`, xid)
	}
	exporter := site.StartExporter(t, page(0))
	prometheus := site.StartPrometheus(t, site.PrometheusOptions{RuleFiles: []string{shippedRules + "gpu.yml"}, Targets: []site.Target{{Job: "dcgm", URL: exporter.URL}}})
	exporter.Set(page(79))
	site.Eventually(t, "the alert has fired for a whole second", func() bool { return len(prometheus.Query(`ALERTS{alertstate="firing"} offset 1s`)) > 0 })
	want(t, "the backtest", backtestAlerts(t, prometheus.URL, "--since", "10m", "--step", "1s"), backtested{Nodes: 8, Incidents: 1, Drains: 1, Replacements: 1})
}

// backfilled starts a Prometheus that has the series, each with a sample a minute in the stretches
// of minutes from start that it is given.
func backfilled(t *testing.T, start time.Time, series map[string][][2]int) string {
	t.Helper()
	dir, address := t.TempDir(), site.FreeAddress(t)
	var page strings.Builder
	for _, name := range slices.Sorted(maps.Keys(series)) {
		for _, stretch := range series[name] {
			for minute := stretch[0]; minute < stretch[1]; minute++ {
				fmt.Fprintf(&page, "%s 1 %d\n", name, start.Unix()+int64(minute)*60-7)
			}
		}
	}
	samples, config, data := filepath.Join(dir, "samples"), filepath.Join(dir, "prometheus.yml"), filepath.Join(dir, "data")
	for name, content := range map[string]string{samples: page.String() + "# EOF\n", config: ""} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if out, err := exec.Command("promtool", "tsdb", "create-blocks-from", "openmetrics", "--max-block-duration=1000h", samples, data).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	cmd := exec.Command("prometheus", "--config.file="+config, "--storage.tsdb.path="+data, "--storage.tsdb.retention.time=90d", "--web.listen-address="+address)
	site.StartProcess(t, cmd, "http://"+address+"/-/ready")
	return "http://" + address
}

func TestABacktestReadsAMonthFromPrometheus(t *testing.T) {
	t.Parallel()
	const day = 24 * 60
	start := time.Now().UTC().Truncate(time.Minute).Add(-29 * 24 * time.Hour)
	alert := func(name, node, state string) string {
		return fmt.Sprintf(`ALERTS{alertname=%q,alertstate=%q,cluster="a",node=%q}`, name, state, node)
	}
	address := backfilled(t, start, map[string][][2]int{
		alert("IBPortDown", "gpu-1", "firing"):     {{0, 10 * day}}, // longer than one query may be
		alert("NodeUnhealthy", "gpu-2", "pending"): {{day, day + 30}},
		alert("NodeUnhealthy", "gpu-3", "firing"):  {{12 * day, 12*day + 10}, {12*day + 11, 12*day + 20}, {12*day + 80, 12*day + 81}},
		// Prometheus is away for three hours, and the alert then waits out its "for" again.
		alert("GPUThermalFailure", "gpu-4", "firing"): {{20 * day, 20*day + 60}, {20*day + 245, 20*day + 300}},
		`up{cluster="a"}`: {{11 * day, 13 * day}, {19 * day, 20*day + 60}, {20*day + 240, 21 * day}},
		`ALERTS{alertname="IBPortDown",alertstate="firing",cluster="b",node="other-1"}`: {{25 * day, 25*day + 5}},
	})

	out, err := asNewcomer(t, "history", "export", "--prometheus", address, "--label", "cluster=a")
	var got []string
	for line := range strings.Lines(out) {
		var e bus.Event
		if err != nil || json.Unmarshal([]byte(line), &e) != nil {
			t.Fatalf("%v: %s", err, out)
		}
		got = append(got, fmt.Sprint(e.Labels["node"], " ", e.Status, " ", e.At.Sub(start)))
	}
	wantList(t, "the events", got, []string{
		"gpu-1 firing 0s", "gpu-1 resolved 240h0m0s",
		"gpu-3 firing 288h0m0s", "gpu-3 resolved 288h20m0s", "gpu-3 firing 289h20m0s", "gpu-3 resolved 289h21m0s",
		"gpu-4 firing 480h0m0s", "gpu-4 resolved 485h0m0s",
	})
	out, _ = asNewcomer(t, "policy", "backtest", "builtin", "--prometheus", address, "--since", "30d")
	wantText(t, out, "10 events on 4 nodes", "give --nodes", "no data for 1 outage", "Pending alerts do not count")

	upstream, _ := url.Parse(address)
	proxy := httputil.NewSingleHostReverseProxy(upstream)
	guarded := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer sesame" {
			http.Error(w, "who are you?", http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	defer guarded.Close()
	token := filepath.Join(t.TempDir(), "token")
	if err := os.WriteFile(token, []byte("sesame\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	want(t, "the backtest", backtestAlerts(t, guarded.URL, "--token-file", token, "--nodes", "100"), backtested{Nodes: 100, Incidents: 5, Drains: 5, Replacements: 5})
	out, _ = asNewcomer(t, "policy", "backtest", "builtin", "--prometheus", guarded.URL)
	wantText(t, out, "401 Unauthorized", "--token-file")
	out, _ = asNewcomer(t, "policy", "backtest", "builtin", "--prometheus", address, "--label", `cluster=c"} or up{a="`)
	wantText(t, out, "it has no ALERTS")
}
