package core

import (
	"cmp"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core/explain"
	"github.com/nodemend/nodemend/internal/core/inventory"
	"github.com/nodemend/nodemend/internal/core/limits"
	"github.com/nodemend/nodemend/internal/lib/backoff"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/step/hardware"
	"github.com/nodemend/nodemend/rules"
)

// A case ends when the node is back on another host, or back from a repair that its provider has proof of.
// This file watches for that, and follows an action that a case wants in order to move the machine.

// A node whose slurmd is back may need a while before its transport is.
const (
	firstLookRetry = 5 * time.Second
	maxLookRetry   = 10 * time.Minute
)

// hostWatch tracks the tries to read which host a reported node has come back on.
type hostWatch struct {
	// slurmdStart is that of the slurmd that prompted the look.
	slurmdStart time.Time
	notBefore   time.Time
	failures    int
}

// awaitsHardware reports whether a new host would end the incident's case.
func (inc *incident) awaitsHardware() bool {
	followed := inc.calls.withCase() != nil && inc.calls.shelved() == nil
	canTell := inc.view.Identity.PhysicalHost != "" || inc.calls.withCase().proven()
	return inc.view.Report != "" && canTell && followed && !inc.moving() && inc.ending == nil
}

// watchHost follows a poll. It reads the identity of a reported node whose slurmd has started anew.
func (c *Core) watchHost(inc *incident) {
	node, watch := c.nodeOf(inc), &inc.live.hostWatch
	if !c.nodes.IsRunning(inc.view.Node) || !inc.awaitsHardware() || node.SlurmdStart.Equal(inc.evidence.SeenStart) {
		return
	}
	if inc.calls.Side == nil && c.settings.Enforce && c.clock.Passed(watch.notBefore) {
		watch.slurmdStart = node.SlurmdStart
		c.startSide(inc, rules.Identify())
	}
}

// lookAtHostAgain has the next poll read the node's identity, by noting a start that no slurmd has.
func (inc *incident) lookAtHostAgain() { inc.evidence.SeenStart = time.Unix(0, 0).UTC() }

func (c *Core) lookedAtHost(inc *incident, cl *call, r step.Result) {
	c.save(inc)
	read, watch := r.Identity, &inc.live.hostWatch
	if read == nil || !inventory.Storable(*read) || !inc.settlesCase(*read) {
		if watch.failures == 0 {
			c.logf(inc, bus.KindPlan, "its slurmd has started anew, but which host it is on cannot be read yet: %s", r.Summary)
		}
		watch.failures++
		watch.notBefore = c.clock.Now.Add(backoff.After(watch.failures, firstLookRetry, maxLookRetry))
		return
	}
	c.logResult(inc, cl, r)
	inc.evidence.SeenStart, watch.failures = watch.slurmdStart, 0
	c.identify(inc.view.Node, *read)
	if inc.awaitsHardware() && !c.endCaseIfMoved(inc, *read) {
		c.logf(inc, bus.KindPlan, "it has started anew on the same host, so the report stands")
	}
}

// settlesCase reports whether the reading shows if the case is over.
func (inc *incident) settlesCase(read bus.Identity) bool {
	return inc.calls.withCase().proven() || (read.PhysicalHost != "" && !hardware.HostNameIsStale(inc.view.Identity, read))
}

// endCaseIfMoved takes in a reported node's identity, and reports whether that ends the case. Without the
// provider's proof, only another host does: a new virtual machine on the same one has the same hardware.
func (c *Core) endCaseIfMoved(inc *incident, read bus.Identity) bool {
	was := inc.view.Identity
	if inc.calls.withCase().proven() && (read.PhysicalHost == "" || read.PhysicalHost == was.PhysicalHost) {
		c.logf(inc, bus.KindPlan, "the node is back from its repair: it is %s", hardware.Describe(read))
		inc.view.Identity = read
		c.endCase(inc, "")
		return true
	}
	if read.PhysicalHost == "" {
		return false
	}
	if read.PhysicalHost == was.PhysicalHost {
		if !hardware.SameMachine(was, read) {
			inc.view.Identity = hardware.Merge(was, read)
			c.save(inc)
		}
		return false
	}
	c.logf(inc, bus.KindPlan, "the node is back on other hardware: it was %s, and is %s", hardware.Describe(was), hardware.Describe(read))
	inc.view.Identity, inc.view.Rack = read, c.nodes.RackOf(inc.view.Node)
	c.endCase(inc, read.PhysicalHost)
	return true
}

