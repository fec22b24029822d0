package core

import (
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/backoff"
	"github.com/nodemend/nodemend/internal/lib/times"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// This file says what follows a verdict of unknown. It is neither a pass nor ground for a remedy: the step is
// retried, and then a person is asked. Only a node that stays silent to Slurm too counts as having failed.

// doubt sums up the results that were unknown.
type doubt struct {
	Why         string `json:"why,omitempty"`
	Retryable   bool   `json:"retryable,omitempty"`
	Unreachable bool   `json:"unreachable,omitempty"`
}

func doubtOf(name string, r step.Result) doubt {
	return doubt{Why: name + ": " + r.Summary, Retryable: !r.Permanent, Unreachable: r.Unreachable}
}

func (d doubt) stop() stop { return stop{Why: d.Why, Unreachable: d.Unreachable} }

type doubtOutcome int

const (
	doubtRetried doubtOutcome = iota
	doubtFails
	doubtStands
)

// judgeDoubt decides what follows, and schedules the retry if that is one.
func (c *Core) judgeDoubt(inc *incident, d doubt, tries *int, due *time.Time) doubtOutcome {
	playbook, e := inc.playbook(), &inc.evidence
	spent := !d.Retryable || *tries >= playbook.Retries
	c.save(inc)
	c.trackUnresponsive(inc)
	switch {
	case d.Unreachable && e.Dead:
		return doubtFails
	case d.Unreachable && spent && c.staysUnresponsive(inc):
		c.logf(inc, bus.KindPlan, "the node stays silent to both Slurm and the transport while its peers answer, so it has failed")
		e.Dead = true
		return doubtFails
	case spent:
		return doubtStands
	}
	*tries++
	*due = c.clock.Now.Add(backoff.After(*tries, playbook.RetryAfter, backoff.NoLimit))
	return doubtRetried
}

// trackUnresponsive notes since when Slurm has heard nothing from the node, while it hears most of the others.
func (c *Core) trackUnresponsive(inc *incident) {
	// A poll from before the node came back shows only its reboot.
	pollIsOld := !inc.evidence.Dead && c.nodes.PolledAt.Before(inc.evidence.Reboot.Until)
	if c.nodes.Unresponsive(inc.view.Node) && !pollIsOld {
		inc.live.unresponsiveSince = times.Earliest(inc.live.unresponsiveSince, c.clock.Now)
	} else {
		inc.live.unresponsiveSince = time.Time{}
	}
}

// staysUnresponsive reports whether Slurm has heard nothing from the node for as long as a step's retries take.
func (c *Core) staysUnresponsive(inc *incident) bool {
	playbook, since := inc.playbook(), inc.live.unresponsiveSince
	retriesTake := playbook.RetryAfter * (1<<playbook.Retries - 1) // each waits twice as long as the one before
	return !since.IsZero() && c.clock.Since(since) >= retriesTake
}

// checkUnknown puts the round's first pending check aside, to be retried once the others have run.
func (c *Core) checkUnknown(inc *incident, d doubt) {
	r := inc.run.Round
	if len(r.Unknown) == 0 {
		r.Doubt = d
	}
	r.Doubt.Retryable = r.Doubt.Retryable || d.Retryable
	r.Doubt.Unreachable = r.Doubt.Unreachable || d.Unreachable
	r.Unknown = append(r.Unknown, r.Pending[0])
	r.Pending = r.Pending[1:]
	c.save(inc)
}

// roundUnknown ends a pass over the checks in which some could not tell.
func (c *Core) roundUnknown(inc *incident) progress {
	r := inc.run.Round
	if others := (rules.Rung{Do: r.Unknown[1:]}).Names(); len(others) > 0 {
		r.Doubt.Why += " (also unknown: " + strings.Join(others, ", ") + ")"
	}
	r.Pending, r.Unknown = slices.Clone(r.Unknown), nil // without the spare room that append has left
	switch outcome := c.judgeDoubt(inc, r.Doubt, &r.Tries, &r.Due); {
	case outcome == doubtRetried:
		return moved
	case outcome == doubtFails:
		inc.lead().Evidence.Blame = ""
		return c.faultStands(inc)
	case len(r.Failures) > 0:
		return c.roundFailed(inc, r.worstFailure())
	case inc.observed:
		c.observerOf(inc).wouldStop(r.Doubt.Why)
		return c.faultStands(inc)
	}
	return c.stop(inc, r.Doubt.stop())
}

// takeUnknown takes the active call's verdict of unknown.
func (c *Core) takeUnknown(inc *incident, cl *call, r step.Result) {
	d, purpose := doubtOf(cl.Step.Name, r), inc.purposeOf(cl)
	switch {
	case purpose == forRound:
		inc.calls.pop()
		c.checkUnknown(inc, d)
		return
	case purpose == forAction:
		c.finishCall(inc, cl, r)
		return
	case purpose == forIdentity && (r.Permanent || inc.observed):
		inc.calls.pop()
		inc.evidence.noIdentity = true
		return
	}
	cl.Summary = r.Summary + "; it is tried again"
	if cl.needsGrant() && c.policy.Steps().IsCommand(cl.Step.Name) && !cl.Step.Disrupts {
		c.spend(inc) // a site's command has run, whatever came of it
	}
	switch outcome := c.judgeDoubt(inc, d, &cl.Tries, &cl.flight.due); {
	case outcome == doubtRetried:
	case outcome == doubtFails:
		c.finishCall(inc, cl, step.Result{Verdict: step.Fail, Summary: r.Summary})
	case purpose == forCaller && !cl.Step.Moves:
		c.dropCall(inc)
		c.dropGrant(inc)
		c.answerCaller(inc, step.Unknown)
	default:
		c.stop(inc, d.stop())
	}
}
