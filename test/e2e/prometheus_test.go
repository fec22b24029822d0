//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/test/fakenode"
	"github.com/nodemend/nodemend/test/site"
)

const shippedRules = "../../deploy/prometheus/rules/"

// dcgmPage is dcgm-exporter's page for one power-capped GPU. The labels say whose it is.
func dcgmPage(labels string, xid int) string {
	labels = `gpu="0",UUID="GPU-1",device="nvidia0",modelName="NVIDIA GB300",` + labels
	return fmt.Sprintf(`DCGM_FI_DEV_XID_ERRORS{%[1]s,err_code="%[2]d"} %[2]d
DCGM_FI_DEV_GPU_TEMP{%[1]s} 81
DCGM_FI_DEV_GPU_UTIL{%[1]s} 100
DCGM_FI_DEV_CLOCKS_EVENT_REASONS{%[1]s} 4
DCGM_FI_DEV_ROW_REMAP_FAILURE{%[1]s} 0
`, labels, xid)
}

func logXid79(s *site.Site) {
	s.Nodes.Change(node, func(n *fakenode.Node) { n.LogXid(79, "GPU has fallen off the bus.") })
}

func TestTheShippedRulesAndRouteTakeAnXidToADrain(t *testing.T) {
	t.Parallel()
	s := site.Start(t, site.Options{Transport: site.FakeSSH, NoCloud: true})
	// The exporters spell the label, and the name, in different ways.
	ill, well := fmt.Sprintf("Hostname=%q", strings.ToUpper(node)+".example"), fmt.Sprintf("hostname=%q", peer)
	exporter, peerExporter := site.StartExporter(t, dcgmPage(ill, 0)), site.StartExporter(t, dcgmPage(well, 31))
	prometheus := site.StartPrometheus(t, site.PrometheusOptions{
		RuleFiles:    []string{shippedRules + "*.yml"},
		Alertmanager: site.StartShippedAlertmanager(t, s.Nodemend),
		Targets: []site.Target{
			{Job: "dcgm", URL: exporter.URL}, {Job: "dcgm", URL: peerExporter.URL}, {Job: "nodemend", URL: s.URL + "/metrics"},
		},
	})
	site.Eventually(t, "the rules have seen both GPUs", func() bool { return len(prometheus.Query("instance:gpu_utilization:max5m")) == 2 })
	want(t, "targets that are down", len(prometheus.Query("up == 0")), 0)
	// NodemendNotScraped is pending until Prometheus's first scrape of nodemend.
	site.Eventually(t, "there is no alert while all is well", func() bool { return len(prometheus.Query("ALERTS")) == 0 })

	logXid79(s)
	exporter.Set(dcgmPage(ill, 79))
	incident := s.Await(node, bus.Attention, "no cloud")
	wantDrained(t, s, "XID79", incident)
	wantText(t, s.Run("explain", node), "GPUXidError", "GPU 0 has Xid 79", "fatal-xid")
	want(t, "incidents", len(s.Incidents()), 1)
	wantInService(t, s, peer)

	s.Slurm.Submit(node, "true")
	awaitNodemendsMetrics(t, prometheus)
	site.Eventually(t, "a job is seen to wait, and capacity to be short", func() bool {
		return len(prometheus.Query("nodemend_slurm_partition_longest_wait_seconds > 0")) > 0 &&
			len(prometheus.Query(`ALERTS{alertname="SlurmCapacityShort"}`)) > 0
	})
}

func TestDoctorNamesTheRulesWhoseMetricsPrometheusLacks(t *testing.T) {
	t.Parallel()
	s := site.Start(t, site.Options{NoCloud: true})
	exporter := site.StartExporter(t, dcgmPage(`hostname="a"`, 0)+`node_infiniband_physical_state_id{device="mlx5_ib0",port="1"} 5`+"\n")
	prometheus := site.StartPrometheus(t, site.PrometheusOptions{Targets: []site.Target{{Job: "node", URL: exporter.URL}}})
	site.Eventually(t, "the exporter is scraped", func() bool { return len(prometheus.Query("DCGM_FI_DEV_GPU_TEMP")) > 0 })
	s.Configure(fmt.Sprintf(`metrics: {source: slurm, prometheus: {url: %q}}`, prometheus.URL))
	out, _ := s.Try("doctor")
	wantText(t, out, "FabricManagerError (service_failed) cannot fire, since Prometheus has no node_systemd_unit_state", "StorageUnhealthy (read_only) cannot fire")
	for _, able := range []string{"IBPortDown", "GPUXidError", "GPUThermalFailure"} {
		want(t, able+" is named", strings.Contains(out, able+" cannot fire"), false)
	}
}

// awaitNodemendsMetrics waits until nodemend has exported each metric of its own that the notices read.
func awaitNodemendsMetrics(t *testing.T, prometheus *site.Prometheus) {
	t.Helper()
	for _, file := range []string{"nodemend.yml", "slurm.yml"} {
		rules, err := os.ReadFile(shippedRules + file)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range regexp.MustCompile(`nodemend_\w+`).FindAllString(string(rules), -1) {
			site.Eventually(t, "nodemend exports "+name, func() bool { return len(prometheus.Query(name)) > 0 })
		}
	}
	want(t, "drains whose owner is nodemend", len(prometheus.Query(`nodemend_slurm_oldest_drain_seconds{owner="nodemend"}`)), 1)
}
