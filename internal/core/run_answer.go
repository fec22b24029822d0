package core

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core/hold"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// This file takes the answer to a call, and hands its verdict to whatever the call was made for.

// These keep one commit well inside a NATS message, whatever a step returns.
const (
	maxEvidenceItems  = 16
	maxEvidenceOutput = 4 << 10
	maxSummary        = 600
)

// Answer is the result of one of Output.Calls.
type Answer struct {
	ID string
	step.Result
}

// purpose is what a call was made for. It follows from the step, the stack and the state.
type purpose int

const (
	forSlurm    purpose = iota // one of the core's own steps
	forIdentity                // reads which machine the node is
	forCaller                  // an action that the call below it wants
	forAction                  // prepares the rung's next step
	forRung                    // a step of the lead's rung
	forReturn                  // the check before the undrain
	forRound                   // a check of the state's round
)

func (inc *incident) purposeOf(cl *call) purpose {
	switch name := cl.Step.Name; {
	case step.TraitsOf(name).Identifies:
		return forIdentity
	case cl == inc.calls.Side || hold.IsWrite(name) || name == step.Jobs || name == step.Requeue:
		return forSlurm
	case cl.Step.Prepares:
		return forAction
	case inc.calls.caller() != nil:
		return forCaller
	case inc.run.workingState() == remedying:
		return forRung
	case inc.run.workingState() == returning:
		return forReturn
	}
	return forRound
}

func (a Answer) applyTo(c *Core) {
	c.keepLoadResults(a)
	inc := c.inFlight[a.ID]
	if inc == nil {
		c.surveyed(a)
		c.swept(a)
		c.inspected(a)
		c.idleTestAnswered(a)
		c.leftoverRemoved(a)
		c.windowAnswered(a)
		c.restartAnswered(a)
		c.campaignJobsRead(a)
		return
	}
	delete(c.inFlight, a.ID)
	defer c.stopOnPanic(inc)
	r := a.Result
	r.Summary = text.Line(r.Summary, maxSummary)
	if r.Node != nil {
		c.nodes.Update(*r.Node)
		c.noteAway(inc)
		inc.live.pollAfter = c.clock.Now
		c.gate.SlotFreedIf(r.Node.Available())
	}
	c.listJobs(inc, r.Jobs)
	c.notePassedTest(inc, a)
	if inc.isNode() {
		c.learnLayout(inc.view.Node, r.Identity, r.Layout)
	}
	if inc.calls.isSide(a.ID) {
		c.sideAnswered(inc, r)
	} else {
		c.takeAnswer(inc, inc.calls.active(), r)
	}
	c.recount(inc)
	c.touch(inc)
	for _, event := range r.Events {
		event.At = c.clock.ToWall(event.At)
		c.takeEvent(sourceStep, event)
	}
}

func (c *Core) takeAnswer(inc *incident, cl *call, r step.Result) {
	cl.flight.out, cl.flight.onPoll = false, false
	if cl.Stopping != nil {
		c.answeredWhileStopping(inc, cl, r)
		return
	}
	further := c.takeProgress(inc, cl, r)
	stale := r.Verdict == step.Stale
	switch {
	case cl.loading() && r.Away == "" && (stale || r.Verdict == step.Unknown):
		c.abortLoad(inc, cl, r)
	case stale && cl.Step.Name == step.Drain && cl.flight.progress == step.Maybe:
		c.spend(inc) // it may have landed before somebody overwrote it
		c.backOff(inc, cl, r)
	case stale || r.Away != "":
		c.backOff(inc, cl, r)
	case r.Verdict == step.Again && cl.cameToNothing():
		c.dropUnstarted(inc) // it was decided before a crash or an outage, so it is decided afresh
	default:
		c.endBackoff(inc, cl, r)
		c.takeVerdict(inc, cl, r, further)
	}
}

func (c *Core) endBackoff(inc *incident, cl *call, r step.Result) {
	if b := inc.run.Backoff; b != nil && b.Step == cl.Step.Name && (r.Verdict != step.Again || r.After > 0) {
		inc.run.Backoff = nil
		c.save(inc)
	}
}

func (c *Core) takeVerdict(inc *incident, cl *call, r step.Result, further bool) {
	switch {
	case r.Void && inc.purposeOf(cl) == forRung:
		c.voidReport(inc, cl, r)
	case r.Verdict == step.Again:
		if further && len(r.Evidence) > 0 {
			c.logResult(inc, cl, r)
		}
		c.takeAgain(inc, cl, r)
	case r.Verdict == step.Pass || r.Verdict == step.Fail:
		if cl.Step.Name != step.Jobs {
			c.logResult(inc, cl, r)
		}
		c.finishCall(inc, cl, r)
	default:
		c.logResult(inc, cl, r)
		c.takeUnknown(inc, cl, r)
	}
}

// takeProgress stores the memo and progress, and reports whether the step got any further.
func (c *Core) takeProgress(inc *incident, cl *call, r step.Result) bool {
	wasDone := cl.flight.progress == step.Done
	switch {
	case r.WentDown:
		cl.WentDown = true
		c.spend(inc)
	case r.NoEffect && cl.WentDown: // its earlier method still counts
	case r.NoEffect:
		c.refund(inc, r.Verdict != step.Again)
	case wasDone && !hold.IsWrite(cl.Step.Name):
		r.Progress = step.Done // a remedy that was done is never done again, whatever a later call says
	}
	stored, further := cl.Progress, r.Progress != cl.flight.progress
	cl.Progress = r.Progress
	further = cl.takeMemo(r) || further
	if further || stored != cl.Progress {
		c.save(inc)
	}
	if cl.needsGrant() && cl.begun() && (further || r.Away != "") && !wasDone {
		c.spend(inc)
	}
	return further
}

