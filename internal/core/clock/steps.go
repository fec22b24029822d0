package clock

import (
	"time"

	"github.com/nodemend/nodemend/internal/lib/times"
)

const (
	// smallestStep is well above the error of reading the wall clock and the uptime one after the other.
	smallestStep = 2 * time.Second
	// The time is stored every heartbeatEvery, so that a gap holds little but downtime. Up to maxBelievedGap, which
	// covers a standby's take-over, the wall clock is believed. That is the most that a wrong one can cut off a wait.
	heartbeatEvery = 30 * time.Second
	maxBelievedGap = time.Minute
)

// Uptime is a reading of the clock that nobody can set.
type Uptime struct {
	// Boot names the start that Elapsed counts from.
	Boot    string
	Elapsed time.Duration
}

// Notes ties steady time to the wall clock and to the uptime, across restarts.
type Notes struct {
	Conversion
	Boot string `json:"boot,omitempty"`
	// BootedAt and Heartbeat are in steady time.
	BootedAt  time.Time `json:"booted_at,omitzero"`
	Heartbeat time.Time `json:"heartbeat,omitzero"`
}

// Restored tells the clock of a steady time in the store, before Resume.
func (c *Clock) Restored(steady time.Time) { c.latest = times.Latest(c.latest, steady) }

// Measure takes the turn's uptime, and returns the step that the wall clock has made, or 0.
func (c *Clock) Measure(uptime Uptime) (step time.Duration) {
	c.uptime = uptime
	if !c.resumed {
		return 0
	}
	if by := c.Since(c.notes.BootedAt.Add(uptime.Elapsed)); by.Abs() >= smallestStep {
		step = by
		c.takeStep(by)
	}
	c.Now = times.Latest(c.Now, c.latest)
	c.latest = c.Now
	return step
}

func (c *Clock) takeStep(by time.Duration) {
	n := c.notes
	n.Offset += by
	if n.Offset.Abs() < smallestStep/2 {
		n.Offset = 0 // the steps have cancelled out
	}
	c.Set(c.Wall)
	if by < 0 && len(n.Gaps) > 0 { // a step back shows that the clock was ahead by so much
		last := &n.Gaps[len(n.Gaps)-1]
		last.Length = max(last.Length+by, 0)
	}
}

// Resume runs once the stored notes are back, and returns the gap that it skipped and the step that it found.
// After a boot of this machine, or on another one, only the wall clock can tell how long nodemend was down.
// It may be wrong either way, so steady time goes on from the last stored time: a wait that is too long
// costs far less than one that is too short.
func (c *Clock) Resume() (skipped, step time.Duration) {
	c.Set(c.Wall)
	n := c.notes
	if c.uptime.Boot == "" {
		return 0, 0
	}
	c.Restored(n.Heartbeat)
	if n.Boot != c.uptime.Boot {
		if !n.Heartbeat.IsZero() && c.Since(c.latest) > maxBelievedGap {
			skipped = c.Since(c.latest) - 1
			n.Gaps = append(n.Gaps, gap{At: c.latest, Length: skipped})
			n.Offset += skipped
			c.Set(c.Wall)
		}
		n.Boot, n.BootedAt = c.uptime.Boot, c.Now.Add(-c.uptime.Elapsed)
		c.unsaved = true
	}
	if earliest := c.latest.Add(-c.uptime.Elapsed); n.BootedAt.Before(earliest) {
		n.BootedAt = earliest
		c.unsaved = true
	}
	c.resumed = true
	return skipped, c.Measure(c.uptime)
}

// Beat ends a turn, and reports whether the notes must be stored. None are stored until a turn is timed, which means
// that something depends on the clock.
func (c *Clock) Beat(timed bool) bool {
	inUse := timed || !c.notes.Heartbeat.IsZero()
	if !c.resumed || !inUse || (!c.unsaved && c.Since(c.notes.Heartbeat) < heartbeatEvery) {
		return false
	}
	c.unsaved, c.notes.Heartbeat = false, c.Now
	return true
}
