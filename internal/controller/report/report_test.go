package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/bus"
)

var day = Period{time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC), time.Date(2026, 1, 6, 0, 0, 0, 0, time.UTC)}

// at gives an hour of the day, or of a day near it.
func at(hour float64) time.Time { return day.Since.Add(time.Duration(hour * float64(time.Hour))) }

type change func(*bus.Incident)

// mended is a fault on a node of 4 GPUs, which was drained at once and is back.
func mended(node, issue string, opened, closed float64, changes ...change) bus.Incident {
	i := bus.Incident{
		ID: fmt.Sprint(node, "@", opened), Scope: bus.ScopeNode, Node: node, Issue: issue, State: bus.Closed, Outcome: "mended",
		OpenedAt: at(opened), Drained: true, DrainedAt: at(opened), ClosedAt: at(closed),
		Faults:   []bus.Fault{{Issue: issue, Rule: "a-rule", Alert: "AnAlert", Since: at(opened)}},
		Identity: bus.Identity{PhysicalHost: "host-of-" + node, GPUs: make([]bus.GPU, 4)},
	}
	for _, apply := range changes {
		apply(&i)
	}
	return i
}

func stillOpen(i *bus.Incident)  { i.State, i.Outcome, i.ClosedAt = bus.Working, "", time.Time{} }
func attended(i *bus.Incident)   { i.Attended = true }
func observed(i *bus.Incident)   { i.Observed = true }
func noIdentity(i *bus.Incident) { i.Identity = bus.Identity{} }
func undrained(i *bus.Incident)  { i.Drained, i.DrainedAt = false, time.Time{} }
func ofRack(i *bus.Incident)     { i.Scope, i.Rack, i.Node = bus.ScopeRack, i.Node, "" }
func byHand(i *bus.Incident)     { i.Faults[0].Alert, i.Faults[0].Rule, i.Attended = "operator", "", true }
func held(i *bus.Incident)       { i.Faults, i.Parent, i.Outcome = nil, "another", "returned" }

func outcome(name string) change    { return func(i *bus.Incident) { i.Outcome = name } }
func drainedAt(hour float64) change { return func(i *bus.Incident) { i.DrainedAt = at(hour) } }
func faultAt(hour float64) change   { return func(i *bus.Incident) { i.Faults[0].Since = at(hour) } }
func onHost(name string) change     { return func(i *bus.Incident) { i.Identity.PhysicalHost = name } }

func repaired(host, gpu string) change {
	return func(i *bus.Incident) {
		i.Repairs = append(i.Repairs, bus.Repair{Host: host, GPU: gpu, Issue: i.Issue, At: i.OpenedAt})
	}
}

func reported(r bus.Report) change { return func(i *bus.Incident) { i.Reports = append(i.Reports, r) } }

func ofDay(incidents ...bus.Incident) Report { return Compute(incidents, nil, Fleet{}, day) }

// want compares as JSON, which looks through pointers and prints legibly.
func want[T any](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if a, b := asJSON(t, got), asJSON(t, wanted); a != b {
		t.Errorf("%s:\n got %s\nwant %s", what, a, b)
	}
}

func asJSON[T any](t *testing.T, value T) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

func TestFaultsAndHours(t *testing.T) {
	known := func(faults int, hours float64) Tally {
		return Tally{Faults: faults, NodeHours: hours, GPUHours: new(4 * hours)}
	}
	for name, c := range map[string]struct {
		incidents []bus.Incident
		want      Tally
	}{
		"hours start at the drain":       {[]bus.Incident{mended("a", "x", 1, 4, drainedAt(2))}, known(1, 2)},
		"never drained":                  {[]bus.Incident{mended("a", "x", 1, 4, undrained)}, known(1, 0)},
		"began before the period":        {[]bus.Incident{mended("a", "x", -5, 3)}, known(0, 3)},
		"ended after it":                 {[]bus.Incident{mended("a", "x", 22, 30)}, known(1, 2)},
		"drained after it":               {[]bus.Incident{mended("a", "x", 22, 30, drainedAt(25))}, known(1, 0)},
		"open throughout":                {[]bus.Incident{mended("a", "x", -5, 0, stillOpen)}, known(0, 24)},
		"outside it":                     {[]bus.Incident{mended("a", "x", -5, 0), mended("a", "x", 24, 25)}, known(0, 0)},
		"overlapping on one node":        {[]bus.Incident{mended("a", "y", 3, 6), mended("a", "x", 1, 5), mended("a", "z", 2, 3)}, known(3, 5)},
		"a rack, through its nodes":      {[]bus.Incident{mended("r", "x", 1, 3, ofRack), mended("a", "x", 1, 3, held), mended("b", "x", 1, 3, held)}, known(1, 4)},
		"a borrowed partner":             {[]bus.Incident{mended("a", "x", 1, 4), mended("b", "test_x", 2, 3, held)}, known(1, 4)},
		"a request is no fault":          {[]bus.Incident{mended("a", "manual_drain", 1, 3, byHand)}, known(0, 2)},
		"a fault that is handed on":      {[]bus.Incident{mended("a", "x", 2, 3, faultAt(1)), mended("a", "x", 1, 2)}, known(1, 2)},
		"an alert that had long fired":   {[]bus.Incident{mended("a", "x", 1, 2, faultAt(-100))}, known(1, 1)},
		"GPUs known from another day":    {[]bus.Incident{mended("a", "x", -9, -8), mended("a", "x", 1, 2, noIdentity)}, known(1, 1)},
		"no GPUs known":                  {[]bus.Incident{mended("a", "x", 1, 3, noIdentity)}, Tally{Faults: 1, NodeHours: 2, UnknownGPUs: 2}},
		"GPUs known for one node of two": {[]bus.Incident{mended("a", "x", 1, 3, noIdentity), mended("b", "x", 1, 2)}, Tally{2, 0, 3, new(4.0), 2}},
	} {
		want(t, name, ofDay(c.incidents...).Total, c.want)
	}
}

