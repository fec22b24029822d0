package core

import (
	"time"

	"github.com/nodemend/nodemend/internal/step"
)

const (
	surveyRetry      = time.Hour
	maxSurveysAtOnce = 4
	// SurveyPrefix and the node's name make the id of a survey's call.
	SurveyPrefix = "survey/"
)

// survey reads healthy nodes' identities and layouts, one at a time.
type survey struct {
	// due is zero while no node needs reading; the next poll sets it again.
	due, last time.Time
	cursor    int
	known     int
	out       map[string]string // nodes, by call id
	notBefore map[string]time.Time
	// waiting has the ids of the incidents whose checks wait for readings of their peers.
	waiting  []string
	prunedAt time.Time
}

func (c *Core) surveyNext() {
	s := &c.survey
	if s.due.IsZero() || c.now.Before(s.due) {
		return
	}
	s.due, s.last = c.now.Add(c.settings.Survey), c.now
	if len(s.out) >= maxSurveysAtOnce {
		return
	}
	for range c.fleet.names {
		s.cursor = (s.cursor + 1) % len(c.fleet.names)
		if name := c.fleet.names[s.cursor]; c.needsSurvey(name) {
			c.startSurvey(name)
			return
		}
	}
	s.due = time.Time{}
}

func (c *Core) needsSurvey(name string) bool {
	m := c.machines[name]
	fresh := m != nil && c.now.Sub(m.ReadAt) < identityLasts
	if fresh && (!m.wantsLayout() || !c.inService(name)) {
		return false
	}
	node := c.fleet.nodes[name]
	return !node.Off && !node.NotResponding && !node.Rebooting && c.open[name] == nil && !c.now.Before(c.survey.notBefore[name])
}

func (c *Core) startSurvey(name string) {
	id := SurveyPrefix + name
	c.survey.out[id], c.survey.notBefore[name] = name, c.now.Add(surveyRetry)
	c.out.Calls = append(c.out.Calls, step.Request{
		ID: id, Step: step.Identity, With: step.IdentityAlone(), Node: name,
		Now: c.now, StartedAt: c.now, Checks: c.policy.Checks(),
	})
}

func (c *Core) surveyed(a Answer) {
	name, ours := c.survey.out[a.ID]
	if !ours {
		return
	}
	delete(c.survey.out, a.ID)
	c.wakeForPeers()
	if a.Identity == nil {
		return
	}
	Sighting{name, *a.Identity, a.Layout}.applyTo(c)
	m := c.machine(name)
	m.predatesLayouts = false
	switch {
	case a.Layout != nil && a.Layout.Booting:
		c.survey.notBefore[name] = c.now.Add(c.policy.Checks().BootSettle)
	case !m.wantsLayout() || !c.inService(name):
		delete(c.survey.notBefore, name)
	}
}
