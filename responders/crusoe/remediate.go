package crusoe

import (
	"context"
	"net/http"
	"time"

	"github.com/nodemend/nodemend/internal/step"
)

// asking is the memo of remediate.
type asking struct {
	// UnseenSince is when a request in doubt was first looked for.
	UnseenSince time.Time `json:"unseen_since,omitzero"`
}

// remediate asks AutoClusters to replace the VM of the open case. Crusoe has no idempotency key, so it always looks first.
func (c *client) remediate(ctx context.Context, req step.Request) step.Result {
	v := &visit{client: c}
	return v.withEvidence(v.remediate(ctx, req))
}

func (v *visit) remediate(ctx context.Context, req step.Request) step.Result {
	memo, err := step.Recall[asking](req)
	if err != nil || len(req.Incident.Reports) == 0 {
		return step.Impossible("which VM was to be replaced is no longer known; see Crusoe's console").WithProgress(req.Progress)
	}
	id := req.Incident.Report
	if result, settled := v.lookFirst(ctx, req, id); settled {
		return result
	}
	if req.Progress != step.NotYet {
		return v.awaitLostRequest(req, memo)
	}
	reply, err := call[started](ctx, v, request{
		method: http.MethodPost, path: "/kubernetes/clusters/" + v.cluster + "/autoclusters/vms/" + id + "/remediate", action: "replace the VM",
	})
	result := step.Resultf(step.Pass, "Crusoe took the request to replace the VM, as %s", reply.Operation).WithProgress(step.Done)
	if inDoubt(err) {
		result = failed(err, step.Maybe)
	} else if err != nil {
		result = failed(err, step.NotYet)
	}
	result.Memo = step.Memo(asking{})
	return result
}

// awaitLostRequest gives a request in doubt its time to show. After that it counts as never made, and the next call makes another.
func (v *visit) awaitLostRequest(req step.Request, memo asking) step.Result {
	if memo.UnseenSince.IsZero() {
		memo.UnseenSince = req.Now
	}
	if req.Now.Sub(memo.UnseenSince) >= showsWithin {
		return step.Result{Verdict: step.Again, Summary: "Crusoe never got the request", NoEffect: true, Memo: step.Memo(asking{})}
	}
	return step.Result{Verdict: step.Again, Summary: "Crusoe does not show the request yet", Progress: step.Maybe, After: v.poll, Memo: step.Memo(memo)}
}

// lookFirst has a result unless Crusoe shows nothing that bears on the VM.
func (v *visit) lookFirst(ctx context.Context, req step.Request, id string) (_ step.Result, settled bool) {
	since := req.Wall(req.Incident.Reports[len(req.Incident.Reports)-1].At).Truncate(time.Second)
	doubt := req.Progress != step.NotYet
	if doubt {
		since = since.Add(-clockSlack)
	}
	vms, err := v.vmsWhere(ctx, "ids", id)
	if err != nil {
		return failed(err, req.Progress), true
	}
	if len(vms) == 0 {
		return step.Resultf(step.Pass, "the VM no longer exists").WithProgress(step.Done), true
	}
	operations, err := v.clusterOperations(ctx, since)
	if err != nil {
		return failed(err, req.Progress), true
	}
	recent := func(o operation) bool { return !o.ended() || !o.StartedAt.Before(since) }
	if o, found := latest(operations, func(o operation) bool {
		return o.mentions(id) && !o.resets() && recent(o) && (doubt || o.State != stateFailed)
	}); found {
		return step.Resultf(step.Pass, "Crusoe has the replacement already, as %s", o).WithProgress(step.Done), true
	}
	if o, found := latest(operations, func(o operation) bool { return o.mentions(id) && !o.ended() }); found {
		return step.Result{Verdict: step.Again, Summary: "Crusoe is resetting the VM, in " + o.String(), Progress: req.Progress, After: v.poll}, true
	}
	if o, found := latest(operations, func(o operation) bool { return recent(o) && !o.namesAVM() && !o.mentions(id) }); found && doubt {
		return step.Resultf(step.Pass, "the reply was lost, and %s may be this request, so no other is sent", o).WithProgress(step.Done), true
	}
	if err := vms[0].checkRunning(); err != nil && !doubt {
		return failed(err, step.NotYet), true
	}
	return step.Result{}, false
}