func TestHoursGoToTheLeadingIssueAndTheLargestLossComesFirst(t *testing.T) {
	second := func(i *bus.Incident) {
		i.Faults = append(i.Faults, bus.Fault{Issue: "y", Rule: "a-rule", Since: at(2)})
	}
	r := ofDay(mended("a", "x", 1, 4, second), mended("b", "y", 1, 2))
	want(t, "issues", r.Issues, []Issue{{"x", false, Tally{1, 0, 3, new(12.0), 0}}, {"y", false, Tally{2, 0, 1, new(4.0), 0}}})
}

func TestPeriodsInARowAddUp(t *testing.T) {
	incidents := []bus.Incident{mended("a", "x", 6, 12), mended("a", "x", 12, 18), mended("b", "x", 9, 15), mended("c", "x", 3, 0, stillOpen)}
	morning, evening := Compute(incidents, nil, Fleet{}, Period{at(0), at(12)}), Compute(incidents, nil, Fleet{}, Period{at(12), at(24)})
	want(t, "faults", morning.Total.Faults+evening.Total.Faults, 4)
	want(t, "hours", morning.Total.NodeHours+evening.Total.NodeHours, 39)
	want(t, "mended", morning.Mending.Unattended+evening.Mending.Unattended, 3)
	want(t, "drains", morning.TimeToDrain.Count+evening.TimeToDrain.Count, 4)
}

func TestWhatWasOnlyObservedIsNeverDone(t *testing.T) {
	r := ofDay(mended("a", "x", 1, 5, observed), mended("b", "x", 1, 5, observed, undrained))
	want(t, "total", r.Total, Tally{Faults: 2, Observed: 2, GPUHours: new(0.0)})
	want(t, "mending", r.Mending, Mending{})
	want(t, "times", []Spread{r.TimeToDrain, r.TimeToReturn}, []Spread{{}, {}})
}

func TestTheShareMendedWithNoPerson(t *testing.T) {
	r := ofDay(
		mended("a", "x", -1, 2),
		mended("b", "x", 1, 2, attended), mended("c", "x", 1, 2, outcome("taken_over")), mended("d", "x", 1, 2, outcome("transient"), attended),
		mended("e", "x", 1, 2, outcome("transient")), mended("f", "x", 1, 2, outcome("resolved"), undrained),
		mended("g", "x", 1, 25), mended("h", "x", 1, 0, stillOpen), mended("i", "manual_reboot", 1, 2, byHand), mended("j", "x", 1, 2, held),
	)
	want(t, "mending", r.Mending, Mending{Unattended: 1, Attended: 3, Open: 2, NoRemedy: 2, Share: new(1.0 / 6)})
}

func TestAReplaceByHandIsNoPlannedWorkThoughNothingWasReported(t *testing.T) {
	r := ofDay(mended("a", "manual_replace", 0, 6, byHand))
	want(t, "planned and unplanned hours", []float64{r.Planned.NodeHours, r.Unplanned.NodeHours}, []float64{0, 6})
}

func TestPlannedWorkStandsApartAndOpenIncidentsCount(t *testing.T) {
	forItsRack := func(i *bus.Incident) { i.Faults[0].Alert, i.Faults[0].Rule = "rack", "" }
	incidents := []bus.Incident{
		mended("a", "x", 1, 2), mended("a", "rack_x", 3, 4, forItsRack), mended("r", "manual_replace", 22, 0, byHand, stillOpen, reported(bus.Report{Name: "r1"})),
	}
	for n := range 9 {
		incidents = append(incidents, mended(fmt.Sprint("open", n), "x", 23, 0, stillOpen))
	}
	for hour := 10.0; hour < 14; hour++ {
		incidents = append(incidents, mended("a", "planned_upgrade", hour, hour+0.5, byHand, repaired("H", "G")))
	}
	r := ofDay(incidents...)
	want(t, "mending", r.Mending, Mending{Unattended: 1, Open: 9, Share: new(0.1)})
	want(t, "offenders", r.Offenders, []Offender{})
	want(t, "planned", r.Planned, Tally{NodeHours: 2, GPUHours: new(8.0)})
	want(t, "unplanned", r.Unplanned, Tally{Faults: 10, NodeHours: 13, GPUHours: new(52.0)})
	want(t, "the planned issues", slices.DeleteFunc(r.Issues, func(i Issue) bool { return !i.Planned }), []Issue{{"planned_upgrade", true, r.Planned}})
}

