package agent

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
)

const alertStorage = "StorageUnhealthy"

func (a *agent) watchMounts(ctx context.Context) {
	a.awaitBootSettle(ctx)
	repeat(ctx, a.Every.Mounts, a.lookAtMounts, func() {
		checks := a.baselines.Load()
		mounts := watchedMounts(checks)
		alerts := make([]bus.Event, len(mounts))
		var looks sync.WaitGroup
		for i, m := range mounts {
			looks.Go(func() { alerts[i] = a.mountAlert(ctx, checks, m.Path) })
		}
		looks.Wait()
		if ctx.Err() == nil {
			a.journal.settle(alertStorage, slices.DeleteFunc(alerts, func(e bus.Event) bool { return e.Name == "" }))
		}
	})
}

// watchedMounts are all the node's own: nodemend sends no others.
func watchedMounts(checks *step.Checks) []step.Mount {
	if slices.Contains(checks.Skip, step.CheckStorage) || slices.Contains(checks.Skip, step.Mounts) {
		return nil
	}
	return checks.Storage.Mounts
}

// mountAlert gives the alert that is to be open for a mount, or none. Unknown changes nothing.
func (a *agent) mountAlert(ctx context.Context, checks *step.Checks, path string) bus.Event {
	about := map[string]string{step.Mountpoint: path}
	alert := bus.Event{Name: alertStorage, Labels: about}
	_, open := a.journal.openAlert(alert)
	// It only reads: the agent does not know nodemend's mode, and a whole fleet must not write into one folder all day.
	req := step.Request{Step: step.Mounts, With: about, Node: a.Node, Now: time.Now(), Checks: checks, Incident: bus.Incident{Observed: true}}
	result := a.host.Run(ctx, req)
	if result.Verdict == step.Fail && !open {
		result = a.host.Run(ctx, req) // what is over at once is no fault
	}
	if result.Verdict == step.Pass || (result.Verdict != step.Fail && !open) {
		return bus.Event{}
	}
	alert.Summary = result.Summary
	return alert
}
