package probe

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/nodemend/nodemend/internal/step"
)

// cannedHost gives one answer to every command.
type cannedHost struct {
	stdout string
	err    error
	files  map[string]string
}

func (h cannedHost) Run(context.Context, Command) (Output, error) {
	return Output{Stdout: h.stdout}, h.err
}

func (h cannedHost) ReadFiles(context.Context, ...string) (map[string]string, error) {
	return h.files, nil
}

func TestHardwareIsNeitherBlamedNorClearedOnThinGround(t *testing.T) {
	now := time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)
	checks := &step.Checks{
		BootSettle: 3 * time.Minute, HealthagentSettle: time.Minute, GEMM: step.LoadTest{Duration: time.Minute, Timeout: 5 * time.Minute},
		SKUs: []step.SKU{{Default: true, GPUs: new(8), IBPorts: new(2), IPoIB: new(true), GEMM: &step.Baseline{WarnBelow: 2, FailBelow: 1}}},
	}
	ipoibDown := cannedHost{files: map[string]string{}}
	for i, operstate := range []string{"up", "down"} {
		device := fmt.Sprintf("%s/mlx5_ib%d/", ibClass, i)
		for file, value := range map[string]string{"link_layer": "InfiniBand", "state": "4: ACTIVE", "phys_state": "5: LinkUp"} {
			ipoibDown.files[device+"ports/1/"+file] = value
		}
		ipoibDown.files[fmt.Sprintf("%sdevice/net/ib%d/operstate", device, i)] = operstate
	}
	unitFailed := cannedHost{stdout: `{"gpu": {"A": {"status": "OK"}}, "systemd": {"B": {"status": "Error"}}}`}
	rebooted := now.Add(-4 * time.Minute)
	overdue := step.Memo(loadMemo{StartedAt: now.Add(-6 * time.Minute), Timeout: 5 * time.Minute, EndsBy: now.Add(-time.Second)})

	for name, c := range map[string]struct {
		host cannedHost
		req  step.Request
		want step.Verdict
	}{
		"IPoIB down":                  {ipoibDown, step.Request{Step: step.IBLinks}, step.Fail},
		"IPoIB down after a reboot":   {ipoibDown, step.Request{Step: step.IBLinks, RebootedAt: rebooted}, step.Unknown},
		"a unit failed":               {unitFailed, step.Request{Step: step.Health}, step.Fail},
		"a unit failed after one too": {unitFailed, step.Request{Step: step.Health, RebootedAt: rebooted}, step.Unknown},
		"healthagent has just started": {
			cannedHost{stdout: `{"gpu": {"A": {"status": "OK"}}}`}, step.Request{Step: step.Health, RebootedAt: now.Add(-time.Second)}, step.Again,
		},
		"a user's file is named like an Xid": {
			cannedHost{stdout: "[ 99.1] a[41]: segfault at 0 ip 55 sp 7f error 6 in NVRM: fallen off the bus[55d0+1000]\n"},
			step.Request{Step: step.Xids}, step.Pass,
		},
		"a load that is stuck is stopped": {
			cannedHost{err: ErrHung}, step.Request{Step: step.GEMM, Loads: true, Stop: true, Memo: overdue, Progress: step.Maybe}, step.Unknown,
		},
	} {
		c.req.Node, c.req.Now, c.req.Checks = "gpu-1", now, checks
		if got := Run(t.Context(), c.host, c.req, Options{}); got.Verdict != c.want {
			t.Errorf("%s: got %s (%s); want %s", name, got.Verdict, got.Summary, c.want)
		}
	}
}
