package controller

import (
	"context"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core"
)

// catchUpTimeout is the longest that Slurm can hold an order up.
const catchUpTimeout = 3 * time.Second

// polledDrains is what the core knows of drains from one poll.
type polledDrains struct {
	began time.Time
	// reasons has each node that was taken out.
	reasons map[string]string
	// replaced is closed once the core has the next poll.
	replaced chan struct{}
}

// notePolled follows each poll that the core has taken.
func (c *Controller) notePolled(snapshot cluster.Snapshot) {
	polled := &polledDrains{began: snapshot.Began, reasons: map[string]string{}, replaced: make(chan struct{})}
	for _, node := range snapshot.Nodes {
		if node.TakenOut() {
			polled.reasons[node.Name] = node.Reason
		}
	}
	if before := c.polled.Swap(polled); before != nil {
		close(before.replaced)
	}
}

// catchUpWithDrains waits for a poll if somebody has drained one of the order's nodes since the last one.
// An order takes over only a drain that the core knows of, and a person often drains a node just before.
// If Slurm does not answer in time, the order goes on and leaves such a drain alone.
func (c *Controller) catchUpWithDrains(ctx context.Context, order core.Order) {
	polled := c.polled.Load()
	names := slices.DeleteFunc(slices.Clone(order.Nodes), func(name string) bool { return !cluster.ValidName(name) })
	if polled == nil || !order.ByHand() || len(names) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, catchUpTimeout)
	defer cancel()
	nodes, err := c.Executor.Slurm.Look(ctx, names)
	if err != nil || !polled.lacksADrain(nodes) {
		return
	}
	for looked := time.Now(); polled.began.Before(looked); polled = c.polled.Load() {
		signal(c.pollNow)
		select {
		case <-polled.replaced:
		case <-ctx.Done():
			return
		}
	}
}

func (p *polledDrains) lacksADrain(nodes map[string]cluster.Node) bool {
	for name, node := range nodes {
		reason, known := p.reasons[name]
		if node.TakenOut() && !node.Held() && (!known || reason != node.Reason) {
			return true
		}
	}
	return false
}
