package probe_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/test/fakenode"
)

const (
	restartFabric = "systemctl restart nvidia-fabricmanager"
	fabricLog     = "/var/log/fabricmanager.log"
	fabricStart   = "Fabric Manager version 580.82.07 is running\n"
)

func unitFailed(n *fake) {
	n.FabricManager = "failed"
	for i := range n.GPUs {
		n.GPUs[i].FabricState = "Not Started"
	}
}

func gpuErrors(messages ...string) func(*fake) {
	return prints(health, `{"gpu": {"GpuHealthCheck": {"status": "Error", "GPU_0": {"errors": ["`+strings.Join(messages, `", "`)+`"]}}}}`)
}

func diagFails(test, result string) func(*fake) {
	return answers("dcgmi diag -r 1 -j", reply{Exit: 226, Stdout: `{"DCGM Diagnostic": {"test_categories": [{"tests": [{"name": "` + test +
		`", "results": [{"status": "Fail"` + result + `}], "test_summary": {"status": "Fail"}}]}]}}`})
}

func TestAFailureSaysWhatIsToBlame(t *testing.T) {
	const hardware, software, setting = step.BlameHardware, step.BlameSoftware, step.BlameSetting
	const persistence = "GPU 0: persistence mode is off"
	mismatch := broken(fakenode.DriverMismatch)
	untrained := func(n *fake) {
		for i := range n.GPUs {
			n.GPUs[i].InactiveLinks = 18
		}
	}
	for name, c := range map[string]struct {
		check string
		edit  func(*fake)
		want  step.Blame
	}{
		"persistence mode":              {step.Health, gpuErrors(persistence), setting},
		"the same in version 1":         {step.Health, prints(health, `{"gpu": {"A": {"status": "Error", "description": "count=1", "details": "`+persistence+`"}}}`), setting},
		"a setting beside a fault":      {step.Health, gpuErrors(persistence, "a row could not be remapped"), hardware},
		"an unused Ethernet interface":  {step.Health, networkError(`"eth1": {"errors": ["interface not in state up"]}`), setting},
		"a port that is down":           {step.Health, port(2, fakenode.PortDownForGood), hardware},
		"a harmless Xid":                {step.Health, gpuErrors("XID 43 at noon"), software},
		"a harmless and a fatal Xid":    {step.Health, gpuErrors("XID 43 at noon", "XID 79 at one"), hardware},
		"a harmless Xid after a fatal":  {step.Health, both(gpuErrors("XID 43 at noon"), func(n *fake) { n.LogXid(48, "DBE") }), hardware},
		"a failed unit of healthagent":  {step.Health, prints(health, `{"systemd": {"A": {"status": "Error"}}}`), software},
		"a count on a driver mismatch":  {step.Health, both(mismatch, prints(health, `{"gpu": {"GpuCountCheck": {"status": "Error"}}}`)), software},
		"gpu-count on a mismatch":       {step.GPUCount, mismatch, software},
		"gpu-state on a mismatch":       {step.GPUState, mismatch, software},
		"nvlink on a mismatch":          {step.NVLink, mismatch, software},
		"a failed unit on a mismatch":   {step.FabricManager, h100(unitFailed, mismatch), software},
		"a fabric with no unit":         {step.GPUState, h100(unitFailed), software},
		"links with no unit":            {step.NVLink, h100(unitFailed, untrained), software},
		"links with a unit":             {step.NVLink, h100(untrained), hardware},
		"a unit of another version":     {step.FabricManager, h100(unitFailed, prints("nv-fabricmanager --version", "Fabric Manager version is : 580.95.05\n")), setting},
		"the same, by its log":          {step.FabricManager, h100(unitFailed, file(fabricLog, "version 580.95.05 don't match with driver version 580.82.07.\n")), setting},
		"a failed unit and an SXid":     {step.FabricManager, h100(unitFailed, broken(fakenode.FatalSXid)), hardware},
		"a failed unit, a fatal line":   {step.FabricManager, h100(unitFailed, file(fabricLog, fabricStart+"detected NVSwitch fatal error 20034\n")), hardware},
		"a failed unit, a bad fabric":   {step.FabricManager, h100(func(n *fake) { n.FabricManager, n.GPUs[1].FabricHealth = "failed", "Unhealthy" }), hardware},
		"DCGM's category for a setting": {step.DCGMDiag, diagFails("software", `, "warnings": [{"warning": "x", "error_category": 8}]`), setting},
		"DCGM's for a library":          {step.DCGMDiag, diagFails("software", `, "warnings": [{"warning": "x", "error_category": 4}]`), software},
		"DCGM's for both":               {step.DCGMDiag, diagFails("software", `, "warnings": [{"error_category": 8}, {"error_category": 10}]`), hardware},
		"a DCGM with no categories":     {step.DCGMDiag, diagFails("Persistence Mode", ""), setting},
		"its test of the InfoROM":       {step.DCGMDiag, diagFails("Inforom", ""), hardware},
	} {
		t.Run(name, func(t *testing.T) {
			n := fakenode.GB300("gpu-1")
			c.edit(&n)
			if got := newRig(t, n, c.check).expect(fail, ""); got.Blame.Worse(got.Blame) != c.want {
				t.Errorf("the blame is %q, want %q: %s", got.Blame, c.want, got.Summary)
			}
		})
	}
}

