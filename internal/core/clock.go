package core

import (
	"fmt"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core/clock"
	"github.com/nodemend/nodemend/internal/lib/text"
)

// This file follows the steps of the wall clock, and the gaps between two runs. Package clock measures them.

// Uptime must be the first input of each Apply. Without it the core takes the wall clock for steady.
type Uptime clock.Uptime

func (u Uptime) applyTo(c *Core) { c.followClockStep(c.clock.Measure(clock.Uptime(u))) }

func (c *Core) followClockStep(by time.Duration) {
	if by == 0 {
		return
	}
	c.pauses().Shift(by)
	c.shiftWindows(by)
	c.polls.inDoubt = c.Ready()
	c.gate.RetryIf(true) // the gate may go by the time of day
	direction := "ahead"
	if by < 0 {
		direction = "back"
	}
	c.tellOfClock(fmt.Sprintf("nodemend's clock has stepped %s by %s; waits and limits go on by elapsed time", direction, text.Duration(by.Abs())))
}

func (c *Core) resumeClock() {
	gap, stepped := c.clock.Resume()
	if gap > 0 {
		c.pauses().Extend(gap)
		c.tellOfClock(fmt.Sprintf("nodemend has started after a boot or on another machine, and cannot verify the %s that its clock shows since it last ran; "+
			"waits, pauses and limits go on where they stopped", text.Duration(gap.Round(time.Second))))
	}
	c.followClockStep(stepped)
	for _, inc := range c.open {
		if h := inc.hold; (gap > 0 || stepped < 0) && h != nil && !h.Reboot.At.IsZero() {
			h.Reboot.Untimed = true // the entry about the clock has it stored
		}
	}
}

func (c *Core) tellOfClock(words string) {
	c.saveNotes()
	c.warn(words)
	for _, inc := range c.openInOrder() {
		c.logf(inc, bus.KindPlan, "%s", words)
		c.touch(inc)
	}
}
