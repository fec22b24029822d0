package rules

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/nodemend/nodemend/internal/step"
)

func loadChecksFile(content string) (*step.Checks, error) {
	l := newLoader(fstest.MapFS{"checks.yaml": {Data: []byte(content)}}, "")
	checks, _ := l.checks()
	return checks, l.findings.Err()
}

func TestTheShippedChecksHaveEveryBaselineAndSurviveJSON(t *testing.T) {
	content, err := os.ReadFile("../policies/checks.yaml")
	if err != nil {
		t.Fatal(err)
	}
	checks, err := loadChecksFile(string(content))
	if err != nil || checks.Flapping.Drops == 0 || checks.GEMM.Timeout == 0 || checks.Thermal.Timeout == 0 || checks.NCCL.Timeout == 0 {
		t.Fatalf("got %+v, %v", checks, err)
	}
	for _, sku := range checks.SKUs {
		hasSpeeds := sku.GEMM != nil && sku.NCCLInRack != nil && sku.NCCLAcrossRacks != nil && len(sku.NCCLEnv) > 0
		if sku.GPUs == nil || sku.IBPorts == nil || sku.IBRate == nil || hasSpeeds != (sku.Name == "GB300" || sku.Name == "H100") {
			t.Errorf("%s lacks a baseline", sku.Name)
		}
	}
	var received step.Checks
	if err := json.Unmarshal(step.Memo(checks), &received); err != nil || !reflect.DeepEqual(&received, checks) {
		t.Errorf("it arrives as %+v, %v", received, err)
	}
}

func TestMistakesInChecksAreRefused(t *testing.T) {
	sku := func(keys string) string { return "skus: [{name: A, default: true, " + keys + "}]" }
	for content, words := range map[string]string{
		"ib_flapping: {window: 3h}":                            "needs drops",
		"thermal: {duration: 15m, timeout: 15m}":               "timeout that is longer",
		"nccl: {timeout: 5m}":                                  "size_gib",
		sku("gpu_pcie_width: 15"):                              "1, 2, 4, 8, 12, 16 or 32",
		sku("nccl_size_gib: 0"):                                "1 or more",
		sku("ports: {'../x': {}}"):                             "not the name of a port",
		sku("ports: {mlx5_0: {}, 'mlx5_0:1': {}}"):             "named twice",
		sku("ports: {mlx5_0: {layer: roce}}"):                  "infiniband, ethernet or unknown",
		sku("ports: {mlx5_0: {rate: 0}}"):                      "above 0",
		sku("ports: {mlx5_0: {pcie_width: 0}}"):                "1, 2, 4, 8, 12, 16 or 32",
		sku("ports: {mlx5_0: {layer: ethernet, ipoib: true}}"): "only an InfiniBand port",
		sku("ib_rate: 0"):                                      "above 0",
		sku("gemm_tflops: {warn_below: 1, fail_below: 2}"):     "no lower",
		sku("gemm_tflops: {warn_below: 1}"):                    "fail_below",
		sku("gemm_tflops: {warn_below: 1, fail_below: .nan}"):  "fail_below",
		sku("gemm_tflops: {warn_below: .inf, fail_below: 1}"):  "warn_below",
		sku("nccl_env: {LD_PRELOAD: x}"):                       "not the name",
		sku("nccl_env: {NCCL_NET_PLUGIN: x}"):                  "could load code",
		sku("nccl_env: {UCX_MODULE_DIR: x}"):                   "could load code",
		sku("nccl_env: {NCCL_DEBUG_FILE: x}"):                  "name a file",
		sku("nccl_env: {NCCL_ALGO: 'a;b'}"):                    "may hold only",
		sku("nccl_env: {NCCL_NET: /tmp/x.so}"):                 "may hold only",
		sku("nccl_env: {NCCL_TOPO_FILE: '/a b'}"):              "absolute path",
	} {
		if _, err := loadChecksFile(content); err == nil || !strings.Contains(err.Error(), words) || !strings.Contains(err.Error(), "checks.yaml:1") {
			t.Errorf("%s: got %v", content, err)
		}
	}
}

func TestPortsAreKnownByName(t *testing.T) {
	checks, err := loadChecksFile(`skus:
- {name: A, nodes: a, ports: {"mlx5_0:1": {layer: infiniband, rate: 400, ipoib: true, pcie_width: 16}, "mlx5_0:2": {}, mlx5_1: }}
- {name: B, nodes: b, ports: {}}
- {name: C, nodes: c}`)
	if err != nil {
		t.Fatal(err)
	}
	first := step.Port{Layer: step.LayerInfiniBand, Rate: 400, IPoIB: true, Width: 16}
	for i, want := range []map[string]step.Port{{"mlx5_0": first, "mlx5_0:2": {}, "mlx5_1": {}}, {}, nil} {
		if got := checks.SKUs[i].Ports; !reflect.DeepEqual(got, want) {
			t.Errorf("SKU %s has %#v, want %#v", checks.SKUs[i].Name, got, want)
		}
	}
}
