package core

import (
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core/explain"
	"github.com/nodemend/nodemend/internal/step"
)

// This file is the state machine: one run of the leading fault's playbook. docs/reference/architecture.md has its
// diagram of states and transitions. Only enter, stop and unstop change the state.

// state is where in its playbook a run is.
type state string

const (
	// opened is the state until a fault leads.
	opened state = ""
	// triage runs the checks that decide whether anything is done at all.
	triage state = "triage"
	// draining gets the gate's permission, and takes the node out of service.
	draining state = "draining"
	// confirming runs the checks that must show the fault before any remedy.
	confirming state = "confirming"
	// remedying carries out one rung of the ladder.
	remedying state = "remedying"
	// verifying runs the checks after a rung. A failure climbs the ladder.
	verifying state = "verifying"
	// rechecking asks whether the fault is still there. If it is, the ladder goes on where it stood.
	rechecking state = "rechecking"
	// returning puts the node back into service, unless another fault takes the lead.
	returning state = "returning"
	// observing has recorded what it would do, and waits for the alert to resolve.
	observing state = "observing"
	// stopped waits for a person.
	stopped state = "stopped"
)

// run is an incident's place in the playbook of its leading fault.
type run struct {
	State state `json:"state,omitempty"`
	// Lead is the issue of that fault.
	Lead string `json:"lead,omitempty"`
	// Step is the index of the next step in the lead's rung.
	Step int `json:"step,omitempty"`
	// MovedAt is when the run last got further. A long time since makes the incident overdue.
	MovedAt time.Time `json:"moved_at"`
	stateData
}

// stateData belongs to the current state. Entering a state replaces it whole.
type stateData struct {
	// Round is the checks of triage, confirming, verifying and rechecking.
	Round *round `json:"round,omitempty"`
	// RackReboot is set while a rack is remedying by a reboot of each of its nodes.
	RackReboot *rackReboot `json:"rack_reboot,omitempty"`
	// Prepared is set once the step that prepares the rung's next one has run.
	Prepared bool `json:"prepared,omitempty"`
	// ReturnCheckedAt is when the check before the return passed.
	ReturnCheckedAt time.Time `json:"return_checked_at,omitzero"`
	// Backoff is set while a step could not run through no fault of the node's.
	Backoff *backingOff `json:"backoff,omitempty"`
	// Stop is set in the state stopped, which keeps the data of the state that it came from.
	Stop *stop `json:"stop,omitempty"`

	// gateConsulted is set once the gate has said that it would not skip the action that waits for jobs.
	gateConsulted bool
	// periodicRecheck is set while the playbook's recheck runs the checks again. It keeps the page to on-call open.
	periodicRecheck bool
}

// stop says why a run needs a person.
type stop struct {
	// In is the state that the run goes on in.
	In  state  `json:"in,omitempty"`
	Why string `json:"why"`
	// Unreachable is set if the cause is that the transport gets no answer from the node.
	Unreachable bool `json:"unreachable,omitempty"`
	// Bug is the panic that stopped it.
	Bug string `json:"bug,omitempty"`
}

// progress is what came of one move.
type progress int

const (
	// nothing: this part had nothing to do, so the next one gets its turn.
	nothing progress = iota
	// moved: something has changed, so the incident is looked at again from the top.
	moved
	// waiting: the incident goes no further until an input or a timer wakes it.
	waiting
)

// maxMoves is far more than a run takes between two waits.
const maxMoves = 1000

// advance moves the incident on until it must wait.
func (c *Core) advance(inc *incident) {
	defer c.stopOnPanic(inc)
	c.clearTimer(inc)
	c.gate.Leave(&inc.live.ticket) // it asks again if it still needs to
	c.followSilence(inc)
	for moves := 0; inc.view.State != bus.Closed && c.move(inc) == moved; moves++ {
		if moves == maxMoves {
			// A bug here must cost one incident, and not stop the whole cluster's.
			c.out.Stuck = append(c.out.Stuck, inc.view.ID)
			c.wait(inc, explain.Loop(inc.handle()))
			break
		}
	}
	c.trackLoad(inc)
	c.keepCharged(inc)
	if !inc.live.ticket.Asking() { // a rack may be about to keep the nodes that it has tested
		c.releaseUnused(inc)
	}
	c.recount(inc)
	c.wakeAtDeadlines(inc)
}

// interruptions are what can happen to a run in any state, most urgent first.
var interruptions = []func(*Core, *incident) progress{
	(*Core).endEarly,         // it was cancelled, or its node is gone
	(*Core).keepHold,         // a write to Slurm must be finished first
	(*Core).dropResolved,     // an alert resolved before anything was done
	(*Core).seekHitJobs,      // a fault that restarts jobs is confirmed
	(*Core).takeUpOrders,     // an operator has asked for something
	(*Core).endLingeringJobs, // jobs hang on a node that is held
	(*Core).serveClaim,       // a rack or a test needs the node
	(*Core).followLead,       // another fault leads; with none left, this runs the state returning (giveBack)
}

