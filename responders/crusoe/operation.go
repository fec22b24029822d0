package crusoe

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/nodemend/nodemend/internal/lib/text"
)

// The states in which an operation has ended.
const (
	stateSucceeded = "SUCCEEDED"
	stateFailed    = "FAILED"
)

// longestOperation is how far back an operation that is still in progress is looked for.
const longestOperation = 7 * 24 * time.Hour

type operation struct {
	ID        string `json:"operation_id"`
	State     string `json:"state"`
	StartedAt moment `json:"started_at"`
	// Crusoe does not publish the form of these two.
	Metadata json.RawMessage `json:"metadata"`
	Result   json.RawMessage `json:"result"`
}

// started is the reply to a request that begins an operation.
type started struct {
	Operation operation `json:"operation"`
}

func (o operation) String() string { return "operation " + text.Line(o.ID, 60) }

func (o operation) ended() bool { return o.State == stateSucceeded || o.State == stateFailed }

// mentions reports whether some value in the metadata is the word, whatever its key.
func (o operation) mentions(word string) bool {
	return bytes.Contains(bytes.ToLower(o.Metadata), bytes.ToLower([]byte(strconv.Quote(word))))
}

// resets reports whether AutoClusters only restarts the VM, on the same hardware.
func (o operation) resets() bool { return o.mentions("RESET_VM") }

var vmKey = regexp.MustCompile(`(?i)"(vm|instance)_?id"\s*:\s*"[^"]`)

// namesAVM reports whether the metadata says which VM the operation is about.
func (o operation) namesAVM() bool { return vmKey.Match(o.Metadata) }

func (o operation) whyFailed() string {
	var result struct{ Message string }
	if json.Unmarshal(o.Result, &result) != nil || result.Message == "" {
		return "it gives no reason"
	}
	return text.Line(result.Message, 200)
}

func timeQuery(t time.Time) []string { return []string{t.UTC().Format(time.RFC3339)} }

// clusterOperations lists the cluster's operations of AutoClusters since the week before a time, oldest first.
func (v *visit) clusterOperations(ctx context.Context, before time.Time) ([]operation, error) {
	operations, err := call[list[operation]](ctx, v, request{
		method: http.MethodGet, path: "/kubernetes/autocluster-operations", action: "list the operations of AutoClusters",
		query: url.Values{"cluster_id": {v.cluster}, "lower_bound": timeQuery(before.Add(-longestOperation).Truncate(time.Hour))},
	})
	slices.SortStableFunc(operations.Items, func(a, b operation) int { return a.StartedAt.Compare(b.StartedAt.Time) })
	return operations.Items, err
}

// latest finds the last operation that fits.
func latest(operations []operation, fits func(operation) bool) (operation, bool) {
	for _, o := range slices.Backward(operations) {
		if fits(o) {
			return o, true
		}
	}
	return operation{}, false
}
