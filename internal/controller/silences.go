package controller

import (
	"context"

	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/core/inhibit"
)

// StoredAlertmanager returns what an earlier run learned of Alertmanager. Call it only before Run.
func (c *Controller) StoredAlertmanager() ([]inhibit.Silence, core.Receivers) {
	return c.Loop.Core.Alertmanager()
}

// BeforeActing has each action wait for refresh, which tells the core of new silences. Call it only before Run.
func (c *Controller) BeforeActing(refresh func(context.Context)) {
	c.dispatcher.refreshSilences = refresh
}
