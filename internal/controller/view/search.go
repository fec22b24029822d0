package view

import (
	"slices"
	"strings"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
)

// search is what somebody has typed into a search box. Case does not matter.
type search struct {
	text string
	// nodes is set for a hostlist or a node's whole name, and isRack for a rack's. Nothing else matches then,
	// or r2 would also find r20.
	nodes  map[string]bool
	isRack bool
}

func (v *View) searchFor(typed string) search {
	s := search{text: strings.ToLower(strings.TrimSpace(typed))}
	if s.text == "" {
		return s
	}
	var isNode bool
	v.fleet.mu.RLock()
	for _, place := range v.fleet.places {
		isNode = isNode || strings.EqualFold(place.Name, s.text)
		s.isRack = s.isRack || strings.EqualFold(place.Rack, s.text)
	}
	v.fleet.mu.RUnlock()
	if names, err := cluster.Expand(s.text); err == nil && (isNode || strings.ContainsAny(s.text, "[,")) {
		s.nodes = map[string]bool{}
		for _, name := range names {
			s.nodes[name] = true
		}
	}
	return s
}

func (s search) within(fields ...string) bool {
	return slices.ContainsFunc(fields, func(field string) bool { return strings.Contains(strings.ToLower(field), s.text) })
}

// isJob takes an array's or a heterogeneous job's id for each of its parts.
func (s search) isJob(job bus.Job) bool {
	rest, found := strings.CutPrefix(job.ID, s.text)
	return strings.EqualFold(job.User, s.text) || (found && (rest == "" || rest[0] == '_' || rest[0] == '+'))
}

func (s search) findsIncident(i *bus.Incident) bool {
	if s.nodes != nil || s.isRack {
		return s.nodes[strings.ToLower(i.Node)] || (s.isRack && strings.EqualFold(i.Rack, s.text))
	}
	return s.text == "" || s.within(i.ID, i.Node, i.Rack, i.Filesystem, i.Issue, i.Playbook) || slices.ContainsFunc(jobsMetBy(i), s.isJob)
}

// JobPage is one page of the recoveries of jobs, latest first.
type JobPage struct {
	Recoveries []bus.Recovery `json:"recoveries"`
	Total      int            `json:"total"`
}

// FindRecoveries looks for a job's id, its user, or its faulty node and that node's issue.
func (v *View) FindRecoveries(typed string, skip, limit int) JobPage {
	s := v.searchFor(typed)
	found := slices.DeleteFunc(v.Recoveries(), func(r bus.Recovery) bool {
		if s.nodes != nil {
			return !s.nodes[strings.ToLower(r.Node)]
		}
		return !s.within(r.Node, r.Issue, r.Incident) && !s.isJob(bus.Job{ID: r.Job, User: r.User})
	})
	slices.Reverse(found)
	rest := found[min(skip, len(found)):]
	shown := rest[:min(limit, len(rest))]
	return JobPage{Recoveries: append([]bus.Recovery{}, shown...), Total: len(found)}
}
