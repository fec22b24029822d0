package google

import (
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/step/provider"
)

const startPoll = 10 * time.Second

var noBody = json.RawMessage("{}")

type faultReport struct {
	Schedule string        `json:"disruptionSchedule"`
	Reasons  []faultReason `json:"faultReasons"`
}

type faultReason struct {
	Behavior    string `json:"behavior"`
	Description string `json:"description"`
}

// act sends one request about a VM. Google ignores a repeat with the same id.
func (c *compute) act(ctx context.Context, vm instance, action, right, id string, body json.RawMessage, before step.Progress) step.Result {
	r := request{path: vm.path() + "/" + action, query: url.Values{"requestId": {id}}, body: body, right: right}
	op, err := call[operation](ctx, c, r)
	result := done("Google has taken the request, as %s", op.Name)
	if err != nil {
		result = provider.Failed(err, computeName, afterWrite(err, before))
	}
	result.Evidence = []bus.Evidence{{Command: "POST " + r.path + "?" + r.query.Encode() + " " + string(body), Output: result.Summary}}
	return result
}

// report sends the report that the incident names. It is safe to repeat, since that name is the request's id.
func (c *compute) report(ctx context.Context, req step.Request) step.Result {
	vm, err := c.find(ctx, req.Node)
	if err != nil {
		return provider.Failed(err, computeName, req.Progress)
	}
	operations, err := c.operations(ctx, vm)
	if err != nil {
		return provider.Failed(err, computeName, req.Progress)
	}
	switch op := reportAmong(operations, vm, req, req.Incident.Report, ""); {
	case op != nil:
		return done("Google has a report of the host, as %s", op.Name)
	case vm.Status == repairing:
		return done("no report is sent, since Google is repairing the host already")
	case vm.isStill(req.Incident.Identity) != nil:
		return done("no report is sent, since the VM has left the host")
	}
	if err := vm.reportable(); err != nil {
		return provider.Failed(err, computeName, req.Progress)
	}
	body := faultReport{"IMMEDIATE", []faultReason{{behaviorOf(categoryOf(req)).api, describe(req)}}}
	return c.act(ctx, vm, reportAction, mayReport, req.Incident.Report, step.Memo(body), req.Progress)
}

// reset is the reboot method. It is a hard reset, and is not safe to repeat.
func (c *compute) reset(ctx context.Context, req step.Request) step.Result {
	vm, err := c.find(ctx, req.Node)
	if err == nil {
		err = vm.isStill(req.Incident.Identity)
	}
	switch {
	case err != nil:
		return provider.Failed(err, computeName, step.NotYet)
	case vm.Status != running:
		return step.Impossible("the VM is %s, and only one that runs can be reset", vm.Status)
	}
	return c.act(ctx, vm, "reset", mayReset, uuid.NewString(), noBody, step.NotYet)
}

// start passes once the VM is no longer stopped. It is safe to repeat: each run of the step has one request's id.
func (c *compute) start(ctx context.Context, req step.Request) step.Result {
	vm, err := c.find(ctx, req.Node)
	switch {
	case err != nil:
		return provider.Failed(err, computeName, req.Progress)
	case vm.Status != terminated:
		return done("the VM is %s", vm.Status)
	}
	operations, err := c.operations(ctx, vm)
	if err != nil {
		return provider.Failed(err, computeName, req.Progress)
	}
	id := uuid.NewSHA1(uuid.NameSpaceOID, []byte(vm.ID+"/"+req.Incident.Report+"/"+req.ID)).String()
	result := step.Result{Verdict: step.Pass, Summary: "the VM is starting", Progress: step.Done}
	switch i := slices.IndexFunc(operations, func(op operation) bool { return op.ClientOperationID == id }); {
	case i >= 0 && operations[i].failure() != "":
		return step.Impossible("Google did not start the VM (%s)", operations[i].failure()).WithProgress(req.Progress)
	case req.Progress == step.Done && req.Now.Sub(req.StartedAt) > stagePatience:
		return step.Impossible("the VM is still stopped, though Google took the request").WithProgress(step.Done)
	case i < 0 && req.Progress != step.Done:
		result = c.act(ctx, vm, "start", mayStart, id, noBody, req.Progress)
	}
	if result.Verdict == step.Pass {
		result.Verdict, result.After = step.Again, min(startPoll, c.poll)
	}
	return result
}
