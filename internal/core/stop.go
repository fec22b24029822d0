package core

import (
	"time"

	"github.com/nodemend/nodemend/internal/step"
)

// Conclude is Apply for a nodemend that is stopping. It takes the last answers and moves no plan on, since
// an action that was stored as sent would have to be waited out after the restart. No Apply may follow.
func (c *Core) Conclude(now time.Time, uptime Uptime, answers ...Answer) Output {
	c.setTime(now)
	c.out = Output{}
	uptime.applyTo(c)
	for _, a := range answers {
		// Upkeep that was held back stays stored, and is sent again.
		if inc := c.inFlight[a.ID]; inc == nil || inc.Upkeep == nil || inc.Upkeep.ID != a.ID || a.Verdict != step.Again {
			c.alone("an answer", func() { a.applyTo(c) })
		}
	}
	return c.output()
}
