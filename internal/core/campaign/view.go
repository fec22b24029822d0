package campaign

import (
	"fmt"
	"slices"
	"time"
)

// View is a campaign as people see it.
type View struct {
	ID       string `json:"id"`
	Playbook string `json:"playbook"`
	By       string `json:"by"`
	Reason   string `json:"reason,omitempty"`
	State    State  `json:"state"`
	// Stamp changes with the state. An order that carries it is refused once it has changed.
	Stamp string `json:"stamp"`
	// Now says what it does or waits for.
	Now      string    `json:"now"`
	Max      int       `json:"max"`
	OpenedAt time.Time `json:"opened_at"`
	// EndedAt is set once none of its nodes is under way. EndsAt is an estimate, and with AtLeast only the earliest end.
	EndedAt time.Time `json:"ended_at,omitzero"`
	EndsAt  time.Time `json:"ends_at,omitzero"`
	AtLeast bool      `json:"at_least,omitempty"`
	Nodes   int       `json:"nodes"`
	Groups  []Group   `json:"groups"`
}

// Count counts the nodes that are at one of the stages.
func (v View) Count(stages ...Stage) (count int) {
	for _, g := range v.Groups {
		if slices.Contains(stages, g.Stage) {
			count += g.Count
		}
	}
	return count
}

// Succeeded reports whether every node is done.
func (v View) Succeeded() bool { return v.Count(Done, Unneeded) == v.Nodes }

// Next says what a person can do, or gives "".
func (v View) Next() string {
	switch {
	case v.State == Stopped:
		return fmt.Sprintf("to try the failed nodes again: nodemend retry %[1]s; to go on without them: nodemend unpause %[1]s; to end it: nodemend cancel %[1]s", v.ID)
	case v.State == Paused:
		return "to go on: nodemend unpause " + v.ID
	case v.State == Finished && !v.Succeeded():
		return "to try those that are left again: nodemend retry " + v.ID
	}
	return ""
}
