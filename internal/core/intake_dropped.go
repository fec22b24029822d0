package core

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/lib/lists"
	"github.com/nodemend/nodemend/internal/lib/text"
)

// This file counts the events that lead to nothing.

const maxNotices = 50

// Notice is one way in which events were dropped, with how often and when last.
type Notice struct {
	Fate  Fate      `json:"fate"`
	Text  string    `json:"text"`
	Count int       `json:"count"`
	Last  time.Time `json:"last"`
}

func (c *Core) notice(fate Fate, count int, words string) {
	c.count(fate, count)
	if c.notes.Dropped == nil {
		c.notes.Dropped = map[Fate]int{}
	}
	c.notes.Dropped[fate] += count
	latest := Notice{Fate: fate, Text: text.Line(words, 400), Count: count, Last: c.clock.Wall}
	notices := c.notes.Notices
	if i := slices.IndexFunc(notices, func(n Notice) bool { return n.Text == latest.Text }); i >= 0 {
		latest.Count += notices[i].Count
		notices = slices.Delete(notices, i, i+1)
	} else {
		c.warn(latest.Text)
	}
	c.notes.Notices = lists.Last(append(notices, latest), maxNotices)
	c.saveNotes()
}
