//go:build e2e

package prometheus

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/test/site"
)

// tree is the /proc, /sys and mount points of a made-up node.
type tree struct {
	t    *testing.T
	root string
}

// write replaces the file in one step, so that no scrape sees half of it.
func (n tree) write(name, content string) {
	n.t.Helper()
	path, draft := filepath.Join(n.root, name), filepath.Join(n.root, "draft")
	for _, err := range []error{os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(draft, []byte(content+"\n"), 0o600), os.Rename(draft, path)} {
		if err != nil {
			n.t.Fatal(err)
		}
	}
}

func (n tree) setPort(device, state, drops string) {
	dir := "sys/class/infiniband/" + device + "/"
	for name, content := range map[string]string{
		"board_id": "MT_1", "fw_ver": "28.1", "hca_type": "MT4129", "ports/1/rate": "400 Gb/sec (4X NDR)",
		"ports/1/state": state, "ports/1/phys_state": "5: LinkUp", "ports/1/counters/link_downed": drops,
		"ports/1/counters/port_rcv_data": "0",
	} {
		n.write(dir+name, content)
	}
}

func (n tree) setMounts(options map[string]string) {
	var lines []string
	for point, option := range options {
		lines = append(lines, fmt.Sprintf("10.0.0.1@tcp:%s %[1]s lustre %s 0 0", point, option))
	}
	n.write("proc/1/mounts", strings.Join(lines, "\n"))
}

func TestTheHostRulesReadARealNodeExporter(t *testing.T) {
	t.Parallel()
	node := tree{t, t.TempDir()}
	node.write("proc/stat", "btime 1700000000")
	node.setPort("mlx5_ib0", "4: ACTIVE", "0")
	node.setPort("mlx5_ib1", "4: ACTIVE", "0")
	node.setPort("mlx5_ib2", "1: DOWN", "0") // unused
	const controller = "sys/devices/system/edac/mc/mc0/"
	for _, count := range []string{"ce_count", "ce_noinfo_count", "ue_count", "ue_noinfo_count"} {
		node.write(controller+count, "0")
	}
	mounts := map[string]string{"/broken": "rw", "/frozen": "rw", "/gone": "rw", "/datasets": "ro"}
	for point := range mounts {
		node.write(point+"/file", "")
	}
	node.setMounts(mounts)

	address := site.FreeAddress(t)
	page := "http://" + address + "/metrics"
	site.StartProcess(t, exec.Command("prometheus-node-exporter", "--web.listen-address="+address,
		"--path.rootfs="+node.root, "--path.procfs="+node.root+"/proc", "--path.sysfs="+node.root+"/sys",
		"--collector.disable-defaults", "--collector.infiniband", "--collector.filesystem", "--collector.stat", "--collector.edac"), page)
	prometheus := site.StartPrometheus(t, site.PrometheusOptions{RuleFiles: []string{"rules/*.yml"}, Targets: []site.Target{{Job: "node", URL: page}}})

	for name, labels := range selectors(t, "node_") {
		if name == "node_systemd_unit_state" {
			continue // its collector needs a running systemd
		}
		site.Eventually(t, fmt.Sprintf("node_exporter has %s with the labels %s", name, labels), func() bool {
			series := prometheus.Query(name)
			return len(series) > 0 && !slices.ContainsFunc(labels, func(label string) bool { return series[0].Labels[label] == "" })
		})
	}

	node.setPort("mlx5_ib0", "1: DOWN", "1")
	node.setPort("mlx5_ib1", "4: ACTIVE", "3")
	node.write(controller+"ue_count", "1")
	mounts["/frozen"] = "ro"
	delete(mounts, "/gone")
	node.setMounts(mounts)
	if err := os.RemoveAll(filepath.Join(node.root, "broken")); err != nil {
		t.Fatal(err)
	}
	// Most are pending, for as many minutes as promtool's tests show. Whether a mount is full depends
	// on the disk that holds the tree.
	want := []string{
		"HostMemoryError", "IBPortDown mlx5_ib0", "IBPortFlapping mlx5_ib1",
		"StorageUnhealthy /broken not_answering", "StorageUnhealthy /frozen read_only", "StorageUnhealthy /gone not_mounted",
	}
	var got []string
	defer func() { t.Logf("the alerts are %q", got) }()
	site.Eventually(t, fmt.Sprintf("the alerts are %q", want), func() bool {
		got = nil
		for _, alert := range prometheus.Query(`ALERTS{nodemend="fault", cause!="full"}`) {
			l := alert.Labels
			got = append(got, strings.TrimSpace(l["alertname"]+" "+l["device"]+l["mountpoint"]+" "+l["cause"]))
		}
		slices.Sort(got)
		return slices.Equal(got, want)
	})
}
