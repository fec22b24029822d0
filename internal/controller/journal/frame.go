// Package journal records what the core is given, so that a backtest can give it to another policy.
package journal

import (
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/step"
)

// Version is that of the frames that this release writes, and the newest that it reads.
const Version = 1

// Frame is one turn of the core: a line of the journal, and of an export. One with nothing but its
// time says that nodemend was running.
type Frame struct {
	Version int       `json:"record"`
	At      time.Time `json:"at"`
	// Cursor is how far the events had been read before this turn.
	Cursor uint64 `json:"cursor,omitempty"`
	// Start: nodemend has just started. Lost: frames are missing before this one.
	Start bool `json:"start,omitempty"`
	Lost  bool `json:"lost,omitempty"`
	// Settings come with a start, and with each whole poll.
	Settings *core.Settings `json:"settings,omitempty"`
	Inputs   []Input        `json:"inputs,omitempty"`
	// Calls are the steps that the turn started.
	Calls []Call `json:"calls,omitempty"`
}

// Input has one of its fields set.
type Input struct {
	Delivery *Delivery      `json:"delivery,omitempty"`
	Poll     *Poll          `json:"poll,omitempty"`
	Answer   *Answer        `json:"answer,omitempty"`
	Order    *Order         `json:"order,omitempty"`
	Sighting *Sighting      `json:"sighting,omitempty"`
	Metrics  *Metrics       `json:"figures,omitempty"`
	Silences *core.Silences `json:"silences,omitempty"`
}

// Delivery is the events of one source.
type Delivery struct {
	Source string      `json:"source"`
	Events []bus.Event `json:"events"`
}

// Call is a step that was started. Target is as [bus.Incident.Target] gives it.
type Call struct {
	ID     string `json:"id"`
	Target string `json:"target"`
	Step   string `json:"step"`
	// Job is set for the restart of a job, and Follows if that call may not requeue it.
	Job     string `json:"job,omitempty"`
	Follows bool   `json:"follows,omitempty"`
}

// CallOf describes a request.
func CallOf(request *step.Request) Call {
	call := Call{ID: request.ID, Target: request.Incident.Target(), Step: request.Step}
	if request.Restart != nil {
		call.Job = request.Restart.Job.ID
		call.Follows = request.Stop
	}
	return call
}

// Order is an operator's request.
type Order struct {
	Verb string `json:"verb"`
	core.Order
}

// Sighting is a node's identity.
type Sighting struct {
	Node     string       `json:"node"`
	Identity bus.Identity `json:"identity"`
}

// Poll returns the frame's last poll, or nil.
func (f *Frame) Poll() (poll *Poll) {
	for _, input := range f.Inputs {
		if input.Poll != nil {
			poll = input.Poll
		}
	}
	return poll
}

// Event is a line of a file of events: a [bus.Event], and what the store knows beside it.
type Event struct {
	bus.Event
	Source     string    `json:"source,omitempty"`
	ReceivedAt time.Time `json:"received_at,omitzero"`
}
