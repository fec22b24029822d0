package core

import (
	"fmt"
	"maps"
	"strings"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core/maintenance"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/lib/times"
	"github.com/nodemend/nodemend/rules"
)

// This file takes the events that announce a maintenance, move it and end it.

// noticeKey stays the same when the maintenance moves.
func (c *Core) noticeKey(a arrival) string {
	event := a.Event
	event.Labels = maps.Clone(event.Labels)
	delete(event.Labels, bus.LabelStart)
	delete(event.Labels, bus.LabelEnd)
	if c.isAnonymous(a.source) {
		return anonymousKey + alertKey(event)
	}
	return alertKey(event)
}

// announce takes a firing event that a rule calls maintenance, and reports whether it has a place.
func (c *Core) announce(a arrival) bool {
	key, now := c.noticeKey(a), c.clock.Wall
	old := c.windows.Announced(a.Node, key)
	if old != nil && !old.IsNews(a.Event) {
		c.observeAgain(a.Node, a.key)
		c.count(FateRepeat, 1)
		return true
	}
	span, err := maintenance.SpanOf(a.Event, now)
	if err == nil {
		err = c.windows.Room(a.Node, old)
	}
	if err != nil {
		c.drop(FateRejected, a.source, a.sent, fmt.Sprintf("%.100s on %s plans no maintenance: %v", a.Name, a.Node, err))
		return false
	}
	w := &maintenance.Window{Span: span, By: a.source, Reason: text.Line(a.Summary, maxAlertSummary)}
	w.Notice = &maintenance.Notice{Key: key, Times: maintenance.TimesOf(a.Event), At: a.At, Own: old == nil && c.announcesOwnRestart(a)}
	switch {
	case w.Notice.Own, old == nil && w.Over(now) && now.Sub(w.End) > rules.ForgottenAfter:
		w.ClosedAt = now
	case old != nil && !old.Closed():
		keepProgress(w, old, w.Started(now))
	}
	c.windows.Put(a.Node, old, w)
	c.saveWindows(a.Node)
	c.count(FateMaintenance, 1)
	if !c.settings.Enforce && !w.Closed() {
		words := fmt.Sprintf("%s is due for maintenance %s, which nodemend only observes", a.Node, w.Span)
		c.addUnhandled(Unhandled{Name: a.Name, Target: a.Node, Fate: FateObserved, Text: words}, unhandledAlert{Key: a.key, Start: a.At, Node: a.Node}, a.source, a.Event)
	}
	return true
}

// keepProgress is for a window that has moved. One that starts now keeps its permission, and goes on if it had
// begun. One that has moved to another time is put to the gate again.
func keepProgress(w, old *maintenance.Window, started bool) {
	if !started {
		return
	}
	w.Allowed, w.Begun = old.Allowed, old.Begun
	if old.Begun {
		w.Start, w.Objection = times.Earliest(w.Start, old.Start), old.Objection
	}
}

// announcesOwnRestart reports whether the event is only a cloud's echo of what nodemend has asked of it.
func (c *Core) announcesOwnRestart(a arrival) bool {
	if a.Labels[bus.LabelInitiator] != bus.InitiatorUser {
		return false
	}
	inc := c.open[a.Node]
	if inc == nil {
		inc = &incident{key: a.Node}
	}
	reboot, _ := c.lastReboot(inc)
	return reboot.covers(c.clock.StartOf(a.At), 0) || inc.rebootUnderWay()
}

// endNotice takes any resolved event. A maintenance that had not started is called off, and any other is over.
func (c *Core) endNotice(a arrival) {
	if len(c.windows.Calendar[a.Node]) == 0 {
		return
	}
	switch w := c.windows.Announced(a.Node, c.noticeKey(a)); {
	case w == nil || !w.IsEndedBy(a.Event):
	case w.Begun || w.Started(a.At) || a.Labels[bus.LabelStart] == bus.StartsNow:
		w.Start, w.Finished = times.Earliest(w.Start, c.clock.Wall), true
		c.saveWindows(a.Node)
	default:
		c.closeWindow(a.Node, w)
	}
}

func (c *Core) forgetAnonymousNotices() {
	for _, node := range c.windows.Nodes() {
		if c.windows.Drop(node, func(w *maintenance.Window) bool {
			return w.Notice != nil && strings.HasPrefix(w.Notice.Key, anonymousKey)
		}) {
			c.saveWindows(node)
		}
	}
}
