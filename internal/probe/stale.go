package probe

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/step"
)

// A look at a link contradicts only what is said of its present state. A count of drops is history,
// and so is anything worded in a way that is not known here.
var (
	aboutState   = regexp.MustCompile(`(?i)\b(state|operstate|active|linkup|operational|is down)\b`)
	aboutHistory = regexp.MustCompile(`(?i)flap|count|downed|drop|times|threshold|recover`)
)

// standing gives those of healthagent's errors that a direct look at the node does not contradict.
// The others are stale. A result means that the look itself failed.
func (v *visit) standing(ctx context.Context, errs healthReport) (healthReport, *step.Result) {
	var stand healthReport
	for _, e := range errs {
		stale, settled := v.contradicts(ctx, &e)
		if settled != nil {
			return nil, settled
		}
		if !stale {
			stand = append(stand, e)
		}
	}
	return stand, nil
}

// contradicts also sets the error's blame, where the look settles that.
func (v *visit) contradicts(ctx context.Context, e *healthEntry) (bool, *step.Result) {
	switch {
	case e.module == "network" && onlyAboutState(*e):
		ports, settled := v.readPorts(ctx)
		if settled != nil {
			return false, settled
		}
		down := func(name string) bool { return !interfaceUp(ports, name) }
		judged := v.judgePorts(ports)
		switch {
		case judged.Verdict == step.Fail:
			e.blame = judged.Blame
		// The interface is not one that the node needs. Without a baseline, that is sure only of Ethernet.
		case judged.Verdict == step.Pass || !slices.ContainsFunc(e.devices, isIPoIB):
			e.blame = step.BlameSetting
		}
		return !slices.ContainsFunc(e.devices, down) && judged.Verdict != step.Fail, nil
	case e.module == "gpu" && e.name == "GpuCountCheck":
		count := v.gpuCount(ctx)
		if count.Verdict == step.Again || (count.Verdict == step.Unknown && !count.Permanent) {
			return false, &count
		}
		e.blame = count.Blame
		return count.Verdict == step.Pass, nil
	}
	return false, nil
}

func isIPoIB(name string) bool { return strings.HasPrefix(name, "ib") }

func onlyAboutState(e healthEntry) bool {
	other := func(message string) bool {
		return !aboutState.MatchString(message) || aboutHistory.MatchString(message)
	}
	return len(e.devices) > 0 && len(e.messages) > 0 && !slices.ContainsFunc(e.messages, other)
}
