package probe_test

import (
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/test/fakenode"
)

const (
	health  = "/usr/bin/health"
	restart = "systemctl restart healthagent"
)

var (
	stale        = agent(fakenode.Healthagent{Stale: true})
	flapped      = agent(fakenode.Healthagent{Flapped: true})
	failedEpilog = agent(fakenode.Healthagent{Stale: true, FailedEpilog: true})
	stopped      = agent(fakenode.Healthagent{Stopped: true})
	noGPUModule  = agent(fakenode.Healthagent{NoGPUModule: true})
)

func networkError(fields string) func(*fake) {
	return prints(health, `{"gpu": {"A": {"status": "OK"}}, "network": {"N": {"status": "Error", `+fields+`}}}`)
}

func TestHealth(t *testing.T) {
	const countError = `{"gpu": {"GpuCountCheck": {"status": "Error"}}}`
	eachRow(t, step.Health, []row{
		{"a port is down", port(2, fakenode.PortDownForGood), fail, "network/NetworkInterfaceCheck (IB link is not active)"},
		{"a lost GPU", lostGPU, fail, "gpu/GpuHealthCheck"},
		{"a flap is history", flapped, fail, "flapped"},
		{"stale, and a failed epilog", failedEpilog, fail, "GpuDiagnosticCheck"},
		{"stale", stale, again, "needs a restart"},
		{"stale in version 1", networkError(`"description": "ib1 not operational", "ib1": {"error_count": 1}`), again, "needs a restart"},
		{"stale count", prints(health, countError), again, "needs a restart"},
		{"true count", func(n *fake) { prints(health, countError)(n); n.GPUs = n.GPUs[:3] }, fail, "GpuCountCheck"},
		{"an Ethernet error", networkError(`"eth0": {"errors": ["interface not in state up"]}`), fail, "not in state up"},
		{"an error in new words", networkError(`"ib0": {"errors": ["bad \u001b[2J\n cable"]}`), fail, "cable"},
		{"a warning", prints(health, `{"gpu": {"A": {"status": "Warning", "message": "warm"}}}`), pass, "1 warning: gpu/A (warm)"},
		{"a new status", prints(health, `{"gpu": {"A": {"status": "Critical"}}}`), unknown, "unfamiliar"},
		{"no checks", prints(health, `{"gpu": {}}`), unknown, "unfamiliar"},
		{"cut short", prints(health, `{"gpu": {"A": {"status": "OK"}}`), unknown, "cut short"},
		{"no gpu module", noGPUModule, unknown, "gpu module"},
		{"stopped", stopped, unknown, "not running"},
		{"no sudo", noSudo, impossible, "sudoers"},
	})
	eachRow(t, step.Health, []row{
		{"booting, stopped", stopped, again, "still starting"},
		{"booting, no gpu module", noGPUModule, again, "still starting"},
		{"booting, links train", port(2, fakenode.PortDownForGood), again, "still starting"},
		{"booting, a lost GPU", lostGPU, fail, ""},
		{"booting, no sudo", noSudo, impossible, ""},
	}, justRebooted)
	eachRow(t, step.Health, []row{{"stale, restarts skipped", stale, unknown, "not restarted"}},
		func(req *step.Request) { req.Checks.Skip = []string{step.RestartHealthagent} })
}

func TestAStaleHealthagentIsRestartedOnlyOnce(t *testing.T) {
	for _, c := range []struct {
		row
		restart step.Verdict
	}{
		{row{"mended", agent(fakenode.Healthagent{}), pass, "no error"}, step.Pass},
		{row{"still there", stale, fail, "after its restart"}, step.Pass},
		{row{"the gpu module did not start", noGPUModule, unknown, "gpu module"}, step.Pass},
		{row{"the restart was not allowed", stale, unknown, "not restarted"}, step.Unknown},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, fakenode.GB300(name), step.Health)
			r.change(stale)
			if wants := r.expect(again, "contradicts").Wants; wants != step.RestartHealthagent {
				t.Fatalf("it wants %q", wants)
			}
			// The verdict of the restart has to outlast a call that gets nowhere.
			r.req.Wanted = c.restart
			r.change(stopped)
			r.expect(unknown, "not running")
			r.change(c.edit)
			r.expect(c.want, c.words)
			r.expectChanges()
		})
	}
}

func TestRestartHealthagentLeavesItAlone(t *testing.T) {
	eachRow(t, step.RestartHealthagent, []row{
		{"no errors", nil, pass, "not restarted"},
		{"not installed", missing(health), pass, "not installed"},
		{"a flap", flapped, fail, "could hide"},
		{"a failed epilog", failedEpilog, fail, "GpuDiagnosticCheck"},
		{"a port that is really down", port(0, fakenode.PortDownForGood), fail, "could hide"},
		{"no report to save", stopped, unknown, "not running"},
		{"no sudo", noSudo, impossible, "sudoers"},
		{"unreachable", off, unreachable, ""},
	})
	eachRow(t, step.RestartHealthagent, []row{{"health is skipped", stale, pass, "left alone"}},
		func(req *step.Request) { req.Checks.Skip = []string{step.Health} })
}

// savedReport has made the first call, which must change nothing.
func savedReport(t *testing.T) *rig {
	r := newRig(t, fakenode.GB300(name), step.RestartHealthagent)
	r.change(stale)
	if saved := r.expect(again, "saved"); saved.After != 0 || !strings.Contains(evidenceOf(saved), "IB link is not active") {
		t.Fatalf("the first call gave %+v", saved)
	}
	r.expectProgress(step.NotYet)
	r.expectChanges()
	return r
}

func TestRestartHealthagentSavesThenRestartsThenWaits(t *testing.T) {
	r := savedReport(t)
	r.expect(again, "restarted")
	r.expectProgress(step.Done)
	r.req.Now = r.req.Now.Add(-time.Second)
	if early := r.expect(again, "restarted"); early.After != time.Second {
		t.Errorf("an early call waits %s more", early.After)
	}
	r.expect(pass, "restarted")
	r.expectChanges(restart)
}

func TestRestartHealthagentKeepsAnErrorThatCameAfterTheSave(t *testing.T) {
	r := savedReport(t)
	r.change(failedEpilog)
	r.expect(fail, "could hide")
	r.expectChanges()
}

func TestRestartHealthagentLooksAfterALostReply(t *testing.T) {
	t.Run("it had restarted", func(t *testing.T) {
		r := savedReport(t)
		r.change(func(n *fake) { n.CutAt = restart })
		r.expect(unreachable, "")
		r.expectProgress(step.Maybe)
		r.change(off)
		r.expect(unreachable, "")
		r.expectProgress(step.Maybe)
		r.change(func(n *fake) { n.Connection, n.Healthagent.Stale = fakenode.Answers, true })
		if wait := r.expect(again, "restarted").After; wait != time.Minute {
			t.Errorf("it waits %s", wait)
		}
		r.expect(pass, "restarted")
		r.expectChanges(restart)
	})
	t.Run("it had not", func(t *testing.T) {
		r := savedReport(t)
		r.req.Progress = step.Maybe
		r.expect(again, "restarted")
		r.expectChanges(restart)
	})
}
