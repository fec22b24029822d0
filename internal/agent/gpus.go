package agent

import (
	"context"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
)

// slowdown spaces out the looks at a GPU that has gone: each may leave an nvidia-smi stuck in the driver.
const slowdown = 10

func (a *agent) watchGPUs(ctx context.Context) {
	// The first count comes as soon as the boot has settled, and finds what went before then.
	a.awaitBootSettle(ctx)
	var restUntil time.Time
	repeat(ctx, a.Every.GPUs, a.lookAtGPUs, func() {
		if time.Now().Before(restUntil) {
			return
		}
		result := a.countGPUs(ctx)
		if result.Verdict == step.Fail {
			result = a.countGPUs(ctx) // one slow answer under load is no fault
		}
		switch {
		case ctx.Err() != nil:
		case result.Verdict == step.Pass:
			a.journal.settle(alertUnhealthy, nil)
		case result.Verdict == step.Fail:
			alert := bus.Event{Name: alertUnhealthy, Labels: map[string]string{"check": step.GPUCount}, Summary: result.Summary}
			a.journal.settle(alertUnhealthy, []bus.Event{alert})
			restUntil = time.Now().Add(slowdown * a.Every.GPUs)
		}
	})
}

// countGPUs expects the baseline's count, or with none, as many as this boot has shown.
func (a *agent) countGPUs(ctx context.Context) step.Result {
	checks := *a.baselines.Load()
	sku := checks.SKUs[0]
	if sku.GPUs == nil {
		sku.GPUs = new(a.journal.boot().GPUsSeen)
	}
	if *sku.GPUs == 0 || slices.Contains(checks.Skip, step.GPUCount) {
		return step.Result{Verdict: step.Unknown}
	}
	checks.SKUs = []step.SKU{sku}
	return a.host.Run(ctx, step.Request{Step: step.GPUCount, Node: a.Node, Now: time.Now(), Checks: &checks})
}
