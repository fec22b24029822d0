package core

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core/explain"
	"github.com/nodemend/nodemend/internal/core/hold"
	"github.com/nodemend/nodemend/internal/lib/lists"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// This file has an incident's stack of calls, and sends the one on top.

// call is one run of a step, from its first request to its verdict.
type call struct {
	ID        string          `json:"id"`
	Step      rules.Step      `json:"step"`
	StartedAt time.Time       `json:"started_at"`
	Memo      json.RawMessage `json:"memo,omitempty"`
	// Progress is stored as Maybe while a request that acts is out, which is what a crash leaves.
	Progress step.Progress `json:"progress,omitempty"`
	// MayBeOff is set if the step said, with that memo, that the machine may stay switched off if the call is dropped.
	MayBeOff bool `json:"may_be_off,omitempty"`
	// Tries counts its verdicts of unknown, and Summary is what it last said.
	Tries   int    `json:"tries,omitempty"`
	Summary string `json:"summary,omitempty"`

	// LastReboot is the node's reboot before the one that this call makes.
	LastReboot *span `json:"last_reboot,omitempty"`
	// WentDown is set once this call has taken the node down. It then counts as a reboot, even if its next method has no effect.
	WentDown bool `json:"went_down,omitempty"`

	// Wants is an action that must run before the call goes on. Wanted is the verdict of the last such.
	Wants  *rules.Step  `json:"wants,omitempty"`
	Wanted step.Verdict `json:"wanted,omitempty"`
	// Case is set once the step has opened one. Shelved sets that call aside while the checks run again.
	Case    *openCase `json:"case,omitempty"`
	Shelved bool      `json:"shelved,omitempty"`

	// Peers are the nodes that it has borrowed, and Borrowing is its request for more.
	Peers     []string   `json:"peers,omitempty"`
	Borrowing *borrowing `json:"borrowing,omitempty"`
	Stopping  *stopping  `json:"stopping,omitempty"`

	flight flight
}

// flight is a call's latest request. It is not stored, so after a restart each call is sent again.
type flight struct {
	// out is set until the request is answered. It was sent with this progress, and perhaps as a stop.
	out, stop bool
	progress  step.Progress
	// due is when the next request goes out, or with onPoll at the next poll if that is sooner.
	due    time.Time
	onPoll bool
}

// calls is the steps that an incident has under way.
type calls struct {
	// Count numbers them.
	Count int `json:"count,omitempty"`
	// Stack has the active call on top, if there is one. Below it may be a call that wants an action,
	// and at the bottom a case that is shelved.
	Stack []*call `json:"stack,omitempty"`
	// Side is a brief call beside the stack, such as putting a lost drain back. The run waits for it.
	Side *call `json:"side,omitempty"`
}

func (s *calls) find(matches func(*call) bool) *call {
	for _, cl := range slices.Backward(s.Stack) {
		if matches(cl) {
			return cl
		}
	}
	return nil
}

func (s *calls) remove(cl *call) {
	if cl != nil {
		s.Stack = lists.Without(s.Stack, cl)
	}
}

// Each of these returns nil if there is no such call.
func (s *calls) active() *call {
	return s.find(func(cl *call) bool { return cl.Wants == nil && !cl.Shelved })
}
func (s *calls) caller() *call   { return s.find(func(cl *call) bool { return cl.Wants != nil }) }
func (s *calls) shelved() *call  { return s.find(func(cl *call) bool { return cl.Shelved }) }
func (s *calls) withCase() *call { return s.find(func(cl *call) bool { return cl.Case != nil }) }

func (s *calls) pop()         { s.remove(s.active()) }
func (s *calls) dropCaller()  { s.remove(s.caller()) }
func (s *calls) dropShelved() { s.remove(s.shelved()) }

// shelveCase sets an open case aside while the checks run. It is taken up again if they fail.
func (s *calls) shelveCase() {
	if cl := s.withCase(); cl != nil {
		cl.Shelved, cl.Wants = true, nil
	}
}

// runs reports whether the active call is of that step.
func (s *calls) runs(name string) bool {
	cl := s.active()
	return cl != nil && cl.Step.Name == name
}

// hasBegun reports whether the active call is of that step, and may have had its effect.
func (s *calls) hasBegun(name string) bool { return s.runs(name) && s.active().begun() }

func (s *calls) isSide(id string) bool { return s.Side != nil && s.Side.ID == id }

