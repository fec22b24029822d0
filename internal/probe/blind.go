package probe

import "github.com/nodemend/nodemend/internal/step"

// nothingToCheck passes a check of something that the node does not have, which clears no alert.
func nothingToCheck(format string, args ...any) step.Result {
	r := step.Resultf(step.Pass, format, args...)
	r.Blind = r.Summary
	return r
}
