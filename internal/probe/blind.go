package probe

import (
	"fmt"
	"slices"

	"github.com/nodemend/nodemend/internal/step"
)

// nothingToCheck passes a check of something that the node does not have, which clears no alert.
func nothingToCheck(format string, args ...any) step.Result {
	r := step.Resultf(step.Pass, format, args...)
	r.Blind = r.Summary
	return r
}

// aboutNamedPort marks a pass that does not cover the adapter that the alert names.
func (v *visit) aboutNamedPort(r step.Result, ports []ibPort) step.Result {
	if r.Verdict != step.Pass {
		return r
	}
	if len(ports) == 0 {
		r.Blind = "the node has no InfiniBand port"
	}
	if device := v.req.Subject.Device; device != "" && !slices.ContainsFunc(ports, func(p ibPort) bool { return p.device == device && p.active() }) {
		r.Blind = fmt.Sprintf("%.40q is not among the InfiniBand ports that are up", device)
	}
	return r
}
