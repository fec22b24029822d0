package core

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/lists"
	"github.com/nodemend/nodemend/internal/lib/times"
)

// A fault ends only by evidence or by a person. This file keeps the faults whose alerts still fire after
// their incident has closed, so that they stay on show.

const (
	// resolvesWithin is how long after a node's return its alert may take to resolve.
	resolvesWithin = 30 * time.Minute
	// firingFor is how long an alert counts as firing after its sender last sent it.
	firingFor = 7 * 24 * time.Hour
	// storeRepeatEvery spares the store a write for each repeat of such an alert.
	storeRepeatEvery = 24 * time.Hour
)

type firingFault struct {
	Issue    string    `json:"issue"`
	Incident string    `json:"incident"`
	Outcome  string    `json:"outcome"`
	ClosedAt time.Time `json:"closed_at"`
	HeardAt  time.Time `json:"heard_at"`
	// Keys are those of the alerts that fire.
	Keys []string `json:"keys"`
	// Starts has when each began, so that the late end of an earlier episode ends nothing.
	Starts map[string]time.Time `json:"starts,omitempty"`
	// Tell is set unless a person has the node, or a check that can see the fault found nothing.
	Tell bool `json:"tell,omitempty"`
	// Fault and Case are kept after a person's take-over, for an adoption to inherit.
	Fault *fault    `json:"fault,omitempty"`
	Case  *leftCase `json:"case,omitempty"`
}

// StillFiring is the nodes whose alerts of one issue fire though their incidents have closed in one way.
type StillFiring struct {
	Nodes   string `json:"nodes"`
	Issue   string `json:"issue"`
	Outcome string `json:"outcome"`
	// Tell is set if a person should be paged.
	Tell bool `json:"tell,omitempty"`
}

func (s StillFiring) String() string {
	since := "after nodemend's checks found nothing"
	switch s.Outcome {
	case outcomeTakenOver:
		since = "after a person took the node from nodemend"
	case outcomeMended:
		since = "after a remedy and the return to service"
	case outcomeCancelled:
		since = "after the order that it waited behind was cancelled"
	}
	return fmt.Sprintf("%s still fires on %s, %s", s.Issue, s.Nodes, since)
}

// noteFiring follows a change of the node's Firing.
func (all *memories) noteFiring(node string) {
	all.firing[node] = all.of(node)
	if len(all.firing[node].Firing) == 0 {
		delete(all.firing, node)
	}
	all.listedUntil = time.Time{}
}

func (c *Core) saveFiring(node string) {
	c.memories.noteFiring(node)
	c.saveNode(node)
}

// firingOn lists the node's faults that still fire after their incidents have closed.
func (c *Core) firingOn(node string) []*firingFault {
	if m := c.memories.firing[node]; m != nil {
		return m.Firing
	}
	return nil
}

// keepFiring follows the end of a node's incident, and keeps the faults whose alerts have not ended.
func (c *Core) keepFiring(inc *incident) {
	outcome, left := inc.ending.Outcome, inc.ending.Case
	inc.ending.Case = nil
	if u := inc.orders.Undrain; outcome == outcomeReturned && u.forced() {
		outcome, left = outcomeTakenOver, u.Case // it is a person's resume, made through nodemend
	}
	if !inc.isNode() || inc.observed {
		return
	}
	for _, f := range inc.faults {
		kept := inc.firingAfter(f, outcome)
		if kept == nil {
			continue
		}
		kept.ClosedAt, kept.HeardAt = c.clock.Now, c.clock.Now
		if outcome == outcomeTakenOver {
			kept.keepForAdoption(f, left)
		}
		c.dropFiring(inc.view.Node, func(old *firingFault) bool { return old.Issue == f.Issue })
		m := c.memories.of(inc.view.Node)
		m.Firing = lists.Last(append(m.Firing, kept), maxFaults)
		c.saveFiring(inc.view.Node)
	}
}

// firingAfter returns nil unless the fault must stay on show after that outcome.
func (inc *incident) firingAfter(f *fault, outcome string) *firingFault {
	kept := &firingFault{Issue: f.Issue, Incident: inc.view.ID, Outcome: outcome}
	var unanswered bool
	switch outcome {
	case outcomeTakenOver:
		unanswered = !f.Cleared
	case outcomeCancelled:
		if inc.lead().Order == nil || f.Led {
			return nil // the person knew of it
		}
		unanswered, kept.Tell = !f.Cleared, true
	case outcomeMended, outcomeTransient:
	default:
		return nil
	}
	for _, a := range f.Alerts {
		if f.stillFires(a, unanswered) {
			kept.add(a.Key, a.began())
			kept.Tell = kept.Tell || tellsAfter(a, outcome)
		}
	}
	if len(kept.Keys) == 0 {
		return nil
	}
	return kept
}

