package controller

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/nodemend/nodemend/internal/core"
)

// From stormSize drains on, a step goes on to the events behind them, stormSlice at a time, and takes no more after
// stormHold. The looks before and after a drain make Slurm send every node, so one drain should do for all.
const (
	stormSize  = 50
	stormSlice = 200
	stormHold  = 400 * time.Millisecond
)

// decision is what the core made of one batch.
type decision struct {
	*batch
	at time.Time
	// after is the cursor that the batch follows.
	after uint64
	out   core.Output
}

// step is the rule of the whole program: decide, commit, and only then act and tell. In a storm, one
// batch is committed while the next is decided, and nothing is done or told until the last is stored.
func (c *Controller) step(ctx context.Context, b *batch) error {
	var decisions []decision
	earlier := func() error { return nil }
	for b != nil {
		d := decision{batch: b, at: c.Now(), after: c.checkpoint.Cursor}
		d.out = c.core.Apply(d.at, append([]core.Input{c.Uptime()}, b.inputs...)...)
		decisions = append(decisions, d)
		// Holding an action back is safe before the commit, which may be slow.
		c.dispatcher.withdraw(d.out.Withdrawn)
		c.dispatcher.prepare(ctx, d.out.Calls)
		if b = c.restOfStorm(decisions); b == nil {
			c.dispatcher.lookEarly(ctx)
		}
		commit, err := c.encode(ctx, d.out, d.cursor)
		if err := cmp.Or(earlier(), err); err != nil {
			return fmt.Errorf("commit: %w", err)
		}
		if earlier = commit; b != nil {
			earlier = inBackground(commit)
		}
	}
	if err := earlier(); err != nil {
		return fmt.Errorf("commit: %w", err)
	}
	c.dispatcher.start(ctx)
	for _, d := range decisions {
		c.tell(d)
	}
	return nil
}

// restOfStorm returns the batch that follows within the same step, or nil.
func (c *Controller) restOfStorm(sofar []decision) *batch {
	size := 0
	for _, d := range sofar {
		size += d.size
	}
	if len(c.dispatcher.preparedDrains()) < stormSize || len(c.deliveries) == 0 || size >= maxBatch || c.Now().Sub(sofar[0].at) >= stormHold {
		return nil
	}
	b := &batch{cursor: sofar[len(sofar)-1].cursor}
	c.takeReady(b, nil, stormSlice/2) // first, so that a pause is in time to hold the drains back
	c.takeReady(b, c.deliveries, stormSlice)
	return b
}

func inBackground(work func() error) (await func() error) {
	done := make(chan error, 1)
	go func() { done <- work() }()
	return func() error { return <-done }
}

func (c *Controller) tell(d decision) {
	c.journal.Note(d.at, d.after, d.inputs, d.out)
	if d.out.WantPoll {
		select {
		case c.pollNow <- struct{}{}:
		default:
		}
	}
	c.show(d.out)
	replies := d.out.Replies
	for _, m := range d.waiting {
		var reply core.Reply
		switch m.input.(type) {
		case core.Order, core.HistoryQuery, core.Forget:
			reply, replies = replies[0], replies[1:]
		}
		m.done(reply)
	}
}
