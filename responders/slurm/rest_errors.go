package slurm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/text"
)

// Slurm's error numbers.
const (
	errnoUnspecified    = -1
	errnoAuthentication = 1007
	errnoUserID         = 2010
)

var errTokenRefused = errors.New("slurmctld refuses the token")

// kindError matches kind in errors.Is, but leaves kind's text out of its message.
type kindError struct {
	error
	kind error
}

func (e kindError) Unwrap() []error { return []error{e.error, e.kind} }

// unreachable is for a cause that fails every call, such as an expired token. It matches
// [cluster.ErrAway], so that work is kept until the cause is fixed.
func unreachable(format string, args ...any) error {
	return kindError{fmt.Errorf(format, args...), cluster.ErrAway}
}

// unsupported is for a call that this API cannot make, and that the caller may skip.
func unsupported(format string, args ...any) error {
	return kindError{fmt.Errorf(format, args...), errors.ErrUnsupported}
}

// restRefusal is an error from slurmrestd, though slurmctld was reachable and the token was accepted.
type restRefusal struct {
	status int
	// numbers has Slurm's number for each error. It is empty if the answer is not the API's JSON.
	numbers []int
	message string
}

func (r *restRefusal) Error() string {
	full := fmt.Sprintf("slurmrestd answered %d: %s", r.status, r.message)
	if r.denied() {
		full += "; use a token of root, of SlurmUser, or of a user with AdminLevel=Administrator"
	}
	return full
}

// denied reports whether the token's user lacks the right.
func (r *restRefusal) denied() bool {
	return slices.Contains(r.numbers, errnoUserID) || containsAny(r.message, deniedMessages)
}

func restRefused(err error) bool {
	_, ok := errors.AsType[*restRefusal](err)
	return ok
}

func noSuchPath(err error) bool {
	r, ok := errors.AsType[*restRefusal](err)
	return ok && len(r.numbers) == 0 && (r.status == http.StatusNotFound || r.status == http.StatusMethodNotAllowed)
}

// checkAnswer requires both a good status and no errors: slurmrestd reports some failures under 200.
func checkAnswer(method string, status int, body []byte) error {
	var answer struct {
		Errors []struct {
			Description, Error string
			Number             int `json:"error_number"`
		}
	}
	notJSON := json.Unmarshal(body, &answer) != nil
	if status == http.StatusOK && !notJSON && len(answer.Errors) == 0 {
		return nil
	}
	r := &restRefusal{status: status}
	var parts []string
	for _, e := range answer.Errors {
		r.numbers = append(r.numbers, e.Number)
		if e.Number != 0 { // whose text is "No error"
			parts = append(parts, e.Error)
		}
		parts = append(parts, e.Description)
	}
	const limit = 400
	message := cmp.Or(strings.Join(parts, ": "), string(body[:min(len(body), limit)]), "nothing")
	r.message = text.Line(strings.ToValidUTF8(message, ""), limit)

	const renew = "put a valid one into slurm.rest.token_file"
	switch {
	case status == http.StatusUnauthorized || status == http.StatusNetworkAuthenticationRequired ||
		slices.Contains(r.numbers, errnoAuthentication) || (notJSON && strings.HasPrefix(r.message, "Authentication")):
		return unreachable("%w (%s); %s", errTokenRefused, r.message, renew)
	case (status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout) || containsAny(r.message, unreachableMessages):
		return fmt.Errorf("%w: %s", cluster.ErrAway, r.Error())
	case method == http.MethodGet && slices.Contains(r.numbers, errnoUnspecified):
		// Before 24.11 the two look the same.
		return unreachable("slurmctld does not answer, or refuses the token (%s); if it has expired, %s", r.message, renew)
	case status == http.StatusOK && notJSON:
		return unreachable("the answer is cut short, or is not slurmrestd's: %.80q", r.message)
	}
	return r
}
