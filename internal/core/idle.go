package core

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/internal/core/inhibit"
	"github.com/nodemend/nodemend/internal/core/schedule"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/lib/times"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// A scheduled test runs on an idle node that stays in service, outside any incident and any limit. It gives way to
// users, faults, pauses and silences. A second failure in a row is an event for the rules.

// IdleTestPrefix starts the id of a scheduled test's call.
const IdleTestPrefix = "idle/"

// idleRetry is the wait before another try to end a test.
const idleRetry = 5 * time.Second

type idleTests struct {
	book *schedule.Book
	// running and loaded are by node. loaded has the time of each node's latest test.
	running map[string]*idleTest
	loaded  map[string]span
	// status is from the latest poll; nil while the tests are turned off.
	status *schedule.Status
}

type idleTest struct {
	rules.Schedule
	id        string
	startedAt time.Time
	memo      json.RawMessage
	progress  step.Progress
	// stopping is set once it is to end with no verdict.
	stopping bool
	flight   flight
}

func (c *Core) newIdleTests() idleTests {
	return idleTests{book: schedule.NewBook(c.clock, c.nodes, c.saveNode), running: map[string]*idleTest{}, loaded: map[string]span{}}
}

// resumeIdleTests ends the tests that were under way when nodemend stopped.
func (c *Core) resumeIdleTests() {
	if !c.settings.Enforce || !c.settings.RunsJobs {
		return // their jobs end by themselves
	}
	for node, name := range c.idle.book.Running() {
		t := c.addIdleTest(node, rules.Schedule{Test: name})
		t.stopping, t.progress = true, step.Maybe
	}
}

// idleTestsBlocked says why no test can start, or gives "".
func (c *Core) idleTestsBlocked() string {
	switch {
	case !c.settings.RunsJobs:
		return "they need slurm.backend: cli"
	case !c.settings.Enforce:
		return "nodemend only observes"
	case c.notes.Cluster != nil:
		return "nodemend is paused"
	}
	return ""
}

// mayTest reports whether the node is in service, and nobody wants it left alone.
func (c *Core) mayTest(node string) bool {
	return c.nodes.Has(node) && c.inService(node) && !c.pauses().CoversNode(node) && !c.silences.Cover(inhibit.Subject{Node: node})
}

// isFreeForTest reports whether a test may start on the node. The survey must have read it first, since the test is
// judged by the baseline that the survey finds.
func (c *Core) isFreeForTest(node string) bool {
	unread := c.settings.Survey > 0 && (c.needsSurvey(node) || c.patrols.survey.out[node])
	return c.idle.running[node] == nil && !c.nodes.Node(node).Busy && c.mayTest(node) && !unread
}

// startIdleTests follows a poll.
func (c *Core) startIdleTests() {
	s, plan := &c.idle, c.policy.Schedules()
	if len(plan.Tests) == 0 {
		s.status = nil
		return
	}
	if room := plan.AtOnce - len(s.running); room > 0 && c.idleTestsBlocked() == "" {
		for _, turn := range s.book.Due(plan.Tests, room, c.isFreeForTest, c.suspects.Has) {
			c.addIdleTest(turn.Node, turn.Schedule)
			s.book.SetRunning(turn.Node, turn.Test)
			s.loaded[turn.Node] = span{From: c.clock.Now}
		}
	}
	s.status = new(s.book.Status(plan.Tests))
	s.status.Running, s.status.Blocked = len(s.running), c.idleTestsBlocked()
}

func (c *Core) addIdleTest(node string, s rules.Schedule) *idleTest {
	c.idle.running[node] = &idleTest{Schedule: s, id: fmt.Sprint(IdleTestPrefix, node, "/", c.clock.Now.UnixMilli()), startedAt: c.clock.Now}
	return c.idle.running[node]
}

// driveIdleTests runs at the end of each Apply. It stops the tests that must give way, and sends the calls that are due.
func (c *Core) driveIdleTests() {
	for _, node := range slices.Sorted(maps.Keys(c.idle.running)) {
		t := c.idle.running[node]
		if !t.stopping && (!c.mayTest(node) || !c.isScheduled(t.Test)) {
			t.stopping, t.flight.due = true, time.Time{}
			if t.flight.out {
				c.out.Withdrawn = append(c.out.Withdrawn, t.id)
			}
		}
		if !t.flight.out && c.clock.Passed(t.flight.due) {
			c.sendIdleTest(node, t)
		}
	}
}

