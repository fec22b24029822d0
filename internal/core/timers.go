package core

import (
	"cmp"
	"container/heap"
	"time"
)

// timers is a heap of the incidents that wait for a moment, soonest first.
type timers []*incident

// timer is an incident's place in the heap. Its moment is zero if it has none.
type timer struct {
	at    time.Time
	index int
}

func (t timers) Len() int { return len(t) }

func (t timers) Less(i, j int) bool {
	return cmp.Or(t[i].live.timer.at.Compare(t[j].live.timer.at), cmp.Compare(t[i].serial, t[j].serial)) < 0
}

func (t timers) Swap(i, j int) {
	t[i], t[j] = t[j], t[i]
	t[i].live.timer.index, t[j].live.timer.index = i, j
}

func (t *timers) Push(x any) {
	inc := x.(*incident)
	inc.live.timer.index = len(*t)
	*t = append(*t, inc)
}

func (t *timers) Pop() any {
	last := len(*t) - 1
	inc := (*t)[last]
	(*t)[last] = nil
	*t = (*t)[:last]
	inc.live.timer = timer{}
	return inc
}

func (t timers) next() time.Time {
	if len(t) == 0 {
		return time.Time{}
	}
	return t[0].live.timer.at
}

// wakeAt has the incident advanced no later than the moment, unless that has passed.
func (c *Core) wakeAt(inc *incident, moment time.Time) {
	switch t := &inc.live.timer; {
	case c.clock.Passed(moment):
	case t.at.IsZero():
		t.at = moment
		heap.Push(&c.timers, inc)
	case moment.Before(t.at):
		t.at = moment
		heap.Fix(&c.timers, t.index)
	}
}

func (c *Core) clearTimer(inc *incident) {
	if t := inc.live.timer; !t.at.IsZero() {
		heap.Remove(&c.timers, t.index)
	}
}

func (c *Core) fireTimers() {
	for len(c.timers) > 0 && c.clock.Passed(c.timers.next()) {
		c.touch(heap.Pop(&c.timers).(*incident))
	}
	retry := c.gate.NextRetry()
	c.gate.RetryIf(!retry.IsZero() && c.clock.Passed(retry))
}
