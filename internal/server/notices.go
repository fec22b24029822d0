package server

import (
	"context"
	"sync"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/controller/view"
	"github.com/nodemend/nodemend/internal/store"
)

const noticesEvery = time.Minute

// noticeSource is a provider that announces maintenance. Its name is the source of the events.
type noticeSource struct {
	name string
	list func(context.Context) ([]bus.Event, error)
}

// noticePoller stores a provider's maintenance notices, for the rules to take like any other event.
type noticePoller struct {
	noticeSource
	store func(context.Context, store.Delivery) error

	mu   sync.Mutex
	link view.Link
}

func (t *term) attachNotices() {
	for _, source := range t.responders.notices {
		p := &noticePoller{noticeSource: source, store: t.store.Append, link: view.Link{Name: source.name}}
		t.attach(p.run, p.status)
	}
}

func (p *noticePoller) run(ctx context.Context) {
	for ctx.Err() == nil {
		err := p.poll(ctx)
		p.mu.Lock()
		p.link.Record(err, time.Now())
		p.mu.Unlock()
		select {
		case <-ctx.Done():
		case <-time.After(noticesEvery):
		}
	}
}

func (p *noticePoller) poll(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	events, err := p.list(ctx)
	if err != nil || len(events) == 0 {
		return err
	}
	return p.store(ctx, store.Delivery{Source: p.name, Events: events})
}

func (p *noticePoller) status() view.Link {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.link
}
