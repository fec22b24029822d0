package probe

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

func init() {
	register(step.Definition{
		Name:  step.GPUState,
		Spec:  step.Spec{Params: step.Params{"throttling": {"ignore"}}},
		Needs: needsOf(smi()),
	}, probe{check: (*visit).gpuState, nvidiaOnly: true, bySKU: true})
}

// badThrottleReasons leaves out the idle state and the power cap, which are normal.
var badThrottleReasons = []struct {
	name string
	bit  uint64
}{{"hw_slowdown", 0x8}, {"sw_thermal_slowdown", 0x20}, {"hw_thermal_slowdown", 0x40}, {"hw_power_brake_slowdown", 0x80}}

// memoryFlags are faults when they read Yes. Each has its path in XML and in the text form.
var memoryFlags = []struct{ xml, text, means string }{
	{"remapped_rows/remapped_row_failure", "remapped_rows/remapping_failure_occurred", "has failed to remap a row, which no reboot mends"},
	{"ecc_errors/aggregate/sram_threshold_exceeded", "ecc_errors/aggregate/sram_threshold_exceeded", "has had too many SRAM errors, which no reboot mends"},
	{"ecc_errors/unrepairable_memory", "ecc_errors/unrepairable_memory", "has memory that cannot be repaired"},
	{"remapped_rows/remapped_row_pending", "remapped_rows/pending", "has a row remap pending, which needs a reboot"},
	{"ecc_errors/channel_repair_pending", "ecc_errors/channel_repair_pending", "has a channel repair pending, which needs a reboot"},
	{"ecc_errors/tpc_repair_pending", "ecc_errors/tpc_repair_pending", "has a TPC repair pending, which needs a reboot"},
	{"retired_pages/pending_retirement", "retired_pages/pending", "has a page that waits to be retired, which needs a reboot"},
	{"retired_pages/pending_blacklist", "retired_pages/pending_page_blacklist", "has a page that waits to be retired, which needs a reboot"},
	{"gpu_reset_status/reset_required", "gpu_reset_status/reset_required", "needs a reset"},
}

var recoveryActions = []string{"Reset", "Reboot", "Drain P2P", "Drain and Reset"}

func (v *visit) gpuState(ctx context.Context) step.Result {
	gpus, settled := v.readGPUs(ctx)
	if settled != nil {
		return *settled
	}
	var all findings
	var lines []string
	var fabrics []gpu
	for _, g := range gpus {
		found := g.examine(v.req.With["throttling"] != "ignore")
		all.faults = append(all.faults, found.faults...)
		all.unclear = append(all.unclear, found.unclear...)
		lines = append(lines, slices.Concat(found.faults, found.unclear, []string{g.String()})...)
		fabrics = append(fabrics, g.basics())
	}
	v.show(lines...)
	switch fabric, want := judgeFabric(fabrics, v.sku.FabricManager == step.FabricInRack), v.sku.GPUs; {
	case len(all.faults) > 0:
		return step.Resultf(step.Fail, "%s", list(slices.Compact(all.faults)))
	case want != nil && len(gpus) < *want:
		return v.unlessBooting(step.Resultf(step.Fail, "nvidia-smi shows %d of %s", len(gpus), text.Count(*want, "GPU")))
	case onlyAwaitsFabric(fabrics):
		return v.unlessFabricManagerIsDown(ctx, v.unlessBooting(fabric))
	case fabric.Verdict != step.Pass:
		return v.unlessBooting(fabric)
	case len(all.unclear) > 0:
		return v.unlessBooting(step.Resultf(step.Unknown, "%s", list(all.unclear)))
	}
	passed := step.Resultf(step.Pass, "no memory fault, throttling, fabric fault or need of a reset on %s", text.Count(len(gpus), "GPU"))
	return v.aboutNamedGPU(passed, fabrics)
}

