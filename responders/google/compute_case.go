package google

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/backoff"
	"github.com/nodemend/nodemend/internal/step"
)

const (
	reportAction = "reportHostAsFaulty"
	// A VM that stays stopped is started again after firstStartRetry, then twice that, and so on.
	firstStartRetry = 10 * time.Minute
	maxStartRetry   = 6 * time.Hour
)

// computeCase is what a case keeps on Compute Engine, which forgets an operation after a while.
type computeCase struct {
	Operation string `json:"operation,omitempty"`
	// ReportedAt is by Google's clock.
	ReportedAt time.Time `json:"reported_at,omitzero"`
	// Stopped is set once the VM has been seen down for its repair.
	Stopped bool      `json:"stopped,omitempty"`
	Starts  int       `json:"starts,omitempty"`
	StartAt time.Time `json:"start_at,omitzero"`
}

func (c *compute) look(ctx context.Context, w *watch) (step.Result, error) {
	vm, err := c.find(ctx, w.req.Node)
	if err != nil {
		return step.Result{}, err
	}
	w.seen = bus.Evidence{Command: "GET " + vm.path(), Output: fmt.Sprintf("the VM %s is %s on the host %q", vm.ID, vm.Status, vm.host())}
	if w.Machine == "" {
		if err := vm.isStill(w.req.Incident.Identity); err != nil {
			return step.Result{}, err
		}
		w.Machine, w.PhysicalHost = vm.ID, cmp.Or(vm.host(), w.req.Incident.Identity.PhysicalHost)
	}
	switch {
	case vm.Status == running && differ(w.PhysicalHost, vm.host()):
		return w.repaired("the VM runs on the host " + vm.host()), nil
	case vm.Status == repairing: // Google may have found the fault by itself
		w.Reported, w.Compute.Stopped = true, true
		return w.awaitRepair(repairing, "Google is repairing the host"), nil
	case w.Reported:
		return c.afterReport(ctx, w, vm)
	}
	return c.followReport(ctx, w, vm)
}

func (c *compute) followReport(ctx context.Context, w *watch, vm instance) (step.Result, error) {
	reported := vm
	reported.ID = w.Machine
	operations, err := c.operations(ctx, reported)
	if err != nil {
		return step.Result{}, err
	}
	op := reportAmong(operations, vm, w.req, w.Name, w.Compute.Operation)
	if op == nil {
		w.Machine = vm.ID // a new VM on the same host has the same fault
		if err := vm.reportable(); err != nil {
			return step.Result{}, err
		}
		return w.unsent(), nil
	}
	w.Compute.Operation = op.Name
	w.seen.Output += fmt.Sprintf("; the report's operation %s is %s", op.Name, op.Status)
	switch why := op.failure(); {
	case !op.ended():
		return w.wait("Reporting", stagePatience, "Google is still taking the report, as "+op.Name, askSupport), nil
	case why == "":
		w.Reported, w.Compute.ReportedAt = true, op.EndTime
		return c.afterReport(ctx, w, vm)
	case op.HTTPErrorStatusCode == http.StatusTooManyRequests || strings.Contains(why, "RATE_LIMIT"):
		return w.refile("RateLimited", why, askSupport), nil
	default:
		return w.rejected("Failed", why, "see that the VM's type and reservation allow a report, then retry to send a new one"), nil
	}
}

// reportAmong finds the report to follow: the case's own, or else anybody's that has yet to take effect.
// The case's own counts even if it failed, unless the other is why.
func reportAmong(operations []operation, vm instance, req step.Request, name, followed string) *operation {
	since := req.Wall(req.Now).Add(-24 * time.Hour) // a VM that moves while it runs shows no new start
	for _, earlier := range req.Incident.Reports {
		if !earlier.Void && earlier.EndedAt.After(since) {
			since = earlier.EndedAt
		}
	}
	var failed, other *operation
	for _, op := range operations {
		switch own := op.ClientOperationID == name; {
		case !op.is(reportAction):
		case op.failure() != "":
			if own {
				failed = &op
			}
		case own || op.Name == followed:
			return &op
		case !op.ended() || (op.InsertTime.After(since) && op.InsertTime.After(vm.LastStart)):
			other = &op
		}
	}
	return cmp.Or(other, failed)
}

// afterReport looks for proof of the repair: the VM has been stopped since the report, runs again, and no work on it is left.
func (c *compute) afterReport(ctx context.Context, w *watch, vm instance) (step.Result, error) {
	restarted := w.Compute.Stopped || (!w.Compute.ReportedAt.IsZero() && vm.LastStart.After(w.Compute.ReportedAt))
	switch {
	case vm.Status == terminated:
		w.Compute.Stopped = true
		return c.wantStart(ctx, w, vm)
	case vm.Status != running:
		return w.wait(vm.Status, stagePatience, "the VM is "+vm.Status, askSupport), nil
	case restarted && !vm.inMaintenance():
		return w.repaired("Google has repaired the host and the VM runs again"), nil
	}
	return w.wait("Reported", stagePatience, "Google has the report, and has yet to stop the VM", askSupport), nil
}

// wantStart is for a VM that Google does not start by itself. A start fails until a host is free for it.
func (c *compute) wantStart(ctx context.Context, w *watch, vm instance) (step.Result, error) {
	operations, err := c.operations(ctx, vm)
	if err != nil {
		return step.Result{}, err
	}
	w.at(terminated)
	if vm.ID != w.Machine || slices.ContainsFunc(operations, func(op operation) bool { return op.is("stop") && op.InsertTime.After(vm.LastStart) }) {
		return step.Concernf("somebody has stopped the VM or made it anew, so nodemend does not start it; start it when it may run"), nil
	}
	if memo := &w.Compute; w.req.Wanted == "" || !w.req.Now.Before(memo.StartAt) {
		memo.Starts++
		memo.StartAt = w.req.Now.Add(backoff.After(memo.Starts, firstStartRetry, maxStartRetry))
		return step.Result{Verdict: step.Again, Summary: "Google has stopped the VM, and does not start it by itself", Wants: step.StartVM}, nil
	}
	return step.Concernf("the VM is stopped and did not start, perhaps since its host is still in repair; nodemend keeps trying, and the timeline has Google's answer"), nil
}
