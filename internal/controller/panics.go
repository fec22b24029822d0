package controller

import "github.com/nodemend/nodemend/internal/step"

// contained makes a responder's panic the error of that one call.
func contained[T any](call func() (T, error)) (_ T, err error) {
	defer step.Contain(&err)
	return call()
}
