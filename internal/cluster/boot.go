package cluster

import "time"

// Slurm's times come from its own clocks, which may be wrong and may step either way. So they are
// compared only with earlier values of themselves. A time that Slurm does not show proves nothing.

// bootTimeJitter is how far a restart of slurmd alone can move BootTime.
const bootTimeJitter = time.Second

// BootTimeMoved reports whether Slurm shows another BootTime than it did before.
func (n Node) BootTimeMoved(before time.Time) bool {
	return !n.BootTime.IsZero() && n.BootTime.Sub(before).Abs() > bootTimeJitter
}

// SlurmdStartedSince reports whether Slurm shows another slurmd than the one that started at before.
func (n Node) SlurmdStartedSince(before time.Time) bool {
	return !n.SlurmdStart.IsZero() && !n.SlurmdStart.Equal(before)
}
