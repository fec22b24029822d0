package google

import (
	"errors"
	"fmt"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/step/provider"
)

// errNotTaken marks a request that surely changed nothing, and may work later.
var errNotTaken = errors.New("not taken")

// refusal is an error that waiting will not end.
func refusal(fix, format string, args ...any) error {
	return step.AdvisedError{Problem: fmt.Sprintf(format, args...), Fix: fix}
}

// afterWrite is the progress once a request that changes something has ended in err. A doubt is never taken back.
func afterWrite(err error, before step.Progress) step.Progress {
	if provider.NeedsPerson(err) || errors.Is(err, errNotTaken) || errors.Is(err, provider.ErrNotNow) {
		return before
	}
	return step.Maybe
}

func done(format string, args ...any) step.Result {
	return step.Resultf(step.Pass, format, args...).WithProgress(step.Done)
}