func TestTimes(t *testing.T) {
	incidents := []bus.Incident{
		mended("lent", "x", 1, 4, faultAt(3)), mended("cancelled", "x", -1, 20, outcome("cancelled")),
		mended("asked", "manual_drain", 1, 20, byHand), mended("partner", "test_x", 1, 20, held),
	}
	for n := range 10 {
		hours := float64(n + 1)
		incidents = append(incidents, mended(fmt.Sprint(n), "x", 0, 2*hours, drainedAt(hours), faultAt(-50)))
	}
	r := ofDay(incidents...)
	want(t, "to drain", r.TimeToDrain, Spread{10, new(5 * 3600.0), new(9 * 3600.0), new(10 * 3600.0)})
	want(t, "to return", r.TimeToReturn, Spread{11, new(5 * 3600.0), new(9 * 3600.0), new(10 * 3600.0)})
}

func TestRepeatOffenders(t *testing.T) {
	for name, c := range map[string]struct {
		incidents []bus.Incident
		want      []string
	}{
		"a host under two names": {
			[]bus.Incident{mended("a", "x", 1, 2, repaired("H", "G")), mended("b", "y", 3, 4, repaired("H", "G")), mended("c", "x", 5, 6, onHost("H"))},
			[]string{"host H 3 [a b c] [x y]", "gpu G 2 [a b] [x y]"},
		},
		"a name on two hosts": {
			[]bus.Incident{mended("a", "x", 1, 2, onHost("H")), mended("a", "x", 3, 4, onHost("I"))}, []string{"node a 2 [a] [x]"},
		},
		"a replacement is not blamed": {
			[]bus.Incident{
				mended("a", "x", 1, 2, onHost("NEW"), repaired("H", "")), mended("b", "x", 3, 4, onHost("NEW"), reported(bus.Report{Host: "H"})),
				mended("d", "x", 7, 8, onHost("NEW")),
			},
			[]string{"host H 2 [a b] [x]"},
		},
		"once in an incident": {[]bus.Incident{mended("a", "x", 1, 2, repaired("H", "G"), repaired("H", "G"))}, nil},
		"once in the period":  {[]bus.Incident{mended("a", "x", -3, 1, repaired("H", "G")), mended("a", "x", 2, 3, repaired("H", "G"))}, nil},
		"unknown is no host":  {[]bus.Incident{mended("a", "x", 1, 2, noIdentity), mended("b", "x", 1, 2, repaired("", ""))}, nil},
		"a partner is no offender": {
			[]bus.Incident{mended("a", "test_x", 1, 2, held), mended("a", "test_x", 3, 4, held), mended("a", "manual_drain", 5, 6, byHand)}, nil,
		},
	} {
		var got []string
		for _, o := range ofDay(c.incidents...).Offenders {
			got = append(got, fmt.Sprint(o.Kind, " ", o.Name, " ", o.Incidents, " ", o.Nodes, o.Issues))
		}
		want(t, name, got, c.want)
	}
}

func TestOpenCasesAreThoseOfThePeriodsEnd(t *testing.T) {
	needsPerson := func(i *bus.Incident) { i.State = bus.Attention }
	r := ofDay(
		mended("closed", "x", 1, 2), mended("later", "x", 25, 0, stillOpen), mended("member", "x", 1, 0, held, stillOpen),
		mended("old", "x", -90, 0, stillOpen), mended("stuck", "x", 2, 0, held, stillOpen, needsPerson),
		mended("back", "x", 3, 0, stillOpen, reported(bus.Report{Name: "done", At: at(3), EndedAt: at(4)})),
		mended("away", "x", 5, 40, reported(bus.Report{Name: "first", At: at(5), EndedAt: at(30)}), reported(bus.Report{Name: "second", At: at(31)})),
	)
	var got []string
	for _, c := range r.Open {
		got = append(got, strings.TrimSpace(c.Target+" "+c.Report))
	}
	want(t, "open", got, []string{"away first", "old", "stuck", "back"})
}

func TestWhatCannotBeKnownIsCountedAsLeftOut(t *testing.T) {
	r := ofDay(mended("a", "x", 1, 2, onHost("H")), mended("b", "x", 1, 2, noIdentity), mended("c", "x", -3, -2, noIdentity))
	want(t, "left out", r.LeftOut, LeftOut{NoHost: 1})
	want(t, "faults and hours", []float64{float64(r.Total.Faults), r.Total.NodeHours}, []float64{2, 2})
	want(t, "mended", r.Mending.Unattended, 2)
}

func TestAnEmptyReportHasListsAndNoShare(t *testing.T) {
	encoded := asJSON(t, ofDay())
	parts := []string{`"issues":[]`, `"repeat_offenders":[]`, `"open_cases":[]`, `"share":null`, `"gpu_hours":0`}
	if missing := slices.DeleteFunc(parts, func(part string) bool { return strings.Contains(encoded, part) }); len(missing) > 0 {
		t.Errorf("%s lacks %s", encoded, missing)
	}
}
