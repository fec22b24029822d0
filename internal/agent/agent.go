// Package agent is nodemend-agent: it watches one node, and carries out the controller's steps there.
//
// It runs on every node, so it links neither the policy engine nor the NATS server.
package agent

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/responders/node"
)

type agent struct {
	*Config
	// sampledLog writes one line a minute at most.
	log, sampledLog zerolog.Logger
	host            *node.Responder
	journal         *journal
	conn            *nats.Conn
	booted          time.Time
	baselines       atomic.Pointer[step.Checks]

	connected, lookAtGPUs, lookAtMounts chan struct{}
}

// Run watches the node and serves the controller until ctx ends, which is no error.
func Run(ctx context.Context, c *Config, log zerolog.Logger) error {
	if c.NATSURL == "" {
		return errors.New("run needs nats.url in the agent's configuration")
	}
	a := &agent{
		Config: c, log: log, sampledLog: log.Sample(&zerolog.BurstSampler{Burst: 1, Period: time.Minute}), host: c.probes(),
		connected: make(chan struct{}, 1), lookAtGPUs: make(chan struct{}, 1), lookAtMounts: make(chan struct{}, 1),
	}
	a.baselines.Store(c.checks(c.cachedChecks()))
	if err := a.run(ctx); ctx.Err() == nil {
		return err
	}
	return nil
}

func (a *agent) run(ctx context.Context) (err error) {
	kernel, err := openKernelLog(a.KernelLog)
	if err != nil {
		return err
	}
	defer kernel.close()
	if err := a.restore(ctx, kernel); err != nil {
		return err
	}
	if a.conn, err = a.connect(); err != nil {
		return err
	}
	defer a.conn.Close()
	group, ctx := errgroup.WithContext(ctx)
	if err := a.takeCalls(ctx); err != nil {
		return err
	}
	a.log.Info().Str("node", a.Node).Msg("nodemend-agent has started")
	for _, loop := range []func(context.Context){a.sendFindings, a.heartbeat, a.watchSysfs, a.watchGPUs, a.watchMounts, a.watchMaintenance} {
		group.Go(func() error {
			loop(ctx)
			return nil
		})
	}
	group.Go(func() error { return a.watchKernelLog(ctx, kernel) })
	return group.Wait()
}

// restore opens the journal. If that is new, the kernel's log so far is skipped: its errors may be weeks old,
// and long mended.
func (a *agent) restore(ctx context.Context, kernel *kernelLog) error {
	bootID, err := readBootID()
	if err != nil {
		return err
	}
	if a.booted, err = readBootTime(); err != nil {
		return err
	}
	var fresh bool
	if a.journal, fresh, err = openJournal(a.StateDir, bootID, a.log); err != nil || !fresh {
		return err
	}
	var next uint64
	began := time.Since(a.booted)
	if err := kernel.drain(ctx, func(r record) { next = r.sequence + 1 }); err != nil {
		return err
	}
	a.journal.note(func(boot *bootNotes) { boot.NextRecord, boot.ReadUntil = next, began })
	return nil
}

func (a *agent) booting(now time.Time) bool { return now.Sub(a.booted) < a.BootSettle }

func (a *agent) awaitBootSettle(ctx context.Context) {
	select {
	case <-time.After(time.Until(a.booted.Add(a.BootSettle))):
	case <-ctx.Done():
	}
}

// repeat calls do now, and then after each interval or when woken, until ctx ends.
func repeat(ctx context.Context, interval time.Duration, woken <-chan struct{}, do func()) {
	for ctx.Err() == nil {
		do()
		select {
		case <-time.After(interval):
		case <-woken:
		case <-ctx.Done():
		}
	}
}

func wake(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
