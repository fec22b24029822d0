//go:build samples

package probe

import (
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/internal/step"
)

func TestTheSampleOfAFullCounterIsWatchedByItsState(t *testing.T) {
	const dir = "/mlx5_1/ports/1/"
	host := capture{files: map[string]string{uptimeFile: "90000.00 1.00", bootIDFile: strings.Repeat("a", 36)}}
	for _, file := range []string{"state", "phys_state", "link_layer", "rate", counterFile} {
		host.files[ibClass+dir+file] = sample(t, "gpu-fleet/sysfs-h100-counter-255"+dir+file)
	}
	sku := step.SKU{Default: true, Ports: map[string]step.Port{"mlx5_1": {Rate: 400}}}
	judge(t, host, step.IBLinks, sku, step.Pass, "1 InfiniBand port up")
	judge(t, host, step.IBRate, sku, step.Pass, "1 InfiniBand port up")

	now := time.Now()
	checks := &step.Checks{Flapping: step.Flapping{Drops: 3, Window: 3 * time.Hour, Watch: 30 * time.Minute}, SKUs: []step.SKU{sku}}
	req := step.Request{Step: step.IBFlapping, Checks: checks, Now: now, RebootedAt: now.Add(-time.Hour)}
	req.Memo, req.Now = Run(t.Context(), host, req, Options{}).Memo, now.Add(time.Hour)
	if got := Run(t.Context(), host, req, Options{}); got.Verdict != step.Pass {
		t.Errorf("a steady port: %+v", got)
	}
	host.files[ibClass+dir+"state"] = "1: DOWN\n"
	if got := Run(t.Context(), host, req, Options{}); got.Verdict != step.Fail {
		t.Errorf("a port that drops after its repair: %+v", got)
	}
}
