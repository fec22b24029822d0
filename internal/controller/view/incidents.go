package view

import (
	"cmp"
	"iter"
	"slices"
	"sync/atomic"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core"
)

// index holds the latest version of each incident. Its lists are in the order that they opened.
type index struct {
	all      []*entry
	byID     map[string]*entry
	byTarget map[string][]*entry
	open     map[string]*bus.Incident // by id
	// recent has all the open ones. Closed ones are taken out once they are more than half of it.
	recent []*entry
	// wholeClosed has the closed ones that are still whole, in the order that they closed.
	wholeClosed []*entry
	// cachedOverview is nil once an incident has changed. Readers set it under the read lock.
	cachedOverview atomic.Pointer[overview]
}

func newIndex() *index {
	return &index{byID: map[string]*entry{}, byTarget: map[string][]*entry{}, open: map[string]*bus.Incident{}}
}

// put stores a version, and returns the one that it replaces.
func (x *index) put(incident bus.Incident) (previous bus.Incident) {
	e, previous := x.replace(incident)
	if isClosed(&incident) {
		x.wholeClosed = append(x.wholeClosed, e)
	}
	if len(x.wholeClosed) > maxWholeClosed {
		x.wholeClosed[0].shrink()
		x.wholeClosed = x.wholeClosed[1:]
	}
	return previous
}

func (x *index) replace(incident bus.Incident) (e *entry, previous bus.Incident) {
	x.cachedOverview.Store(nil)
	e = x.byID[incident.ID]
	if e != nil {
		previous = *e.known(&bus.Incident{})
	} else {
		e = &entry{id: incident.ID}
		x.byID[e.id] = e
		x.all = append(x.all, e)
		x.recent = append(x.recent, e)
		x.byTarget[incident.Target()] = append(x.byTarget[incident.Target()], e)
	}
	e.whole = &incident
	if isClosed(e.whole) {
		delete(x.open, e.id)
	} else {
		x.open[e.id] = e.whole
	}
	if len(x.recent) > 2*len(x.open) {
		x.recent = slices.DeleteFunc(x.recent, func(e *entry) bool { return x.open[e.id] == nil })
	}
	return e, previous
}

// each gives every entry with what is known of its incident. The next step overwrites that incident, so copy it to keep it.
func each(entries iter.Seq2[int, *entry]) iter.Seq2[*entry, *bus.Incident] {
	return func(yield func(*entry, *bus.Incident) bool) {
		var scratch bus.Incident
		for _, e := range entries {
			if !yield(e, e.known(&scratch)) {
				return
			}
		}
	}
}

// oldestFirst is each for all incidents.
func (x *index) oldestFirst() iter.Seq2[*entry, *bus.Incident] { return each(slices.All(x.all)) }

func isClosed(incident *bus.Incident) bool { return incident.State == bus.Closed }

// compareIDs gives the order of opening. An id is a date and a number that only grows.
func compareIDs(a, b string) int {
	const date = len("20060102-")
	a, b = a[min(date, len(a)):], b[min(date, len(b)):]
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}

func byOpening(a, b *entry) int { return compareIDs(a.id, b.id) }

func (x *index) sort() {
	slices.SortFunc(x.all, byOpening)
	slices.SortFunc(x.recent, byOpening)
	for _, incidents := range x.byTarget {
		slices.SortFunc(incidents, byOpening)
	}
}

// LastDrain returns the latest incident that has really drained the node, or the zero one. Of one that
// closed long ago it gives only the outline.
func (v *View) LastDrain(node string) bus.Incident {
	v.mu.RLock()
	defer v.mu.RUnlock()
	for _, incident := range each(slices.Backward(v.incidents.byTarget[node])) {
		if !incident.Observed && !incident.DrainedAt.IsZero() {
			return *incident
		}
	}
	return bus.Incident{}
}

// Expired lists the incidents and recoveries that closed longer ago than retention.
func (v *View) Expired(now time.Time, retention time.Duration) (expired []core.Forgettable) {
	v.mu.RLock()
	defer v.mu.RUnlock()
	for _, incident := range v.incidents.oldestFirst() {
		if core.Expired(incident, now, retention) {
			expired = append(expired, core.Forgettable{ID: incident.ID, Node: incident.Node})
		}
	}
	for id, r := range v.recoveries {
		if r.Closed() && now.Sub(r.ClosedAt) > max(retention, core.ShortestRetention) {
			expired = append(expired, core.Forgettable{ID: id})
		}
	}
	return expired
}

// Remove drops closed incidents that the core has forgotten.
func (v *View) Remove(ids []string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	x := v.incidents
	gone := map[*entry]bool{}
	isGone := func(e *entry) bool { return gone[e] }
	for _, id := range ids {
		delete(v.recoveries, id)
		e := x.byID[id]
		if e == nil {
			continue
		}
		gone[e] = true
		delete(x.byID, id)
		target := e.known(&bus.Incident{}).Target()
		x.byTarget[target] = slices.DeleteFunc(x.byTarget[target], isGone)
		if len(x.byTarget[target]) == 0 {
			delete(x.byTarget, target)
		}
	}
	x.all = slices.DeleteFunc(x.all, isGone)
}

// ChangedSince reports whether an incident that is enforced has changed after the moment.
func (v *View) ChangedSince(moment time.Time) bool {
	v.mu.RLock()
	defer v.mu.RUnlock()
	for _, incident := range v.incidents.oldestFirst() {
		if !incident.Observed && incident.UpdatedAt.After(moment) {
			return true
		}
	}
	return false
}
