// Package feed tells a webhook, such as Slack's, what nodemend has done.
package feed

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/controller/view"
	"github.com/nodemend/nodemend/internal/lib/backoff"
	"github.com/nodemend/nodemend/internal/lib/times"
)

const (
	firstBackoff  = time.Second
	maxBackoff    = time.Minute
	maxRetryAfter = 10 * time.Minute
	// maxRefusals is how often a message's content may be refused, so that it cannot block all later ones.
	maxRefusals = 5
	// stopGrace is how long the last message may take at a stop.
	stopGrace = 2 * time.Second
)

// Options holds a feed's parts.
type Options struct {
	Post   func(ctx context.Context, body []byte) error
	Format *Format
	// A message goes out once there has been no news for Quiet, or MaxWait after its first.
	Quiet, MaxWait time.Duration
	Log            zerolog.Logger
	// Mark is moved after each delivery. Missed and MissedJobs, if set, tell of the changes since the last run's.
	Mark       Mark
	Missed     func(context.Context, view.Listener) error
	MissedJobs func(context.Context, view.JobListener) error
}

// Feed gathers news in memory, and delivers it from a goroutine of its own.
type Feed struct {
	Options
	added chan struct{}
	// outgoing belongs to Run. It is what has not been delivered yet.
	outgoing batch

	// mu is never held during a delivery, since the controller takes it.
	mu    sync.Mutex
	fresh batch
	link  view.Link
	// These are the times of changes: the latest that made news, and the oldest in fresh.
	latest, oldestFresh time.Time
}

// New returns a Feed, which sends nothing until Run.
func New(o Options) *Feed {
	return &Feed{Options: o, added: make(chan struct{}, 1), link: view.Link{Name: "feed", Up: true}}
}

// Note is a [view.Listener].
func (f *Feed) Note(previous bus.Incident, change bus.Change) {
	f.add(newsOf(previous, change), change.Target(), change.ID, change.UpdatedAt)
}

func (f *Feed) add(all []news, target, incident string, changedAt time.Time) {
	if len(all) == 0 {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.fresh.empty() || changedAt.Before(f.oldestFresh) {
		f.oldestFresh = changedAt
	}
	f.latest = times.Latest(changedAt, f.latest)
	for _, n := range all {
		f.fresh.add(n, target, incident, time.Now())
	}
	select {
	case f.added <- struct{}{}:
	default:
	}
}

// Link says how the last delivery went. It is up before the first.
func (f *Feed) Link() view.Link {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.link
}

// Run delivers until ctx ends, and then makes one short try with what is left.
func (f *Feed) Run(ctx context.Context) {
	// A post that is under way gets the same grace, or the last try might repeat it.
	posting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, cancel) })

	f.catchUp(ctx)
	for f.awaitLull(ctx) {
		f.deliver(ctx, posting)
	}
	if err := f.try(posting); err != nil {
		f.Log.Warn().Err(err).Msg("the feed's last message is not delivered")
	}
}

// awaitLull waits until a message is due. It returns false once ctx has ended.
func (f *Feed) awaitLull(ctx context.Context) bool {
	for ctx.Err() == nil {
		f.mu.Lock()
		none, first, last := f.fresh.empty(), f.fresh.first, f.fresh.last
		f.mu.Unlock()
		if none {
			select {
			case <-ctx.Done():
			case <-f.added:
			}
			continue
		}
		wait := min(time.Until(last.Add(f.Quiet)), time.Until(first.Add(f.MaxWait)))
		if wait <= 0 {
			return true
		}
		sleep(ctx, wait)
	}
	return false
}

// deliver tries until the webhook has taken the message, or ctx ends.
func (f *Feed) deliver(ctx, posting context.Context) {
	refusals := 0
	for failures := 1; ctx.Err() == nil; failures++ {
		err := f.try(posting)
		if err == nil {
			return
		}
		refused, _ := errors.AsType[refusal](err)
		if refused.ofTheContent() {
			refusals++
			if refusals%maxRefusals == 0 {
				f.outgoing.keepOnlyTheCount()
			}
		}
		sleep(ctx, max(backoff.After(failures, firstBackoff, maxBackoff), min(refused.retryAfter, maxRetryAfter)))
	}
}

// try sends all that is undelivered as one message.
func (f *Feed) try(ctx context.Context) error {
	f.mu.Lock()
	fresh := f.fresh
	f.fresh = batch{}
	f.mu.Unlock()
	f.outgoing.absorb(fresh)
	if f.outgoing.empty() {
		return nil
	}
	body, trouble := f.Format.body(f.outgoing)
	if body != nil {
		if err := f.Post(ctx, body); err != nil {
			f.record(err)
			return err
		}
	}
	f.outgoing = (batch{})
	if trouble != nil {
		trouble = fmt.Errorf("the built-in message was sent in place of yours: %w", trouble)
	}
	f.moveMark()
	f.record(trouble)
	return nil
}

// record logs only the start and the end of an outage.
func (f *Feed) record(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.link.Record(err, time.Now().UTC()) {
		return
	}
	if err != nil {
		f.Log.Warn().Err(err).Msg("the feed fails")
	} else {
		f.Log.Info().Msg("the feed works again")
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
