package core

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
)

const (
	stopRetry = time.Second
	stopGrace = 2 * time.Minute
)

// stopping is a load test that is being ended early. No node that it uses is given back before it has.
type stopping struct {
	Why   string    `json:"why"`
	Since time.Time `json:"since"`
	// Doubt, if set, counts as the check's verdict. Otherwise the check runs again when it can.
	Doubt *doubt `json:"doubt,omitempty"`
}

// loading reports whether the call may have load running on a node.
func (cl *call) loading() bool { return cl.Step.IsLoadTest() && cl.Progress != step.NotYet }

// mustStop reports whether the call is a load test that cannot go on.
func (c *Core) mustStop(inc *incident, cl *call) bool {
	if cl.Stopping != nil || !cl.Step.IsLoadTest() {
		return cl.Stopping != nil
	}
	lost := slices.IndexFunc(cl.Peers, func(peer string) bool { return !inc.hasOnLoan(c.open[peer]) })
	switch obstacle := c.obstacle(inc, true); {
	case lost >= 0:
		inc.Spared = append(inc.Spared, cl.Peers[lost])
		why := cl.Peers[lost] + " was taken back during the test"
		cl.Stopping = &stopping{Why: why, Doubt: &doubt{Why: cl.Step.Name + ": " + why, Retryable: true}}
	case !cl.loading():
		return false
	case inc.Ending != nil:
		cl.Stopping = &stopping{Why: inc.Ending.Reason}
	case inc.Release != nil && inc.Release.Force:
		cl.Stopping = &stopping{Why: inc.Release.By + " wants the node back"}
	case obstacle != nil:
		cl.Stopping = &stopping{Why: obstacle.reason}
	default:
		return false
	}
	cl.due, cl.Stopping.Since = c.now, c.now
	c.logf(inc, bus.KindPlan, "%s is stopped: %s", cl.Step.Name, cl.Stopping.Why)
	return true
}

func (c *Core) stopLoad(inc *incident, cl *call) {
	c.show(inc, status{state: bus.Working, reason: "stopping " + cl.Step.Name + ": " + cl.Stopping.Why, next: "nothing is given back until its load has ended"})
	switch {
	case cl.inFlight && !cl.sentStop:
		c.out.Withdrawn = append(c.out.Withdrawn, cl.ID)
	case !cl.inFlight && c.reached(inc, cl.due):
		c.send(inc, cl)
	}
}

func (c *Core) answeredWhileStopping(inc *incident, cl *call, r step.Result) {
	if r.Memo != nil {
		cl.Memo = r.Memo
		c.save(inc)
	}
	switch {
	case !cl.sentStop: // the answer to the call before, which no longer matters
	case r.Verdict == step.Pass:
		c.stopped(inc, cl)
	case c.now.Sub(cl.Stopping.Since) < c.policy.Checks().LongestLoad()+stopGrace:
		cl.due = c.now.Add(max(r.After, stopRetry, c.now.Sub(cl.Stopping.Since)/4))
	default:
		// The node's own timeout has long passed, so only the node itself is in doubt.
		inc.Release, cl.Stopping.Doubt = nil, nil
		c.stopped(inc, cl)
		if inc.Ending == nil {
			c.park(inc, parked{Why: cl.Step.Name + " could not be seen to end: " + r.Summary, Unreachable: r.Unreachable})
		}
	}
}

func (c *Core) stopped(inc *incident, cl *call) {
	inc.Call, inc.Idle = nil, false
	c.save(inc)
	switch d := cl.Stopping.Doubt; {
	case d == nil || inc.Ending != nil:
	case cl.Role == roleCheck:
		c.checkUnknown(inc, *d)
	default:
		c.park(inc, parked{Why: d.Why})
	}
}

// trackLoad notes when the node is under a load test, whose heat and traffic can raise alerts.
func (c *Core) trackLoad(inc *incident) {
	loaded := (inc.Call != nil && inc.Call.loading()) || (inc.Claim != nil && inc.Claim.Test && inc.Idle)
	switch {
	case loaded && !inc.Load.lasts():
		// Tests that follow each other closely are one stretch.
		if inc.Load.Until.IsZero() || c.now.Sub(inc.Load.Until) > inc.playbook().Settle {
			inc.Load.From = c.now
		}
		inc.Load.Until = time.Time{}
		c.save(inc)
	case !loaded && inc.Load.lasts():
		inc.Load.Until = c.now
		c.save(inc)
		c.touch(inc)
	}
}
