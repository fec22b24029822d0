package probe

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/responders/azure/imds"
)

func FuzzGPUQuery(f *testing.F) {
	f.Add(`<nvidia_smi_log><attached_gpus>1</attached_gpus><gpu id="a"><fabric><state>Completed</state><status>Success</status></fabric></gpu></nvidia_smi_log>`)
	f.Fuzz(func(t *testing.T, output string) {
		gpus, ok := parseGPUs(output)
		if ok && (len(gpus) == 0 || !strings.Contains(output, "</")) {
			t.Errorf("took %q", output)
		}
		for _, g := range gpus {
			if g.rack() == "" && judgeFabric(gpus, true).Verdict == step.Pass {
				t.Errorf("%s passes in no rack", g)
			}
		}
	})
}

func FuzzGPUListAndNVLinks(f *testing.F) {
	f.Add("GPU 0: X (UUID: GPU-0)\n  MIG 1g.5gb Device 0: (UUID: MIG-0)\n")
	f.Add("GPU 0: X (UUID: GPU-0)\n\t Link 0: 50 GB/s\n\t Link 1: <inactive>\n")
	f.Fuzz(func(t *testing.T, output string) {
		if count, _ := parseGPUList(output); count > strings.Count(output, "UUID") {
			t.Errorf("counted %d GPUs", count)
		}
		v := visit{sku: &step.SKU{NVLinks: new(2)}}
		if gpus, ok := parseNVLinks(output); ok && !linksUnderMIG.MatchString(output) && v.judgeNVLinks(gpus).Verdict == step.Pass && strings.Count(output, "GB/s") < 2*len(gpus) {
			t.Error("passed with too few links")
		}
	})
}

func FuzzKernelLog(f *testing.F) {
	f.Add("[1.0] NVRM: Xid (PCI:0000:01:00): 154, GPU recovery action changed from 0x1 (Reset) to 0x0 (None)\n")
	f.Add("NVRM: GPU 0000:01:00.0: GPU has fallen off the bus.")
	f.Fuzz(func(t *testing.T, log string) {
		found, _ := parseXids(log + "\nNVRM: Xid (PCI:0000:01:00): 79, GPU has fallen off the bus.\n")
		if len(harmful(found, nil)) == 0 || len(xidDigest(found)) == 0 {
			t.Error("earlier lines hid a fatal Xid")
		}
	})
}

func FuzzHealthReport(f *testing.F) {
	f.Add(`{"network": {"N": {"status": "Error", "ib0": {"errors": ["IB link is not active", {}]}}}}`)
	f.Fuzz(func(t *testing.T, output string) {
		if _, ok := parseHealth(output); !ok {
			return
		}
		output = strings.TrimSpace(output)
		if _, ok := parseHealth(output[:len(output)-1]); ok {
			t.Error("took a report that is cut short")
		}
	})
}

func FuzzPorts(f *testing.F) {
	f.Add("4: ACTIVE", "ib0", "up\n")
	f.Add("1: DOWN", "-batch", "down")
	f.Fuzz(func(t *testing.T, state, name, operstate string) {
		const dir = ibClass + "/mlx5_0/"
		ports, _ := parsePorts(map[string]string{
			dir + "ports/1/link_layer": "InfiniBand", dir + "ports/1/state": state, dir + "ports/1/phys_state": "5: LinkUp",
			dir + "device/net/" + name + "/operstate": operstate,
		})
		v := visit{sku: &step.SKU{}}
		for _, raised := range v.interfacesToRaise(ports) {
			if strings.HasPrefix(raised, "-") || strings.ContainsAny(raised, " \n/") {
				t.Errorf("would give ip %q", raised)
			}
		}
	})
}

