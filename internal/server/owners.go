package server

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/config"
	"github.com/nodemend/nodemend/internal/controller/view"
	"github.com/nodemend/nodemend/internal/core/explain"
	"github.com/nodemend/nodemend/responders/command"
)

const (
	maxUntold = 4096
	// notifyFailureShows is how long status shows a failure, since the next message may be weeks away.
	notifyFailureShows = time.Hour
)

var errTooManyUntold = errors.New("too many messages wait for the command")

// ownerNotifier runs the command of jobs.notify for each new state of a job's recovery, in order.
type ownerNotifier struct {
	notify func(ctx context.Context, recovery bus.Recovery, message string) error
	log    zerolog.Logger
	untold chan bus.Recovery

	mu       sync.Mutex
	link     view.Link
	failedAt time.Time
}

func newOwnerNotifier(notify func(context.Context, bus.Recovery, string) error, log zerolog.Logger) *ownerNotifier {
	return &ownerNotifier{notify: notify, log: log, untold: make(chan bus.Recovery, maxUntold), link: view.Link{Name: "jobs.notify", Up: true}}
}

func (t *term) attachOwnerNotifier(c *config.Config) {
	site, configured := c.Commands[c.NotifyOwner]
	if !configured || !c.Enforce {
		return
	}
	n := newOwnerNotifier(command.New(command.Settings{Argv: site.Argv, Timeout: site.Timeout, Dir: c.Dir}).Notify, t.log)
	t.controller.ListenToJobs(n.note)
	t.attach(n.run, n.status)
}

// note is a [view.JobListener], so it never waits.
func (n *ownerNotifier) note(previous bus.Recovery, change bus.JobChange) {
	if change.Observed || previous.State == change.State {
		return
	}
	select {
	case n.untold <- change.Recovery:
	default:
		n.failed(change.Recovery, errTooManyUntold)
	}
}

func (n *ownerNotifier) run(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case r := <-n.untold:
			if err := n.notify(ctx, r, explain.ToOwner(r)); err != nil {
				n.failed(r, err)
			}
		}
	}
	if left := len(n.untold); left > 0 {
		n.log.Warn().Int("messages", left).Msg("nodemend stops before jobs.notify has had all messages")
	}
}

func (n *ownerNotifier) failed(r bus.Recovery, err error) {
	err = fmt.Errorf("%s was not told that job %s is %s: %w", r.User, r.Job, r.State, err)
	n.log.Warn().Err(err).Msg("jobs.notify fails")
	n.mu.Lock()
	defer n.mu.Unlock()
	n.failedAt = time.Now().UTC()
	n.link.Record(err, n.failedAt)
}

func (n *ownerNotifier) status() view.Link {
	n.mu.Lock()
	defer n.mu.Unlock()
	if ends := n.failedAt.Add(notifyFailureShows); time.Now().After(ends) {
		n.link.Record(nil, ends)
	}
	return n.link
}