func TestAFailedFabricManagerIsRestartedOnce(t *testing.T) {
	for _, c := range []struct {
		row
		restart step.Verdict
	}{
		{row{"mended", h100(), pass, "is active"}, step.Pass},
		{row{"the fabric trains", func(n *fake) { n.FabricManager = "active" }, again, "just been restarted"}, step.Pass},
		{row{"it fails again", unitFailed, fail, "after its restart"}, step.Fail},
		{row{"the restart was not allowed", unitFailed, fail, "not restarted"}, step.Unknown},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, fakenode.H100(name), step.FabricManager)
			r.change(unitFailed)
			if got := r.expect(again, "needs a restart"); got.Wants != step.RestartFabricManager || got.Blame != step.BlameSoftware {
				t.Fatalf("it wants %q, and blames %q", got.Wants, got.Blame)
			}
			r.change(c.edit)
			r.req.Wanted = c.restart
			if got := r.expect(c.want, c.words); got.Wants != "" || (c.want == fail && got.Blame != step.BlameSoftware) {
				t.Errorf("it wants %q, and blames %q", got.Wants, got.Blame)
			}
		})
	}
	r := newRig(t, fakenode.H100(name), step.FabricManager)
	r.change(unitFailed)
	longRebooted(&r.req)
	r.expect(fail, "is failed")
}

func TestRestartFabricManager(t *testing.T) {
	r := newRig(t, fakenode.H100(name), step.RestartFabricManager)
	r.expect(pass, "nothing was done")
	r.change(unitFailed)
	r.change(func(n *fake) { n.CutAt = restartFabric })
	r.expect(unreachable, "")
	r.expectProgress(step.Maybe)
	r.expect(again, "restarted")
	r.expect(pass, "restarted")
	r.expectChanges(restartFabric)

	r = newRig(t, fakenode.H100(name), step.RestartFabricManager)
	r.change(both(unitFailed, broken(fakenode.FabricManagerCrashes)))
	r.expect(fail, "exit 1")
}

// shows changes nvidia-smi's XML, by pairs of old and new text. Each changes the first GPU that still has the old one.
func shows(pairs ...string) func(*fake) {
	return func(n *fake) {
		xml := n.QueryXML()
		for pair := range slices.Chunk(pairs, 2) {
			xml = strings.Replace(xml, pair[0], pair[1], 1)
		}
		if n.Replies == nil {
			n.Replies = map[string]reply{}
		}
		n.Replies["nvidia-smi -q -x"] = reply{Stdout: xml}
	}
}

func TestFaultsOfOtherDriversAndModels(t *testing.T) {
	const summary, status = "<summary>Healthy</summary>", "<status>Success</status>"
	fabric := []row{
		{"an unhealthy route", shows(summary, "<route_unhealthy>True</route_unhealthy>"), fail, "unhealthy route"},
		{"less bandwidth", shows(summary, "<bandwidth>Degraded</bandwidth>"), fail, "degraded"},
		{"a recovery", shows(summary, "<access_timeout_recovery>True</access_timeout_recovery>"), fail, "recovering"},
		{"healthy with no summary", shows(summary, "<bandwidth>Full</bandwidth><route_unhealthy>False</route_unhealthy>"), pass, ""},
		{"clique 0", shows(status, status+"<cliqueId>0</cliqueId>"), fail, "no NVLink clique"},
		{"clique 0 outside a rack", h100(shows(status, status+"<cliqueId>0</cliqueId>")), pass, ""},
		{"two cliques", shows(status+"\n", status+"<cliqueId>1</cliqueId>", status+"\n", status+"<cliqueId>2</cliqueId>"), fail, "clique 2"},
		{"a reset in place of a value", shows("35 C", "GPU requires reset"), fail, "needs a reset"},
	}
	eachRow(t, step.FabricManager, fabric)
	eachRow(t, step.GPUState, append(fabric,
		row{"a page waits", shows("</gpu>", "<retired_pages><pending_retirement>Yes</pending_retirement></retired_pages></gpu>"), fail, "retired"},
		row{"on an older driver", shows("</gpu>", "<retired_pages><pending_blacklist>Yes</pending_blacklist></retired_pages></gpu>"), fail, "retired"},
		row{"a reset in any field", shows("</gpu>", "<clocks><sm_clock>[GPU requires reset]</sm_clock></clocks></gpu>"), fail, "needs a reset"},
		row{"a process of that name", shows("</gpu>", "<processes><process_info><process_name>GPU requires reset</process_name></process_info></processes></gpu>"), pass, ""},
	))
}

