//go:build samples

package probe

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/internal/step"
)

func samplesDir(t *testing.T) string {
	dir := os.Getenv("NODEMEND_SAMPLES")
	if dir == "" {
		t.Fatal("set NODEMEND_SAMPLES to the folder that holds the captures in gpu/ and azure/")
	}
	return dir
}

func sample(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(samplesDir(t), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// capture is a Host that answers every command with the same output.
type capture struct {
	stdout string
	files  map[string]string
}

func (c capture) Run(context.Context, Command) (Output, error) { return Output{Stdout: c.stdout}, nil }

func (c capture) ReadFiles(context.Context, ...string) (map[string]string, error) {
	return c.files, nil
}

func judge(t *testing.T, host capture, check string, sku step.SKU, want step.Verdict, words string) {
	t.Helper()
	sku.Default = true
	req := step.Request{Step: check, Checks: &step.Checks{HarmlessXids: []int{43}, SKUs: []step.SKU{sku}}}
	if got := Run(t.Context(), host, req, Options{}); got.Verdict != want || !strings.Contains(got.Summary, words) {
		t.Errorf("got %s: %s\nwant %s: ...%s...", got.Verdict, got.Summary, want, words)
	}
}

func TestSamplesGetTheirVerdicts(t *testing.T) {
	rack := step.SKU{FabricManager: step.FabricInRack}
	for _, c := range []struct {
		file, check string
		sku         step.SKU
		want        step.Verdict
		words       string
	}{
		{"smi-xml/gb300-580-healthy.xml", step.FabricManager, rack, step.Pass, ""},
		{"smi-xml/gb200-mock-fabric-unhealthy.xml", step.FabricManager, rack, step.Fail, "00000000:0B:00.0 is Unhealthy"},
		{"smi-xml/gb200-mock-gpu-lost.xml", step.FabricManager, rack, step.Fail, "0000:0B:00.0 is lost"},
		{"smi-text/h100-590-list.txt", step.GPUCount, step.SKU{GPUs: new(8)}, step.Fail, "1 of 8"},
		{"nvlink/h100-healthy.txt", step.NVLink, step.SKU{GPUs: new(1), NVLinks: new(18)}, step.Pass, "18"},
		{"nvlink/a100-multi-gpu-healthy.txt", step.NVLink, step.SKU{GPUs: new(8), NVLinks: new(12)}, step.Pass, "12"},
		{"nvlink/a100-all-links-inactive.txt", step.NVLink, step.SKU{NVLinks: new(12)}, step.Fail, "GPU 6"},
		{"logs/dmesg-xid119.txt", step.Xids, step.SKU{}, step.Fail, "Xid 119 on GPU 0000:9b:00"},
		{"logs/dmesg-xid149-154.txt", step.Xids, step.SKU{}, step.Fail, "Xid 149"},
		{"logs/dmesg-xid79-forms.txt", step.Xids, step.SKU{}, step.Fail, "0000:01:00; GPU 0000:29:00 has fallen"},
		{"logs/dmesg-xid43.txt", step.Xids, step.SKU{}, step.Pass, "1 harmless"},
		{"logs/dmesg-sxid.txt", step.Xids, step.SKU{}, step.Pass, "no Xid"},
		{"logs/kmsg-no-xid.txt", step.Xids, step.SKU{}, step.Pass, "no Xid"},
	} {
		t.Run(c.file, func(t *testing.T) {
			// Some captures lost the final newline that the programs print.
			judge(t, capture{stdout: sample(t, "gpu/"+c.file) + "\n"}, c.check, c.sku, c.want, c.words)
		})
	}
}

func TestSamplesOfTheGPUQuery(t *testing.T) {
	for _, c := range []struct {
		file                string
		gpus, serials, lost int
		rack                string
	}{
		{"h100-580-healthy", 8, 8, 0, ""},
		{"gb300-580-healthy", 4, 2, 0, "00000001-0000-0000-0000-000000000001"},
		{"a100-570-healthy", 1, 1, 0, ""},
		{"a10g-515-throttle-spelling", 1, 1, 0, ""},
		{"gb200-mock-ecc-remap-failure", 2, 2, 0, "00000000-0000-0000-0000-000000000001"},
		{"gb200-mock-gpu-lost", 2, 2, 1, "00000000-0000-0000-0000-000000000001"},
	} {
		t.Run(c.file, func(t *testing.T) {
			output := sample(t, "gpu/smi-xml/"+c.file+".xml")
			id := Run(t.Context(), capture{stdout: output}, step.Request{Step: step.Identity}, Options{}).Identity
			serials, lost := map[string]bool{}, 0
			gpus, _ := parseGPUs(output)
			for _, g := range gpus {
				if serials[g.Serial] = true; g.lost() {
					lost++
				}
			}
			if len(id.GPUs) != c.gpus || len(serials) != c.serials || lost != c.lost || id.Rack != c.rack {
				t.Errorf("got %+v, with %d lost", id, lost)
			}
			if got := judgeFabric(gpus, false); lost == 0 && got.Verdict != step.Pass {
				t.Errorf("the fabric: %+v", got)
			}
			if _, ok := parseGPUs(output[:len(output)-20]); ok {
				t.Error("it was taken although cut short")
			}
		})
	}
}

func TestSamplesOfLogs(t *testing.T) {
	for file, want := range map[string]int{"dmesg-xid119": 5, "dmesg-xid149-154": 9, "dmesg-xid79-forms": 3} {
		found, ok := parseXids(sample(t, "gpu/logs/"+file+".txt"))
		if got := len(harmful(found, nil)); !ok || got != want {
			t.Errorf("%s has %d harmful Xids, want %d", file, got, want)
		}
	}
	if fatal := fatalSinceStart(sample(t, "gpu/logs/fabricmanager-nonfatal.txt")); fatal != "" {
		t.Errorf("a non-fatal error was read as %q", fatal)
	}
}

func TestSampleOfSysfs(t *testing.T) {
	files := map[string]string{}
	for _, device := range []string{"mlx5_0", "mlx5_bond_0"} {
		for _, file := range []string{"state", "phys_state", "link_layer"} {
			path := "/" + device + "/ports/1/" + file
			files[ibClass+path] = sample(t, "gpu/ib/sysfs"+path)
		}
	}
	judge(t, capture{files: files}, step.IBLinks, step.SKU{IBPorts: new(1)}, step.Pass, "1 InfiniBand port up")
}

func TestSamplesOfAzure(t *testing.T) {
	report := `{"gpu":` + sample(t, "azure/health-2.0-gpu-module.json") + `,"network":` + sample(t, "azure/health-2.0-network-module.json") + `}`
	judge(t, capture{stdout: report}, step.Health, step.SKU{}, step.Pass, "5 checks")

	vm, ok := parseCompute(sample(t, "azure/imds-compute.json"))
	if !ok || vm.VMSize != "Standard_D2ds_v5" || !strings.Contains(vm.ResourceID, "/test-rg/") {
		t.Errorf("got %+v", vm)
	}
}
