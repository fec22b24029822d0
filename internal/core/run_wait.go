package core

import (
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core/explain"
	"github.com/nodemend/nodemend/internal/lib/backoff"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/lib/times"
	"github.com/nodemend/nodemend/internal/step"
)

// This file has the waits that any state can run into. Package explain has the words for each.

// wait shows what the incident waits for. Every wait passes through here, so none can last unseen.
func (c *Core) wait(inc *incident, w explain.Wait) progress {
	c.wakeAt(inc, w.Until)
	if inc.run.periodicRecheck && w.State == bus.Working && inc.view.State == bus.Attention {
		return waiting // or the page would resolve and fire again with each round
	}
	if overdue := inc.playbook().Overdue; w.CanGoOverdue() {
		deadline := inc.run.MovedAt.Add(overdue)
		c.wakeAt(inc, deadline)
		if c.clock.Passed(deadline) {
			w = w.Overdue(overdue, inc.handle())
		}
	}
	w.Reason = text.Line(w.Reason, maxEntryText)
	if w.ShownBy(inc.view) {
		return waiting
	}
	if w.IsNews(inc.view, inc.account.Decided.Action) {
		c.log(inc, bus.Entry{Kind: bus.KindState, Verdict: string(w.State), Text: w.Reason})
	}
	if w.State != bus.Working || inc.view.State != bus.Working {
		c.renewStamp(inc)
	}
	w.Show(&inc.view)
	c.save(inc)
	return waiting
}

// wakeAtDeadlines sets the timer for the deadlines that run whatever the incident waits for.
func (c *Core) wakeAtDeadlines(inc *incident) {
	if inc.ending != nil {
		return
	}
	c.wakeAt(inc, c.observerOf(inc).expiresAt())
	c.wakeAt(inc, c.jobsLingerAt(inc))
	for _, f := range inc.faults {
		if f.MaybeOurDoing && !f.Cleared && f.isOpen() {
			c.wakeAt(inc, inc.settledAt(f))
		}
	}
}

// intent is whether the next step changes anything, or only looks.
type intent bool

const (
	looks intent = false
	acts  intent = true
)

// obstacle says why the node must be left alone just now, or returns nil. No policy can undo these.
// A pause, a silence and observe mode hold back only what acts.
func (c *Core) obstacle(inc *incident, next intent) *explain.Wait {
	if w := c.scopeOf(inc).obstacle(); w != nil || next == looks {
		return w
	}
	if p := c.pauseOf(inc); p != nil {
		return new(explain.Paused(p, inc.leftOff()))
	}
	if s := c.silenceOn(inc); s != nil {
		return new(c.silenceWait(inc, s))
	}
	if c.onlyObservesNow(inc) {
		return new(explain.ObserveMode())
	}
	return nil
}

// onlyObservesNow reports whether the incident began in enforce mode, and nodemend is in observe mode now.
func (c *Core) onlyObservesNow(inc *incident) bool { return !c.settings.Enforce && !inc.observed }

// waitIfBlocked makes the incident wait if there is an obstacle, and gives back the room that it cannot use.
func (c *Core) waitIfBlocked(inc *incident, next intent) bool {
	w := c.obstacle(inc, next)
	if w == nil {
		return false
	}
	if inc.isNode() && inc.drained() && c.nodes.OutOfReach(inc.view.Node) {
		inc.outdateEvidence() // somebody may be working on it
	}
	c.dropUnstarted(inc)
	c.wait(inc, *w)
	return true
}

const (
	firstBackoff = time.Second
	maxBackoff   = 5 * time.Minute
)

// backingOff delays a step that could not run through no fault of the node's. It is retried without limit.
type backingOff struct {
	Step string `json:"step"`
	// Unreachable names the outside system that does not answer. It is empty if Slurm showed the node
	// otherwise than the last poll had.
	Unreachable string    `json:"unreachable,omitempty"`
	Why         string    `json:"why"`
	Count       int       `json:"count"`
	Since       time.Time `json:"since,omitzero"`
	Until       time.Time `json:"until,omitzero"`
}

