// Package compare judges a speed by those of the node's kind, its past and its other GPUs. Noise differs from
// run to run and a fault does not, so a speed that is near its limit is measured again, and judged by the median.
package compare

import (
	"fmt"
	"math"
	"slices"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

// How far below the usual a speed may be, as a share of it.
const (
	gpuMargin     = 0.07
	networkMargin = 0.15
	// One node's speeds are less sure than a kind's, and fewer than enoughSpeeds of them less still.
	singleNodeAllowance = 0.01
	fewSpeedsAllowance  = 0.05
	enoughSpeeds        = 3
	// fastestMargin still holds when most of a node's GPUs are slow.
	fastestMargin = 0.2
	// A kind whose healthy machines differ much gets a margin of so many standard deviations, up to twice the usual.
	deviations = 4.5
)

const (
	// After usualRuns, only a speed between its margin and its kind's wider one is measured again.
	usualRuns = 4
	maxRuns   = 8
	// runDoubt is how near to its limit the speed of one run decides nothing.
	runDoubt = 0.03
)

// Margin is how far below its kind a speed may be.
func Margin(m step.Measure) float64 {
	if m.Key == step.KeyGEMM {
		return gpuMargin
	}
	return networkMargin
}

// PastMargin is how far below a settled past a speed may be.
func PastMargin(m step.Measure) float64 { return Margin(m) + singleNodeAllowance }

// Trial is the runs of one load test so far. Each has the same number of speeds.
type Trial struct {
	Usual step.Usual
	Runs  [][]float64
}

// Outcome is what a trial has come to.
type Outcome struct {
	// Verdict is Pass, Fail, or Again for one more run.
	Verdict step.Verdict
	// Device is the index of the speed that decides, and Words say how it compares. Words is empty if there is nothing to compare with.
	Device int
	Words  string
}

// yardstick is a speed that a device should come near.
type yardstick struct {
	speed float64
	// A device passes within margin of it, and fails beyond widest.
	margin, widest float64
	of             string
}

// Medians gives each device's median speed, which one odd run does not move.
func (t Trial) Medians() []float64 {
	medians := make([]float64, len(t.Runs[0]))
	for device := range medians {
		medians[device] = Median(t.speedsOf(device))
	}
	return medians
}

// speedsOf gives the slowest first.
func (t Trial) speedsOf(device int) (speeds []float64) {
	for _, run := range t.Runs {
		speeds = append(speeds, run[device])
	}
	slices.Sort(speeds)
	return speeds
}

// Compare fails only a device that was slow in two runs.
func (t Trial) Compare() Outcome {
	medians, doubt := t.Medians(), runDoubt/math.Sqrt(float64(len(t.Runs)))
	if len(t.Runs) >= usualRuns {
		doubt = 0
	}
	c := Outcome{Verdict: step.Pass, Device: slices.Index(medians, slices.Min(medians))}
	worst, unsure := math.Inf(-1), false
	var limit float64
	for device, speed := range medians {
		for _, y := range t.yardsticks(medians, device) {
			gap := 1 - speed/y.speed
			unsure = unsure || gap > y.margin-doubt
			if beyond := gap - y.widest; beyond > worst {
				worst, c.Device, c.Words = beyond, device, y.describe(gap)
				limit = y.speed * (1 - y.margin + runDoubt)
			}
		}
	}
	switch {
	case worst > doubt && len(t.Runs) > 1 && t.speedsOf(c.Device)[1] < limit:
		c.Verdict = step.Fail
	case unsure && len(t.Runs) < maxRuns:
		c.Verdict = step.Again
	}
	return c
}

func (y yardstick) describe(gap float64) string {
	side := "below"
	if gap < 0 {
		side = "above"
	}
	return fmt.Sprintf("%.1f%% %s the %.1f of %s", math.Abs(gap)*100, side, y.speed, y.of)
}

func (t Trial) yardsticks(medians []float64, device int) (all []yardstick) {
	u, margin := t.Usual, Margin(t.Usual.Measure)
	ofOneNode := func(speed float64, count int, of string) {
		wider := PastMargin(u.Measure)
		if count < enoughSpeeds {
			wider = margin + fewSpeedsAllowance
		}
		all = append(all, yardstick{speed, wider, wider, of})
	}
	switch others := siblings(medians, device); {
	case u.Kind > 0:
		widest := min(max(margin, deviations*t.lastingSpread(medians)), 2*margin)
		all = append(all, yardstick{u.Kind, margin, widest, describePeers(u.Measure, u.Peers)})
	case len(others) > 0:
		ofOneNode(Median(others), len(others), "the node's other GPUs")
		all = append(all, yardstick{slices.Max(others), fastestMargin, fastestMargin, "the node's fastest GPU"})
	}
	if len(u.Past) == len(medians) {
		ofOneNode(u.Past[device], u.PastTests, "its own past")
	}
	return all
}

func siblings(speeds []float64, device int) []float64 {
	return slices.Concat(speeds[:device], speeds[device+1:])
}

// lastingSpread is the part of the kind's spread that is not noise, and so that no further run would lessen.
// A few runs can understate the noise, so it counts double.
func (t Trial) lastingSpread(medians []float64) float64 {
	noise := 0.0
	for _, run := range t.Runs {
		for i, speed := range run {
			off := (speed - medians[i]) / t.Usual.Kind
			noise += off * off / float64(max(1, len(t.Runs)-1)*len(run))
		}
	}
	return math.Sqrt(max(0, t.Usual.Spread*t.Usual.Spread-2*noise))
}

// StandsOut reports whether a device is well behind the others of its node, which no shared cause explains.
func StandsOut(speeds []float64, device int) bool {
	others := siblings(speeds, device)
	return len(others) > 0 && (speeds[device] < Median(others)*(1-gpuMargin) || speeds[device] < slices.Max(others)*(1-fastestMargin))
}

func describePeers(m step.Measure, count int) string {
	if m.Nodes > 1 {
		return text.Count(count, "other group") + " of that size"
	}
	return text.Count(count, "other node") + " of its kind"
}

// NoWitness ends the summary of a slowness throughout that no peer's pass has yet shown to be the node's own.
const NoWitness = "; no peer has passed since, so the cause may be a new driver or setting"

// Shared says why a slowness throughout is no evidence against the hardware, or gives "".
func Shared(u step.Usual) string {
	if u.SlowPeers == 0 {
		return ""
	}
	return fmt.Sprintf("%s are slow too, which blames no hardware: look for a common cause, or set %s in checks.yaml", describePeers(u.Measure, u.SlowPeers), u.Key)
}

// Median needs at least one value.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
