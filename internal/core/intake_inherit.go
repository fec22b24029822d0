package core

import (
	"slices"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
)

// When nodemend drains a node that a person took from it earlier, the new incident inherits the faults that still
// fire, and their open case. So the host gets no second report.

// leftCase is a case that was still open when a person took the node, with the step that followed it.
type leftCase struct {
	Issue     string       `json:"issue"`
	Call      *call        `json:"call"`
	StepIndex int          `json:"step_index,omitempty"`
	Report    bus.Report   `json:"report"`
	Identity  bus.Identity `json:"identity,omitzero"`
}

// caseToLeave returns the open case, or nil. It must be asked before the incident's call is dropped.
func (inc *incident) caseToLeave() *leftCase {
	cl := inc.calls.withCase()
	if cl == nil || inc.view.Report == "" {
		return nil
	}
	left := *cl
	left.Case, left.Wants, left.Wanted, left.flight.out = new(*cl.Case), nil, "", false
	return &leftCase{Issue: inc.run.Lead, Call: &left, StepIndex: inc.run.Step, Report: inc.lastReport(), Identity: inc.view.Identity}
}

// keepForAdoption keeps what an adoption would need of the fault.
func (kept *firingFault) keepForAdoption(f *fault, left *leftCase) {
	kept.Fault = &fault{Fault: f.Fault, Plan: f.Plan, Latch: f.Latch, Alerts: f.Alerts}
	if left != nil && left.Issue == f.Issue {
		kept.Case = left
		kept.Fault.Ladder = ladder{Rung: f.Ladder.Rung, Attempt: f.Ladder.Attempt}
	}
}

func (c *Core) canBeInherited(old *firingFault) bool {
	return old.Fault != nil && c.clock.Since(old.HeardAt) <= firingFor
}

func (c *Core) hasFaultToInherit(node string) bool {
	return slices.ContainsFunc(c.firingOn(node), c.canBeInherited)
}

// inherit follows a drain. If that adopted somebody's drain, the incident gets the faults that a person took with the
// node. After any drain, a fault that has struck again gets its open case back.
func (c *Core) inherit(inc *incident, drain *call) {
	if inc.lead().Order != nil {
		return
	}
	_, adopted := drain.Step.With[step.Adopting]
	c.dropFiring(inc.view.Node, func(old *firingFault) bool {
		switch again := inc.fault(old.Issue); {
		case !c.canBeInherited(old):
			return false
		case again == inc.lead() && old.Case != nil && inc.calls.shelved() == nil:
			again.Plan = old.Fault.Plan
			again.Ladder.Rung, again.Ladder.Attempt = old.Fault.Ladder.Rung, old.Fault.Ladder.Attempt
			c.inheritCase(inc, again, old.Case)
			return true
		case again == nil && adopted:
			c.inheritFault(inc, old)
		}
		return adopted
	})
}

func (c *Core) inheritFault(inc *incident, old *firingFault) {
	f := old.Fault
	f.Alerts = slices.DeleteFunc(slices.Clone(f.Alerts), func(a alert) bool { return !slices.Contains(old.Keys, a.Key) })
	if len(f.Alerts) == 0 {
		f.Alerts = []alert{{Key: old.Keys[0], Start: f.Since, Seen: old.HeardAt}}
	}
	inc.faults = append(inc.faults, f)
	c.logf(inc, bus.KindAlert, "%s still fires since a person took the node from the incident %s, so this one inherits it", f.Issue, old.Incident)
	if old.Case != nil && inc.calls.shelved() == nil {
		c.inheritCase(inc, f, old.Case)
	}
}

func (c *Core) inheritCase(inc *incident, f *fault, left *leftCase) {
	inc.view.Identity = left.Identity
	inc.view.Report, inc.view.Reports = left.Report.Name, []bus.Report{left.Report}
	c.shelveLeftCase(inc, f, left)
}

// shelveLeftCase sets the case aside while the fault's checks run, as a retry does, so that no second one is filed.
func (c *Core) shelveLeftCase(inc *incident, f *fault, left *leftCase) {
	c.logf(inc, bus.KindPlan, "its report %s is still open", left.Report.Name)
	inc.run.Lead, inc.run.Step = f.Issue, left.StepIndex
	f.Led = true
	left.Call.Shelved = true
	inc.calls.Stack = slices.Insert(inc.calls.Stack, 0, left.Call)
	inc.forgetIdentity()
}
