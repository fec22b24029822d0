package view

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/core/inventory"
	"github.com/nodemend/nodemend/internal/core/maintenance"
	"github.com/nodemend/nodemend/internal/probe/baseline"
)

// Fleet is every node's rack and state.
type Fleet struct {
	// Layout changes when Racks does. Racks is left out for a reader who has this layout already.
	Layout string `json:"layout"`
	Racks  []Rack `json:"racks,omitempty"`
	// States has one character for each node, in the order of Racks.
	States string `json:"states"`
}

// Rack lists nodes in Slurm's order. The one with no name has those whose rack is not known.
type Rack struct {
	Name  string   `json:"name"`
	Nodes []string `json:"nodes"`
}

// The characters of Fleet.States that are no incident's state.
const (
	markInService = '.'
	markOff       = '_'
	markOut       = 'x'
	markObserved  = 'o'
	// markUndrained is for a node whose incident waits, and that still takes jobs.
	markUndrained = 'q'
)

var stateMarks = map[bus.State]byte{bus.Attention: '!', bus.Approval: '?', bus.Replacing: 'r', bus.Waiting: 'h', bus.Working: 'w'}

// fleet holds the nodes for readers.
type fleet struct {
	mu       sync.RWMutex
	polledAt time.Time
	places   []inventory.Place
	index    map[string]int
}

// follow reads the whole fleet only after a poll, and otherwise the nodes whose incidents changed.
func (f *fleet) follow(c *core.Core, changed []core.Record) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !c.PolledAt().Equal(f.polledAt) {
		f.polledAt = c.PolledAt()
		f.places, f.index = c.Places()
		return
	}
	for _, record := range changed {
		if i, known := f.index[record.Node]; known {
			f.places[i] = c.Place(record.Node)
		}
	}
}

// Fleet returns every node's state. It leaves out the racks if knownLayout is the current Layout.
func (v *View) Fleet(knownLayout string) Fleet {
	marks := v.marks()
	f := &v.fleet
	f.mu.RLock()
	defer f.mu.RUnlock()
	var racks []Rack
	var states [][]byte
	order := map[string]int{}
	for _, place := range f.places {
		i, seen := order[place.Rack]
		if !seen {
			i = len(racks)
			order[place.Rack] = i
			racks = append(racks, Rack{Name: place.Rack})
			states = append(states, nil)
		}
		racks[i].Nodes = append(racks[i].Nodes, place.Name)
		states[i] = append(states[i], markOf(place, marks))
	}
	layout := fnv.New64a()
	for _, rack := range racks {
		fmt.Fprintf(layout, "%q%s", rack.Name, rack.Nodes)
	}
	all := Fleet{Layout: strconv.FormatUint(layout.Sum64(), 16), States: string(slices.Concat(states...))}
	if all.Layout != knownLayout {
		all.Racks = racks
	}
	return all
}

func markOf(place inventory.Place, ofIncidents map[string]byte) byte {
	switch mark, hasIncident := ofIncidents[place.Name]; {
	case mark == stateMarks[bus.Waiting] && place.Available:
		return markUndrained
	case hasIncident:
		return mark
	case place.Off:
		return markOff
	case !place.Available:
		return markOut
	}
	return markInService
}

// marks is by node, for those with an open incident.
func (v *View) marks() map[string]byte {
	v.mu.RLock()
	defer v.mu.RUnlock()
	marks := make(map[string]byte, len(v.incidents.open))
	for _, incident := range v.incidents.open {
		speaker := incident
		if parent := v.incidents.open[incident.Parent]; parent != nil && isMember(incident) {
			speaker = parent
		}
		marks[incident.Node] = stateMarks[speaker.State]
		if speaker.Observed && !needsPerson(speaker) {
			marks[incident.Node] = markObserved
		}
	}
	return marks
}

// Node is one node as it stands, with its latest incidents first.
type Node struct {
	// Place is nil for a node that Slurm no longer has.
	Place *inventory.Place `json:"place,omitempty"`
	// Maintenance is what is planned for it, or under way.
	Maintenance []maintenance.Entry `json:"maintenance,omitempty"`
	Page
}

// ErrNoNode answers a name that neither Slurm nor any incident has.
var ErrNoNode = errors.New("it is no node of Slurm's, and has had no incident")

// Node takes the name as Slurm spells it, and lists up to limit incidents.
func (v *View) Node(ctx context.Context, name string, limit int) (Node, error) {
	page, err := v.Incidents(ctx, Query{State: "all", Node: name, LatestFirst: true, Limit: limit})
	if err != nil {
		return Node{}, err
	}
	node := Node{Page: page}
	Shorten(node.Incidents)
	node.Maintenance = v.maintenanceOf(name)
	f := &v.fleet
	f.mu.RLock()
	defer f.mu.RUnlock()
	if i, known := f.index[name]; known {
		node.Place = new(f.places[i])
	} else if node.Total == 0 {
		return node, ErrNoNode
	}
	return node, nil
}

// Knows reports whether the last poll of Slurm showed the node.
func (v *View) Knows(node string) bool {
	f := &v.fleet
	f.mu.RLock()
	defer f.mu.RUnlock()
	_, known := f.index[node]
	return known
}

// Baselines is what has been learned of the fleet.
func (v *View) Baselines() *baseline.Fleet { return v.options.Baselines }

// Kinds sorts Slurm's nodes by kind of machine, and compares each kind with the live policy's SKUs.
func (v *View) Kinds() baseline.Report {
	f := &v.fleet
	f.mu.RLock()
	names := make([]string, len(f.places))
	for i, place := range f.places {
		names[i] = place.Name
	}
	f.mu.RUnlock()
	return v.Baselines().Report(v.LivePolicy().Checks(), names)
}
