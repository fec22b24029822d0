package controller

import (
	"context"
	"time"

	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/store"
)

// maxBatch bounds the events and results of one step, and so how long an operator's order waits.
// maxResults is lower, to bound its memory: each result is a record, which NATS copies several times.
const maxBatch, maxResults = 2000, 250

// batch is the inputs of one commit.
type batch struct {
	inputs  []core.Input
	waiting []message
	cursor  uint64
	size    int
}

func (b *batch) addMessage(m message) {
	b.inputs, b.size = append(b.inputs, m.input), b.size+1
	if m.done != nil {
		b.waiting = append(b.waiting, m)
	}
}

func (b *batch) addDelivery(d store.Delivery) {
	if d.Missing > 0 {
		b.inputs = append(b.inputs, core.LostEvents(d.Missing))
	}
	b.inputs = append(b.inputs, core.Delivery{Source: d.Source, Events: d.Events, Truncated: d.Truncated, Rejected: d.RejectedCount, Why: d.Rejected, Anonymous: d.Anonymous})
	b.cursor, b.size = d.Sequence, b.size+1+len(d.Events)
}

// gather waits for something to happen, and then takes all else that is ready.
func (c *Controller) gather(ctx context.Context) *batch {
	b := &batch{cursor: c.checkpoint.Cursor}
	var deliveries <-chan store.Delivery
	if c.core.Ready() { // until then, events stay on disk
		deliveries = c.deliveries
	}
	var tick <-chan time.Time
	if next := c.core.NextTick(); !next.IsZero() {
		tick = time.After(time.Until(next))
	}
	select {
	case <-ctx.Done():
	case <-tick:
	case m := <-c.inbox:
		b.addMessage(m)
	case d := <-deliveries:
		b.addDelivery(d)
	}
	c.takeReady(b, deliveries, maxBatch)
	return b
}

// takeReady adds what is waiting, until the batch has reached the size.
func (c *Controller) takeReady(b *batch, deliveries <-chan store.Delivery, size int) {
	for inbox, results := c.inbox, 0; b.size < size; {
		select {
		case m := <-inbox:
			b.addMessage(m)
			if results++; results == maxResults {
				inbox = nil
			}
		case d := <-deliveries:
			b.addDelivery(d)
		default:
			return
		}
	}
}
