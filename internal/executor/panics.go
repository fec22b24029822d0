package executor

import (
	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
)

// contained gives the calls an unknown verdict if run panics. What they may have done is in doubt, as after a crash.
func contained(calls []Call, run func() []step.Result) (results []step.Result) {
	bug := step.Try(func() { results = run() })
	if bug == nil {
		return results
	}
	return each(calls, func(call Call) step.Result {
		r := step.Resultf(step.Unknown, "%v", bug).WithProgress(call.Progress)
		r.Evidence = []bus.Evidence{{Command: "panic in " + call.Step, Exit: 2, Output: bug.Stack}}
		if call.Acts() && call.Progress == step.NotYet {
			r.Progress = step.Maybe
		}
		return r
	})
}
