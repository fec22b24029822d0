package controller

import (
	"context"
	"fmt"

	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/store"
)

// noteLoss stores what Claim found to be lost, with the pause that it calls for. That is a commit of its
// own and the first, since any commit makes the store look whole again.
func (c *Controller) noteLoss(ctx context.Context) (err error) {
	loss := c.checkpoint.Loss
	if loss.What == "" {
		return nil
	}
	c.Log.Error().Bool("paused", loss.State).Msg("the store has lost something: " + loss.What)
	c.checkpoint.Loss = store.Loss{}
	c.checkpoint.Data, err = core.MarkLost(c.checkpoint.Data, core.Loss{What: loss.What, State: loss.State, FoundAt: c.Now()})
	if err != nil {
		return err
	}
	if err := c.Store.Commit(ctx, nil, c.checkpoint); err != nil {
		return fmt.Errorf("commit: %w", err)
	}
	return nil
}
