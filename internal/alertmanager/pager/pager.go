// Package pager tells Alertmanager of what needs a person, so that the site's own paging applies.
package pager

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/nodemend/nodemend/internal/controller/view"
	"github.com/nodemend/nodemend/internal/lib/backoff"
	"github.com/nodemend/nodemend/responders/notify"
)

const (
	lookEvery   = time.Second
	resendEvery = time.Minute
	maxBackoff  = 30 * time.Second
)

// Sender delivers alerts, as a [notify.Client] does.
type Sender interface {
	Send(ctx context.Context, alerts []notify.Alert) error
}

// Pager only reads the status, so a failed delivery delays no repair.
type Pager struct {
	// Page is what the alerts link to. Set it before Run.
	Page view.PageURL

	status func() view.Status
	sender Sender
	log    zerolog.Logger

	reading      Reading
	nodeLabels   []string
	stalledSince time.Time

	mu   sync.Mutex
	link view.Link
}

// New returns a Pager, which does nothing until Run.
func New(status func() view.Status, sender Sender, log zerolog.Logger) *Pager {
	return &Pager{status: status, sender: sender, log: log, link: view.Link{Name: "alertmanager", Up: true}}
}

// Link says how the last delivery went. It is up before the first.
func (p *Pager) Link() view.Link {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.link
}

// Run pages until ctx ends. It leaves its alerts firing then, so that a restart pages nobody twice.
func (p *Pager) Run(ctx context.Context) {
	tick := time.NewTicker(lookEvery)
	defer tick.Stop()
	told := ledger{}
	var due time.Time
	failures := 0
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		now := time.Now()
		// News goes out during a backoff too, since only one of several Alertmanagers may be failing.
		status := p.status()
		changed := told.update(slices.Concat(concernsOf(status), p.rebootConcerns(status.Rebooting, now), p.stallConcerns(status, now)), now)
		// After a failure even an empty set is sent, to learn when the link is back.
		if !changed && (now.Before(due) || (len(told) == 0 && failures == 0)) {
			continue
		}
		err := p.sender.Send(ctx, told.alerts(now, p.Page))
		if ctx.Err() != nil {
			return
		}
		p.record(err, now)
		if err != nil {
			failures++
			due = time.Now().Add(backoff.After(failures, lookEvery, maxBackoff))
			continue
		}
		told.forgetSettled()
		failures = 0
		due = now.Add(resendEvery)
	}
}

// record logs only the start and the end of an outage.
func (p *Pager) record(err error, now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.link.Record(err, now) {
		return
	}
	if err != nil {
		p.log.Warn().Err(err).Msg("alerts do not reach Alertmanager; retrying")
	} else {
		p.log.Info().Msg("alerts reach Alertmanager again")
	}
}