// takeMemo reports whether the result had a new one.
func (cl *call) takeMemo(r step.Result) bool {
	if r.Memo == nil || bytes.Equal(r.Memo, cl.Memo) {
		return false
	}
	cl.Memo, cl.MayBeOff = r.Memo, r.MayBeOff
	return true
}

// takeAgain takes the answer of a step that goes on.
func (c *Core) takeAgain(inc *incident, cl *call, r step.Result) {
	cl.flight.due, cl.flight.onPoll = c.clock.Now.Add(r.After), r.OnPoll
	cl.Summary = cmp.Or(r.Summary, cl.Summary)
	if r.Report != "" && inc.purposeOf(cl) == forRung {
		c.takeReport(inc, cl, r)
	}
	if len(r.Release) > 0 || r.Borrow != nil {
		cl.Peers = slices.DeleteFunc(cl.Peers, func(peer string) bool { return slices.Contains(r.Release, peer) })
		if r.Borrow != nil {
			cl.Borrowing = &borrowing{Borrow: *r.Borrow, Since: c.clock.Now}
		}
		c.save(inc)
	}
	if r.Wants != "" {
		c.takeWants(inc, cl, r)
	}
}

// takeWants has the call wait until the action that it asks for has run. That action passes the gate like any other.
func (c *Core) takeWants(inc *incident, cl *call, r step.Result) {
	spec, known := c.policy.Steps()[r.Wants]
	if own := step.TraitsOf(r.Wants).ForCase; own != nil && cl.Case != nil {
		spec, known = *own, inc.drained() && !r.Permanent // which says that the configuration forbids it
		inc.run.MovedAt = c.clock.Now
	}
	spec.Kind = step.KindAction
	action := c.asReboot(inc, rules.Step{Name: r.Wants, Spec: spec})
	var refusal string
	switch holdsNode := inc.drained() && inc.isNode(); {
	case !known || inc.observed || inc.calls.caller() != nil || slices.Contains(c.policy.Checks().Skip, r.Wants):
	case !holdsNode && (action.Disrupts || action.NeedsIdle || action.Reports()):
		refusal = "it is only for a node that nodemend has drained"
	default:
		c.logf(inc, bus.KindPlan, "%s wants %s: %s", cl.Step.Name, r.Wants, r.Summary)
		if !r.Blame.IsHardware() {
			inc.lead().Evidence.Blame = r.Blame
		}
		cl.Wants = &action
		return
	}
	c.logf(inc, bus.KindPlan, "%s wants %s, which is not run%s", cl.Step.Name, r.Wants, text.Suffix(": ", refusal))
	cl.Wanted = step.Unknown
}

// answerCaller hands the verdict of a wanted action back to the call that asked for it, which goes on.
func (c *Core) answerCaller(inc *incident, verdict step.Verdict) {
	inc.calls.pop()
	caller := inc.calls.caller()
	caller.Wants, caller.Wanted = nil, verdict
	c.save(inc)
}

// finishCall ends a call that has passed or failed.
func (c *Core) finishCall(inc *incident, cl *call, r step.Result) {
	passed, purpose, name := r.Verdict == step.Pass, inc.purposeOf(cl), cl.Step.Name
	inc.calls.pop()
	if purpose != forIdentity && name != step.Jobs && name != step.Reserve { // these only prepare a step
		inc.run.MovedAt = c.clock.Now
	}
	if cl.needsGrant() {
		c.spend(inc)
		if name == step.Drain && passed {
			c.drainLanded(inc, cl)
		}
		c.dropGrant(inc)
	}
	c.noteAnswer(inc, cl, purpose, passed)
	c.handVerdictOn(inc, cl, purpose, r)
}

func (c *Core) handVerdictOn(inc *incident, cl *call, purpose purpose, r step.Result) {
	passed := r.Verdict == step.Pass
	switch {
	case purpose == forRound:
		c.takeCheckVerdict(inc, r)
	case purpose == forRung:
		c.takeRungVerdict(inc, passed)
	case purpose == forAction:
		inc.run.Prepared = true
	case purpose == forReturn:
		c.takeReturnVerdict(inc, r)
	case purpose == forIdentity:
		c.identified(inc, r.Identity)
	case purpose == forSlurm:
		c.slurmAnswered(inc, cl, r)
	case cl.Step.Moves:
		c.takeMoveVerdict(inc, r)
	default:
		if passed && inc.run.Round != nil {
			inc.run.Round.retryFailures()
		}
		c.answerCaller(inc, r.Verdict)
	}
}

// logResult enters a result in the timeline, and a verdict of a playbook's step in the findings.
func (c *Core) logResult(inc *incident, cl *call, r step.Result) {
	kind := bus.KindCheck
	if cl.isAction() {
		kind = bus.KindAction
	}
	c.log(inc, bus.Entry{Kind: kind, Step: cl.Step.Name, Verdict: string(r.Verdict), Text: r.Summary, Evidence: shownEvidence(r.Evidence)})

	if purpose := inc.purposeOf(cl); purpose == forSlurm || purpose == forIdentity || purpose == forAction || r.Verdict == step.Again || r.Verdict == step.Stale {
		return
	}
	if r.Verdict == step.Pass && inc.passedInLoop(cl.Step.Name) {
		return
	}
	c.noteFinding(inc, bus.Finding{Step: cl.Step.Name, Verdict: string(r.Verdict), Summary: r.Summary})
}

func shownEvidence(all []bus.Evidence) []bus.Evidence {
	shown := slices.Clone(all[:min(len(all), maxEvidenceItems)])
	for i, e := range shown {
		shown[i].Command, shown[i].Output = text.Line(e.Command, maxSummary), text.Excerpt(e.Output, maxEvidenceOutput)
	}
	return shown
}
