package core

import (
	"fmt"
	"time"

	"github.com/nodemend/nodemend/internal/core/limits"
	"github.com/nodemend/nodemend/internal/core/maintenance"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// A reservation takes a node from its users as a drain does. So the gate is asked before one is made: about a
// drain now, on top of the other windows of that time.

const (
	// askAboutWindowsEvery is for a window that the gate has held back.
	askAboutWindowsEvery = time.Minute
	// maxRefusalsAgain bounds how many windows one turn has the gate refuse again, so that they hold up no fault.
	maxRefusalsAgain = 100
)

// admission asks the gate about windows of one span.
type admission struct {
	c       *Core
	scratch *limits.Usage
	// counted has the nodes that scratch counts for their windows.
	counted map[string]bool
	// full is the gate's answer once the limit on planned work is reached. It would say the same of every further node.
	full *rules.Decision
}

func (c *Core) admissionFor(span maintenance.Span) *admission {
	a := &admission{c: c, scratch: c.limits.Enforced.Scratch(), counted: map[string]bool{}}
	for node := range c.windows.Calendar {
		if c.windows.Takes(node, span) {
			a.count(node)
		}
	}
	return a
}

func (a *admission) count(node string) {
	if !a.counted[node] && !a.c.isHeld(node) {
		a.c.limits.Suppose(a.scratch, node, limits.Use{Action: step.Drain, At: a.c.clock.Now, Planned: true}, true)
	}
	a.counted[node] = true
}

// ask says what holds the window back. If nothing does, the node counts from now on.
func (a *admission) ask(node string, w *maintenance.Window) maintenance.Objection {
	c := a.c
	trial := newTrial(node, c.orderFault(windowRequest(w)))
	if p := c.pauseOf(trial); p != nil {
		return maintenance.Objection{State: maintenance.NotReserved, Why: fmt.Sprintf("%s is paused; to go on: %s", p.Scope(), p.Undo())}
	}
	if c.windowIsSilenced(node, w) {
		return maintenance.Objection{State: maintenance.Silenced, Why: "a silence covers the node"}
	}
	switch d := a.decide(trial); d.Verdict {
	case rules.Allow:
		a.count(node)
		return maintenance.Objection{}
	case rules.Observe:
		return maintenance.Objection{State: maintenance.Observed, Why: "the gate has it only observed"}
	default:
		return maintenance.Objection{State: maintenance.NotReserved, Why: "the gate holds it back: " + d.Reason, Approvable: !d.Verdict.Final()}
	}
}

func (a *admission) decide(trial *incident) rules.Decision {
	switch {
	case a.counted[trial.key]:
		return rules.Decision{Verdict: rules.Allow}
	case a.full != nil:
		return *a.full
	}
	d := a.c.consultWith(a.scratch, trial, step.Drain)
	if d.Verdict == rules.Wait && d.Limit == rules.LimitPlanned {
		a.full = &d
	}
	return d
}

// admitWindows asks the gate about the windows that are not allowed yet.
func (c *Core) admitWindows() {
	if c.policy.General() == nil {
		return
	}
	bySpan, refusedAgain := map[maintenance.Span]*admission{}, 0
	for _, next := range c.windows.NotAllowed(c.clock.Now.Add(-askAboutWindowsEvery)) {
		if bySpan[next.Span] == nil {
			bySpan[next.Span] = c.admissionFor(next.Span)
		}
		askedBefore := !next.AskedAt.IsZero()
		objection := bySpan[next.Span].ask(next.Node, next.Window)
		c.takeAdmission(next.Node, next.Window, objection)
		for span, other := range bySpan {
			if objection.Why == "" && span.Overlaps(next.Span) {
				other.count(next.Node)
			}
		}
		if askedBefore && !next.Allowed {
			refusedAgain++
		}
		if refusedAgain == maxRefusalsAgain {
			return
		}
	}
}

func (c *Core) takeAdmission(node string, w *maintenance.Window, objection maintenance.Objection) {
	w.Objection, w.AskedAt = objection, c.clock.Now
	switch {
	case !c.settings.Enforce:
		w.Objection = maintenance.Objection{State: maintenance.Observed, Why: "nodemend only observes"}
		if objection.Why != "" {
			w.Objection.Why += ", and otherwise " + objection.Why
		}
	case objection.Why == "":
		c.allowWindow(node, w)
	}
}

func (c *Core) allowWindow(node string, w *maintenance.Window) {
	w.Allowed, w.Objection = true, maintenance.Objection{}
	if inc := c.open[node]; w.Begun && inc.inWindow() {
		inc.fault(maintenanceIssue).Order.Approved = true
		c.save(inc)
	}
	c.saveWindows(node)
}
