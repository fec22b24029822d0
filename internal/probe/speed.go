package probe

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/probe/compare"
	"github.com/nodemend/nodemend/internal/step"
)

// This file judges the speeds of a load test, by a written baseline or else by comparison, and reports them.

// measured is one run's speeds.
type measured struct {
	step.Measure
	// values has one speed for each GPU, or one for the whole group.
	values []float64
	// want is the written baseline, or nil.
	want *step.Baseline
	// describe says what was measured, for one of the values.
	describe func(device int, speed float64) string
}

func (v *visit) judgeSpeeds(m measured, retest bool) step.Result {
	usual := v.req.UsualOf(m.Measure)
	speed := step.Speed{Measure: m.Measure, Node: v.req.Node, Peers: v.req.Peers, Values: m.values, Compared: m.want != nil || usual.Kind > 0}
	var r step.Result
	written, device := m.goesByWritten(usual), slices.Index(m.values, slices.Min(m.values))
	if written {
		r = judgeByWritten(m.describe(device, m.values[device]), m.values[device], *m.want, retest)
	} else {
		r, speed.Values, device = v.compare(m, usual)
	}
	if r.Verdict == step.Again {
		return r
	}
	speed.Slow = r.Verdict == step.Fail
	speed.Throughout = speed.Slow && !compare.StandsOut(speed.Values, device)
	switch shared := compare.Shared(usual); {
	case !speed.Throughout:
	case shared != "":
		r = step.Impossible("%s; %s", r.Summary, shared)
	case usual.PeersPassedSince:
	case !written:
		r = step.Failf(step.BlameSoftware, "%s", r.Summary+compare.NoWitness)
	case m.Nodes <= 1 && slices.Max(m.values) < m.want.FailBelow:
		r = v.unlessSKUUnconfirmed(r)
	}
	r.Speeds = []step.Speed{speed}
	return r
}

// goesByWritten is false where the baseline is for groups of another size, and those of this size are known.
// A group that misses a baseline which the others of its size reach still fails by it.
func (m measured) goesByWritten(usual step.Usual) bool {
	switch {
	case m.want == nil:
		return false
	case m.want.Nodes == 0 || m.want.Nodes == m.Nodes || usual.Kind == 0:
		return true
	}
	return usual.Kind >= m.want.WarnBelow && slices.Min(m.values) < m.want.FailBelow
}

// compare judges the median of the test's runs, and gives those medians and the device that decides.
func (v *visit) compare(m measured, usual step.Usual) (r step.Result, medians []float64, device int) {
	v.runs = append(slices.DeleteFunc(v.runs, func(run []float64) bool { return len(run) != len(m.values) }), m.values)
	trial := compare.Trial{Usual: usual, Runs: v.runs}
	c, medians := trial.Compare(), trial.Medians()
	seen := m.describe(c.Device, medians[c.Device])
	if len(v.runs) > 1 {
		seen += fmt.Sprintf(" as the median of %d runs", len(v.runs))
	}
	switch {
	case c.Verdict == step.Again:
		r = step.Resultf(step.Again, "%s, %s, so it is tested once more", seen, c.Words)
	case c.Verdict == step.Pass && usual.Kind == 0:
		r = withNoFigure(seen, m.Key)
	default:
		r = step.Resultf(c.Verdict, "%s, %s", seen, c.Words)
	}
	return r, medians, c.Device
}

// withNoFigure passes a load test that ran well, on a node that may be slow throughout for all that is known.
func withNoFigure(seen, key string) step.Result {
	r := step.Resultf(step.Pass, "%s; checks.yaml has no %s to compare that with, and too few peers have been tested", seen, key)
	r.Blind = "checks.yaml has no " + key + " for the node"
	return r
}

// ncclSpeed is the bus bandwidth of a group. A new size of message, or a new environment, starts its comparison afresh.
func (v *visit) ncclSpeed(nodes int, busbw float64, want *step.Baseline, key string) measured {
	setup := fmt.Sprintf("%d GiB, environment %.4x", v.ncclSizeGiB(), sha256.Sum256(step.Memo(v.ncclEnv())))
	return measured{
		Measure: step.Measure{Key: key, Nodes: nodes, Setup: setup}, values: []float64{busbw}, want: want,
		describe: func(_ int, speed float64) string {
			return fmt.Sprintf("the bus bandwidth on %s is %.2f GB/s", text.Count(nodes, "node"), speed)
		},
	}
}

func (v *visit) gemmSpeeds(tflops []float64) measured {
	return measured{
		Measure: step.Measure{Key: step.KeyGEMM}, values: tflops, want: v.sku.GEMM,
		describe: func(gpu int, speed float64) string {
			if tflops[gpu] > slices.Min(tflops) {
				return fmt.Sprintf("GPU %d reaches %.1f TFLOPS", gpu, speed)
			}
			return fmt.Sprintf("the slowest GPU, %d, reaches %.1f TFLOPS", gpu, speed)
		},
	}
}

// judgeByWritten judges a speed by a baseline of checks.yaml. Seen says what was measured.
func judgeByWritten(seen string, speed float64, want step.Baseline, retest bool) step.Result {
	switch {
	case speed < want.FailBelow:
		return step.Resultf(step.Fail, "%s, below the limit of %g", seen, want.FailBelow)
	case speed >= want.WarnBelow:
		return step.Resultf(step.Pass, "%s, and %g is enough", seen, want.WarnBelow)
	case retest:
		return step.Resultf(step.Pass, "%s in a second run: below %g, but not below the limit of %g", seen, want.WarnBelow, want.FailBelow)
	}
	return step.Resultf(step.Again, "%s, below %g, so it is tested once more", seen, want.WarnBelow)
}