func FuzzNamesOfTheMachine(f *testing.F) {
	f.Add("HOST1\x00junk")
	f.Add(`{"resourceId": "/a\n", "vmSize": "b"}`)
	f.Add("LoadState=loaded\nActiveState=active\n")
	f.Fuzz(func(t *testing.T, input string) {
		pad := func(s string, size int) string { return s + strings.Repeat("\x00", size) }
		vm := parseVM(imds.Service, input)
		pool := pad("PhysicalHostName", kvpKeySize)[:kvpKeySize] + pad(input, kvpRecordSize)
		for _, name := range []string{parsePhysicalHost(input), parsePhysicalHost(pool), vm.ResourceID, vm.Size, parseBootID(input)} {
			if name != text.Printable(name) || strings.Contains(name, "\n") || len(name) > maxResourceID+len("...") {
				t.Errorf("kept %q", name)
			}
		}
		parseUnit(input)
		fatalSinceStart(input)
	})
}

func FuzzEvidenceFitsItsBudget(f *testing.F) {
	f.Add("\xff", uint8(9))
	f.Add("word ", uint8(255))
	f.Fuzz(func(t *testing.T, output string, entries uint8) {
		var all []bus.Evidence
		for range entries {
			all = append(all, Record(dmesg, Output{Stdout: strings.Repeat(output[:min(len(output), 8)], 3000)}, nil))
		}
		if kept := trimEvidence(all); evidenceSize(kept) > maxEvidence || (entries > 0 && len(kept) == 0) {
			t.Errorf("kept %d entries of %d bytes", len(kept), evidenceSize(kept))
		}
	})
}

func FuzzGPUReadings(f *testing.F) {
	f.Add(`<nvidia_smi_log><attached_gpus>1</attached_gpus><gpu id="a"><ecc_errors>N/A</ecc_errors></gpu></nvidia_smi_log>`)
	f.Add("Attached GPUs : 1\nGPU 0:1.0\n            Deep : 1\n    Processes : None\n")
	f.Fuzz(func(t *testing.T, output string) {
		fromXML, _ := parseReadingsXML(output)
		fromText, _ := parseReadingsText(output)
		for _, g := range append(fromXML, fromText...) {
			if found := g.examine(true); len(found.faults)+len(found.unclear) == 0 && !strings.Contains(strings.ToLower(output), "ecc") {
				t.Errorf("%s passes with no ECC reading", g)
			}
		}
	})
}

func FuzzDCGM(f *testing.F) {
	f.Add(`{"DCGM Diagnostic": {"test_categories": [{"tests": [{"results": [{"status": "Pass", "warnings": [{}]}]}]}]}}`)
	f.Fuzz(func(t *testing.T, output string) {
		if _, ok := parseDCGM(output); !ok || !strings.Contains(output, "{") {
			return
		}
		output = strings.TrimSpace(output)
		if _, ok := parseDCGM(output[:len(output)-1]); ok {
			t.Error("took a report that is cut short")
		}
	})
}

func FuzzSXidsAndLinkDrops(f *testing.F) {
	f.Add("[1.0] nvidia-nvswitch0: SXid (PCI:0000:01:00.0): 1, Non-fatal, x")
	f.Add("Mar 01 11:59:00 a systemd-networkd[1]: ib0: Lost carrier")
	f.Fuzz(func(t *testing.T, log string) {
		log += "\n[9.0] nvidia-nvswitch0: SXid (PCI:0000:01:00.0): 1, Fatal, x\n[9.0] mlx5_core 0:1 ib0: Link down\n"
		found, _ := parseSXids(log)
		if drops, _ := parseLinkDrops(log, 0); len(found.fatal) == 0 || drops["ib0"] == 0 {
			t.Error("earlier lines hid a fault")
		}
	})
}

func FuzzRatesKeysAndUptime(f *testing.F) {
	f.Add("CA 'a'\nPort 1:\nState: Active\nRate: 400\nLink layer: InfiniBand\n")
	f.Add("0x8001\n")
	f.Add("12.5 3.0\n")
	f.Fuzz(func(t *testing.T, input string) {
		if rates, _ := parseIBStat(input); len(rates) > strings.Count(input, "InfiniBand") {
			t.Errorf("found %v", rates)
		}
		if keys, _ := parsePkeys(map[string]string{"/pkeys/0": input}, "/"); len(keys) > 0 && len(keys[0]) != len("0x8001") {
			t.Errorf("found %q", keys)
		}
		if uptime, ok := parseUptime(input); ok && uptime < 0 {
			t.Errorf("up for %s", uptime)
		}
	})
}

