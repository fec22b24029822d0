package core

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// This file holds what is known of a node's health, and is the one place that asks whether that is still fresh.
// Evidence goes stale with time, and at once with a reboot, another machine, a maintenance or the end of a silence.

// identityFreshFor is how old the node's identity may be when an action starts.
const identityFreshFor = time.Minute

// evidence is what an incident knows of its node.
type evidence struct {
	// IdentifiedAt and PassedAt are when the identity was read and a round of checks passed. Each is
	// zero if something may have happened since.
	IdentifiedAt time.Time `json:"identified_at,omitzero"`
	PassedAt     time.Time `json:"passed_at,omitzero"`
	// ReadAt is when the identity was last read, whatever has happened since.
	ReadAt time.Time `json:"read_at,omitzero"`
	// Dead is set while the node is known to have failed, so that getting no answer from it is a failure too.
	Dead bool `json:"dead,omitempty"`
	// Reboot and Load are nodemend's own latest reboot and load test of the node.
	Reboot span `json:"reboot,omitzero"`
	Load   span `json:"load,omitzero"`
	// Maintenance is the window that the node was last held for, once that is over.
	Maintenance span `json:"maintenance,omitzero"`
	// CoveredAt is the last moment at which the node is known to have been the incident's.
	CoveredAt time.Time `json:"covered_at,omitzero"`
	// SeenStart is the start of the slurmd under which a reported node was last seen on its old host.
	SeenStart time.Time `json:"seen_start,omitzero"`

	// noIdentity is set if the identity cannot be read at all.
	noIdentity bool
}

// faultEvidence is what the checks have shown of one fault.
type faultEvidence struct {
	// Failed is the check that last showed the fault. FailedAt is also set by a remedy that failed.
	Failed   *rules.Step `json:"failed,omitempty"`
	FailedAt time.Time   `json:"failed_at,omitzero"`
	// Blame is that of the last failure, or of the soft fix that a check has wanted since.
	Blame step.Blame `json:"blame,omitempty"`
	// MayBeGone is set if the fault may have gone. It is then checked again before the next remedy.
	MayBeGone bool `json:"may_be_gone,omitempty"`

	// Verified is set once its checks have passed, other than in triage. PassedAt is when they last
	// did, and CheckedFrom when that round began.
	Verified    bool      `json:"verified,omitempty"`
	PassedAt    time.Time `json:"passed_at,omitzero"`
	CheckedFrom time.Time `json:"checked_from,omitzero"`
	// Unseen is what a person has been told of checks that pass but cannot see it.
	Unseen string `json:"unseen,omitempty"`
	// TrustPass is set once a person has taken the fault up, or the hardware is new. Passing checks are then enough.
	TrustPass bool `json:"trust_pass,omitempty"`
}

