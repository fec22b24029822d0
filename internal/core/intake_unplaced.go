package core

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/lists"
	"github.com/nodemend/nodemend/internal/lib/text"
)

// An event can name a node before a poll has seen it join Slurm. This file keeps such events until the next poll.

const (
	maxUnplaced = 32
	// maxStoredEvent is in bytes of JSON. All of Notes is stored in one message.
	maxStoredEvent = 4 << 10
)

type unplaced struct {
	Source string    `json:"source"`
	Event  bus.Event `json:"event"`
	Key    string    `json:"key"`
	Seen   time.Time `json:"seen"`
}

func (c *Core) keepUnplaced(source string, event bus.Event, key string) {
	var tried []string
	if event.Node != "" {
		tried = append(tried, fmt.Sprintf("node %.80q", event.Node))
	}
	for _, label := range c.settings.NodeLabels {
		if value := event.Labels[label]; value != "" && event.Node == "" {
			tried = append(tried, fmt.Sprintf("%s=%.80q", label, value))
		}
	}
	if len(tried) == 0 {
		tried = []string{"it has none of the labels " + strings.Join(c.settings.NodeLabels, ", ")}
	}
	c.drop(FateUnknownNode, source, event, fmt.Sprintf("%.100s names no single node of Slurm's (%s)", event.Name, strings.Join(tried, ", ")))
	c.notes.Unplaced = slices.DeleteFunc(c.notes.Unplaced, func(u unplaced) bool { return u.Key == key && u.Event.Node == event.Node })
	event.Summary = text.Line(event.Summary, maxSummary)
	if u := (unplaced{source, event, key, c.clock.Now}); storedSize(u) <= maxStoredEvent {
		c.notes.Unplaced = lists.Last(append(c.notes.Unplaced, u), maxUnplaced)
	}
}

func (c *Core) forgetUnplaced(key string) {
	c.dropUnplaced(func(u unplaced) bool { return u.Key == key })
}

// placeUnplaced takes the events whose nodes have joined, and drops those that a later poll lacks.
func (c *Core) placeUnplaced(pollBegan time.Time) {
	var placed []unplaced
	c.dropUnplaced(func(u unplaced) bool {
		if c.nodeNamedBy(u.Source, u.Event) == "" {
			return pollBegan.After(u.Seen)
		}
		placed = append(placed, u)
		return true
	})
	for _, u := range placed {
		c.takeEvent(u.Source, u.Event)
	}
}

func (c *Core) dropUnplaced(drop func(unplaced) bool) {
	before := len(c.notes.Unplaced)
	c.notes.Unplaced = slices.DeleteFunc(c.notes.Unplaced, drop)
	if len(c.notes.Unplaced) < before {
		c.saveNotes()
	}
}
