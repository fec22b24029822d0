package backtest

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/controller/journal"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/lib/text"
)

// Result is what a policy would have done.
type Result struct {
	Revision string    `json:"policy_revision"`
	Since    time.Time `json:"since"`
	Until    time.Time `json:"until"`
	Nodes    int       `json:"nodes"`
	Events   int       `json:"events"`

	Totals
	Waits int `json:"waits"`
	// PeakOutOfService counts the drained nodes, reported ones too, and PeakAt is when it was first reached.
	PeakOutOfService int       `json:"peak_out_of_service"`
	PeakAt           time.Time `json:"peak_at,omitzero"`
	// FaultyHoursInService is the node-hours for which an alert fired and its drain waited at a limit.
	FaultyHoursInService float64 `json:"faulty_hours_in_service"`
	// Approvals counts the actions that asked for one, and Attention the incidents that asked for a person.
	Approvals int `json:"approvals"`
	Attention int `json:"attention"`
	OpenAtEnd int `json:"open_at_end"`

	// Jobs are known only from a recorded run.
	Jobs JobTotals `json:"jobs"`

	Limits   []LimitTotals  `json:"limits"`
	Issues   []IssueTotals  `json:"issues"`
	Outcomes map[string]int `json:"outcomes"`

	Fates map[core.Fate]int `json:"event_fates"`
	// Unmatched counts the firing events that make no fault, by name.
	Unmatched map[string]int `json:"unmatched_alerts"`
	// Dropped explains the latest events that a rule failed on, or that had no place.
	Dropped []core.Notice `json:"dropped,omitempty"`

	RecordedResults int      `json:"recorded_results"`
	AssumedResults  int      `json:"assumed_results"`
	Assumptions     []string `json:"assumptions"`
	// Warnings are about names that look misspelt.
	Warnings []string `json:"warnings,omitempty"`

	Decisions []Decision `json:"decisions,omitempty"`
	Levels    []Level    `json:"-"`
}

// Totals are kept for the whole, and for each issue.
type Totals struct {
	Incidents     int     `json:"incidents"`
	Drains        int     `json:"drains"`
	Reboots       int     `json:"reboots"`
	Replacements  int     `json:"replacements"`
	NodeHoursLost float64 `json:"node_hours_lost"`
}

// IssueTotals go to the issue that led the incident at the time.
type IssueTotals struct {
	Issue string `json:"issue"`
	Totals
}

// LimitTotals are the waits at one limit.
type LimitTotals struct {
	Limit                string  `json:"limit"`
	Waits                int     `json:"waits"`
	Hours                float64 `json:"hours"`
	FaultyHoursInService float64 `json:"faulty_hours_in_service"`
}

// Level is the state of the cluster from a moment on.
type Level struct {
	At time.Time
	// Held is the part of OutOfService that has not been reported, which is what Limit is for.
	OutOfService, Held, Limit int
	// HeldBack counts the faulty nodes whose drains wait at a limit.
	HeldBack int
}

func (r *replay) result(h *History) *Result {
	t, result := r.tally, r.tally.result
	result.Revision, result.Dropped = r.policy.Revision, r.Core().Summary().Notices
	for _, id := range slices.Sorted(maps.Keys(t.open)) {
		t.accrue(t.open[id], h.Until)
		if t.open[id].counted {
			result.OpenAtEnd++
		}
	}
	t.sumIssues()
	t.sumLimits()
	for _, level := range result.Levels {
		if level.OutOfService > result.PeakOutOfService {
			result.PeakOutOfService, result.PeakAt = level.OutOfService, level.At
		}
	}
	matched := make([]bool, len(h.alerts))
	for id, a := range h.alerts {
		matched[id] = r.stage.matches(r.policy, a, r.stage.nodes[id])
	}
	result.Unmatched = map[string]int{}
	for _, o := range h.occurrences {
		if !o.resolved && !matched[o.alert] {
			result.Unmatched[h.alerts[o.alert].event.Name]++
		}
	}
	result.Warnings = h.lookalikes(matched)
	result.Assumptions = slices.Concat(r.assumptions(h), r.stage.assumptions, h.Assumptions, h.looseEnds(matched, r.stage.nodes))
	return result
}

func (t *tally) sumIssues() {
	r := t.result
	r.Issues = []IssueTotals{}
	for _, name := range slices.Sorted(maps.Keys(t.issues)) {
		f := t.issues[name].Totals
		r.Totals = Totals{r.Incidents + f.Incidents, r.Drains + f.Drains, r.Reboots + f.Reboots, r.Replacements + f.Replacements, r.NodeHoursLost + f.NodeHoursLost}
		f.NodeHoursLost = rounded(f.NodeHoursLost)
		if f != (Totals{}) {
			r.Issues = append(r.Issues, IssueTotals{name, f})
		}
	}
	r.NodeHoursLost = rounded(r.NodeHoursLost)
	slices.SortStableFunc(r.Issues, func(a, b IssueTotals) int { return cmp.Compare(b.Incidents, a.Incidents) })
}

func (t *tally) sumLimits() {
	r := t.result
	r.Limits = []LimitTotals{}
	for _, name := range slices.Sorted(maps.Keys(t.limits)) {
		f := t.limits[name]
		r.Waits += f.Waits
		r.FaultyHoursInService += f.FaultyHoursInService
		r.Limits = append(r.Limits, LimitTotals{name, f.Waits, rounded(f.Hours), rounded(f.FaultyHoursInService)})
	}
	r.FaultyHoursInService = rounded(r.FaultyHoursInService)
	slices.SortStableFunc(r.Limits, func(a, b LimitTotals) int { return cmp.Compare(b.Waits, a.Waits) })
}

func rounded(hours float64) float64 { return math.Round(hours*1000) / 1000 }

func (r *replay) assumptions(h *History) []string {
	result, all := r.tally.result, []string{"The mode is enforce."}
	if len(h.frames) > 0 {
		all = append(all, fmt.Sprintf("Slurm's changes, operators' orders and restarts are the recorded ones, and so are %d of %s.",
			result.RecordedResults, text.Count(result.RecordedResults+result.AssumedResults, "result")))
	}
	if i := slices.IndexFunc(h.frames, func(f journal.Frame) bool { return f.Lost }); i >= 0 {
		all = append(all, "The record has gaps, the first before "+text.Time(h.frames[i].At)+"; nothing happened in them.")
	}
	if len(h.frames) > 0 && result.AssumedResults == 0 {
		return all
	}
	all = append(all,
		"Where no result is recorded, a node's checks fail until its alerts resolve, and no remedy mends it sooner.",
		"So reboots and replacements are too high where a remedy would have worked, and too low where an alert ends before its fault does, as one on an Xid may, or a bisection would have found a bad node.",
		"Once its alerts resolve, the node counts as repaired: an incident in attention or replacing, or whose remedy still waits at the gate, is verified again, and closes.",
		r.takes.assumption(),
		"Actions succeed, no job holds one up, no test borrows a node, and a replaced node keeps its history of faults.")
	if len(h.frames) == 0 {
		all = append(all, "Nobody gives an approval.")
	} else {
		all = append(all, "The jobs are those that the recorded run saw on faulty nodes. One that it only listed has its nodes whole and allows a requeue. A requeued job runs again at once.")
	}
	if len(h.frames) == 0 && r.policy.ReadsSlurm() {
		all = append(all, "The policy reads Slurm's metrics, and all of them are unknown.")
	}
	return all
}
