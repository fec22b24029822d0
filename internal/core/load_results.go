package core

import (
	"slices"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

// This file gives every load test what it is judged by, and keeps what it has measured, whoever ran it.

// prepareLoadTests runs at the end of each turn, on the calls that the turn has made.
func (c *Core) prepareLoadTests() {
	for i := range c.out.Calls {
		req := &c.out.Calls[i]
		if !req.Loads || req.Stop {
			continue
		}
		req.Usual = c.nodes.Baselines.Usual(slices.Concat([]string{req.Node}, req.Peers)...)
		if inc := c.inFlight[req.ID]; inc != nil {
			req.Outcome = c.outcomeFor(inc, req.Step)
		}
	}
}

// keepLoadResults takes any answer. A test that no incident ran is of a healthy node.
func (c *Core) keepLoadResults(a Answer) {
	inc := c.inFlight[a.ID]
	for _, speed := range a.Speeds {
		c.nodes.Measured(speed, inc == nil || inc.planned())
	}
	if inc == nil || inc.calls.isSide(a.ID) || inc.calls.active() == nil {
		return
	}
	c.passOutcomesOn(inc, inc.calls.active(), a.Result)
	for _, finding := range a.Findings {
		finding.Summary = text.Line(finding.Summary, maxSummary)
		c.noteFinding(inc, finding)
		inc.run.MovedAt = c.clock.Now // a step that keeps ending tests is not overdue
		c.save(inc)
	}
}

// passedInLoop reports whether a loop in this round of checks has passed the test. That finding has the rounds and
// the speeds, so it says more than one more pass of the test alone.
func (inc *incident) passedInLoop(test string) bool {
	return inc.run.Round != nil && slices.ContainsFunc(inc.view.Findings, func(f bus.Finding) bool {
		return f.Step == test && f.Rounds > 0 && f.Verdict == string(step.Pass) && !f.At.Before(inc.run.Round.Began)
	})
}

// noteFinding replaces any earlier one of its step.
func (c *Core) noteFinding(inc *incident, finding bus.Finding) {
	finding.At = c.clock.Now
	others := slices.DeleteFunc(slices.Clone(inc.view.Findings), func(f bus.Finding) bool { return f.Step == finding.Step })
	inc.view.Findings = slices.Concat(others, []bus.Finding{finding}) // append would double what each incident keeps
}
