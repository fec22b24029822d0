package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/times"
)

// The kinds of [Offender].
const (
	KindHost = "host"
	KindGPU  = "gpu"
	KindNode = "node"
)

// Offender is a physical host, a GPU or a node's name that had faults in two or more incidents.
type Offender struct {
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Incidents int    `json:"incidents"`
	// Nodes lists the names that it went by.
	Nodes  []string  `json:"nodes"`
	Issues []string  `json:"issues"`
	Last   time.Time `json:"last"`

	lastIncident string
}

type suspect struct{ kind, name string }

type suspects map[suspect]*Offender

// blame expects all of one incident's calls before the next one's.
func (s suspects) blame(who suspect, i incident, issue string, at time.Time) {
	if who.name == "" {
		return
	}
	if s[who] == nil {
		s[who] = &Offender{Kind: who.kind, Name: who.name}
	}
	o := s[who]
	if o.lastIncident != i.ID {
		o.Incidents++
		o.lastIncident = i.ID
	}
	o.Nodes = including(o.Nodes, i.Node)
	o.Issues = including(o.Issues, issue)
	o.Last = times.Latest(o.Last, at)
}

func including(sorted []string, name string) []string {
	place, found := slices.BinarySearch(sorted, name)
	if found {
		return sorted
	}
	return slices.Insert(sorted, place, name)
}

// offenders puts the worst first, and counts the incidents whose host is not known.
func offenders(incidents []incident, p Period) (repeated []Offender, noHost int) {
	s := suspects{}
	for _, i := range incidents {
		if i.Node == "" {
			continue
		}
		hadFault, host := false, i.faultyHost()
		for _, f := range i.faults {
			if p.contains(f.heardAt) {
				hadFault = true
				s.blame(suspect{KindNode, i.Node}, i, f.issue, f.heardAt)
				s.blame(suspect{KindHost, host}, i, f.issue, f.heardAt)
			}
		}
		for _, repair := range i.Repairs {
			if p.contains(repair.At) && !i.isPlanned(repair.Issue) {
				s.blame(suspect{KindHost, repair.Host}, i, repair.Issue, repair.At)
				s.blame(suspect{KindGPU, repair.GPU}, i, repair.Issue, repair.At)
			}
		}
		if hadFault && host == "" && !slices.ContainsFunc(i.Repairs, func(r bus.Repair) bool { return r.Host != "" }) {
			noHost++
		}
	}
	repeated = []Offender{}
	for _, o := range s {
		o.lastIncident = ""
		if o.Incidents > 1 {
			repeated = append(repeated, *o)
		}
	}
	slices.SortFunc(repeated, func(a, b Offender) int {
		return cmp.Or(cmp.Compare(b.Incidents, a.Incidents), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return repeated, noHost
}

// faultyHost stands in where no repair names the host. It gives "" where Identity may be that of a
// replacement, which would take the blame for the machine before it.
func (i incident) faultyHost() string {
	switch {
	case len(i.Repairs) > 0:
		return ""
	case len(i.Reports) > 0:
		return i.Reports[0].Host
	}
	return i.Identity.PhysicalHost
}
