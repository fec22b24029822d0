package crusoe

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/nodemend/nodemend/internal/step"
)

// reset is the reboot method. It asks once, and does not wait.
func (c *client) reset(ctx context.Context, req step.Request) step.Result {
	v := &visit{client: c}
	return v.withEvidence(v.reset(ctx, req))
}

func (v *visit) reset(ctx context.Context, req step.Request) step.Result {
	m, err := v.vmOf(ctx, req)
	if err != nil {
		return failed(err, step.NotYet)
	}
	now := req.Wall(req.Now)
	if v.cluster != "" {
		operations, err := v.clusterOperations(ctx, now)
		if err != nil {
			return failed(err, step.NotYet)
		}
		if o, found := latest(operations, func(o operation) bool { return o.mentions(m.ID) && !o.ended() }); found {
			return step.Resultf(step.Pass, "Crusoe is mending the VM %s already, in %s", m.Name, o).WithProgress(step.Done)
		}
	}
	if err := m.checkRunning(); err != nil {
		return failed(err, step.NotYet)
	}
	reply, err := call[started](ctx, v, request{method: http.MethodPatch, path: vmsPath + "/" + m.ID, body: `{"action":"RESET"}`, action: "reset the VM"})
	o := reply.Operation
	if inDoubt(err) {
		var found bool
		if o, found = v.resetSince(ctx, m, now); !found {
			return failed(err, step.Maybe)
		}
	} else if err != nil {
		return failed(err, step.NotYet)
	}
	if o.State == stateFailed {
		return step.Impossible("Crusoe failed to reset the VM %s (%s)", m.Name, o.whyFailed())
	}
	return step.Resultf(step.Pass, "Crusoe is resetting the VM %s, in %s", m.Name, o).WithProgress(step.Done)
}

// resetSince looks for a reset whose reply was lost. To find none proves nothing, since a list can be behind.
func (v *visit) resetSince(ctx context.Context, m vm, since time.Time) (operation, bool) {
	operations, _ := call[list[operation]](ctx, v, request{
		method: http.MethodGet, path: vmsPath + "/operations", action: "list the VM's operations",
		query: url.Values{"resource_id": {m.ID}, "lower_time_bound": timeQuery(since)},
	})
	return latest(operations.Items, func(o operation) bool { return o.State != stateFailed })
}
