package controller

import (
	"context"
	"errors"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/cluster/metrics"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/lib/backoff"
)

// minPollGap keeps polls that the core asks for from crowding slurmctld.
const minPollGap = 500 * time.Millisecond

func (c *Controller) pollSlurm(ctx context.Context) error {
	select {
	case <-c.metricsTried:
	case <-time.After(firstMetricsTimeout):
	case <-ctx.Done():
	}
	watch := c.dispatcher.watch
	for failures := 0; ; {
		awaitLease(ctx, c.Leased) // on Kubernetes a poll also writes
		began := time.Now()
		snapshot, restarted, err := c.pollUnlessRestarted(ctx)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if restarted {
			continue
		}
		wait := c.Poll
		if err == nil {
			watch.noteStart(snapshot.ControllerStart)
			snapshot.Began = began
			failures = 0
			c.SetDrains(snapshot)
			c.sendMetrics(ctx, metrics.OfNodes, new(metrics.CountNodes(snapshot))) // first, so that no decision has the poll without them
			if _, err := c.submit(ctx, core.Poll{Snapshot: snapshot}); err != nil {
				return err
			}
			c.notePolled(snapshot)
		} else {
			c.sendMetrics(ctx, metrics.OfNodes, nil)
			failures++
			wait = backoff.After(failures, time.Second, c.Poll)
		}
		c.SetPollError(err)
		if errors.Is(err, cluster.ErrAway) {
			signal(watch.wake)
		}

		gap := min(minPollGap, wait)
		select {
		case <-time.After(gap):
		case <-watch.restarted:
			continue
		case <-ctx.Done():
		}
		select {
		case <-time.After(wait - gap):
		case <-c.pollNow:
		case <-watch.restarted:
		case <-ctx.Done():
		}
	}
}

// pollUnlessRestarted gives up a poll when slurmctld is seen to be back. One that began while it was
// down would take up to a second to try again.
func (c *Controller) pollUnlessRestarted(ctx context.Context) (_ cluster.Snapshot, restarted bool, _ error) {
	ctx, cancel := context.WithCancel(ctx)
	gaveUp := make(chan bool)
	go func() {
		select {
		case <-c.dispatcher.watch.restarted:
			cancel()
			gaveUp <- true
		case <-ctx.Done():
			gaveUp <- false
		}
	}()
	snapshot, err := contained(func() (cluster.Snapshot, error) { return c.Executor.Slurm.Poll(ctx) })
	cancel()
	return snapshot, <-gaveUp, err
}
