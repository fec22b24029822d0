package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/nodemend/nodemend/bus"
)

// ChangesSince returns a call that tells a listener of the stored changes from after a moment until
// now. Call it before Run, beside Listen, so that each change is told once. The result can run at any time.
func (c *Controller) ChangesSince(moment time.Time) func(context.Context, Listener) error {
	type changed struct {
		id   string
		last time.Time
	}
	var all []changed
	c.board.mu.RLock()
	defer c.board.mu.RUnlock()
	for _, incident := range c.board.all {
		if incident.UpdatedAt.After(moment) {
			all = append(all, changed{incident.ID, incident.UpdatedAt})
		}
	}
	return func(ctx context.Context, hear Listener) error {
		for _, incident := range all {
			versions, err := c.Store.History(ctx, incident.id)
			if err != nil {
				return err
			}
			var previous bus.Incident
			for _, data := range versions {
				var change bus.Change
				if err := json.Unmarshal(data, &change); err != nil {
					return fmt.Errorf("a stored change of %s cannot be read: %w", incident.id, err)
				}
				if change.UpdatedAt.After(moment) && !change.UpdatedAt.After(incident.last) {
					hear(previous, change)
				}
				previous = change.Incident
			}
		}
		return nil
	}
}
