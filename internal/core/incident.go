package core

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/text"
	"github.com/nodemend/nodemend/rules"
)

// phase is the part of the leading fault's playbook that an incident is in.
type phase string

const (
	phaseTriage  phase = "triage"
	phaseDrain   phase = "drain"
	phaseConfirm phase = "confirm"
	// phaseRecheck asks whether the fault is still there. If it is, the ladder goes on where it stood.
	phaseRecheck  phase = "recheck"
	phaseRemedy   phase = "remedy"
	phaseVerify   phase = "verify"
	phaseObserved phase = "observed"
)

type incident struct {
	view bus.Incident
	work
	sequence int
	entries  []bus.Entry

	// The rest is rebuilt after a restart.
	touched, dirty bool
	wakeAt         time.Time
	timerIndex     int
	ticket         int // a place in a gate queue is good while it holds this number
	queued         bool
	booked         standing
	// pollAfter makes the incident ignore polls that began earlier, and awaitsPoll wait for a later one.
	pollAfter    time.Time
	awaitsPoll   bool
	jobsAreKnown bool
	noIdentity   bool
}

// work is the stored part of an incident that is nodemend's own business. Its JSON is part of the
// store's format.
type work struct {
	Serial   int      `json:"serial"`
	Observed bool     `json:"observed,omitempty"`
	Faults   []*fault `json:"faults"`
	// Lead is the issue of the fault whose playbook runs.
	Lead  string `json:"lead,omitempty"`
	Phase phase  `json:"phase,omitempty"`
	// StepIndex is the place in the lead's rung.
	StepIndex int    `json:"step_index,omitempty"`
	Round     *round `json:"round,omitempty"`
	// MovedAt is when the plan last got further; a long time since makes the incident overdue.
	MovedAt time.Time `json:"moved_at"`

	Calls int   `json:"calls,omitempty"`
	Call  *call `json:"call,omitempty"`
	// Upkeep puts a lost drain back, beside whatever else runs.
	Upkeep *call `json:"upkeep,omitempty"`
	// Wanted is an action that a step asked for; Shelved is an action set aside for a recheck.
	Wanted  *wanted  `json:"wanted,omitempty"`
	Shelved *call    `json:"shelved,omitempty"`
	Setback *setback `json:"setback,omitempty"`

	Hold     *hold     `json:"hold,omitempty"`
	Grant    *grant    `json:"grant,omitempty"`
	Decided  decided   `json:"decided,omitzero"`
	Approved string    `json:"approved,omitempty"`
	Uses     []use     `json:"uses,omitempty"`
	Jobs     *jobsWait `json:"jobs,omitempty"`
	Idle     bool      `json:"idle,omitempty"`

	IdentifiedAt time.Time `json:"identified_at,omitzero"`
	// Silent: the node is known to have failed, so getting no answer from it is a failure too.
	Silent bool `json:"silent,omitempty"`
	Reboot span `json:"reboot,omitzero"`

	Parked *parked `json:"parked,omitempty"`
	Ending *ending `json:"ending,omitempty"`
}

// span is a stretch of time. Until is zero while it lasts.
type span struct {
	From  time.Time `json:"from,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

// parked stops the plan until a person acts.
type parked struct {
	Why         string `json:"why"`
	Unreachable bool   `json:"unreachable,omitempty"`
}

func (c *Core) openIncident(node string) *incident {
	c.serial++
	inc := &incident{
		view: bus.Incident{
			ID: fmt.Sprintf("%s-%d", c.now.Format("20060102"), c.serial), Node: node,
			State: bus.Working, OpenedAt: c.now,
		},
		work:       work{Serial: c.serial, Observed: !c.settings.Enforce, MovedAt: c.now},
		timerIndex: -1,
	}
	c.open[node], c.byID[inc.view.ID] = inc, inc
	return inc
}

// openInOrder keeps every run over the incidents repeatable.
func (c *Core) openInOrder() []*incident {
	return slices.SortedFunc(maps.Values(c.open), func(a, b *incident) int { return a.Serial - b.Serial })
}

func (inc *incident) fault(issue string) *fault {
	if i := slices.IndexFunc(inc.Faults, func(f *fault) bool { return f.Issue == issue }); i >= 0 {
		return inc.Faults[i]
	}
	return nil
}

// lead falls back to the first fault while none has been chosen.
func (inc *incident) lead() *fault {
	if f := inc.fault(inc.Lead); f != nil {
		return f
	}
	return inc.Faults[0]
}

func (inc *incident) playbook() *rules.Playbook { return inc.lead().Plan }

func (inc *incident) drained() bool { return inc.Hold != nil && inc.Hold.Drained }

func (inc *incident) rebooting() bool { return !inc.Reboot.From.IsZero() && inc.Reboot.Until.IsZero() }

// undraining reports whether the node may already have been resumed, by us.
func (inc *incident) undraining() bool {
	return inc.Call != nil && inc.Call.Role == roleUndrain && inc.Call.Progress != step.NotYet && inc.Parked == nil
}

// begun reports whether anything has been done to the node, or may have been.
func (inc *incident) begun() bool {
	unused := 0
	if inc.Grant != nil && !inc.Grant.Used {
		unused = 1
	}
	return inc.drained() || len(inc.Uses) > unused || !inc.interruptible()
}

// interruptible reports whether the plan can change without losing track of an action.
func (inc *incident) interruptible() bool {
	return (inc.Call == nil || inc.Call.Progress == step.NotYet) &&
		(inc.Wanted == nil || inc.Wanted.By.Progress == step.NotYet) && inc.Shelved == nil
}

// public returns the incident as others see it. The copy shares nothing that the core will change.
func (inc *incident) public() bus.Incident {
	view := inc.view
	view.Issue, view.Playbook, view.Observed = inc.lead().Issue, inc.playbook().Name, inc.Observed
	if view.Away = ""; inc.Setback != nil {
		view.Away = inc.Setback.Away
	}
	view.Faults = make([]bus.Fault, len(inc.Faults))
	for i, f := range inc.Faults {
		view.Faults[i] = f.Fault
		view.Faults[i].Firing = f.firing()
	}
	return view
}

// save marks the incident to be stored and published.
func (c *Core) save(inc *incident) {
	if !inc.dirty {
		inc.dirty = true
		c.changed = append(c.changed, inc)
	}
}

const maxEntryText = 1000

func (c *Core) log(inc *incident, entry bus.Entry) {
	entry.At, entry.Revision, entry.Text = c.now, c.policy.Revision, text.Line(entry.Text, maxEntryText)
	inc.entries = append(inc.entries, entry)
	c.save(inc)
}

func (c *Core) logf(inc *incident, kind, format string, args ...any) {
	c.log(inc, bus.Entry{Kind: kind, Text: fmt.Sprintf(format, args...)})
}