// move takes the incident one move further.
func (c *Core) move(inc *incident) progress {
	if inc.ending != nil {
		return c.cleanUp(inc)
	}
	for _, interrupt := range interruptions {
		if p := interrupt(c, inc); p != nothing {
			return p
		}
	}
	if inc.run.State == stopped {
		return c.awaitPerson(inc)
	}
	if p := c.continueCalls(inc); p != nothing {
		return p
	}
	switch inc.run.State {
	case triage:
		return c.triage(inc)
	case draining:
		return c.scopeOf(inc).drain()
	case confirming:
		return c.confirm(inc)
	case remedying:
		return c.remedy(inc)
	case observing:
		return c.observerOf(inc).wait()
	default: // verifying and rechecking; followLead has dealt with opened and returning
		return c.check(inc)
	}
}

// enter starts a state, and drops whatever the last one had under way. Only an open case that was set aside stays.
func (c *Core) enter(inc *incident, next state) progress {
	c.dropCall(inc)
	c.dropGrant(inc)
	c.dropRackReboot(inc)
	inc.calls.dropCaller()
	inc.run.State, inc.run.MovedAt, inc.run.stateData = next, c.clock.Now, stateData{}
	if next != rechecking && next != remedying && next != returning {
		inc.jobs.Wait = nil
	}
	c.save(inc)
	return moved
}

// stop has the run wait for a person. An action that may have begun stays as it is, to be looked at on a retry.
func (c *Core) stop(inc *incident, s stop) progress {
	inc.run.stop(s)
	c.dropUnstarted(inc)
	if cl := inc.calls.active(); cl != nil && cl.Step.Disrupts && cl.Progress == step.Done {
		c.dropGrant(inc) // the reboot is over, so it must not keep others from their turn
	}
	c.save(inc)
	return moved
}

func (r *run) stop(s stop) {
	s.In = r.workingState()
	r.State, r.Stop = stopped, &s
}

// unstop takes a stopped run back to the state that it stopped in.
func (r *run) unstop() { r.State, r.Stop = r.workingState(), nil }

// workingState is the state, or for a stopped run the state that it stopped in.
func (r *run) workingState() state {
	if r.State == stopped {
		return r.Stop.In
	}
	return r.State
}

func (inc *incident) isStopped() bool { return inc.run.State == stopped }

// triage runs the state triage.
func (c *Core) triage(inc *incident) progress {
	// A filesystem's clients are grouped before their checks, or each of a thousand would ask the others.
	if inc.run.Round == nil && inc.lead().groupsByFilesystem() && c.waitIfGrouped(inc) {
		return waiting
	}
	return c.check(inc)
}

// drainNode runs the state draining, for a node.
func (c *Core) drainNode(inc *incident) progress {
	switch {
	case inc.drained() || !inc.playbook().Drain:
		return c.enter(inc, confirming)
	case c.waitIfGrouped(inc) || c.waitIfBlocked(inc, acts):
		return waiting
	case inc.account.Grant == nil:
		return c.ask(inc, step.Drain)
	case inc.observed:
		return c.observerOf(inc).drain()
	}
	node := c.nodeOf(inc)
	if (node.Down || node.TakenOut()) && inc.run.Backoff == nil {
		c.logf(inc, bus.KindSlurm, "before the drain, Slurm shows %s", node)
	}
	drain := ownStep(step.Drain)
	if reason := inc.adopted(node); reason != nil {
		drain.With = map[string]string{step.Adopting: *reason}
	}
	return c.start(inc, drain)
}

// confirm runs the state confirming. A fault that has taken over a held node first gives it its own reason.
func (c *Core) confirm(inc *incident) progress {
	if inc.isNode() && inc.holds() && inc.hold.Issue != inc.run.Lead {
		return c.relabel(inc, inc.run.Lead)
	}
	return c.check(inc)
}

// awaitPerson runs the state stopped. Besides a person, two things end it: the alert that no
// check could see resolves, or the playbook's recheck is due.
func (c *Core) awaitPerson(inc *incident) progress {
	lead := inc.lead()
	if inc.calls.active() != nil {
		return c.wait(inc, c.stopWait(inc))
	}
	if lead.Evidence.Unseen != "" && lead.unproven() == nil {
		lead.Evidence.Unseen = ""
		return c.retryState(inc)
	}
	if lead.Plan.Recheck == 0 {
		return c.wait(inc, c.stopWait(inc))
	}
	if due := inc.run.MovedAt.Add(lead.Plan.Recheck); !c.clock.Passed(due) {
		return c.wait(inc, c.stopWait(inc).Till(due))
	}
	c.retryState(inc)
	inc.run.periodicRecheck = inc.isFilesystem() || lead.groupsByFilesystem()
	return moved
}

// retryState runs the state again, or the lead's checks if a remedy would be next. An open case is set
// aside, and taken up again if they fail.
func (c *Core) retryState(inc *incident) progress {
	if inc.run.workingState() == remedying || inc.lead().Cleared {
		return c.recheckLead(inc)
	}
	inc.calls.shelveCase()
	return c.enter(inc, inc.run.workingState())
}

// recheckLead is for when a person may have mended the node.
func (c *Core) recheckLead(inc *incident) progress {
	inc.calls.shelveCase()
	inc.lead().Cleared = false
	return c.enter(inc, rechecking)
}
