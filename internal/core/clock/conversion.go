package clock

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/times"
)

// Conversion is how steady time and wall time differ.
type Conversion struct {
	// Offset is the sum of the steps and gaps: wall time minus steady time.
	Offset time.Duration `json:"offset,omitempty"`
	// Gaps are in order of time.
	Gaps []gap `json:"gaps,omitempty"`
}

// gap is wall time that passed between two boots, or two machines. It may be downtime or a wrong clock.
type gap struct {
	// At is the last steady time before the gap.
	At     time.Time     `json:"at"`
	Length time.Duration `json:"length"`
}

// gapsSince sums the gaps that came after a steady time.
func (c Conversion) gapsSince(steady time.Time) (sum time.Duration) {
	for _, g := range c.Gaps {
		if !g.At.Before(steady) {
			sum += g.Length
		}
	}
	return sum
}

// ToWall converts from steady time. A time from before a gap stays where the wall clock had it.
func (c Conversion) ToWall(steady time.Time) time.Time {
	return times.Shift(steady, c.Offset-c.gapsSince(steady))
}

// ToSteady converts from wall time. A time within a gap becomes the moment after that gap.
func (c Conversion) ToSteady(wall time.Time) time.Time {
	steady := times.Shift(wall, -c.Offset)
	for _, g := range slices.Backward(c.Gaps) {
		if !steady.IsZero() && !steady.After(g.At) {
			steady = times.Earliest(steady.Add(g.Length), g.At.Add(1))
		}
	}
	return steady
}

// IncidentToWall converts the times of an incident that nodemend's own clock gave. FreeAt is Slurm's.
func (c Conversion) IncidentToWall(v bus.Incident) bus.Incident { return c.convert(v, c.ToWall) }

// IncidentToSteady is the reverse.
func (c Conversion) IncidentToSteady(v bus.Incident) bus.Incident { return c.convert(v, c.ToSteady) }

func (c Conversion) convert(v bus.Incident, convert func(time.Time) time.Time) bus.Incident {
	if c.Offset == 0 && c.Gaps == nil {
		return v
	}
	move := func(all ...*time.Time) {
		for _, t := range all {
			*t = convert(*t)
		}
	}
	move(&v.OpenedAt, &v.UpdatedAt, &v.ClosedAt, &v.DrainedAt)
	v.Faults = slices.Clone(v.Faults)
	for i := range v.Faults {
		move(&v.Faults[i].Since)
	}
	moveFindings := func(findings *[]bus.Finding) {
		*findings = slices.Clone(*findings)
		for i := range *findings {
			move(&(*findings)[i].At)
		}
	}
	moveFindings(&v.Findings)
	v.EarlierCampaigns = slices.Clone(v.EarlierCampaigns)
	for i := range v.EarlierCampaigns {
		moveFindings(&v.EarlierCampaigns[i].Findings)
	}
	v.Repairs = slices.Clone(v.Repairs)
	for i := range v.Repairs {
		move(&v.Repairs[i].At)
	}
	v.Reports = slices.Clone(v.Reports)
	for i := range v.Reports {
		move(&v.Reports[i].At, &v.Reports[i].EndedAt)
	}
	return v
}
