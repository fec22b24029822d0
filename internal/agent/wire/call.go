package wire

import (
	"encoding/json"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
)

// The names of the calls that are not steps.
const (
	// BootID reads the id of the node's current boot.
	BootID = "boot-id"
	// Clock does nothing but get an [Answer], which has the node's time.
	Clock = "clock"
)

// Call is the part of a [step.Request] that a node needs. It holds names, and never a command.
type Call struct {
	Version int `json:"version"`
	// Deadline is when the controller stops waiting. An action or a load has it by the node's clock, and is not started after it.
	Deadline time.Time `json:"deadline"`
	// Timeout is how long the controller waits. Any other call goes by that.
	Timeout time.Duration `json:"timeout,omitempty"`

	ID        string            `json:"id,omitempty"`
	Step      string            `json:"step"`
	With      map[string]string `json:"with,omitempty"`
	Action    bool              `json:"action,omitempty"`
	NeedsIdle bool              `json:"needs_idle,omitempty"`
	Loads     bool              `json:"loads,omitempty"`
	Stop      bool              `json:"stop,omitempty"`
	Peers     []string          `json:"peers,omitempty"`
	OneRack   bool              `json:"one_rack,omitempty"`

	Now         time.Time     `json:"now,omitzero"`
	StartedAt   time.Time     `json:"started_at,omitzero"`
	RebootedAt  time.Time     `json:"rebooted_at,omitzero"`
	ClockOffset time.Duration `json:"clock_offset,omitempty"`

	Memo     json.RawMessage `json:"memo,omitempty"`
	Progress step.Progress   `json:"progress,omitempty"`
	Wanted   step.Verdict    `json:"wanted,omitempty"`

	// Observed keeps a check from writing. An agent that ignores it has no check that writes.
	Observed bool `json:"observed,omitempty"`

	Subject step.Subject `json:"subject,omitzero"`
	VMSize  string       `json:"vm_size,omitempty"`
	Checks  *step.Checks `json:"checks,omitempty"`
	Usual   []step.Usual `json:"usual,omitempty"`
}

// CallOf picks from a request what its node needs.
func CallOf(r step.Request, deadline time.Time) Call {
	size := r.Incident.Identity.VMSize
	return Call{
		Version: Version, Deadline: deadline, Timeout: time.Until(deadline),
		ID: r.ID, Step: r.Step, With: r.With, Action: r.Action, NeedsIdle: r.NeedsIdle, Loads: r.Loads, Stop: r.Stop,
		Peers: r.Peers, OneRack: r.OneRack, Now: r.Now, StartedAt: r.StartedAt, RebootedAt: r.RebootedAt, ClockOffset: r.ClockOffset,
		Memo: r.Memo, Progress: r.Progress, Wanted: r.Wanted, Observed: r.Incident.Observed,
		Subject: r.Subject, VMSize: size, Checks: ChecksFor(r.Checks, r.Node, size), Usual: r.Usual[r.Node],
	}
}

// Request is the call as the agent of node carries it out.
func (c Call) Request(node string) step.Request {
	return step.Request{
		ID: c.ID, Step: c.Step, With: c.With, Node: node, Action: c.Action, NeedsIdle: c.NeedsIdle, Loads: c.Loads, Stop: c.Stop,
		Peers: c.Peers, OneRack: c.OneRack, Now: c.Now, StartedAt: c.StartedAt, RebootedAt: c.RebootedAt, ClockOffset: c.ClockOffset,
		Memo: c.Memo, Progress: c.Progress, Wanted: c.Wanted, Subject: c.Subject, Checks: c.Checks, Usual: map[string][]step.Usual{node: c.Usual},
		Incident: bus.Incident{Observed: c.Observed, Identity: bus.Identity{VMSize: c.VMSize}},
	}
}

// Answer is the part of a [step.Result] that a node may give.
type Answer struct {
	Version int `json:"version"`
	// Refused means that the agent started nothing, so the step's progress is what it was.
	Refused bool `json:"refused,omitempty"`
	// Now is the node's time when it answered.
	Now time.Time `json:"now,omitzero"`

	Verdict     step.Verdict    `json:"verdict"`
	Summary     string          `json:"summary,omitempty"`
	Evidence    []bus.Evidence  `json:"evidence,omitempty"`
	After       time.Duration   `json:"after_ns,omitempty"`
	OnPoll      bool            `json:"on_poll,omitempty"`
	Memo        json.RawMessage `json:"memo,omitempty"`
	Progress    step.Progress   `json:"progress,omitempty"`
	Wants       string          `json:"wants,omitempty"`
	Blame       step.Blame      `json:"blame,omitempty"`
	Blind       string          `json:"blind,omitempty"`
	Permanent   bool            `json:"permanent,omitempty"`
	Unreachable bool            `json:"unreachable,omitempty"`
	Identity    *bus.Identity   `json:"identity,omitempty"`
	Layout      *step.Layout    `json:"layout,omitempty"`

	MountFaults []step.MountFault `json:"mount_faults,omitempty"`
	Xids        []int             `json:"xids,omitempty"`
	Speeds      []step.Speed      `json:"speeds,omitempty"`
}

// AnswerOf picks from a result what the controller takes from a node.
func AnswerOf(r step.Result) Answer {
	return Answer{
		Version: Version, Verdict: r.Verdict, Summary: r.Summary, Evidence: r.Evidence, After: r.After, OnPoll: r.OnPoll,
		Memo: r.Memo, Progress: r.Progress, Wants: r.Wants, Permanent: r.Permanent, Unreachable: r.Unreachable, Identity: r.Identity,
		Layout: r.Layout, MountFaults: r.MountFaults, Blind: r.Blind, Blame: r.Blame, Xids: r.Xids, Speeds: r.Speeds,
	}
}

// Result is the answer as the core takes it.
func (a Answer) Result() step.Result {
	return step.Result{
		Verdict: a.Verdict, Summary: a.Summary, Evidence: a.Evidence, After: a.After, OnPoll: a.OnPoll,
		Memo: a.Memo, Progress: a.Progress, Wants: a.Wants, Permanent: a.Permanent, Unreachable: a.Unreachable, Identity: a.Identity,
		Layout: a.Layout, MountFaults: a.MountFaults, Blind: a.Blind, Blame: a.Blame, Xids: a.Xids, Speeds: a.Speeds,
	}
}
