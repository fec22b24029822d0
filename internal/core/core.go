// Package core decides what is done about each fault and order. It does no I/O and reads no clock: inputs and
// the time go in, and records and calls come out. The caller must commit the records before it starts the calls.
//
// Start reading at run.go. The files are named for their part: intake makes faults of events, run is the state
// machine, order takes operators' requests, and scope tells a node from a rack and a filesystem.
package core

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core/clock"
	"github.com/nodemend/nodemend/internal/core/ended"
	"github.com/nodemend/nodemend/internal/core/hold"
	"github.com/nodemend/nodemend/internal/core/inhibit"
	"github.com/nodemend/nodemend/internal/core/inventory"
	"github.com/nodemend/nodemend/internal/core/limits"
	"github.com/nodemend/nodemend/internal/core/suspects"
	"github.com/nodemend/nodemend/internal/lib/times"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// Settings is the part of the configuration that decisions depend on.
type Settings struct {
	// Enforce is false in observe mode.
	Enforce bool
	// NodeLabels are tried in order to find an event's node.
	NodeLabels []string
	// RackSources are tried in order for each node. RackOf is the racks file, by node.
	RackSources []string
	RackLabel   string
	RackOf      map[string]string
	// Survey is the time between two readings of healthy nodes' identities; 0 for never.
	Survey time.Duration
	// Sweep has the core look for faults on healthy nodes by itself.
	Sweep bool
	// RunsJobs is set where tests of idle nodes can be started, which is never in a replay.
	RunsJobs bool `json:"-"`
	// OpenWebhook and OpenOrders are set in observe mode while that route needs no token.
	OpenWebhook, OpenOrders bool `json:"-"`
}

// Core owns every open incident. It is not safe for concurrent use.
type Core struct {
	settings Settings
	policy   *rules.Policy
	notes    Notes

	clock     *clock.Clock
	nodes     *inventory.Inventory
	limits    *limits.Limits
	gate      limits.Queue[*incident]
	silences  *inhibit.Silences
	leftovers *hold.Leftovers
	suspects  *suspects.Suspects

	openIncidents
	recoveries recoveries
	campaigns  campaigns
	memories   memories
	polls      polls
	patrols    patrols
	windows    windows
	idle       idleTests
	ended      ended.Reader
	timers     timers
	turn
}

// turn is the state of one Apply.
type turn struct {
	out Output
	// touched are the incidents to advance, and changed and changedNodes are what must be stored.
	touched, changed []*incident
	changedNodes     []string
	// fromHistory has the events that a machine's history has raised. They go to the rules after the current input.
	fromHistory []bus.Event
	// panics counts the panics of each incident.
	panics map[*incident]int
}

// Output is what came of one Apply.
type Output struct {
	// Records, Recoveries, Machines and Notes must be stored before anything below is acted on. Notes is nil if it has not
	// changed. All four share memory with the core, and are only good until the next Apply. A record's Change is a copy.
	Records    []Record
	Recoveries []RecoveryRecord
	Machines   []*Machine
	Notes      *Notes
	// OnlyClock is set if nothing in Notes has changed but the time.
	OnlyClock bool

	Calls []step.Request
	// Withdrawn lists calls that should not start if they have not yet. Each must still be answered.
	Withdrawn []string
	// WantPoll asks for a poll of Slurm ahead of the usual one.
	WantPoll bool
	// Replies answer the Orders, HistoryQueries and Forgets, in their order.
	Replies []Reply

	// Events counts what became of events, and Warnings are for the log.
	Events   map[Fate]int
	Warnings []string
	// Found are the events that inspections and scheduled tests have raised, for the journal.
	Found []bus.Event
	// Revived has the repeated events that led to something. The journal records these, and no other repeats.
	Revived []Delivery
	// Stuck lists the incidents whose run was cut off in a loop.
	Stuck []string
	// Panics describes each panic that was recovered from.
	Panics []string
}

// New returns a core with no incidents. It decides nothing about nodes until its first Poll.
func New(settings Settings, policy *rules.Policy) *Core {
	c := &Core{settings: settings, policy: policy, openIncidents: newOpenIncidents(), memories: newMemories(), patrols: newPatrols()}
	c.recoveries = newRecoveries()
	c.windows = newWindows()
	c.clock = clock.New(&c.notes.Clock)
	c.nodes = inventory.New(inventory.Settings{
		Enforce: settings.Enforce, RackSources: settings.RackSources, RackLabel: settings.RackLabel, RackOf: settings.RackOf,
	}, c.clock, &c.notes.Resets, c.saveNode)
	c.limits = limits.New(c.clock, c.nodes, policy)
	c.silences = inhibit.NewSilences(c.clock, c.nodes, settings.NodeLabels, settings.RackLabel)
	c.leftovers = hold.NewLeftovers(c.clock, c.nodes, leftoverIncidents{c}, settings.Enforce)
	c.suspects = suspects.New(c.saveNode)
	c.idle = c.newIdleTests()
	c.polls.othersDrains = map[string]string{}
	c.panics = map[*incident]int{}
	return c
}

