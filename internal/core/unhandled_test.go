package core_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/policies"
	"github.com/nodemend/nodemend/rules"
)

// inbox is a core of 200 nodes whose calls are never answered.
type inbox struct {
	*core.Core
	now time.Time
}

func newInbox(t *testing.T, enforce bool, siteRules string) *inbox {
	t.Helper()
	files := fstest.MapFS{"rules/10-site.yaml": {Data: []byte("rules: [" + siteRules + "]")}}
	names, _ := fs.Glob(policies.FS, "[gp]*/*") // the pattern is well formed
	for _, name := range names {
		data, err := policies.FS.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		files[name] = &fstest.MapFile{Data: data}
	}
	policy, err := rules.Load(files, rules.Options{})
	if err != nil {
		t.Fatal(err)
	}
	in := &inbox{core.New(core.Settings{Enforce: enforce}, policy), time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)}
	in.pollAfter(0)
	return in
}

func (in *inbox) pollAfter(d time.Duration) {
	in.now = in.now.Add(d)
	snapshot := cluster.Snapshot{Began: in.now}
	for i := range 200 {
		snapshot.Nodes = append(snapshot.Nodes, cluster.Node{Name: fmt.Sprint("gpu-", i)})
	}
	in.Apply(in.now, core.Poll{Snapshot: snapshot})
}

func (in *inbox) events(n int, name, node func(int) string) (events []bus.Event) {
	for i := range n {
		events = append(events, bus.Event{At: in.now, Name: name(i), Node: node(i), Status: bus.Firing})
	}
	return events
}

func (in *inbox) send(source string, events ...bus.Event) core.Output {
	return in.Apply(in.now, core.Delivery{Source: source, Events: events})
}

func (in *inbox) wantListed(t *testing.T, want ...string) {
	t.Helper()
	var names []string
	for _, u := range in.Summary().Unhandled {
		names = append(names, u.Name)
	}
	if !slices.Equal(names, want) {
		t.Errorf("the unhandled are %q, want %q", names, want)
	}
}

func always(word string) func(int) string { return func(int) string { return word } }

func numbered(prefix string) func(int) string {
	return func(i int) string { return fmt.Sprint(prefix, i) }
}

const faultRule = `{name: fault, when: event.name startsWith "Fault", issue: "{{ event.name }}", playbook: general}`

func TestAFloodOfNamesAndFaultsIsBounded(t *testing.T) {
	in := newInbox(t, false, faultRule)
	escaped := strings.Repeat("<", 300) // six bytes each in JSON
	var out core.Output
	warnings := 0
	for _, prefix := range []string{"Odd", "Fault"} {
		for round := range 40 {
			events := in.events(120, func(i int) string { return fmt.Sprint(prefix, i, escaped) }, numbered("gpu-"))
			for i := range events {
				events[i].Labels, events[i].Summary = map[string]string{"round": fmt.Sprint(round)}, escaped
			}
			out = in.send("alertmanager", events...)
			warnings += len(out.Warnings)
		}
	}
	listed := in.Summary().Unhandled
	if len(listed) != 102 || listed[50].Name != core.OtherAlerts || listed[101].Name != core.OtherAlerts || warnings != len(listed) {
		t.Errorf("%d are listed, with %d lines in the log", len(listed), warnings)
	}
	if stored, err := json.Marshal(out.Notes); err != nil || len(stored) > 512<<10 || out.Notes == nil {
		t.Errorf("the notes take %d bytes: %v", len(stored), err)
	}
}

func TestANameWithMoreAlertsThanAreKeptIsListedUntilTheLastResolves(t *testing.T) {
	in := newInbox(t, true, faultRule)
	events := in.events(200, always("Odd"), numbered("gpu-"))
	in.send("alertmanager", events...)
	for i := range events[1:] {
		events[i+1].Status = bus.Resolved
	}
	in.send("alertmanager", events...)
	in.wantListed(t, "Odd")
	events[0].Status = bus.Resolved
	in.send("alertmanager", events[0])
	in.wantListed(t)
}

func TestTheEndOfAnEarlierEpisodeLeavesAnAlertListed(t *testing.T) {
	in := newInbox(t, true, faultRule)
	event := bus.Event{At: in.now, Name: "Odd", Node: "gpu-1", Status: bus.Firing}
	in.send("alertmanager", event)
	event.At, event.Status = in.now.Add(-time.Minute), bus.Resolved
	in.send("alertmanager", event)
	in.wantListed(t, "Odd")
}

func TestEventsOfEverySourceAreListedUnlessNodemendsOwnRuleIsTurnedOff(t *testing.T) {
	in := newInbox(t, true, `{name: off, enabled: false, when: event.name startsWith "Off", issue: off, playbook: general}`)
	for source, name := range map[string]string{"step": "OffStep", "sweep": "OffSweep", "slurm": "SlurmDrain", "history": "ReportedHostReturned"} {
		in.send(source, in.events(1, always(name), always("gpu-1"))...)
	}
	in.send("agent", in.events(1, always("OffAgent"), always("gpu-1"))...)
	in.send("external.tool", in.events(1, always("OfATool"), always("gpu-1"))...)
	in.send("step", in.events(1, always("NCCLBadNode"), always("gpu-1"))...)
	in.wantListed(t, "OffAgent", "OfATool", "NCCLBadNode")
}

func TestRejectedAndTruncatedAlertsAreListedForAnHour(t *testing.T) {
	in := newInbox(t, true, faultRule)
	in.Apply(in.now, core.Delivery{Source: "alertmanager", Truncated: 3, Rejected: 2, Why: []string{"it has no label alertname"}})
	in.pollAfter(59 * time.Minute)
	in.wantListed(t, "(truncated)", "(rejected)")
	in.pollAfter(2 * time.Minute)
	in.wantListed(t)
}

func TestAnAlertThatItsIncidentHasNoRoomForIsListed(t *testing.T) {
	in := newInbox(t, true, faultRule)
	in.send("alertmanager", in.events(16+99, numbered("Fault"), always("gpu-1"))...)
	in.wantListed(t)
	in.send("alertmanager", in.events(1, always("FaultTooMany"), always("gpu-1"))...)
	in.wantListed(t, "FaultTooMany")
}