func (kept *firingFault) add(key string, start time.Time) {
	if kept.Starts == nil {
		kept.Starts = map[string]time.Time{}
	}
	kept.Keys = append(kept.Keys, key)
	kept.Starts[key] = start
}

func (f *fault) stillFires(a alert, unanswered bool) bool {
	// An event that only says that something happened has no end to wait for.
	ends := fromOutside(a.Source) && (a.Source == sourceAlertmanager || !f.Latch)
	return !a.Resolved && a.Source != sourceSlurm && f.Rule != "" && f.Drain.RaisedBy == nil && (ends || unanswered)
}

// tellsAfter reports whether a person must hear of the alert if it goes on firing after that outcome.
func tellsAfter(a alert, outcome string) bool {
	return outcome == outcomeMended || (outcome != outcomeTakenOver && a.NeedsProof && len(a.SeenBy) == 0)
}

// dropFiring forgets the node's faults that pass the filter, and reports whether there were any.
func (c *Core) dropFiring(node string, filter func(*firingFault) bool) bool {
	before := c.firingOn(node)
	after := slices.DeleteFunc(slices.Clone(before), filter)
	if len(after) == len(before) {
		return false
	}
	c.memories.of(node).Firing = after
	c.saveFiring(node)
	return true
}

// heardAgain follows a repeat of an alert that an earlier incident dealt with. The issue may be empty if the key is known.
func (c *Core) heardAgain(a arrival, issue string) {
	for _, f := range c.firingOn(a.Node) {
		switch known := slices.Contains(f.Keys, a.key); {
		case !known && f.Issue == issue && len(f.Keys) < maxAlertsPerFault:
			f.add(a.key, times.Earliest(a.At, c.clock.OnSendersClock(c.clock.Now)))
			f.HeardAt = c.clock.Now
			c.saveFiring(a.Node)
		case known && c.clock.Since(f.HeardAt) > storeRepeatEvery:
			f.HeardAt = c.clock.Now
			c.saveFiring(a.Node)
		}
	}
}

// endFiring takes the end of an alert that may be on the node's list.
func (c *Core) endFiring(node, key string, end time.Time) {
	if !slices.ContainsFunc(c.firingOn(node), func(f *firingFault) bool { return endsEarlierEpisode(end, f.Starts[key]) }) {
		c.stopsFiring(node, key)
	}
}

// stopsFiring takes an alert off the node's list: it has ended, or an open incident has it again.
func (c *Core) stopsFiring(node, key string) {
	for _, f := range c.firingOn(node) {
		if slices.Contains(f.Keys, key) {
			f.Keys = lists.Without(f.Keys, key)
			delete(f.Starts, key)
			c.saveFiring(node)
		}
	}
	c.dropFiring(node, func(f *firingFault) bool { return len(f.Keys) == 0 })
}

// stillFiring is kept between changes, since a summary is made after every turn.
func (c *Core) stillFiring() []StillFiring {
	all := &c.memories
	if !c.clock.Passed(all.listedUntil) {
		return all.listed
	}
	nodes := map[StillFiring][]string{}
	for name, m := range all.firing {
		for _, f := range m.Firing {
			due := f.Outcome == outcomeTakenOver || f.Outcome == outcomeCancelled || c.clock.Since(f.ClosedAt) >= resolvesWithin
			if due && c.clock.Since(f.HeardAt) < firingFor && c.nodes.IsUp(name) {
				kind := StillFiring{Issue: f.Issue, Outcome: f.Outcome, Tell: f.Tell}
				nodes[kind] = append(nodes[kind], name)
			}
		}
	}
	all.listed = nil
	for _, kind := range slices.SortedFunc(maps.Keys(nodes), func(a, b StillFiring) int {
		return cmp.Or(falseFirst(b.Tell, a.Tell), cmp.Compare(a.Issue, b.Issue), cmp.Compare(a.Outcome, b.Outcome))
	}) {
		kind.Nodes = cluster.Compress(slices.Sorted(slices.Values(nodes[kind])))
		all.listed = append(all.listed, kind)
	}
	if c.Ready() {
		all.listedUntil = c.clock.Now.Add(time.Minute)
	}
	return all.listed
}