// unreachable is Unreachable, for a backoff that may be nil.
func (b *backingOff) unreachable() string {
	if b == nil {
		return ""
	}
	return b.Unreachable
}

// backOff takes an answer that is stale, or that names a system which does not answer.
func (c *Core) backOff(inc *incident, cl *call, r step.Result) {
	b, now := inc.run.Backoff, c.clock.Now
	if b == nil || b.Step != cl.Step.Name || b.Unreachable != r.Away {
		b = &backingOff{Step: cl.Step.Name, Unreachable: r.Away, Why: r.Summary}
		c.logResult(inc, cl, r)
	}
	b.Since = times.Earliest(b.Since, now)
	b.Count++
	// The first stale look is the usual case of a poll being behind, and needs only the next one.
	if r.Away != "" || b.Count > 1 {
		b.Until = now.Add(max(backoff.After(b.Count, firstBackoff, maxBackoff), r.After))
	}
	inc.run.Backoff = b
	if r.Verdict == step.Stale {
		inc.live.awaitsPoll, inc.live.pollAfter = true, now
		inc.jobs.Idle = false
		c.out.WantPoll = true
	}
	if inc.purposeOf(cl) != forRound {
		c.dropUnstarted(inc)
	}
}

// waitIfBackingOff makes the incident wait until its backoff is over, and a poll that it needs has come.
func (c *Core) waitIfBackingOff(inc *incident) bool {
	switch b := inc.run.Backoff; {
	case inc.live.awaitsPoll:
		c.wait(inc, c.backoffWait(inc))
	case b != nil && !c.clock.Passed(b.Until):
		c.wait(inc, c.backoffWait(inc).Till(b.Until))
	default:
		return false
	}
	return true
}

func (c *Core) backoffWait(inc *incident) explain.Wait {
	switch cl, b := inc.calls.active(), inc.run.Backoff; {
	case cl != nil && cl.Case != nil:
		return c.caseWait(inc, cl)
	case b.unreachable() != "":
		return explain.Unreachable(b.Unreachable, b.Why, b.Step)
	}
	return explain.Stale()
}

func (c *Core) stopWait(inc *incident) explain.Wait {
	w := explain.Stopped(inc.handle(), inc.run.Stop.Why, inc.drained(), inc.playbook().Recheck)
	if inc.isAtReport() {
		w = w.OrRepaired(inc.handle())
	}
	return c.askAboutJobs(inc, w)
}

// callWait describes an incident whose step is running.
func (c *Core) callWait(inc *incident, cl *call) explain.Wait {
	switch {
	case inc.run.Backoff.unreachable() != "":
		return c.backoffWait(inc)
	case cl.Case != nil:
		return c.caseWait(inc, cl)
	case cl.Step.Moves:
		return explain.Moving(cl.Step.Name, cl.Summary)
	}
	return explain.Step(cl.Step.Name, cl.Summary, inc.whatFollows(cl.Step.Name))
}

func (inc *incident) whatFollows(name string) string {
	f := inc.lead()
	rung := func(above int) string { return explain.ThenRung(f.Plan.Remedies, f.Ladder.Rung+above) }
	switch state := inc.run.workingState(); {
	case name == step.Undrain || inc.ending != nil:
		return explain.ThenClose
	case inc.claims.Held != nil && (name == step.Drain || name == step.Jobs):
		return explain.ThenHeld(inc.claims.Held.By)
	case state == triage:
		return explain.ThenTriage
	case state == draining && len(f.Plan.Confirm) > 0:
		return explain.ThenConfirm
	case state == draining:
		return rung(0)
	case state == remedying:
		return explain.ThenChecks(rung(1))
	case state == verifying && (!f.hasRung() || f.Ladder.Attempt+1 >= f.rung().Attempts):
		return explain.ThenReturn(rung(1))
	}
	return explain.ThenReturn(rung(0))
}
