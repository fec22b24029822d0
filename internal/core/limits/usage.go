// Package limits counts what the limits are compared with, makes the gate's input from that, and queues
// the actions that wait for room. The gate itself, in Rego, decides.
package limits

import (
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/lib/times"
	"github.com/nodemend/nodemend/rules"
)

// Usage holds the counts of one mode. Actions that were only observed have a Usage of their own.
type Usage struct {
	// tallies is for the whole cluster (""), and for each partition and rack.
	tallies map[string]tally
	// uses holds sorted times, for the whole cluster (key "") and for each incident's key.
	uses map[useKey][]times.Instant
	// base is set in a scratch copy. It has the uses of the keys that the copy has not changed.
	base *Usage
}

// Use is one action, as the limits count it. Incidents store their uses, so limits outlive a restart.
type Use struct {
	Action string    `json:"action"`
	At     time.Time `json:"at"`
	// Free is set for the drain of a node that was out already.
	Free bool `json:"free,omitempty"`
	// Planned is set for an order's action on a healthy node, which no fault's limit counts.
	Planned bool `json:"planned,omitempty"`
}

type useKey struct {
	action, key string
	planned     bool
}

// NewUsage returns counts of nothing.
func NewUsage() *Usage {
	return &Usage{tallies: map[string]tally{}, uses: map[useKey][]times.Instant{}}
}

// Scratch returns a copy, for working out what an order will do.
func (u *Usage) Scratch() *Usage {
	return &Usage{tallies: maps.Clone(u.tallies), uses: map[useKey][]times.Instant{}, base: u}
}

func (use Use) keys(incidentKey string) []useKey {
	own := useKey{use.Action, incidentKey, use.Planned}
	if use.Free {
		return []useKey{own}
	}
	return []useKey{own, {use.Action, "", use.Planned}}
}

// moments returns a list that the caller may change without touching the base.
func (u *Usage) moments(key useKey) []times.Instant {
	if moments, own := u.uses[key]; own || u.base == nil {
		return moments
	}
	return slices.Clone(u.base.uses[key])
}

// Add counts a use of the incident with that key.
func (u *Usage) Add(incidentKey string, use Use) {
	for _, key := range use.keys(incidentKey) {
		moments := after(u.moments(key), use.At.Add(-rules.LongestWindow))
		i := len(moments) - len(after(moments, use.At)) // behind its equals, of which a storm makes thousands
		u.uses[key] = slices.Insert(moments, i, times.InstantOf(use.At))
	}
}

// Remove takes an Add back.
func (u *Usage) Remove(incidentKey string, use Use) {
	for _, key := range use.keys(incidentKey) {
		if i, found := slices.BinarySearch(u.uses[key], times.InstantOf(use.At)); found {
			u.uses[key] = slices.Delete(u.uses[key], i, i+1)
		}
	}
}

// after returns the sorted times that are later than t.
func after(moments []times.Instant, t time.Time) []times.Instant {
	i, _ := slices.BinarySearch(moments, times.InstantOf(t)+1)
	return moments[i:]
}

// unplanned lists the times since from of the whole cluster's actions for faults.
func (u *Usage) unplanned(actions []string, from time.Time) (moments []times.Instant) {
	for _, action := range actions {
		moments = append(moments, after(u.moments(useKey{action: action}), from)...)
	}
	return moments
}

// count counts the actions since from under an incident's key, or for the whole cluster under "".
func (u *Usage) count(actions []string, key string, withPlanned bool, from time.Time) rules.Usage {
	var used int
	var oldest time.Time
	add := func(key useKey) {
		if moments := after(u.moments(key), from); len(moments) > 0 {
			used += len(moments)
			oldest = times.Earliest(oldest, moments[0].Time())
		}
	}
	for _, action := range actions {
		add(useKey{action, key, false})
		if withPlanned {
			add(useKey{action, key, true})
		}
	}
	if used == 0 {
		return rules.Usage{}
	}
	return rules.Usage{Used: used, FreesIn: int((oldest.Sub(from) + time.Second - 1) / time.Second)}
}
