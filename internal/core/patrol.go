package core

import (
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/rules"
)

// A patrol runs one check on healthy nodes in turn, outside any incident. The survey reads their identities
// and layouts. The sweep looks for faults where neither an agent nor an exporter can see them.

const (
	// SurveyPrefix and a node's name make the id of a survey's call.
	SurveyPrefix = "survey/"
	// SweepPrefix does the same for the sweep.
	SweepPrefix = "sweep/"
	// SourceSweep is the source of the events that the sweep finds.
	SourceSweep = "sweep"

	surveyRetry      = time.Hour
	maxSurveysAtOnce = 4
	sweepEvery       = 5 * time.Minute
	maxSweepsAtOnce  = 16
)

type patrols struct {
	survey      survey
	sweep       patrol
	inspections inspections
}

type patrol struct {
	prefix string
	// cursor is a place in Slurm's order of nodes.
	cursor int
	// due is when the survey's next node, or the sweep's next round, may start.
	due time.Time
	out map[string]bool // by node
}

type survey struct {
	patrol
	last      time.Time
	notBefore map[string]time.Time
	// waiting has the ids of the incidents whose checks wait for readings of their peers.
	waiting []string
}

func newPatrols() patrols {
	return patrols{
		survey: survey{patrol: patrol{prefix: SurveyPrefix, out: map[string]bool{}}, notBefore: map[string]time.Time{}},
		sweep:  patrol{prefix: SweepPrefix, out: map[string]bool{}},

		inspections: newInspections(),
	}
}

// visit starts a call, and returns it for the caller to add to.
func (c *Core) visit(p *patrol, node string, check rules.Step) *step.Request {
	p.out[node] = true
	c.out.Calls = append(c.out.Calls, step.Request{
		ID: p.prefix + node, Step: check.Name, With: check.With, Node: node, Now: c.clock.Now, StartedAt: c.clock.Now, Checks: c.policy.Checks(),
		Incident: bus.Incident{Observed: true}, // so that it writes nothing
	})
	return &c.out.Calls[len(c.out.Calls)-1]
}

// answered returns the node, if the call was one of the patrol's.
func (p *patrol) answered(id string) (node string, ours bool) {
	node, ours = strings.CutPrefix(id, p.prefix)
	if !ours || !p.out[node] {
		return "", false
	}
	delete(p.out, node)
	return node, true
}

// scheduleSurvey follows a poll. The survey rests while no node needs reading.
func (c *Core) scheduleSurvey() {
	if s := &c.patrols.survey; c.settings.Survey > 0 && s.due.IsZero() {
		s.due = s.last.Add(c.settings.Survey)
	}
}

func (c *Core) surveyNext() {
	s, names := &c.patrols.survey, c.nodes.Names
	if s.due.IsZero() || !c.clock.Passed(s.due) {
		return
	}
	s.due, s.last = c.clock.Now.Add(c.settings.Survey), c.clock.Now
	if len(s.out) >= maxSurveysAtOnce {
		return
	}
	for range names {
		s.cursor = (s.cursor + 1) % len(names)
		if c.needsSurvey(names[s.cursor]) {
			c.startSurvey(names[s.cursor])
			return
		}
	}
	s.due = time.Time{}
}

func (c *Core) wantsLayout(name string) bool { return c.nodes.WantsLayout(name) && c.inService(name) }

func (c *Core) needsSurvey(name string) bool {
	if c.nodes.IsFresh(name) && !c.wantsLayout(name) {
		return false
	}
	return c.nodes.IsRunning(name) && c.open[name] == nil && c.clock.Passed(c.patrols.survey.notBefore[name])
}

func (c *Core) startSurvey(name string) {
	c.patrols.survey.notBefore[name] = c.clock.Now.Add(surveyRetry)
	c.visit(&c.patrols.survey.patrol, name, rules.Identify())
}

// surveyed takes the answer, if it is the survey's.
func (c *Core) surveyed(a Answer) {
	s := &c.patrols.survey
	name, ours := s.answered(a.ID)
	if !ours {
		return
	}
	c.wakeForReadings()
	if a.Identity == nil {
		return
	}
	Sighting{name, *a.Identity, a.Layout}.applyTo(c)
	c.nodes.Surveyed(name)
	switch {
	case a.Layout != nil && a.Layout.Booting:
		s.notBefore[name] = c.clock.Now.Add(c.policy.Checks().BootSettle)
	case !c.wantsLayout(name):
		delete(s.notBefore, name)
	}
}

// sweepNext follows a poll.
func (c *Core) sweepNext() {
	s, names := &c.patrols.sweep, c.nodes.Names
	if !c.settings.Sweep || !c.policy.Checks().Storage.Any() {
		return
	}
	if c.clock.Passed(s.due) && (s.cursor >= len(names) || s.due.IsZero()) {
		s.cursor, s.due = 0, c.clock.Now.Add(sweepEvery)
	}
	for ; s.cursor < len(names) && len(s.out) < maxSweepsAtOnce; s.cursor++ {
		name := names[s.cursor]
		if check, needed := c.policy.Sweep(name); needed && c.inService(name) && !s.out[name] {
			c.visit(s, name, check)
		}
	}
}

// swept takes the answer, if it is the sweep's.
func (c *Core) swept(a Answer) {
	if _, ours := c.patrols.sweep.answered(a.ID); ours {
		for _, event := range a.Events {
			c.takeEvent(SourceSweep, event)
		}
	}
}