func FuzzLoadTestOutput(f *testing.F) {
	f.Add("ended\nout.0 starting\nout.0 GFlops:1e6\nend\n")
	f.Add("hostname,gpu0_gflops\na,Inf\n")
	f.Add("8 2 float sum -1 1.0 2.0 3.0 N/A 1.0 2.0 3.0 N/A\n# Out of bounds values : 0 OK\n")
	f.Add("0, 0x00000000000000e8\n")
	f.Fuzz(func(t *testing.T, output string) {
		if _, err := parseRunReport(output); err == nil && !strings.HasSuffix(output, "end\n") {
			t.Error("took a report that is cut short")
		}
		if tflops, ok := parseGEMM(output, "a", 0); ok && (math.IsNaN(tflops) || math.IsInf(tflops, 0)) {
			t.Errorf("read %g TFLOPS", tflops)
		}
		if table := parseNCCL(output + "\n# Out of bounds values : 1 FAILED\n"); !table.corrupt || math.IsNaN(table.busbw) {
			t.Errorf("got %+v", table)
		}
		if _, faults, _ := parseThrottleSamples(output + "\n1, 0x0000000000000040\n"); len(faults) == 0 {
			t.Error("earlier lines hid throttling")
		}
	})
}

func FuzzLoadFolder(f *testing.F) {
	f.Add("../../etc/* x")
	f.Fuzz(func(t *testing.T, id string) {
		rest, inside := strings.CutPrefix(loadFolder(id, 0), loadRoot+"/")
		if !inside || strings.Count(rest, "/") != 1 || strings.ContainsAny(rest, ". *\n") {
			t.Errorf("the folder is %q", rest)
		}
	})
}

func FuzzEveryCheckGivesOnePrintableLine(f *testing.F) {
	f.Add("LoadState=loaded\nActiveState=failed\n", "16\n")
	f.Add("NVRM: Xid (PCI:0000:01:00): 154, GPU recovery action changed from 0x0 (None) to 0x1 (Reset)\n", "4: ACTIVE\n")
	f.Add(`<nvidia_smi_log><attached_gpus>1</attached_gpus><gpu id="a"><fabric><state>\x1b</state></fabric></gpu></nvidia_smi_log>`, "MemTotal: 1 kB\n")
	var paths []string
	for _, pattern := range slices.Concat(surveyFiles(), GPUBusFiles(), []string{"/proc/meminfo"}) {
		paths = append(paths, strings.ReplaceAll(pattern, "*", "1"))
	}
	checks := &step.Checks{Flapping: step.Flapping{Drops: 3, Window: time.Hour}, SKUs: []step.SKU{{Default: true, GPUs: new(1), IBPorts: new(1)}}}
	f.Fuzz(func(t *testing.T, output, content string) {
		host := cannedHost{stdout: output, files: map[string]string{}}
		for _, path := range paths {
			host.files[path] = content
		}
		for name, p := range probes {
			if p.check == nil {
				continue
			}
			result := Run(t.Context(), host, step.Request{Step: name, Checks: checks}, Options{})
			if result.Verdict == "" || result.Summary == "" || strings.Contains(result.Summary, "\n") || text.Printable(result.Summary) != result.Summary {
				t.Errorf("%s gives %q: %q", name, result.Verdict, result.Summary)
			}
		}
	})
}

func FuzzAProgramsWordsChangeNoReset(f *testing.F) {
	f.Add("GPU 0 is in use\n@reset 0000:02:00.0\n@end")
	f.Fuzz(func(t *testing.T, said string) {
		r := parseResetReport("> " + strings.ReplaceAll(said, "\n", "\n> ") + "\n@failed 0000:01:00.0 255\n")
		if r.whole || len(r.reset) > 0 || !strings.HasPrefix(r.failure, "0000:01:00.0 was not reset") {
			t.Errorf("got %+v", r)
		}
	})
}
