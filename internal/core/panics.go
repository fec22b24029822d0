package core

import (
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core/explain"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/rules"
)

// HitABug starts the reason of an incident that a panic has stopped.
const HitABug = "nodemend hit a bug"

// maxPanics is how often one Apply goes back to an incident that panics.
const maxPanics = 3

// describePanic logs the panic with its stack, and returns the words for a person.
func (c *Core) describePanic(about string, cause any) string {
	words := fmt.Sprintf("%s, and its log has the details: %s", HitABug, text.Line(fmt.Sprint(cause), maxSummary))
	c.warn(fmt.Sprintf("panic in %s: %v\n%s", about, cause, debug.Stack()))
	c.out.Panics = append(c.out.Panics, fmt.Sprintf("%s: %v", about, cause))
	return words
}

// stopOnPanic is deferred by whatever works on one incident, so that a bug costs no other.
func (c *Core) stopOnPanic(inc *incident) {
	if cause := recover(); cause != nil {
		c.stopForBug(inc, cause)
	}
}

// stopForBug stops the run after a panic. It assumes nothing about the run's state, which may be what is broken. The
// hold, and any action that has begun, stay as they are.
func (c *Core) stopForBug(inc *incident, cause any) {
	v := &inc.view
	c.panics[inc]++
	inc.faults = slices.DeleteFunc(inc.faults, func(f *fault) bool { return f == nil })
	for _, f := range inc.faults {
		if f.Plan == nil {
			f.Plan = rules.Bare()
		}
	}
	bug := text.Line(fmt.Sprint(cause), maxSummary)
	if v.State == bus.Attention && inc.isStopped() && inc.run.Stop.Bug == bug {
		return // each poll may hit it again
	}
	why := c.describePanic("the incident "+v.ID, cause)
	if c.byID[v.ID] != inc {
		return // it has closed
	}
	s := stop{Why: why, Bug: bug}
	c.gate.Leave(&inc.live.ticket)
	// These give back the room and the nodes that others wait for.
	ifPossible(func() { c.stop(inc, s) })
	ifPossible(func() { c.releaseUnused(inc) })
	ifPossible(func() { c.recount(inc) })
	inc.run.stop(s)
	explain.Bug(inc.handle(), why).Show(v)
	v.Outcome, v.ClosedAt = "", time.Time{}
	c.log(inc, bus.Entry{Kind: bus.KindState, Verdict: string(bus.Attention), Text: why})
}

// publicDespiteBugs falls back on the incident as it was last published, with its new state.
func (c *Core) publicDespiteBugs(inc *incident) (view bus.Incident) {
	defer func() {
		if cause := recover(); cause != nil {
			c.stopForBug(inc, cause)
			view = inc.view
			view.Observed, view.Stamp = inc.observed, ""
		}
	}()
	return inc.public()
}

// ifPossible is for tidying up an incident whose panic is reported elsewhere.
func ifPossible(do func()) {
	defer func() { _ = recover() }()
	do()
}

// abandon closes an incident that a bug keeps from ending. It undoes nothing in Slurm.
func (c *Core) abandon(inc *incident, by string) string {
	c.clearTimer(inc)
	c.gate.Leave(&inc.live.ticket)
	maps.DeleteFunc(c.inFlight, func(_ string, of *incident) bool { return of == inc })
	inc.calls.Stack, inc.calls.Side, inc.run.Round = nil, nil, nil
	inc.ending = &ending{Outcome: outcomeCancelled, Reason: by + " cancelled it after a bug; the node stays as it is"}
	v := &inc.view
	explain.Wait{State: bus.Closed, Reason: inc.ending.Reason}.Show(v)
	v.Outcome, v.ClosedAt = outcomeCancelled, c.clock.Now
	c.delist(inc)
	c.recount(inc)
	c.save(inc)
	ifPossible(func() { c.dropClaim(inc) })
	ifPossible(func() { c.releaseMembers(inc) })
	ifPossible(func() { c.disband(inc, true, anyFault) })
	ifPossible(func() { c.remember(inc) })
	return "cancelled; the node stays as it is"
}

// eachOpen calls do for every open incident, in order. A panic stops only the one that it came from.
func (c *Core) eachOpen(do func(*incident)) {
	for _, inc := range c.openInOrder() {
		c.contain(inc, func() { do(inc) })
	}
}

func (c *Core) contain(inc *incident, do func()) {
	defer c.stopOnPanic(inc)
	do()
}

// reportPanic is deferred by work that belongs to no incident. The panic is listed with the unhandled alerts, so a
// person hears of it.
func (c *Core) reportPanic(about string) {
	if cause := recover(); cause != nil {
		c.dropUnread(FateRejected, 1, about+": "+c.describePanic(about, cause))
	}
}

// reportEventPanic is deferred for each event, so that the rest of its group is still taken.
func (c *Core) reportEventPanic(source string, sent bus.Event) {
	cause := recover()
	if cause == nil {
		return
	}
	if inc := c.open[c.nodeNamedBy(source, sent)]; inc != nil {
		c.stopForBug(inc, cause)
		return
	}
	about := describeEvent(sent)
	c.drop(FateRejected, source, sent, about+": "+c.describePanic(about, cause))
}

// takeInput applies one input. One that awaits a reply gets it, also after a panic.
func (c *Core) takeInput(input Input) {
	replies := len(c.out.Replies)
	defer func() {
		switch input.(type) {
		case Order, HistoryQuery, Forget:
			if len(c.out.Replies) == replies {
				c.out.Replies = append(c.out.Replies, Reply{Done: []string{}, Refused: []string{HitABug + ", and may have done a part of this; see nodemend status"}})
			}
		}
	}()
	defer c.reportPanic(fmt.Sprintf("an input (%T)", input))
	input.applyTo(c)
	c.raiseFromHistory()
}

// isolate runs a part of Apply that belongs to no incident, so that a panic in it stops no other part.
func (c *Core) isolate(about string, do func()) {
	defer c.reportPanic(about)
	do()
}
