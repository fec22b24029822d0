package view

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
)

// Query picks one page of incidents. Each filter that is set must match.
type Query struct {
	// State is a state, "open" or "all".
	State string
	Node  string
	// Nodes holds names in lower case.
	Nodes map[string]bool
	// Playbook and Issue may be those of any fault.
	Rack, Playbook, Issue string
	// Text is a hostlist, a job's id or user, or a part of the id, node, rack, filesystem, issue or playbook.
	Text string
	// Since keeps those that last changed then or later.
	Since time.Time
	// Members also lists the incidents that are part of another. Asking for a node or a text does too.
	Members bool

	// LatestFirst turns round the order, which is otherwise that of opening.
	LatestFirst bool
	// The page begins after the incident After, which is the Next of the page before, and after Skip more.
	After string
	Skip  int
	Limit int
}

// Page is one page of incidents. Next is empty on the last.
type Page struct {
	Incidents []bus.Incident `json:"incidents"`
	Next      string         `json:"next,omitempty"`
	// Total counts the matches of all pages.
	Total int `json:"total,omitempty"`
}

// Incidents lists incidents.
func (v *View) Incidents(ctx context.Context, q Query) (page Page, err error) {
	page, picked := v.pick(q)
	page.Incidents, err = v.complete(ctx, picked)
	return page, err
}

// pick returns the page without its incidents, and their entries.
func (v *View) pick(q Query) (page Page, picked []entry) {
	search := v.searchFor(q.Text)
	v.mu.RLock()
	defer v.mu.RUnlock()
	candidates := v.incidents.candidates(q)
	inOrder, direction := slices.All(candidates), 1
	if q.LatestFirst {
		inOrder, direction = slices.Backward(candidates), -1
	}
	for e, incident := range each(inOrder) {
		if !q.matches(incident) || !search.findsIncident(incident) {
			continue
		}
		page.Total++
		switch {
		case q.After != "" && direction*compareIDs(incident.ID, q.After) <= 0:
		case q.Skip > 0:
			q.Skip--
		case len(picked) < q.Limit:
			picked = append(picked, *e)
		case q.Limit > 0:
			page.Next = picked[q.Limit-1].id
		}
	}
	return page, picked
}

// candidates is the shortest list that has every match.
func (x *index) candidates(q Query) []*entry {
	switch {
	case q.Node != "":
		return x.byTarget[q.Node]
	case q.State == "all" || q.State == string(bus.Closed):
		return x.all
	}
	return x.overview().open
}

// matches can go only by the fields that an outline has.
func (q *Query) matches(i *bus.Incident) bool {
	inState := q.State == "all" || q.State == string(i.State) || (q.State == "open" && !isClosed(i))
	withMembers := q.Members || q.Node != "" || q.Nodes != nil || q.Text != ""
	return inState &&
		!i.UpdatedAt.Before(q.Since) &&
		(withMembers || !isMember(i)) &&
		(q.Nodes == nil || q.Nodes[strings.ToLower(i.Node)]) &&
		(q.Rack == "" || strings.EqualFold(q.Rack, i.Rack)) &&
		(q.Playbook == "" || hasPlaybook(i, q.Playbook)) &&
		(q.Issue == "" || hasIssue(i, q.Issue))
}

func hasPlaybook(i *bus.Incident, name string) bool {
	return strings.EqualFold(name, i.Playbook) || slices.ContainsFunc(i.Faults, func(f bus.Fault) bool { return strings.EqualFold(name, f.Playbook) })
}

func hasIssue(i *bus.Incident, name string) bool {
	return strings.EqualFold(name, i.Issue) || slices.ContainsFunc(i.Faults, func(f bus.Fault) bool { return strings.EqualFold(name, f.Issue) })
}

// Shorten drops the incidents' lists and identities, which are most of their size and which no table shows.
func Shorten(incidents []bus.Incident) {
	for n := range incidents {
		i := &incidents[n]
		i.Faults = []bus.Fault{}
		i.Identity, i.EarlierCampaigns = bus.Identity{}, nil
		i.Findings, i.Jobs, i.Holds, i.HandedTo, i.Reports, i.Repairs = nil, nil, nil, nil, nil, nil
	}
}