func (c *Core) isScheduled(test string) bool {
	return slices.ContainsFunc(c.policy.Schedules().Tests, func(s rules.Schedule) bool { return s.Test == test })
}

func (c *Core) sendIdleTest(node string, t *idleTest) {
	request := step.Request{
		ID: t.id, Step: t.Test, Node: node, Loads: true, OnIdle: true, Stop: t.stopping, OneRack: true, Memo: t.memo, Progress: t.progress,
		Now: c.clock.Now, StartedAt: t.startedAt, ClockOffset: c.clock.Offset(), Checks: c.nodes.Baselines.Checks(c.policy.Checks(), node),
	}
	request.Incident.Identity = c.nodes.CurrentIdentity(node)
	t.flight = flight{out: true, stop: t.stopping}
	c.out.Calls = append(c.out.Calls, request)
}

// nextDue is when the next call goes out; zero for never.
func (s *idleTests) nextDue() (next time.Time) {
	for _, t := range s.running {
		next = times.Earliest(next, t.flight.due)
	}
	return next
}

// idleTestAnswered takes the answer, if it is a scheduled test's.
func (c *Core) idleTestAnswered(a Answer) {
	node, _, _ := strings.Cut(strings.TrimPrefix(a.ID, IdleTestPrefix), "/")
	t := c.idle.running[node]
	if t == nil || t.id != a.ID {
		return
	}
	wasStop := t.flight.stop
	t.flight, t.progress = flight{}, a.Progress
	if a.Memo != nil {
		t.memo = a.Memo
	}
	switch {
	case t.stopping && !wasStop: // the answer to the request before, which no longer matters
	case a.Verdict == step.Again:
		t.flight.due = c.clock.Now.Add(max(a.After, stopRetry))
	case wasStop && a.Verdict != step.Pass && c.clock.Since(t.startedAt) < c.policy.Checks().LongestLoad()+stopGrace:
		t.flight.due = c.clock.Now.Add(idleRetry)
	case wasStop:
		c.endIdleTest(node)
	case a.Progress != step.NotYet: // it has lost track of its job
		t.stopping = true
		c.judgeIdleTest(node, t, a.Result)
	default:
		c.endIdleTest(node)
		c.judgeIdleTest(node, t, a.Result)
	}
}

func (c *Core) endIdleTest(node string) {
	delete(c.idle.running, node)
	c.idle.book.SetRunning(node, "")
	c.idle.loaded[node] = span{c.idle.loaded[node].From, c.clock.Now}
}

func (c *Core) judgeIdleTest(node string, t *idleTest, r step.Result) {
	if !c.idle.book.Take(node, t.Schedule, r) {
		return
	}
	f := step.FailureOf(node, t.Test, r)
	f.Summary = text.Line(f.Summary, maxSummary) + " (a scheduled test, which has failed twice)"
	for _, event := range f.Events(c.clock.Wall) {
		c.raiseFromCheck(event)
	}
}

// notePassedTest lets a pass within an incident count for the schedule too.
func (c *Core) notePassedTest(inc *incident, a Answer) {
	cl := inc.calls.active()
	if a.Verdict == step.Pass && inc.isNode() && cl != nil && cl.ID == a.ID && !cl.flight.stop && c.isScheduled(cl.Step.Name) {
		c.idle.book.Passed(inc.view.Node, cl.Step.Name)
	}
}

// setOffByIdleTest reports whether the fault began during a scheduled test, and is of a kind that shows under
// load. Any other fault is drained as fast as ever.
func (c *Core) setOffByIdleTest(node string, f *fault, match *rules.Match) bool {
	showsUnderLoad := slices.ContainsFunc(match.SeenBy, func(name string) bool { return c.policy.Steps()[name].IsLoadTest() })
	return showsUnderLoad && fromOutside(f.Source) && c.idle.loaded[node].covers(f.Since, 0)
}
