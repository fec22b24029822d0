package controller

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/rules"
)

const (
	maxNeedingAPerson = 100
	maxEarlier        = 10
)

// Status is the state of nodemend as a whole.
type Status struct {
	Mode string `json:"mode"`
	// Acting names the nodemend that acts, where several can share the store.
	Acting string `json:"acting,omitempty"`
	core.Summary
	PolicyStatus
	// PolicyError is why the last good policy keeps running in place of what its source holds.
	PolicyError string            `json:"policy_error,omitempty"`
	Links       []Link            `json:"links"`
	Incidents   map[bus.State]int `json:"incidents"`
	// Held counts the actions that the gate holds back, by action and limit.
	Held []Held `json:"held,omitempty"`
	// NeedsPerson lists the oldest incidents in attention or approval.
	NeedsPerson []bus.Incident `json:"needs_person,omitempty"`
	Slurm       SlurmStatus    `json:"slurm"`
}

// Held is the incidents whose next action the gate holds back for one cause.
type Held struct {
	Action string `json:"action"`
	Limit  string `json:"limit,omitempty"`
	Count  int    `json:"count"`
	// Nodes is a hostlist, and Reason that of the one that has waited longest.
	Nodes  string `json:"nodes"`
	Reason string `json:"reason"`
}

// Planned reports whether these are orders for healthy nodes, which wait their turn and need nobody.
func (h Held) Planned() bool { return rules.IsPlannedLimit(h.Limit) }

func needsPerson(incident *bus.Incident) bool {
	return incident.State == bus.Attention || incident.State == bus.Approval
}

// isMember reports whether the incident is only a part of another, which speaks for it in lists.
func isMember(incident *bus.Incident) bool {
	return incident.Parent != "" && !needsPerson(incident) && incident.State != bus.Replacing
}

// heldByGate also covers a wait that has gone on to attention for being overdue.
func heldByGate(incident *bus.Incident) bool {
	return incident.Action != "" && (incident.State == bus.Waiting || incident.Limit != "")
}

// Polled is closed once Slurm has been tried for the first time.
func (c *Controller) Polled() <-chan struct{} { return c.board.polled }

// Status returns what has been committed so far.
func (c *Controller) Status() Status {
	b := c.board
	b.mu.RLock()
	defer b.mu.RUnlock()
	s := Status{Mode: "observe", Acting: c.Name, Summary: b.summary, PolicyStatus: b.policy, PolicyError: b.policyError}
	s.Slurm = c.figures.status(time.Now())
	if c.Settings.Enforce {
		s.Mode = "enforce"
	}
	s.Links = []Link{b.slurm, {Name: "nats", Up: c.Store.Connected()}}
	leased := c.Leased()
	if !s.Links[1].Up {
		s.Links[1].Error = "no server is connected"
	} else if !leased {
		s.Links[1] = Link{Name: "nats", Error: "the lease cannot be renewed, so nothing is started"}
	}
	if !leased {
		s.Acting = ""
		s.Links[1].Error += "; another nodemend may be acting, and know more than is shown here"
	}
	if c.Links != nil {
		s.Links = append(s.Links, c.Links()...)
	}
	o := b.overview()
	s.Incidents, s.NeedsPerson, s.Held = maps.Clone(o.states), slices.Clone(o.needsPerson), slices.Clone(o.held)
	for _, link := range o.away {
		s.Links = withLink(s.Links, link)
	}
	return s
}

// Account is the whole story of one incident.
type Account struct {
	bus.Incident
	Timeline []bus.Entry `json:"timeline"`
	// Earlier lists the node's incidents before this one, latest first.
	Earlier []bus.Incident `json:"earlier,omitempty"`
}

// ErrNoIncident is returned by Explain for a node that has never had one.
var ErrNoIncident = errors.New("nodemend has no incident for it")

// Explain returns an incident by its id, or a node's latest.
func (c *Controller) Explain(ctx context.Context, name string) (Account, error) {
	account, found := c.board.account(name)
	if !found {
		return account, ErrNoIncident
	}
	versions, err := c.Store.History(ctx, account.ID)
	if err != nil {
		return account, fmt.Errorf("the timeline cannot be read: %w", err)
	}
	for _, data := range versions {
		var change bus.Change
		if err := json.Unmarshal(data, &change); err != nil {
			return account, fmt.Errorf("a stored change of %s cannot be read: %w", account.ID, err)
		}
		account.Incident, account.Timeline = change.Incident, append(account.Timeline, change.Entries...)
	}
	return account, nil
}

func (b *board) account(name string) (Account, bool) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	wanted := b.byID[name]
	if wanted == nil {
		incidents := b.byTarget[name]
		for node := range b.byTarget {
			if incidents == nil && strings.EqualFold(node, cluster.ShortName(name)) {
				incidents = b.byTarget[node]
			}
		}
		if incidents == nil {
			return Account{}, false
		}
		wanted = incidents[len(incidents)-1]
	}
	account := Account{Incident: *wanted}
	for _, other := range slices.Backward(b.byTarget[wanted.Target()]) {
		if byOpening(other, wanted) < 0 && len(account.Earlier) < maxEarlier {
			account.Earlier = append(account.Earlier, *other)
		}
	}
	return account, true
}