// span is a stretch of time. Until is zero while it lasts.
type span struct {
	From  time.Time `json:"from,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

func (s span) ongoing() bool { return !s.From.IsZero() && s.Until.IsZero() }

// covers reports whether the moment lies in the span, or no more than grace after it.
func (s span) covers(moment time.Time, grace time.Duration) bool {
	return !s.From.IsZero() && !moment.Before(s.From) && (s.ongoing() || moment.Before(s.Until.Add(grace)))
}

// verified reports whether the fault is cleared because its checks passed.
func (f *fault) verified() bool { return f.Cleared && f.Evidence.Verified }

// notePass follows a round that has shown the fault to be gone. A round after a remedy includes the checks of the
// faults that were cleared before, so their passes are renewed too.
func (c *Core) notePass(inc *incident, f *fault) {
	now, e := c.clock.Now, &f.Evidence
	inc.evidence.PassedAt = now
	e.Failed, e.Unseen = nil, ""
	e.Verified, e.PassedAt, e.CheckedFrom = inc.run.State != triage, now, inc.run.Round.Began
	for _, other := range inc.faults {
		if inc.run.State == verifying && other.verified() {
			other.Evidence.PassedAt = now
		}
	}
}

// noteAnswer follows a call that has passed or failed.
func (c *Core) noteAnswer(inc *incident, cl *call, purpose purpose, passed bool) {
	switch e := &inc.evidence; {
	case cl.Step.Disrupts:
		e.Reboot.Until, e.IdentifiedAt, e.Dead = c.clock.Now, time.Time{}, !passed
		inc.jobs.Idle = false
		if !passed {
			inc.lead().Evidence.Blame = "" // whatever failed before, a node that stays away is the hardware's fault
		}
	case passed && (purpose == forIdentity || purpose == forRound):
		f := inc.lead()
		f.Evidence.MayBeGone = f.Evidence.MayBeGone || (e.Dead && purpose == forIdentity) // its silence was the ground for the next remedy
		e.Dead = false
	}
}

// forgetIdentity makes the next step read the identity again.
func (inc *incident) forgetIdentity() {
	inc.evidence.IdentifiedAt, inc.evidence.noIdentity = time.Time{}, false
}

// outdateEvidence is for when somebody may have worked on the node, so that nothing that was learned of it holds.
func (inc *incident) outdateEvidence() {
	inc.lead().Evidence.MayBeGone = true
	inc.evidence.PassedAt = time.Time{}
	inc.forgetIdentity()
	if inc.run.Round != nil {
		inc.run.Round.Outdated = true
	}
}

// onOtherMachine is for when the node's name stands for other hardware. Any checks that pass then clear the fault.
func (f *fault) onOtherMachine() {
	f.Evidence.TrustPass = true
	f.needNoProof()
}

// checkAnew opens the fault again if it was cleared by passing its checks.
func (f *fault) checkAnew() { f.Cleared = f.Cleared && !f.Evidence.Verified }

// needsIdentity reports whether the node's identity must be read before the step. A move reads it by itself,
// and the other actions of a case are for a machine that may be switched off.
func (c *Core) needsIdentity(inc *incident, s rules.Step) bool {
	e := inc.evidence
	if e.noIdentity || !inc.isNode() || s.Moves || step.TraitsOf(s.Name).ForCase != nil {
		return false
	}
	return e.IdentifiedAt.IsZero() || (s.Kind == step.KindAction && c.clock.Since(e.IdentifiedAt) > identityFreshFor)
}

// failureIsOld reports whether the failure that a rung is about to answer has grown too old in a wait.
func (c *Core) failureIsOld(inc *incident) bool {
	f := inc.lead()
	startsRung := inc.run.State == remedying && inc.run.Step == 0
	return startsRung && f.Evidence.Failed != nil && !inc.evidence.Dead && c.clock.Since(f.Evidence.FailedAt) > f.Plan.FailureLasts()
}

func (c *Core) recheckOldFailure(inc *incident) progress {
	f := inc.lead()
	failed := *f.Evidence.Failed
	when := "while nodemend only observed"
	if at := f.Evidence.FailedAt; !at.IsZero() {
		when = text.Duration(c.clock.Since(at)) + " ago"
	}
	c.logf(inc, bus.KindPlan, "%s last failed %s, so it is checked again first", failed.Name, when)
	c.enter(inc, rechecking)
	inc.run.Round = &round{Pending: union([]rules.Step{failed}, f.clearingChecks()), Began: c.clock.Now}
	f.Evidence.Failed = nil
	return moved
}

// recheckOldPasses runs the checks again before an undrain that has had to wait, and those that a reboot has outdated.
func (c *Core) recheckOldPasses(inc *incident) progress {
	if inc.orders.Undrain != nil {
		return nothing
	}
	if len(inc.faults) == 0 {
		return c.checkIfDisturbed(inc)
	}
	waited := c.clock.Since(inc.evidence.PassedAt) > rules.PassLasts
	outdated := func(f *fault) bool {
		passedAt := f.Evidence.PassedAt
		return f.verified() && (waited || (!passedAt.IsZero() && passedAt.Before(inc.evidence.Reboot.From)))
	}
	switch {
	case !slices.ContainsFunc(inc.faults, outdated):
		return nothing
	case waited:
		c.logf(inc, bus.KindPlan, "the node has waited since its checks passed, so they run again")
	default:
		c.logf(inc, bus.KindPlan, "some checks last passed before the reboot, so they run again")
	}
	for _, f := range inc.faults {
		if outdated(f) {
			f.Cleared, f.Evidence.TrustPass = false, true
		}
	}
	inc.forgetIdentity()
	return c.enter(inc, rechecking)
}

// checkIfDisturbed gives checks of its own to a node that only its rack held, if the rack's may have missed it.
func (c *Core) checkIfDisturbed(inc *incident) progress {
	if !inc.hold.Disturbed || inc.hold.IsLent() || c.policy.General() == nil {
		return nothing
	}
	f := c.newFault(inc.claims.Purpose, "rack", c.policy.ChecksOnly())
	f.Led, f.Evidence.TrustPass = true, true
	inc.faults = []*fault{f}
	return moved
}

// returnCheck gives the check that every node must pass before its undrain, and whether it is due.
func (c *Core) returnCheck(inc *incident) (check rules.ReturnCheck, due bool) {
	check, needed := c.policy.BeforeReturn(inc.view.Node)
	unchecked := inc.hold.IsLent() || inc.orders.Undrain.forced()
	return check, needed && !unchecked && c.clock.Since(inc.run.ReturnCheckedAt) > rules.PassLasts
}
