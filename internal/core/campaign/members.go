package campaign

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/nodemend/nodemend/internal/cluster"
)

// Stage is how far one node has got.
type Stage string

// The stages.
const (
	Done Stage = "done"
	// Unneeded has passed the playbook's triage, and was left in service.
	Unneeded Stage = "unneeded"
	Failed   Stage = "failed"
	Skipped  Stage = "skipped"
	Working  Stage = "working"
	Waiting  Stage = "waiting"
)

var stages = []Stage{Done, Unneeded, Failed, Skipped, Working, Waiting}

// Place is a stage with its cause. Why names no node, so that many can share a place.
type Place struct {
	Stage Stage  `json:"stage"`
	Why   string `json:"why,omitempty"`
}

// Group is the nodes that are at one place.
type Group struct {
	Place
	Count int `json:"count"`
	// Nodes is a hostlist.
	Nodes string `json:"nodes"`
}

// Members is a campaign's nodes. It is stored as its groups.
type Members struct {
	names  []string // sorted
	places map[string]Place
	counts map[Stage]int
	// groups is nil after a change.
	groups []Group
}

// NewMembers returns the nodes, all waiting.
func NewMembers(names []string) *Members {
	m := &Members{names: slices.Compact(slices.SortedFunc(slices.Values(names), cluster.CompareNames)), places: map[string]Place{}}
	for _, name := range m.names {
		m.places[name] = Place{Stage: Waiting}
	}
	m.counts = map[Stage]int{Waiting: len(m.names)}
	return m
}

// Add takes in one more node, as waiting, unless it is a member already.
func (m *Members) Add(name string) {
	if i, found := slices.BinarySearchFunc(m.names, name, cluster.CompareNames); !found {
		m.names = slices.Insert(slices.Clone(m.names), i, name) // steps may be reading the old list
		m.places[name], m.groups = Place{Stage: Waiting}, nil
		m.counts[Waiting]++
	}
}

// Len counts the members.
func (m *Members) Len() int { return len(m.names) }

// Names lists them all. The caller must not change the list.
func (m *Members) Names() []string { return m.names }

// Size is the most bytes that their names take in the store.
func (m *Members) Size() (bytes int) {
	for _, name := range m.names {
		bytes += len(name) + 1
	}
	return bytes
}

// Count counts those at the stage.
func (m *Members) Count(stage Stage) int { return m.counts[stage] }

// Of gives the node's place, or the zero value if it is no member.
func (m *Members) Of(name string) Place { return m.places[name] }

// At lists those at the stage, in order.
func (m *Members) At(stage Stage) (names []string) {
	for _, name := range m.names {
		if m.places[name].Stage == stage {
			names = append(names, name)
		}
	}
	return names
}

// Move puts a member at a place.
func (m *Members) Move(name string, to Place) {
	m.counts[m.places[name].Stage]--
	m.counts[to.Stage]++
	m.places[name], m.groups = to, nil
}

// Groups folds them by place. The caller must not change the list.
func (m *Members) Groups() []Group {
	if m.groups != nil {
		return m.groups
	}
	byPlace := map[Place][]string{}
	for _, name := range m.names {
		byPlace[m.places[name]] = append(byPlace[m.places[name]], name)
	}
	inOrder := func(a, b Place) int {
		return cmp.Or(slices.Index(stages, a.Stage)-slices.Index(stages, b.Stage), cmp.Compare(a.Why, b.Why))
	}
	for _, place := range slices.SortedFunc(maps.Keys(byPlace), inOrder) {
		m.groups = append(m.groups, Group{Place: place, Count: len(byPlace[place]), Nodes: cluster.Compress(byPlace[place])})
	}
	return m.groups
}

// MarshalJSON implements json.Marshaler.
func (m *Members) MarshalJSON() ([]byte, error) { return json.Marshal(m.Groups()) }

// UnmarshalJSON implements json.Unmarshaler.
func (m *Members) UnmarshalJSON(data []byte) error {
	var groups []Group
	if err := json.Unmarshal(data, &groups); err != nil {
		return err
	}
	places := map[string]Place{}
	for _, g := range groups {
		names, _ := cluster.ExpandReadable(g.Nodes)
		for _, name := range names {
			places[name] = g.Place
		}
	}
	*m = *NewMembers(slices.Collect(maps.Keys(places)))
	for name, place := range places {
		m.Move(name, place)
	}
	return nil
}
