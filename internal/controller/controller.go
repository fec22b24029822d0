// Package controller drives the core in real time: it commits, then acts, then feeds the results back.
package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/controller/journal"
	"github.com/nodemend/nodemend/internal/controller/people"
	"github.com/nodemend/nodemend/internal/controller/view"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/executor"
	"github.com/nodemend/nodemend/internal/lib/lease"
	"github.com/nodemend/nodemend/internal/store"
	"github.com/nodemend/nodemend/rules"
)

var (
	errStopped = errors.New("this nodemend has stopped acting, and the request may not have been stored; look, and try again")
	errLapsed  = errors.New("the request is not stored, and is lost if another nodemend has taken over from this one; look there, and try again")
)

// Store is what the controller needs of the store.
type Store interface {
	StateStore
	view.Store
	Follow(ctx context.Context, after uint64, out chan<- store.Delivery) error
	AppendJournal(ctx context.Context, page []byte) error
	ReadJournal(ctx context.Context, each func(page []byte) error) error
	ReadEvents(ctx context.Context, upTo uint64, each func(store.Delivery) error) error
}

// Options holds the controller's parts.
type Options struct {
	Store    Store
	Executor *executor.Executor
	Settings core.Settings
	Policy   *rules.Policy
	// LoadPolicy is called on each reload.
	LoadPolicy func() (*rules.Policy, error)
	// PolicyPending reports whether a revision later than the live one is about to be taken up or refused. It may be nil.
	PolicyPending func(live string) bool
	// Links tells of the outside systems that others talk to. It may be nil.
	Links   func() []view.Link
	Poll    time.Duration
	Metrics MetricSources
	Records view.Records
	// Ended may be nil.
	Ended cluster.EndedReader
	Log   zerolog.Logger
	// Name and Leased are set where other replicas share the store. Leased says whether an effect may start.
	Name   string
	Leased func() bool
	// Now, Uptime and Dispatcher are set only by a simulation, which takes the turns in place of Run.
	// Now is the wall clock. If it is set and Uptime is not, it is taken to make no steps.
	Now        func() time.Time
	Uptime     func() core.Uptime
	Dispatcher Dispatcher
}

// Controller owns the core from one goroutine. Its exported methods are safe for concurrent use.
type Controller struct {
	Options
	*view.View
	Tokens people.Tokens
	Audit  people.Audit
	// Loop is for a simulation, which takes the turns in place of Run.
	Loop       *Loop
	dispatcher *dispatcher
	journal    *journal.Recorder

	inbox      chan Message
	deliveries chan store.Delivery
	repeats    *semaphore.Weighted
	pollNow    chan struct{}
	reloading  chan struct{}
	stopped    chan struct{}
	// metricsTried is closed once each source of metrics has been tried.
	metricsTried chan struct{}
	// sendingMetrics keeps an older reading from reaching the core after a newer one.
	sendingMetrics sync.Mutex
	// polled is nil before the first poll.
	polled atomic.Pointer[polledDrains]
}

// New claims the store and takes up its incidents. Nothing is done to the cluster until Run.
func New(ctx context.Context, o Options) (*Controller, error) {
	if o.Now == nil {
		o.Now = time.Now
		o.Uptime = systemUptime()
	}
	if o.Leased == nil {
		o.Leased = func() bool { return true }
	}
	c := &Controller{
		Options: o, inbox: make(chan Message, maxBatch), deliveries: make(chan store.Delivery, 16), repeats: semaphore.NewWeighted(maxRepeats),
		pollNow: make(chan struct{}, 1), reloading: make(chan struct{}, 1), stopped: make(chan struct{}), metricsTried: make(chan struct{}),
	}
	c.dispatcher = newDispatcher(o, c.inbox)
	c.journal = journal.NewRecorder(o.Settings, o.Store.AppendJournal, o.Log)
	c.Loop = &Loop{
		Core: core.New(o.Settings, o.Policy), Store: o.Store, Dispatcher: cmp.Or[Dispatcher](o.Dispatcher, c.dispatcher),
		Now: o.Now, Uptime: o.Uptime, Publish: c.publish, RestoreOwn: c.restorePeople, Log: o.Log,
	}
	c.View = view.New(view.Options{
		Store: o.Store, Enforce: o.Settings.Enforce, Name: o.Name, Leased: o.Leased, Links: o.Links,
		MaxAge: o.Metrics.MaxAge, Baselines: c.Loop.Core.Baselines(), Records: o.Records, Log: o.Log,
	}, o.Policy)
	var resume core.Resume
	err := c.Restore(func(put func(bus.Incident)) (err error) {
		resume, err = c.Loop.Restore(ctx, put, c.RestoreRecovery)
		return err
	})
	if err != nil {
		return nil, err
	}
	_, err = c.Loop.Turn(ctx, BatchOf(resume))
	return c, err
}

