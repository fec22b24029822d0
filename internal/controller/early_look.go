package controller

import (
	"context"
	"slices"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/executor"
	"github.com/nodemend/nodemend/internal/step"
)

// earlyLook is the look before a storm's drains, begun while they are being stored. It counts only
// if it is still under way when they are free to go. So the drains follow straight on its answer, as
// they do on that of any other look.
type earlyLook struct {
	look
	// calls holds the ids of the drains that had been decided when it began.
	calls map[string]bool
}

// lookEarly begins the look for the prepared drains, if they are a storm's. It changes nothing in Slurm.
func (d *dispatcher) lookEarly(ctx context.Context) {
	drains, batcher := d.preparedDrains(), d.batchers[step.Drain]
	if d.instead != nil || len(drains) < stormSize || (batcher != nil && !batcher.idle()) {
		return
	}
	l := &earlyLook{look{done: make(chan struct{})}, map[string]bool{}}
	for _, f := range drains {
		l.names, l.calls[f.request.ID] = append(l.names, f.request.Node), true
	}
	d.early.Store(l)
	d.pending.Go(func() {
		l.nodes, l.err = contained(func() (map[string]cluster.Node, error) { return d.executor.Slurm.Look(ctx, l.names) })
		close(l.done)
	})
}

// takeEarlyLook returns nil if the calls must look for themselves.
func (d *dispatcher) takeEarlyLook(calls []executor.Call) *earlyLook {
	if calls[0].Step != step.Drain {
		return nil
	}
	l := d.early.Swap(nil)
	if l == nil || slices.ContainsFunc(calls, func(call executor.Call) bool { return !l.calls[call.ID] }) {
		return nil
	}
	select {
	case <-l.done:
		return nil
	default:
		return l
	}
}

func (l *earlyLook) await() (map[string]cluster.Node, error) {
	<-l.done
	return l.nodes, l.err
}
