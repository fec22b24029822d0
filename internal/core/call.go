package core

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// role is why a step runs, which decides what follows from its verdict.
type role string

const (
	roleCheck     role = "check"
	roleRemedy    role = "remedy"
	roleWanted    role = "wanted"
	roleIdentity  role = "identity"
	roleMounts    role = "mounts"
	roleJobs      role = "jobs"
	roleRequeue   role = "requeue"
	roleDrain     role = "drain"
	roleRelabel   role = "relabel"
	roleUpkeep    role = "upkeep"
	roleReserve   role = "reserve"
	roleUnreserve role = "unreserve"
	roleLetSleep  role = "let-sleep"
	roleUndrain   role = "undrain"
)

// call is one run of a step, from its first request to its verdict.
type call struct {
	ID        string          `json:"id"`
	Step      rules.Step      `json:"step"`
	Role      role            `json:"role"`
	StartedAt time.Time       `json:"started_at"`
	Memo      json.RawMessage `json:"memo,omitempty"`
	// Progress is stored as Maybe while a request that acts is out, which is what a crash leaves.
	Progress step.Progress `json:"progress,omitempty"`
	Wanted   step.Verdict  `json:"wanted,omitempty"`
	Tries    int           `json:"tries,omitempty"`
	Summary  string        `json:"summary,omitempty"`
	Reported bool          `json:"reported,omitempty"`
	Ticket   bool          `json:"ticket,omitempty"`
	// Repaired: a person has said that the repair is done, and the checks have not yet shown otherwise.
	Repaired bool `json:"repaired,omitempty"`
	// Concern is what a person should know of a report that goes on.
	Concern string `json:"concern,omitempty"`

	Peers     []string   `json:"peers,omitempty"`
	Borrowing *borrowing `json:"borrowing,omitempty"`
	Stopping  *stopping  `json:"stopping,omitempty"`

	inFlight bool
	sentStop bool
	sentAs   step.Progress
	due      time.Time
	onPoll   bool
}

// wanted is an action that a step asked for, with the call that waits for it.
type wanted struct {
	Step rules.Step `json:"step"`
	By   *call      `json:"by"`
}

func (cl *call) isAction() bool { return cl.Step.Kind == step.KindAction }

func (cl *call) acts() bool { return (cl.isAction() || cl.Step.NeedsIdle) && cl.Progress != step.Done }

// granted reports whether the call is the one that the incident's grant is for.
func (cl *call) granted() bool {
	return cl.isAction() && (cl.Role == roleDrain || cl.Role == roleRemedy || cl.Role == roleWanted || cl.Role == roleRequeue)
}

func (c *Core) newCall(inc *incident, s rules.Step, as role) *call {
	inc.Calls++
	return &call{ID: fmt.Sprintf("%s/%d", inc.view.ID, inc.Calls), Step: s, Role: as, StartedAt: c.now}
}

func (c *Core) start(inc *incident, s rules.Step, as role) bool {
	inc.Call = c.newCall(inc, s, as)
	return true
}

// drive sends the incident's call when it is due and nothing stands in its way.
func (c *Core) drive(inc *incident) bool {
	cl := inc.Call
	if c.mustStop(inc, cl) {
		c.stopLoad(inc, cl)
		return false
	}
	// A call that only watches goes on whatever happens to the node.
	if !cl.inFlight && cl.Progress != step.Done && c.blocked(inc, cl.acts()) {
		return false
	}
	if !cl.inFlight && c.setBack(inc) {
		return false
	}
	if cl.Borrowing != nil {
		return c.borrow(inc, cl)
	}
	c.showCall(inc, cl)
	if !cl.inFlight && c.reached(inc, cl.due) && !c.awaitsPeers(inc, cl) {
		c.send(inc, cl)
	}
	return false
}

func (c *Core) send(inc *incident, cl *call) {
	var settled []string
	members := c.membersOf(inc)
	if cl.Step.Name == step.Replace {
		settled = c.settledReports(inc)
	} else if isStorageCheck(cl.Step) && !inc.isRack() {
		members = c.clientsFor(inc)
	}
	checks := c.checksFor(inc, cl, members)
	c.out.Calls = append(c.out.Calls, step.Request{
		ID: cl.ID, Step: cl.Step.Name, With: cl.Step.Arguments(inc.Lead), Node: inc.view.Node,
		Action: cl.isAction(), NeedsIdle: cl.Step.NeedsIdle, Loads: cl.Step.IsLoadTest(), Moves: cl.Step.Moves, Reboots: cl.Step.Reboots, Stop: cl.Stopping != nil,
		Members: members, Peers: slices.Clone(cl.Peers), OneRack: c.inOneRack(inc, cl.Peers),
		Now: c.now, ClockOffset: c.notes.Clock.Offset, StartedAt: cl.StartedAt, RebootedAt: inc.Reboot.Until,
		Memo: cl.Memo, Progress: cl.Progress, Wanted: cl.Wanted, Settled: settled,
		Subject: inc.lead().subject(), Incident: shiftIncident(inc.public(), c.notes.Clock.Offset), Checks: checks,
	})
	cl.inFlight, cl.sentAs, cl.sentStop = true, cl.Progress, cl.Stopping != nil
	c.inFlight[cl.ID] = inc
	if cl.acts() && cl.Progress == step.NotYet {
		cl.Progress = step.Maybe
		if cl.Step.Disrupts {
			inc.Reboot, inc.Hold.RebootAt = span{From: c.now}, c.now
			inc.Hold.SlurmdStart = c.fleet.nodes[inc.view.Node].SlurmdStart
			inc.Hold.Moved = cl.Step.Moves
			c.noteReboot(inc)
		}
		c.save(inc)
	}
}

// dropCall forgets the incident's call. An action that may have happened keeps its charge.
func (c *Core) dropCall(inc *incident) {
	cl := inc.Call
	if cl == nil {
		return
	}
	if cl.inFlight {
		c.out.Withdrawn = append(c.out.Withdrawn, cl.ID)
		delete(c.inFlight, cl.ID)
	}
	if cl.granted() && cl.Progress != step.NotYet && inc.Grant != nil && !inc.Grant.Used {
		c.spend(inc)
	}
	if cl.Step.Disrupts && inc.Reboot.lasts() {
		inc.Reboot.Until = c.now
	}
	inc.Call = nil
	c.save(inc)
}

// dropUnstarted gives up a step that has changed nothing, with its room, so that the gate decides
// afresh after a wait.
func (c *Core) dropUnstarted(inc *incident) {
	if inc.Call != nil && inc.Call.Progress != step.NotYet {
		return
	}
	c.dropCall(inc)
	c.dropGrant(inc)
}

// answerWanted hands the verdict of a wanted action back to the step that asked for it.
func (c *Core) answerWanted(inc *incident, verdict step.Verdict) {
	inc.Call, inc.Wanted = inc.Wanted.By, nil
	inc.Call.Wanted = verdict
	c.save(inc)
}
