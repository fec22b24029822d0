package core

import (
	"container/heap"
	"time"
)

// timers is a heap of the incidents that wait for a moment, soonest first.
type timers []*incident

func (t timers) Len() int { return len(t) }

func (t timers) Less(i, j int) bool {
	if t[i].wakeAt.Equal(t[j].wakeAt) {
		return t[i].Serial < t[j].Serial
	}
	return t[i].wakeAt.Before(t[j].wakeAt)
}

func (t timers) Swap(i, j int) {
	t[i], t[j] = t[j], t[i]
	t[i].timerIndex, t[j].timerIndex = i, j
}

func (t *timers) Push(x any) {
	inc := x.(*incident)
	inc.timerIndex = len(*t)
	*t = append(*t, inc)
}

func (t *timers) Pop() any {
	last := len(*t) - 1
	inc := (*t)[last]
	(*t)[last], *t, inc.timerIndex = nil, (*t)[:last], -1
	return inc
}

// reached reports whether the moment has come, and otherwise wakes the incident when it does.
func (c *Core) reached(inc *incident, moment time.Time) bool {
	if !c.now.Before(moment) {
		return true
	}
	if inc.timerIndex < 0 {
		inc.wakeAt = moment
		heap.Push(&c.timers, inc)
	} else if moment.Before(inc.wakeAt) {
		inc.wakeAt = moment
		heap.Fix(&c.timers, inc.timerIndex)
	}
	return false
}

func (c *Core) clearTimer(inc *incident) {
	if inc.timerIndex >= 0 {
		heap.Remove(&c.timers, inc.timerIndex)
	}
}

func (c *Core) fireTimers() {
	for len(c.timers) > 0 && !c.now.Before(c.timers[0].wakeAt) {
		c.touch(heap.Pop(&c.timers).(*incident))
	}
	if retry := c.gate.nextRetry(); !retry.IsZero() && !c.now.Before(retry) {
		c.gate.stirred = true
	}
}
