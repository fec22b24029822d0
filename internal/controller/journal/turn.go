package journal

import (
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/core/hold"
	"github.com/nodemend/nodemend/internal/core/maintenance"
)

const (
	// wholeEvery is how much is lost beyond what the store drops, since a journal begins at a whole poll.
	wholeEvery = 6 * time.Hour
	aliveEvery = 10 * time.Minute
	// metricsEvery is for the turns in which nothing was decided.
	metricsEvery = time.Minute
)

// turn is one Apply, with what must be known of its output.
type turn struct {
	at     time.Time
	cursor uint64
	inputs []core.Input
	calls  []Call
	// decided: an incident changed, or one of its steps was started.
	decided, changedNotes bool
	sighted               map[string]bool
	afterLoss             bool
}

func newTurn(at time.Time, cursor uint64, inputs []core.Input, out core.Output) turn {
	t := turn{at: at.UTC(), cursor: cursor, inputs: inputs, changedNotes: out.Notes != nil && !out.OnlyClock}
	for _, request := range out.Calls {
		if !hasPrefix(request.ID, core.SurveyPrefix, core.SweepPrefix, core.InspectionPrefix, core.IdleTestPrefix, core.CampaignJobs, hold.RemovalPrefix, maintenance.CallPrefix) {
			t.calls = append(t.calls, CallOf(&request))
		}
	}
	if len(out.Found) > 0 {
		t.inputs = append(slices.Clone(inputs), core.Delivery{Source: core.SourceCheck, Events: out.Found})
	}
	for _, revived := range out.Revived {
		t.inputs = append(slices.Clip(t.inputs), revived)
	}
	t.decided = len(t.calls)+len(out.Records) > 0
	if len(out.Machines) > 0 {
		t.sighted = map[string]bool{}
	}
	for _, machine := range out.Machines {
		t.sighted[machine.Node] = true
	}
	return t
}

func hasPrefix(id string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(id, prefix) })
}

// framer makes frames of turns. Most polls change nothing, and only those around a decision are kept.
type framer struct {
	settings core.Settings
	fleet    Fleet
	lost     bool
	// quiet is the latest poll that was left out, and metrics the latest that have not been written.
	quiet   *turn
	metrics *core.Metrics
	// silences are the latest, which go with each whole poll too.
	silences core.Silences
	// settled: a poll has come since the last decision.
	settled                     bool
	last                        turn
	wholeAt, aliveAt, metricsAt time.Time
}

// lose starts afresh, since a later frame may build on one that is missing.
func (f *framer) lose() { f.lost, f.fleet = true, Fleet{} }

func (f *framer) frames(t turn) []Frame {
	if t.afterLoss {
		f.lose()
	}
	var frames []Frame
	if t.decided && f.quiet != nil {
		frame := f.begin(*f.quiet)
		poll := f.keepPoll(&frame, f.difference(*f.quiet, f.quiet.inputs[0].(core.Poll)))
		frame.Inputs = append(frame.Inputs, poll)
		frames = append(frames, f.finish(frame))
	}
	frame := f.begin(t)
	for _, input := range t.inputs {
		if kept, keep := f.convert(&frame, t, input); keep {
			frame.Inputs = append(frame.Inputs, kept)
		}
	}
	f.last, f.settled = turn{at: t.at, cursor: t.cursor}, f.settled && !t.decided
	hasEvents := slices.ContainsFunc(frame.Inputs, func(i Input) bool { return i.Delivery != nil })
	if f.metrics != nil && (t.decided || (hasEvents && t.at.Sub(f.metricsAt) >= metricsEvery)) {
		frame.Inputs = slices.Insert(frame.Inputs, 0, Input{Metrics: metricsOf(f.metrics.Latest)})
		f.metrics, f.metricsAt = nil, t.at
	}
	if t.decided || frame.Start || len(frame.Inputs) > 0 || t.at.Sub(f.aliveAt) >= aliveEvery {
		frames = append(frames, f.finish(frame))
	}
	return frames
}

// alive returns a frame for the last turn, unless that has one.
func (f *framer) alive() []Frame {
	if !f.last.at.After(f.aliveAt) {
		return nil
	}
	return []Frame{f.finish(f.begin(f.last))}
}

func (f *framer) begin(t turn) Frame {
	return Frame{Version: Version, At: t.at, Cursor: t.cursor, Calls: t.calls}
}

func (f *framer) finish(frame Frame) Frame {
	if frame.At.Before(f.aliveAt) {
		frame.At = f.aliveAt // a poll that was kept late, or a clock that was set back
	}
	frame.Lost, f.lost, f.aliveAt = f.lost, false, frame.At
	return frame
}

func (f *framer) convert(frame *Frame, t turn, input core.Input) (kept Input, keep bool) {
	switch input := input.(type) {
	case core.Resume:
		frame.Start, frame.Settings = true, &f.settings
		if input.Notes != nil {
			f.silences.All = input.Notes.Silences
		}
	case core.Metrics:
		f.metrics = &input
	case core.Delivery:
		return Input{Delivery: &Delivery{input.Source, input.Events}}, len(input.Events) > 0 && !input.Repeated
	case core.Order:
		return Input{Order: &Order{input.Verb, input}}, !input.DryRun
	case core.Silences:
		f.silences = input
		return Input{Silences: &input}, true
	case core.Sighting:
		return Input{Sighting: &Sighting{input.Node, input.Identity}}, t.sighted[input.Node]
	case core.Answer:
		if hasPrefix(input.ID, hold.RemovalPrefix, core.InspectionPrefix, core.IdleTestPrefix, core.CampaignJobs, maintenance.CallPrefix) {
			return Input{}, false
		}
		if strings.HasPrefix(input.ID, core.SweepPrefix) {
			return f.convert(frame, t, core.Delivery{Source: core.SourceSweep, Events: input.Events})
		}
		node, isSurvey := strings.CutPrefix(input.ID, core.SurveyPrefix)
		if !isSurvey {
			return Input{Answer: answerOf(input)}, true
		}
		if input.Identity != nil {
			return f.convert(frame, t, core.Sighting{Node: node, Identity: *input.Identity})
		}
	case core.Poll:
		poll := f.difference(t, input)
		if t.decided || t.changedNotes || !f.settled || poll.Whole || len(poll.Nodes) > 0 || !poll.ControllerStart.Equal(f.fleet.ControllerStart) {
			return f.keepPoll(frame, poll), true
		}
		f.quiet = &turn{at: t.at, cursor: t.cursor, inputs: []core.Input{input}}
	}
	return Input{}, false
}

func (f *framer) difference(t turn, poll core.Poll) *Poll {
	if t.at.Sub(f.wholeAt) >= wholeEvery {
		return WholePoll(poll.Snapshot)
	}
	return f.fleet.difference(poll.Snapshot)
}

func (f *framer) keepPoll(frame *Frame, poll *Poll) Input {
	if poll.Whole {
		frame.Settings, f.wholeAt = &f.settings, frame.At
		if len(f.silences.All) > 0 {
			frame.Inputs = append(frame.Inputs, Input{Silences: new(f.silences)})
		}
	}
	f.fleet.Take(poll)
	f.quiet, f.settled = nil, true
	return Input{Poll: poll}
}