// interruptible reports whether the run can change course without losing track of an action.
func (inc *incident) interruptible() bool {
	return inc.calls.find(func(cl *call) bool { return cl.begun() || cl.Shelved }) == nil
}

// undraining reports whether the node may already have been resumed, by us.
func (inc *incident) undraining() bool { return inc.calls.hasBegun(step.Undrain) && !inc.isStopped() }

// rebootUnderWay reports whether the node still needs its reservation, its drain and its reboot slot.
func (inc *incident) rebootUnderWay() bool {
	cl := inc.calls.active()
	return cl != nil && cl.Step.Disrupts && cl.begun() && !inc.isStopped()
}

func (cl *call) drainsOrUndrains() bool {
	return cl.Step.Name == step.Drain || cl.Step.Name == step.Undrain
}

func (cl *call) begun() bool { return cl.Progress != step.NotYet }

// cameToNothing reports whether a drain or undrain that was in doubt has been seen to have had no effect.
func (cl *call) cameToNothing() bool {
	return cl.drainsOrUndrains() && cl.flight.progress != step.NotYet && !cl.begun()
}

func (cl *call) isAction() bool { return cl.Step.Kind == step.KindAction }

// acts reports whether the call's next request may change anything. Once it is done it only watches.
func (cl *call) acts() bool { return (cl.isAction() || cl.Step.NeedsIdle) && cl.Progress != step.Done }

// needsGrant reports whether the call is one that needs the gate's permission. Keeping or ending a hold needs none.
func (cl *call) needsGrant() bool {
	return cl.isAction() && (cl.Step.Name == step.Drain || !hold.IsWrite(cl.Step.Name))
}

// ownStep is one of the core's own writes to Slurm.
func ownStep(name string) rules.Step {
	return rules.Step{Name: name, Spec: step.Spec{Kind: step.KindAction}}
}

// ownCheck is one of the core's own readings of Slurm.
func ownCheck(name string) rules.Step {
	return rules.Step{Name: name, Spec: step.Spec{Kind: step.KindCheck}}
}

func (c *Core) newCall(inc *incident, s rules.Step) *call {
	inc.calls.Count++
	return &call{ID: fmt.Sprintf("%s/%d", inc.view.ID, inc.calls.Count), Step: s, StartedAt: c.clock.Now}
}

// start makes the step the active call. The next move sends it.
func (c *Core) start(inc *incident, s rules.Step) progress {
	inc.calls.pop()
	inc.calls.Stack = append(inc.calls.Stack, c.newCall(inc, s))
	return moved
}

// continueCalls goes on with what is on the stack. The state's own function runs only when that is done,
// and nothing stands in the way.
func (c *Core) continueCalls(inc *incident) progress {
	switch caller := inc.calls.caller(); {
	case inc.calls.active() != nil:
		return c.drive(inc)
	case c.waitIfBlocked(inc, looks) || c.waitIfBackingOff(inc):
		return waiting
	case caller == nil:
		return nothing
	case caller.Wants.Moves && c.hostIsUnread(inc):
		c.dropUnstarted(inc)
		return c.wait(inc, explain.HostUnread(caller.Wants.Name))
	default:
		return c.perform(inc, *caller.Wants)
	}
}

// drive sends the active call when it is due and nothing stands in its way.
func (c *Core) drive(inc *incident) progress {
	switch cl := inc.calls.active(); {
	case c.stopLoadIfNeeded(inc, cl):
		return waiting
	case !cl.flight.out && cl.mayLeaveOff() && c.onlyObservesNow(inc):
		return c.wait(inc, explain.ObserveModeWhileOff(inc.leftOff()))
	case !cl.flight.out && !c.onlyWatches(inc, cl) && c.waitIfBlocked(inc, intent(cl.acts())):
		return waiting
	case !cl.flight.out && c.waitIfBackingOff(inc):
		return waiting
	case cl.Borrowing != nil:
		return c.borrow(inc, cl)
	default:
		return c.sendWhenDue(inc, cl)
	}
}

// onlyWatches reports whether the call goes on through a pause, a silence or a maintenance. A drain or an undrain
// that is in doubt is only looked for, and until then no poll can keep the hold.
func (c *Core) onlyWatches(inc *incident, cl *call) bool {
	inDoubt := cl.Progress == step.Maybe && cl.drainsOrUndrains()
	return cl.Progress == step.Done || (inDoubt && c.nodes.IsUp(inc.view.Node) && !c.onlyObservesNow(inc))
}

