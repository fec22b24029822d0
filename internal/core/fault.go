package core

import (
	"cmp"
	"slices"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/lists"
	"github.com/nodemend/nodemend/rules"
)

// fault is one issue of an incident: the alerts or the order that raised it, and how far its playbook has got.
type fault struct {
	bus.Fault
	// Plan is the playbook as it was when the fault opened.
	Plan *rules.Playbook `json:"plan"`
	// Latch keeps the fault open when its alerts resolve.
	Latch    bool     `json:"latch,omitempty"`
	Alerts   []alert  `json:"alerts"`
	Unlisted unlisted `json:"unlisted,omitzero"`
	// Order is set if an operator asked for it.
	Order    *request      `json:"order,omitempty"`
	Drain    othersDrain   `json:"drain,omitzero"`
	Group    membership    `json:"group,omitzero"`
	Ladder   ladder        `json:"ladder,omitzero"`
	Evidence faultEvidence `json:"evidence,omitzero"`

	// Led is set once its playbook has run, and Cleared once it needs nothing more.
	Led     bool `json:"led,omitempty"`
	Cleared bool `json:"cleared,omitempty"`
	// ObservedOnly is set if the gate has answered observe for it.
	ObservedOnly bool `json:"observed_only,omitempty"`
	// MaybeOurDoing is set if it started during nodemend's own reboot or test. It is then no fault unless it lasts.
	MaybeOurDoing bool `json:"maybe_our_doing,omitempty"`
}

// newFault returns a fault that no alert raised. It is open until it is cleared.
func (c *Core) newFault(issue, cause string, plan *rules.Playbook) *fault {
	now := c.clock.Now
	return &fault{
		Fault: bus.Fault{Issue: issue, Playbook: plan.Name, Alert: cause, Since: now},
		Plan:  plan, Alerts: []alert{{Key: cause, Start: now, Seen: now}},
	}
}

// words names the fault in a sentence. An order is named by its verb, since its issue is only made for Slurm's reason.
func (f *fault) words() string {
	switch {
	case f.Order == nil:
		return f.Issue
	case f.Order.is(OrderRun):
		return "the order to run " + f.Playbook
	}
	return "the order to " + f.Order.Verb
}

func (f *fault) firing() bool {
	return len(f.Unlisted.Keys) > 0 || slices.ContainsFunc(f.Alerts, func(a alert) bool { return !a.Resolved })
}

func (f *fault) isOpen() bool { return f.Latch || f.firing() }

// sure reports whether the fault is latched or ordered, and so cannot pass by itself as an alert can.
func (f *fault) sure() bool { return f.Latch || f.Order != nil }

// fromAlert reports whether a rule made the fault of an event.
func (f *fault) fromAlert() bool { return f.Rule != "" && f.Order == nil }

// needsDrain reports whether the fault would hold the node if nobody had ordered anything.
func (f *fault) needsDrain() bool {
	return f.Order == nil && f.Plan.Drain && !f.ObservedOnly && (f.Led || (f.isOpen() && !f.MaybeOurDoing))
}

// compare orders faults from mild to bad. Each of these outweighs the ones after it:
//   - it is acted on, and not only observed;
//   - it drains, or the node could stay in service behind a fault that only watches it;
//   - it is an operator's order;
//   - an alert raised it, which says more than a drain's reason does;
//   - its playbook has the higher rank.
func (f *fault) compare(other *fault) int {
	return cmp.Or(
		falseFirst(!f.ObservedOnly, !other.ObservedOnly),
		falseFirst(f.Plan.Drain, other.Plan.Drain),
		falseFirst(f.Order != nil, other.Order != nil),
		falseFirst(f.Drain.RaisedBy == nil, other.Drain.RaisedBy == nil),
		cmp.Compare(f.Plan.Rank, other.Plan.Rank))
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// fault returns the incident's fault of that issue, or nil.
func (inc *incident) fault(issue string) *fault {
	return lists.Find(inc.faults, func(f *fault) bool { return f.Issue == issue })
}

// worst returns the worst fault that is not cleared and passes the filter; the earliest of equals.
func (inc *incident) worst(filter func(*fault) bool) *fault {
	var worst *fault
	for _, f := range inc.faults {
		if !f.Cleared && filter(f) && (worst == nil || f.compare(worst) > 0) {
			worst = f
		}
	}
	return worst
}

func anyFault(*fault) bool { return true }

func (inc *incident) worstUncleared() *fault { return inc.worst(anyFault) }

// allCleared reports whether no fault needs anything more.
func (inc *incident) allCleared() bool { return inc.worstUncleared() == nil }
