package probe

import (
	"context"
	"regexp"
	"slices"

	"github.com/nodemend/nodemend/internal/step"
)

// This file says which faults a reset of one GPU mends.

var (
	// resetXids are those for which NVIDIA's catalogue names a reset. 171 and 172 come with 48.
	resetXids = []int{46, 48, 62, 74, 109, 110, 119, 120, 136, 140, 143, 144, 145, 146, 147, 148, 149, 150, 155, 156, 158, 171, 172}
	// xidsBeyondReset need a boot or new hardware, whatever the driver asks for. 0 is a GPU off the bus.
	xidsBeyondReset = []int{0, 64, xidOffTheBus, 95, 151}

	// The recovery actions that a reset carries out, as nvidia-smi and as Xid 154 name them.
	resetActions = []string{"Reset", "Drain and Reset", "Drain P2P"}
	resetCodes   = []string{"0x1", "0x3", "0x4"}

	gpuUUID = regexp.MustCompile(`^GPU-[0-9a-fA-F-]{36}$`)
	// resetMark is the line that resetScript writes into the kernel log. Only root can.
	resetMark = regexp.MustCompile(`^(?:\[[^\]]+\] )?nodemend: GPU ([0-9a-f:]+) was reset\n`)
)

const rebootCode = "0x2"

// resetTarget is a GPU to reset. Its id is its UUID, or its address if the driver cannot read that.
type resetTarget struct{ id, address string }

func (x xid) recoveryCode() string {
	if m := recoveryAction.FindStringSubmatch(x.message); m != nil {
		return m[1]
	}
	return ""
}

func (x xid) beyondReset() bool {
	return slices.Contains(xidsBeyondReset, x.number) || x.recoveryCode() == rebootCode
}

func (x xid) asksForReset() bool {
	return slices.Contains(resetXids, x.number) || slices.Contains(resetCodes, x.recoveryCode())
}

func (g gpuReadings) asksForReset() bool {
	return slices.Contains(resetActions, g.first("gpu_recovery_action")) || g.first("gpu_reset_status/reset_required") == "Yes" ||
		slices.ContainsFunc(g.basics().values(), requiresReset)
}

// noteReset marks the Xids that a reset has dealt with, if the line of the kernel log tells of one.
func noteReset(found []xid, line string) {
	mark := resetMark.FindStringSubmatch(line)
	for i, x := range found {
		if mark != nil && gpuAddress(x.gpu) == mark[1] && !x.beyondReset() {
			found[i].reset = true
		}
	}
}

// gpusToReset picks the faulty GPUs. A result says why resetting them would not be enough.
func (v *visit) gpusToReset(ctx context.Context) ([]resetTarget, *step.Result) {
	refuse := func(format string, args ...any) ([]resetTarget, *step.Result) {
		return nil, new(step.Resultf(step.Fail, "no GPU was reset: "+format, args...))
	}
	logged, settled := v.readXids(ctx)
	if settled != nil {
		return nil, new(givenUp(*settled))
	}
	faults := harmful(logged, v.req.Checks.HarmlessXids)
	if i := slices.IndexFunc(faults, xid.beyondReset); i >= 0 {
		return refuse("the kernel log shows that more than a reset is needed (%s)", faults[i])
	}
	gpus, settled := v.readGPUs(ctx)
	if settled != nil {
		return nil, new(givenUp(*settled))
	}
	var targets []resetTarget
	var shown []string
	for _, g := range gpus {
		address := gpuAddress(g.address)
		own := func(x xid) bool { return gpuAddress(x.gpu) == address }
		shown = append(shown, g.address+" recovery action: "+g.first("gpu_recovery_action"))
		v.show(shown...)
		switch {
		case g.basics().lost():
			return refuse("GPU %s is lost", g.address)
		case g.first("gpu_recovery_action") == "Reboot":
			return refuse("GPU %s asks for a reboot", g.address)
		case address != "" && (g.asksForReset() || slices.ContainsFunc(faults, func(x xid) bool { return own(x) && x.asksForReset() })):
			id := gpuUUID.FindString(g.basics().UUID)
			if id == "" {
				id = address + ".0"
			}
			targets = append(targets, resetTarget{id, address})
			faults = slices.DeleteFunc(faults, own)
		}
	}
	switch {
	case len(faults) > 0:
		return refuse("nothing says that a reset mends %s", faults[0])
	case len(targets) == 0:
		return refuse("neither the driver nor an Xid asks for a reset")
	}
	return targets, nil
}