// endCase ends the case, and with it the step that followed it. The run goes on with the rest of the rung,
// or its checks. What was learned of the node is void.
func (c *Core) endCase(inc *incident, newHost string) {
	c.endReport(inc, func(open *bus.Report) { open.NewHost = newHost })
	lead := inc.lead()
	inc.restartOtherFaults(lead)
	lead.Ladder.Replaced = true
	if lead.Order != nil {
		lead.Order.Approved = false // it was given for one report
	}
	rung := lead.rung()
	lead.Ladder.Checks = union(lead.Ladder.Checks, rung.Verify)
	if len(rung.Verify) == 0 && inc.drained() {
		lead.Ladder.Checks = union(lead.Ladder.Checks, c.policy.Replacement().Verify)
	}
	inc.run.Step++
	if inc.run.Step < len(rung.Do) {
		c.enter(inc, remedying)
	} else {
		c.enter(inc, verifying)
	}
	inc.calls.dropShelved()
	e := &inc.evidence
	if e.Reboot.From.Before(inc.lastReport().At) {
		e.Reboot.From = c.clock.Now
		c.noteReboot(inc)
	}
	e.Reboot.Until, e.PassedAt, e.Dead = c.clock.Now, time.Time{}, false
	inc.forgetIdentity()
	inc.view.Findings, inc.account.Approval = nil, limits.Approval{}
	inc.jobs.Wait, inc.jobs.Idle = nil, false
	c.recount(inc)
	c.touch(inc)
}

// restartOtherFaults has the faults that waited behind a case checked on the new hardware, from their first rung.
func (inc *incident) restartOtherFaults(lead *fault) {
	for _, f := range inc.faults {
		f.onOtherMachine()
		f.Evidence.Failed, f.Evidence.MayBeGone = nil, false
		if f != lead && f.Order == nil {
			f.Ladder.restart()
			f.Led, f.Evidence.MayBeGone = true, true
			f.checkAnew()
		}
	}
}

func (inc *incident) wantsMove() bool {
	caller := inc.calls.caller()
	return caller != nil && caller.Wants.Moves
}

// moving reports whether the machine is being moved. That step looks for the new host by itself.
func (inc *incident) moving() bool { return inc.wantsMove() && inc.rebootUnderWay() }

// hostIsUnread reports whether the node has started anew, and its host has not been read. It may be a sound
// machine's by now, and a virtual machine keeps its id when it moves.
func (c *Core) hostIsUnread(inc *incident) bool {
	node := c.nodeOf(inc)
	return node.PoweringUp || (c.nodes.IsUp(inc.view.Node) && !node.SlurmdStart.Equal(inc.evidence.SeenStart))
}

// takeMoveVerdict takes the verdict of a move: a pass on a new host, and a failure on the old one.
func (c *Core) takeMoveVerdict(inc *incident, r step.Result) {
	inc.evidence.Dead, inc.evidence.SeenStart = false, c.nodeOf(inc).SlurmdStart
	if r.Identity != nil && inventory.Storable(*r.Identity) {
		c.identify(inc.view.Node, *r.Identity)
		if c.endCaseIfMoved(inc, *r.Identity) {
			return
		}
	}
	c.answerCaller(inc, step.Fail)
}

// retryMove turns a retry into another move, if the machine should have left its host and has not. It reports whether
// it did. Checks that pass are no ground to use a host that its provider has given up.
func (c *Core) retryMove(inc *incident) bool {
	cl := inc.calls.active()
	if cl == nil || cl.Case == nil || cl.Wanted == "" {
		return false
	}
	cl.Wanted, cl.flight.due = "", c.clock.Now
	c.save(inc)
	return true
}

// leftOff is what to tell a person of a move or a power cycle that ends half way; otherwise it is "".
func (inc *incident) leftOff() string {
	if cl := inc.calls.active(); cl == nil || !cl.mayLeaveOff() {
		return ""
	}
	return explain.LeftOff(cmp.Or(hardware.Handle(inc.view.Identity), inc.view.Node))
}

// mayLeaveOff reports whether the machine may stay switched off if the call is dropped now.
func (cl *call) mayLeaveOff() bool {
	return (cl.Step.Moves && cl.Progress == step.Maybe) || (cl.MayBeOff && cl.begun())
}
