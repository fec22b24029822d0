// Package campaign keeps the account of planned work over many nodes: how far each has got, which go next, and how long the rest will take.
package campaign

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/lib/lists"
	"github.com/nodemend/nodemend/rules"
)

// Prefix and a number make a campaign's id.
const Prefix = "campaign-"

var idPattern = regexp.MustCompile(`^` + Prefix + `[0-9]+$`)

// IsID reports whether the name has the form of a campaign's id.
func IsID(name string) bool { return idPattern.MatchString(name) }

// State is how a campaign stands.
type State string

// Only a running campaign starts on nodes. In the other states, those that are under way still finish.
const (
	Running State = "running"
	Paused  State = "paused"
	// Stopped has had too many failures, and needs a person.
	Stopped   State = "stopped"
	Cancelled State = "cancelled"
	Finished  State = "finished"
)

// Options is what an order says about its campaign.
type Options struct {
	// Playbook is left out for a reboot.
	Playbook string `json:"playbook,omitempty"`
	// Partition narrows the order's nodes, or stands for them.
	Partition string `json:"partition,omitempty"`
	// Max is a count, or a percentage of the campaign's nodes. The limit planned is the default, and also holds.
	Max string `json:"max,omitempty"`
	// StopAfter is the number of failures that stop it; 1 if it is left out.
	StopAfter int       `json:"stop_after,omitempty"`
	At        time.Time `json:"at,omitzero"`
	// For is passed on to the playbook's steps.
	For time.Duration `json:"for,omitempty"`
	// Together starts on all nodes at once, also on those that somebody has drained, and no failure stops it.
	Together bool `json:"together,omitempty"`
}

// Acceptance is the playbook of nodemend accept.
const Acceptance = "acceptance"

// Validate reports the first mistake.
func (o Options) Validate() error {
	if o.StopAfter < 0 || o.For < 0 {
		return errors.New("stop_after and for cannot be negative")
	}
	width, err := rules.CountOf(cmp.Or(o.Max, "1"), 1)
	switch {
	case err != nil:
		return fmt.Errorf("max: %w", err)
	case width == 0:
		return errors.New("max is 0, so no node would ever start")
	}
	return nil
}

// Campaign is one playbook over many nodes. Its JSON is part of the store's format.
type Campaign struct {
	ID string `json:"id"`
	Options
	Verb     string          `json:"verb"`
	By       string          `json:"by"`
	OwnLogin bool            `json:"own_login,omitempty"`
	Reason   string          `json:"reason,omitempty"`
	Plan     *rules.Playbook `json:"plan"`
	// OrderedAt is in steady time, and the other times are on the wall clock.
	OrderedAt time.Time `json:"ordered_at"`
	OpenedAt  time.Time `json:"opened_at"`
	EndedAt   time.Time `json:"ended_at,omitzero"`

	State State `json:"state"`
	// Since is when the state last changed.
	Since time.Time `json:"since,omitzero"`
	// Why goes with every state but Running.
	Why         string    `json:"why,omitempty"`
	PausedUntil time.Time `json:"paused_until,omitzero"`
	// Proven is set once a node has been through the playbook. Until then, one node goes at a time.
	Proven bool `json:"proven,omitempty"`
	// Failures counts those that no person has answered.
	Failures int `json:"failures,omitempty"`
	// Worked sums how long the work took, and Timed counts the nodes in that sum.
	Worked time.Duration `json:"worked,omitempty"`
	Timed  int           `json:"timed,omitempty"`

	Members *Members `json:"members"`
	// WorkedOn are the nodes that have had the work of the first rung, but are not done.
	WorkedOn []string `json:"worked_on,omitempty"`
}

// HasWorked reports whether the node is in WorkedOn.
func (c *Campaign) HasWorked(name string) bool { return slices.Contains(c.WorkedOn, name) }

// NoteWork puts the node into WorkedOn or takes it out, and reports whether that is a change.
func (c *Campaign) NoteWork(name string, worked bool) (changed bool) {
	switch {
	case worked == c.HasWorked(name):
		return false
	case worked:
		c.WorkedOn = append(c.WorkedOn, name)
	default:
		c.WorkedOn = lists.Without(c.WorkedOn, name)
	}
	return true
}

// Ended reports whether it will do nothing more unless a person says so.
func (c *Campaign) Ended() bool { return !c.EndedAt.IsZero() }

// Set puts it into a state.
func (c *Campaign) Set(state State, why string, now time.Time) {
	c.State, c.Why, c.Since = state, why, now
	c.PausedUntil, c.EndedAt = time.Time{}, time.Time{}
}

// Width is how many nodes it may hold once it is proven, under a limit on all planned work.
func (c *Campaign) Width(limit int) int {
	if c.Together {
		return c.Members.Len()
	}
	width, _ := rules.CountOf(cmp.Or(c.Max, "100%"), c.Members.Len()) // checked by Validate
	return max(1, min(width, limit))
}

// Room is how many more nodes may start now. A node that has failed keeps its place until a person has answered.
func (c *Campaign) Room(limit int) int {
	if c.Together {
		return c.Members.Len()
	}
	working := c.Members.Count(Working)
	room := c.Width(limit) - working - c.Failures
	if !c.Proven {
		room = min(room, 1-working)
	}
	return max(0, room)
}

// MustStop reports whether its failures need a person before another node starts.
func (c *Campaign) MustStop(limit int) bool {
	return !c.Together && c.Failures >= min(max(1, c.StopAfter), c.Width(limit))
}

// guessedTime is for the work on one node, and again for its reboot, until some have been timed.
const guessedTime = 5 * time.Minute

// HasLength reports whether the order says how long its load tests go on. Nothing tells how long its other
// tests take, so its estimates are only lower bounds.
func (o Options) HasLength() bool { return o.For > 0 }

// PerNode is how long the work on one idle node takes.
func (c *Campaign) PerNode() time.Duration {
	switch {
	case c.HasLength():
		return c.For
	case c.Timed > 0:
		return c.Worked / time.Duration(c.Timed)
	case c.Plan.Reboots():
		return 2 * guessedTime
	}
	return guessedTime
}
