//go:build samples

package probe

import (
	"context"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/internal/step"
)

// healthyBut is a Host whose healthagent prints a report, and whose kernel log is clean.
type healthyBut struct{ capture }

func (h healthyBut) Run(ctx context.Context, c Command) (Output, error) {
	if c.Argv[0] == dmesg.Argv[0] {
		return Output{Stdout: "[    0.000000] Linux version 6.8\n"}, nil
	}
	return h.capture.Run(ctx, c)
}

func TestSamplesOfAFleetsGPUs(t *testing.T) {
	rack := step.SKU{FabricManager: step.FabricInRack}
	checks := func(sku step.SKU) *step.Checks {
		sku.Default = true
		return &step.Checks{HarmlessXids: []int{45, 94}, SKUs: []step.SKU{sku}}
	}
	for _, c := range []struct {
		file, check string
		sku         step.SKU
		want        step.Verdict
		blame       step.Blame
		words       string
	}{
		{"nvlink-h100-mig-590.txt", step.NVLink, step.SKU{NVLinks: new(18)}, step.Pass, "", "MIG mode"},
		{"nvlink-l40s-595.txt", step.NVLink, step.SKU{}, step.Pass, "", "no NVLink"},
		{"nvlink-l40s-595.txt", step.NVLink, step.SKU{NVLinks: new(18)}, step.Unknown, "", "correct its nvlinks"},
		{"dmesg-mig-xid94.txt", step.Xids, step.SKU{}, step.Pass, "", "1 harmless"},
		{"dmesg-mig-xid48.txt", step.Xids, step.SKU{}, step.Fail, "", "Xid 48"},
		{"smi-gb200-570-layout-route-unhealthy.xml", step.FabricManager, rack, step.Fail, "", "unhealthy route"},
		{"smi-gb200-570-layout-route-unhealthy.xml", step.GPUState, rack, step.Fail, "", "unhealthy route"},
		{"health-persistence-mode.json", step.Health, step.SKU{}, step.Fail, step.BlameSetting, "persistence"},
		{"health-ethernet-down.json", step.Health, step.SKU{}, step.Fail, step.BlameSetting, "not in state up"},
		{"health-xid45.json", step.Health, step.SKU{}, step.Fail, step.BlameSoftware, "XID 45"},
	} {
		output := capture{stdout: sample(t, "gpu-fleet/"+c.file)}
		var host Host = output
		if c.check == step.Health {
			host = healthyBut{output}
		}
		got := Run(t.Context(), host, step.Request{Step: c.check, Checks: checks(c.sku)}, Options{})
		if got.Verdict != c.want || got.Blame != c.blame || !strings.Contains(got.Summary, c.words) {
			t.Errorf("%s of %s: got %s, blaming %q: %s", c.check, c.file, got.Verdict, got.Blame, got.Summary)
		}
	}
	_, message, _ := strings.Cut(sample(t, "gpu-fleet/dmesg-mig-xid48.txt"), "] ")
	if number, _ := XidOf(message); number != 48 {
		t.Errorf("the agent would raise Xid %d", number)
	}
}
