package probe_test

import (
	"strings"
	"testing"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/test/fakenode"
)

func TestGPUState(t *testing.T) {
	edited := func(from, to string) func(*fake) {
		return func(n *fake) { prints("nvidia-smi -q -x", strings.ReplaceAll(n.QueryXML(), from, to))(n) }
	}
	const textForm = `Attached GPUs : 1
GPU 00000001:00:00.0
    Clocks Throttle Reasons
        HW Slowdown : Not Active
            HW Thermal Slowdown : Active
`
	onlyText := func(output string) func(*fake) {
		return func(n *fake) {
			n.Replies = map[string]reply{"nvidia-smi -q -x": {Stdout: "<\x00"}, "nvidia-smi -q": {Stdout: output}}
		}
	}
	starting := func(n *fake) { n.GPUs[1].FabricState = "In Progress" }
	eachRow(t, step.GPUState, []row{
		{"throttled", broken(fakenode.Throttled), fail, "is throttled (hw_slowdown)"},
		{"ECC", broken(fakenode.ECC), fail, "2 uncorrectable ECC errors"},
		{"remap pending", broken(fakenode.RemapPending), fail, "needs a reboot"},
		{"remap failed", broken(fakenode.RemapFailed), fail, "no reboot mends"},
		{"recovery action", broken(fakenode.NeedsReset), fail, "recovery action Reset"},
		{"lost", lostGPU, fail, "is lost"},
		{"gone", func(n *fake) { n.GPUs = n.GPUs[:3] }, fail, "3 of 4"},
		{"fabric", starting, fail, "In Progress"},
		{"hung", hung("nvidia-smi"), fail, "hangs"},
		{"a new word", edited(">None<", ">Ponder<"), unknown, "Ponder"},
		{"no ECC block", edited("ecc_errors", "other"), unknown, "ecc_errors"},
		{"no throttle block", edited("clocks_event", "other"), unknown, "clocks_event_reasons"},
		{"the text form", onlyText(textForm + "    Processes : None\n"), fail, "hw_thermal_slowdown"},
		{"the text form, cut short", onlyText(textForm), unknown, "cut short"},
	})
	eachRow(t, step.GPUState, []row{{"booting", starting, again, ""}, {"booting, ECC", broken(fakenode.ECC), fail, ""}}, justRebooted)
}

func TestAFaultLastsAsLongAsItWasGivenFor(t *testing.T) {
	for lasting, want := range map[fakenode.Lasting]outcome{fakenode.UntilReboot: pass, fakenode.ForGood: fail} {
		n := fakenode.GB300(name)
		n.Break(fakenode.ECC, lasting)
		n.Reboot()
		n.Changes = nil
		newRig(t, n, step.GPUState).expect(want, "")
	}
}

func TestDCGMDiag(t *testing.T) {
	const command = "dcgmi diag -r 1 -j"
	three := func(result string, exit int) func(*fake) {
		return answers(command, reply{Exit: exit, Stdout: `{"DCGM GPU Diagnostic": {"test_categories": [{"tests": [{"name": "Inforom", "results": [` + result + `]}]}]}}`})
	}
	eachRow(t, step.DCGMDiag, []row{
		{"DCGM 4 fails", broken(fakenode.DCGMFailure), fail, "software (The InfoROM of GPU 0 is corrupt)"},
		{"DCGM 3.1 fails", three(`{"gpu_ids": "0", "status": "Fail", "warnings": "bad"}`, 226), fail, "Inforom (bad)"},
		{"DCGM 3.3 warns", three(`{"status": "Pass"}, {"gpu_id": 1, "status": "Warn", "warnings": [{"warnings": "odd"}]}`, 0), pass, "Inforom (odd)"},
		{"all skipped", three(`{"status": "Skip"}`, 0), unknown, ""},
		{"a new status", three(`{"status": "Pass"}, {"status": "Broken"}`, 0), unknown, ""},
		{"passes with a bad exit", three(`{"status": "Pass"}`, 226), unknown, "exit 226"},
		{"could not run", answers(command, reply{Stdout: `{"DCGM Diagnostic": {"runtime_error": "busy"}}`, Exit: 217}), unknown, "could not run: busy"},
		{"hung", hung("dcgmi"), unknown, "hangs"},
	})
}

func TestSXids(t *testing.T) {
	logs := func(line string) func(*fake) { return func(n *fake) { n.KernelLog = []string{line} } }
	eachRow(t, step.SXids, []row{
		{"fatal", broken(fakenode.FatalSXid), fail, "SXid 22013"},
		{"non-fatal", logs("nvidia-nvswitch0: SXid (PCI:0000:c1:00.0): 11012, Non-fatal, Link 1"), pass, "1 non-fatal"},
		{"garbled", logs("nvidia-nvswitch0: SXid (PCI:00"), unknown, ""},
	})
}

func TestASurveyOfIdentityKeepsNoEvidence(t *testing.T) {
	r := newRig(t, fakenode.GB300(name), step.Identity)
	r.req.With = map[string]string{"evidence": "no"}
	result := r.expect(pass, "the GPUs (4)")
	calls := strings.Join(r.nodes.Node(name).Calls, "; ")
	if len(result.Evidence) > 0 || result.Identity.PhysicalHost == "" || strings.Contains(calls, "sudo") || strings.Contains(result.Summary, "could not") {
		t.Errorf("got %+v from %s", result, calls)
	}
}