func (c *Core) sendWhenDue(inc *incident, cl *call) progress {
	// Another look at the jobs that are waited for changes nothing that people should see.
	if cl.Step.Name != step.Jobs || inc.jobs.Wait == nil || inc.run.Backoff.unreachable() != "" {
		c.wait(inc, c.callWait(inc, cl))
	}
	switch {
	case cl.flight.out:
	case !c.clock.Passed(cl.flight.due):
		c.wakeAt(inc, cl.flight.due)
	case !c.waitForReadings(inc, cl):
		c.send(inc, cl)
	}
	return waiting
}

// send puts out a request. One that acts is stored as "may have happened" in the same commit.
func (c *Core) send(inc *incident, cl *call) {
	c.out.Calls = append(c.out.Calls, c.requestFor(inc, cl))
	cl.flight.out, cl.flight.stop, cl.flight.progress = true, cl.Stopping != nil, cl.Progress
	c.inFlight[cl.ID] = inc
	if !cl.acts() || cl.begun() {
		return
	}
	cl.Progress = step.Maybe
	if cl.Step.Disrupts {
		if cl.LastReboot == nil {
			cl.LastReboot = new(inc.evidence.Reboot)
		}
		inc.evidence.Reboot = span{From: c.clock.Now}
		inc.hold.Reboot = hold.Reboot{At: c.clock.Now, SlurmdStart: c.nodeOf(inc).SlurmdStart, Moves: cl.Step.Moves}
		c.noteReboot(inc)
	}
	c.save(inc)
}

func (c *Core) requestFor(inc *incident, cl *call) step.Request {
	s, members := cl.Step, c.scopeOf(inc).members(cl.Step)
	var settled []string
	if s.Reports() {
		settled = c.nodes.History.EndedReports(inc.view)
	}
	return step.Request{
		ID: cl.ID, Step: s.Name, With: s.Arguments(inc.run.Lead), Node: inc.view.Node,
		Action: cl.isAction(), NeedsIdle: s.NeedsIdle, Loads: s.IsLoadTest(), Moves: s.Moves, Reboots: s.Reboots, Stop: cl.Stopping != nil,
		Members: members, Peers: slices.Clone(cl.Peers), OneRack: c.inOneRack(inc, cl.Peers),
		Now: c.clock.Now, ClockOffset: c.clock.Offset(), StartedAt: cl.StartedAt, RebootedAt: inc.evidence.Reboot.Until,
		Memo: cl.Memo, Progress: cl.Progress, Wanted: cl.Wanted, Settled: settled, OrderedLength: c.orderedLength(inc),
		Subject: inc.lead().subject(), Incident: c.viewForStep(inc), Checks: c.checksFor(inc, cl, members),
	}
}

// viewForStep is the incident as a step sees it, with its times on the wall clock.
func (c *Core) viewForStep(inc *incident) bus.Incident {
	return c.clock.From(inc.view.OpenedAt).IncidentToWall(inc.public())
}

// withdraw asks that a request which is out does not start. It is still answered.
func (c *Core) withdraw(cl *call) { c.out.Withdrawn = append(c.out.Withdrawn, cl.ID) }

// withdrawAction does that to the active call, if it acts.
func (c *Core) withdrawAction(inc *incident) {
	if cl := inc.calls.active(); cl != nil && cl.flight.out && cl.acts() {
		c.withdraw(cl)
	}
}

// dropCall forgets the active call. An action that may have happened keeps its charge.
func (c *Core) dropCall(inc *incident) {
	cl := inc.calls.active()
	if cl == nil {
		return
	}
	if cl.flight.out {
		c.withdraw(cl)
		delete(c.inFlight, cl.ID)
	}
	if grant := inc.account.Grant; cl.needsGrant() && cl.begun() && grant != nil && !grant.Used {
		c.spend(inc)
	}
	switch {
	case !cl.Step.Disrupts || !inc.evidence.Reboot.ongoing():
	case !cl.begun() && !cl.WentDown && cl.LastReboot != nil:
		inc.evidence.Reboot = *cl.LastReboot // it has had no effect, so it is no remedy
	default:
		inc.evidence.Reboot.Until = c.clock.Now
	}
	inc.calls.pop()
	c.save(inc)
}

// dropUnstarted gives up a step that has changed nothing, with its room, so that the gate decides
// afresh after a wait.
func (c *Core) dropUnstarted(inc *incident) {
	if cl := inc.calls.active(); cl == nil || !cl.begun() {
		c.dropCall(inc)
		c.dropGrant(inc)
	}
}
