package provider

import (
	"errors"

	"github.com/nodemend/nodemend/internal/step"
)

// NeedsPerson reports whether waiting will not end the error.
func NeedsPerson(err error) bool {
	_, advised := errors.AsType[step.AdvisedError](err)
	return advised || errors.Is(err, ErrNoHost)
}

// Failed is the result of a step whose request to the named system has ended in err. Unless the
// error needs a person, the step is retried for as long as it lasts.
func Failed(err error, system string, progress step.Progress) step.Result {
	if NeedsPerson(err) {
		return step.Impossible("%v", err).WithProgress(progress)
	}
	return step.Result{Verdict: step.Unknown, Summary: err.Error(), Away: system, Progress: progress}
}