// Apply moves time to now, takes the inputs in order, and runs every incident as far as it can go.
// With no inputs it is a tick. Deliveries must wait until Ready.
func (c *Core) Apply(now time.Time, inputs ...Input) Output {
	c.beginTurn(now)
	for _, input := range inputs {
		c.takeInput(input)
	}
	if c.Ready() {
		c.isolate("the end of a pause", c.endPausesThatRanOut)
		c.fireTimers()
		c.advanceWithCampaigns()
		c.isolate("the maintenance windows", c.reviewWindows)
		c.advanceRecoveries()
		c.advanceIncidents() // a job that is not restarted makes its incident ask for a person
		c.isolate("the survey", c.surveyNext)
		c.isolate("the inspections", c.inspectNext)
		c.isolate("the tests of idle nodes", c.driveIdleTests)
	}
	return c.endTurn()
}

// Conclude is Apply for a nodemend that is stopping. It takes the last answers and moves no run on, since
// an action that was stored as sent would have to be waited out after the restart. No Apply may follow.
func (c *Core) Conclude(now time.Time, uptime Uptime, answers ...Answer) Output {
	c.beginTurn(now)
	uptime.applyTo(c)
	for _, a := range answers {
		// A side call that was held back stays stored, and is sent again.
		if inc := c.inFlight[a.ID]; inc == nil || !inc.calls.isSide(a.ID) || a.Verdict != step.Again {
			c.isolate("an answer", func() { a.applyTo(c) })
		}
	}
	return c.endTurn()
}

func (c *Core) beginTurn(now time.Time) {
	c.clock.Set(now)
	c.out = Output{}
	clear(c.panics)
}

func (c *Core) endTurn() Output {
	c.isolate("the load tests", c.prepareLoadTests)
	if c.clock.Beat(c.serial > 0 || len(c.campaigns.all) > 0 || len(c.pauses().All()) > 0) {
		c.out.OnlyClock = c.out.Notes == nil
		c.saveNotes()
	}
	c.out.Records = slices.Grow(c.out.Records, len(c.changed))
	for _, inc := range c.changed {
		c.out.Records = append(c.out.Records, c.record(inc))
	}
	c.out.Recoveries = c.recordRecoveries()
	for _, node := range c.changedNodes {
		c.out.Machines = append(c.out.Machines, c.machine(node))
	}
	c.changed, c.changedNodes = nil, nil
	return c.out
}

// Ready reports whether Slurm's nodes are known, without which no event can be placed.
func (c *Core) Ready() bool { return c.nodes.Ready() }

// NextTick is when Apply must be called even if nothing happens; zero for never.
func (c *Core) NextTick() time.Time {
	if !c.Ready() {
		return time.Time{}
	}
	next := c.timers.next()
	next = times.Earliest(next, c.clock.ToSteady(c.campaigns.nextDue(c.clock.Wall)))
	if !c.polls.dropped {
		next = times.Earliest(next, c.gate.NextRetry())
	}
	for _, other := range []time.Time{c.patrols.survey.due, c.idle.nextDue(), c.recoveries.nextDue(), c.clock.ToSteady(c.pauses().NextEnd())} {
		next = times.Earliest(next, other)
	}
	return times.Earliest(c.clock.ToWall(next), c.windows.next)
}

// touch has the incident advanced before Apply returns.
func (c *Core) touch(inc *incident) {
	if !inc.live.touched {
		inc.live.touched = true
		c.touched = append(c.touched, inc)
	}
}

func (c *Core) touchAll() {
	for _, inc := range c.openInOrder() {
		c.touch(inc)
	}
}

func (c *Core) advanceIncidents() {
	c.advanceTouched()
	for !c.polls.dropped && c.gate.HasWork() {
		c.decideWaiting()
		c.advanceTouched()
	}
}

func (c *Core) advanceTouched() {
	for i := 0; i < len(c.touched); i++ {
		c.touched[i].live.touched = false
		if c.panics[c.touched[i]] < maxPanics {
			c.advance(c.touched[i])
		}
	}
	c.touched = c.touched[:0]
}

func (c *Core) warn(words string) { c.out.Warnings = append(c.out.Warnings, words) }

func (c *Core) wantPollIf(wanted bool) { c.out.WantPoll = c.out.WantPoll || wanted }