// readGPUs falls back on the text form, since one odd byte in a process's name spoils the XML.
func (v *visit) readGPUs(ctx context.Context) ([]gpuReadings, *step.Result) {
	asXML := smi("-q", "-x")
	first, settled := v.runSMI(ctx, asXML)
	if settled != nil {
		return nil, settled
	}
	if gpus, ok := parseReadingsXML(first.Stdout); ok && first.Exit == 0 {
		return gpus, nil
	}
	if first.Exit == 0 {
		out, settled := v.runSMI(ctx, smi("-q"))
		if settled != nil {
			return nil, settled
		}
		if gpus, ok := parseReadingsText(out.Stdout); ok && out.Exit == 0 {
			return gpus, nil
		}
	}
	return nil, new(v.unlessBooting(unfamiliar(asXML, first)))
}

// findings sorts what is wrong from what cannot be told.
type findings struct{ faults, unclear []string }

func (f *findings) fault(g gpuReadings, format string, args ...any) {
	f.faults = append(f.faults, "GPU "+g.address+" "+fmt.Sprintf(format, args...))
}

func (f *findings) doubt(g gpuReadings, path, value string) {
	f.unclear = append(f.unclear, fmt.Sprintf("GPU %s shows %.40q for %s, which is unfamiliar", g.address, value, path))
}

func (g gpuReadings) examine(throttling bool) (f findings) {
	if g.basics().lost() {
		f.fault(g, "is lost")
		return f
	}
	for path, value := range g.values {
		if requiresReset(value) && !strings.Contains(path, "process") { // a user names those
			f.fault(g, "needs a reset")
			return f
		}
	}
	for _, flag := range memoryFlags {
		switch value := g.first(flag.xml, flag.text); {
		case value == "Yes":
			f.fault(g, "%s", flag.means)
		case value != "No" && !notApplicable(value):
			f.doubt(g, flag.xml, value)
		}
	}
	g.examineECC(&f)
	switch action := g.first("gpu_recovery_action"); {
	case slices.Contains(recoveryActions, action):
		f.fault(g, "asks for the recovery action %s", action)
	case action != "None" && !notApplicable(action):
		f.doubt(g, "gpu_recovery_action", action)
	}
	if throttling {
		g.examineThrottling(&f)
	}
	return f
}

// examineECC counts only this boot's errors: the aggregate ones outlast any repair.
func (g gpuReadings) examineECC(f *findings) {
	const volatile = "ecc_errors/volatile/"
	total := 0
	shown := g.values["ecc_errors"] == "N/A" || g.values["ecc_errors/volatile"] == "N/A"
	for _, name := range []string{"dram_uncorrectable", "sram_uncorrectable", "sram_uncorrectable_parity", "sram_uncorrectable_secded", "double_bit/total"} {
		value := g.first(volatile + name)
		count, err := strconv.Atoi(value)
		total += count
		shown = shown || value != ""
		if err != nil && !notApplicable(value) {
			f.doubt(g, volatile+name, value)
		}
	}
	if total > 0 {
		f.fault(g, "has had %s since the boot", text.Count(total, "uncorrectable ECC error"))
	} else if !shown {
		f.doubt(g, "ecc_errors", "")
	}
}

func (g gpuReadings) examineThrottling(f *findings) {
	var active []string
	shown := g.first("clocks_event_reasons", "clocks_throttle_reasons") == "N/A"
	for _, reason := range badThrottleReasons {
		var value string
		for _, block := range []string{"clocks_event_reason", "clocks_throttle_reason"} {
			value += g.first(block+"s/"+block+"_"+reason.name, block+"s/"+reason.name, block+"s/hw_slowdown/"+reason.name)
		}
		shown = shown || value != ""
		if value == "Active" {
			active = append(active, reason.name)
		} else if value != "Not Active" && !notApplicable(value) {
			f.doubt(g, reason.name, value)
		}
	}
	if len(active) > 0 {
		f.fault(g, "is throttled (%s)", strings.Join(active, ", "))
	} else if !shown {
		f.doubt(g, "clocks_event_reasons", "")
	}
}

// notApplicable is true of a reading that this GPU or this driver does not have.
func notApplicable(value string) bool {
	return value == "" || value == "N/A" || strings.Contains(value, "deprecated")
}
