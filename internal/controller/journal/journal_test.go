package journal

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/cluster/metrics"
	"github.com/nodemend/nodemend/internal/controller/report"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/step"
)

var noon = time.Date(2031, 3, 4, 12, 0, 0, 0, time.UTC)

// The keys of nodes, results and settings are the names of Go's fields, so renaming one would lose what was stored.
func TestTheFieldsOfVersion1KeepTheirNames(t *testing.T) {
	for kind, names := range map[reflect.Type]string{
		reflect.TypeFor[cluster.Node](): "Name State Reason ReasonBy Drain Down Fail NotResponding Busy Rebooting Off PoweredDown PoweringUp Cloud Maintenance " +
			"Hostname Address Partitions BootTime SlurmdStart ReasonAt Gres Rack Suspendable Pod HostAddress LostTo",
		reflect.TypeFor[step.Result](): "Verdict Summary Evidence After OnPoll Memo Progress Wants Borrow Release Report Ticket Status Concern Void " +
			"Permanent Unreachable Away Identity MountFaults Node Jobs Events",
		reflect.TypeFor[core.Settings](): "NodeLabels RackSources RackLabel RackOf",
	} {
		for name := range strings.FieldsSeq(names) {
			if _, found := kind.FieldByName(name); !found {
				t.Errorf("%s has lost the field %s", kind, name)
			}
		}
	}
}

func TestMetricsComeBackAsTheyWere(t *testing.T) {
	latest := metrics.Latest{MaxAge: time.Minute}
	reading := &latest.Readings[metrics.OfQueue]
	reading.Row("gpu")[metrics.QueueLength] = metrics.Sample{Value: 7, At: noon}
	reading.Cluster[metrics.MeanWait] = metrics.Sample{Value: 1.5, At: noon}
	reading.Unlisted[metrics.QueueLength] = metrics.Sample{At: noon}
	var back Metrics
	data, err := json.Marshal(metricsOf(latest))
	if err != nil || json.Unmarshal(data, &back) != nil || !reflect.DeepEqual(back.Latest(), latest) {
		t.Errorf("%s (%v) came back as %+v", data, err, back.Latest())
	}
}

func TestAnExportHasTheEventsFromBeforeTheJournalAndNoOutput(t *testing.T) {
	f := framer{}
	answer := core.Answer{ID: "i/1", Result: step.Result{Verdict: step.Pass, Evidence: []bus.Evidence{{Command: "cat key", Output: "secret"}}}}
	page, err := encodePage(NewRecorder(core.Settings{}, nil, zerolog.Nop()).packer, f.frames(newTurn(noon, 1, []core.Input{core.Resume{}, answer}, core.Output{})))
	if err != nil {
		t.Fatal(err)
	}
	source := Source{
		Pages: func(_ context.Context, each func([]byte) error) error { return each(page) },
		Events: func(_ context.Context, upTo uint64, each func(Event) error) (err error) {
			for _, name := range []string{"Earlier", "Journalled"}[:upTo] {
				err = each(Event{Event: bus.Event{Name: name}, ReceivedAt: noon.Add(-time.Minute)})
			}
			return err
		},
	}
	var file strings.Builder
	if err := source.Export(t.Context(), &file, report.Period{Since: noon.Add(-time.Hour), Until: noon.Add(time.Hour)}); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(file.String(), "\n")
	if len(lines) != 4 || !strings.Contains(lines[0], "Earlier") || lines[2] != `{"record":1,"at":"2031-03-04T13:00:00Z"}` ||
		!strings.HasSuffix(lines[1], `"inputs":[{"answer":{"id":"i/1","result":{"Verdict":"pass","Evidence":[{}]}}}]}`) {
		t.Errorf("got:\n%s", file.String())
	}
}

// A replay does not sweep, so it could tie no answer to a sweep's call.
func TestWhatAnInspectionFindsIsKeptAsEventsAndNothingElseOfIt(t *testing.T) {
	found := []bus.Event{{Name: "CheckFailed", Node: "gpu-1"}}
	inputs := []core.Input{core.Answer{ID: core.InspectionPrefix + "gpu-1", Result: step.Result{Verdict: step.Fail}}}
	out := core.Output{Found: found, Calls: []step.Request{{ID: core.InspectionPrefix + "gpu-2", Step: step.Xids}}}
	want := []Frame{{Version: Version, At: noon, Inputs: []Input{{Delivery: &Delivery{core.SourceCheck, found}}}}}
	if got := new(framer).frames(newTurn(noon, 0, inputs, out)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestWhatASweepFindsIsKeptAsEventsAndNothingElseOfIt(t *testing.T) {
	lost := bus.Event{Name: "MountMissing", Node: "gpu-2", Status: bus.Firing, At: noon}
	calls := []step.Request{{ID: core.SweepPrefix + "gpu-1", Step: step.Mounts}, {ID: core.SweepPrefix + "gpu-2", Step: step.Mounts}}
	f := framer{aliveAt: noon}
	frames := f.frames(newTurn(noon, 0, nil, core.Output{Calls: calls}))
	frames = append(frames, f.frames(newTurn(noon, 0, []core.Input{
		core.Answer{ID: calls[0].ID},
		core.Answer{ID: calls[1].ID, Result: step.Result{Events: []bus.Event{lost}}},
	}, core.Output{}))...)
	want := []Frame{{Version: Version, At: noon, Inputs: []Input{{Delivery: &Delivery{core.SourceSweep, []bus.Event{lost}}}}}}
	if !reflect.DeepEqual(frames, want) {
		t.Errorf("the frames are %+v", frames)
	}
}

func TestAQuietPollIsNotKeptForTheClocksSake(t *testing.T) {
	for onlyClock, want := range map[bool]int{true: 0, false: 1} {
		f := framer{}
		poll := []core.Input{core.Poll{}}
		f.frames(newTurn(noon, 0, poll, core.Output{}))
		frames := f.frames(newTurn(noon.Add(time.Minute), 0, poll, core.Output{Notes: &core.Notes{}, OnlyClock: onlyClock}))
		if len(frames) != want {
			t.Errorf("with OnlyClock %t, got %d frames; want %d", onlyClock, len(frames), want)
		}
	}
}