func (c *Controller) publish(t Turn) {
	c.journal.Note(t.At, t.Cursor, t.Inputs, t.Output)
	if t.WantPoll {
		signal(c.pollNow)
	}
	c.Publish(c.Loop.Core, t.Output)
}

// Run works until ctx ends, or until the store can no longer be trusted. A stop lets the actions under
// way finish. Whatever else was in flight is settled by looking at the next start, as after a crash.
func (c *Controller) Run(ctx context.Context) error {
	defer c.keepJournal()()
	defer close(c.stopped)
	group, ctx := errgroup.WithContext(lease.Within(ctx, c.Leased))
	acting, cut := c.outlasting(ctx)
	go c.dispatcher.run(acting)
	cursor := c.Loop.Cursor()
	group.Go(func() error { return c.Store.Follow(ctx, cursor, c.deliveries) })
	group.Go(func() error { return c.pollSlurm(ctx) })
	group.Go(func() error { return c.watchSlurm(ctx) })
	group.Go(func() error { return c.readMetrics(ctx) })
	group.Go(func() error { return c.readEndedJobs(ctx) })
	group.Go(func() error {
		defer cut()
		for {
			b := c.gather(ctx)
			if ctx.Err() != nil {
				return cmp.Or(c.finish(acting, b.inputs), ctx.Err())
			}
			if _, err := c.Loop.Turn(acting, b); err != nil {
				return err
			}
		}
	})
	err := group.Wait()
	<-c.dispatcher.done
	return err
}

// submit hands the core an input, and waits until it is committed.
func (c *Controller) submit(ctx context.Context, input core.Input) (core.Reply, error) {
	return c.submitMessage(ctx, Message{Input: input})
}

func (c *Controller) submitMessage(ctx context.Context, m Message) (core.Reply, error) {
	committed := make(chan core.Reply, 1)
	m.Done = func(r core.Reply) { committed <- r }
	select {
	case c.inbox <- m:
	case <-c.stopped:
		return core.Reply{}, errStopped
	case <-ctx.Done():
		return core.Reply{}, fmt.Errorf("nodemend is too busy to take the request: %w", ctx.Err())
	}
	select {
	case reply := <-committed:
		return reply, nil
	case <-c.stopped:
		return core.Reply{}, errStopped
	case <-ctx.Done():
		if !c.Leased() {
			return core.Reply{}, errLapsed
		}
		return core.Reply{}, fmt.Errorf("the request is not stored yet, and takes effect when the store answers: %w", ctx.Err())
	}
}

// Tell queues an input that needs no reply. One that is queued before Run comes before any action.
func (c *Controller) Tell(ctx context.Context, input core.Input) {
	select {
	case c.inbox <- Message{Input: input}:
	case <-ctx.Done():
	}
}

// TellAndWait returns once the core has taken the input, and has withdrawn the calls that it stops.
func (c *Controller) TellAndWait(ctx context.Context, input core.Input) {
	_, _ = c.submit(ctx, input) // it fails only when nodemend stops
}

// Sight passes on a node's identity and layout. If the controller is busy it is dropped: another will come.
func (c *Controller) Sight(sighting core.Sighting) {
	if len(c.inbox) < cap(c.inbox)/2 {
		select {
		case c.inbox <- Message{Input: sighting}:
		default:
		}
	}
}