func TestNVLinkOfGPUsThatUseNone(t *testing.T) {
	const mig, none, active = "Nvlink queries are not supported for Devices in MIG mode\n", "Device does not have or support Nvlink\n", "Link 0: 50 GB/s\n"
	each := func(links ...string) func(*fake) {
		out := ""
		for _, lines := range links {
			out += "GPU 0: NVIDIA X (UUID: GPU-1)\n" + lines
		}
		return prints("nvidia-smi nvlink -s", out)
	}
	all := strings.Repeat(active, 18)
	eachRow(t, step.NVLink, []row{
		{"all in MIG mode", each(mig, mig, mig, mig), pass, "MIG mode"},
		{"some in MIG mode", each(mig, all, all, mig), pass, "18 active"},
		{"a bad link beside MIG", each(mig, all, active+"Link 1: <inactive>\n", all), fail, "inactive"},
		{"a GPU short", each(mig, mig, mig), fail, "3 of 4"},
		{"MIG shown as inactive links", both(func(n *fake) { n.GPUs[0].InactiveLinks = 18 }, shows("</gpu>", "<mig_mode><current_mig>Enabled</current_mig></mig_mode></gpu>")), pass, ""},
		{"none, against the baseline", each(none, none, none, none), impossible, "correct its nvlinks"},
		{"none on one GPU", each(all, all, all, none), fail, "0 active"},
	})
	eachRow(t, step.NVLink, []row{{"none, with no baseline", each(none, none), pass, "no NVLink"}}, noBaseline)
}

func TestXidsUnderMIGAndAfterAnother(t *testing.T) {
	const xid = "NVRM: Xid (PCI:0000:02:00"
	eachRow(t, step.Xids, []row{
		{"MIG, fatal", logs(xid + " GPU-I:02 GPU-CI:01): 48, pid=5, name=a, DBE"), fail, "Xid 48 on GPU 0000:02:00"},
		{"MIG, harmless", logs(xid + " GPU-I:02): 13, pid=5, name=a, x"), pass, "1 harmless"},
		{"after a fatal one", logs(xid + "): 45, pid=5, name=a, channel 0x1 caused by previous Xid 149"), fail, "Xid 149"},
		{"after a harmless one", logs(xid + "): 45, pid=5, name=a, channel 0x1 caused by previous Xid 13"), pass, "1 harmless"},
	})
}

func TestAKernelLogThatHasWrappedClearsNoAlert(t *testing.T) {
	for _, check := range []string{step.Xids, step.SXids} {
		r := newRig(t, fakenode.GB300(name), check)
		if blind := r.expect(pass, "").Blind; blind != "" {
			t.Errorf("%s is blind on a whole log: %s", check, blind)
		}
		r.change(prints("dmesg", "[86400.123456] mlx5_core: a late line\n"))
		if r.expect(pass, "what is left").Blind == "" {
			t.Errorf("%s claims to have seen a log that has wrapped", check)
		}
	}
}

func TestNoGPUCheckJudgesANodeWithAMDGPUs(t *testing.T) {
	amdDriver := file("/sys/module/amdgpu/initstate", "live\n")
	amd := func(n *fake) {
		amdDriver(n)
		n.GPUs, n.Missing = nil, []string{"dcgmi"}
	}
	hasNone := func(req *step.Request) {
		req.Checks.SKUs = []step.SKU{{Default: true, NVLinks: new(0), FabricManager: step.FabricNone}}
	}
	for _, check := range []string{step.GPUCount, step.GPUState, step.NVLink, step.FabricManager, step.Xids, step.SXids, step.DCGMDiag} {
		eachRow(t, check, []row{{check, amd, impossible, "AMD GPUs"}, {check + " beside NVIDIA's", amdDriver, pass, ""}})
		eachRow(t, check, []row{{check + " with no NVLink", amd, impossible, "AMD GPUs"}}, hasNone)
	}
}

func TestTheGPUThatTheAlertNamesMustBeThere(t *testing.T) {
	last := fakenode.GB300(name).GPUs[3]
	for _, named := range []step.Subject{{UUID: last.UUID, GPU: "0"}, {PCI: "0004:00:00"}, {GPU: "3"}, {GPU: "0", Others: []step.Subject{{GPU: "3"}}}} {
		for _, check := range []string{step.GPUCount, step.GPUState} {
			r := newRig(t, fakenode.GB300(name), check)
			r.req.Subject = named
			if blind := r.expect(pass, "").Blind; blind != "" {
				t.Errorf("%s does not see %+v: %s", check, named, blind)
			}
			r.change(func(n *fake) { n.GPUs = n.GPUs[:3] })
			r.req.Checks.SKUs[0].GPUs = new(3)
			if r.expect(pass, "").Blind == "" {
				t.Errorf("%s claims to have seen %+v", check, named)
			}
			noBaseline(&r.req)
			r.expect(fail, "which the alert names")
		}
	}
}
