package maintenance

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/lib/lists"
)

const (
	// maxOpen and maxClosed are for one node.
	maxOpen, maxClosed = 8, 8
	// closedKept is how long a repeat of a closed window's event changes nothing.
	closedKept = 7 * 24 * time.Hour
)

// Calendar has each node's windows, oldest first.
type Calendar map[string][]*Window

// Nodes lists those that have any, in order.
func (c Calendar) Nodes() []string { return slices.Sorted(maps.Keys(c)) }

// Open returns the node's windows that are not closed.
func (c Calendar) Open(node string) []*Window {
	return slices.DeleteFunc(slices.Clone(c[node]), (*Window).Closed)
}

// Announced returns the node's window whose notice has the key, or nil.
func (c Calendar) Announced(node, key string) *Window {
	return lists.Find(c[node], func(w *Window) bool { return w.Notice != nil && w.Notice.Key == key })
}

// Ordered returns a window of the node that an operator ordered, and whose place one of that span takes; or nil.
// A window that has begun does not give way to a later one, which would return the node in between.
func (c Calendar) Ordered(node string, s Span, now time.Time) *Window {
	return lists.Find(c[node], func(w *Window) bool {
		return w.Notice == nil && !w.Closed() && w.Overlaps(s) && (!w.Begun || !s.Start.After(now))
	})
}

// Holding returns the window that the node is held for longest, or nil.
func (c Calendar) Holding(node string) (last *Window) {
	for _, w := range c[node] {
		if w.Begun && !w.Closed() && (last == nil || w.End.IsZero() || (!last.End.IsZero() && w.End.After(last.End))) {
			last = w
		}
	}
	return last
}

// NodeWindow is a window with its node.
type NodeWindow struct {
	Node string
	*Window
}

func (c Calendar) all(matches func(*Window) bool) (found []NodeWindow) {
	for _, node := range c.Nodes() {
		for _, w := range c[node] {
			if !w.Closed() && matches(w) {
				found = append(found, NodeWindow{node, w})
			}
		}
	}
	return found
}

// NotAllowed returns the open windows that are not allowed, and were last asked about no later than the moment.
// Those that have waited longest come first.
func (c Calendar) NotAllowed(askedBy time.Time) []NodeWindow {
	found := c.all(func(w *Window) bool { return !w.Allowed && !w.AskedAt.After(askedBy) })
	slices.SortStableFunc(found, func(a, b NodeWindow) int { return a.AskedAt.Compare(b.AskedAt) })
	return found
}

// Takes reports whether the node has a window that is allowed, and overlaps the span.
func (c Calendar) Takes(node string, s Span) bool {
	return lists.Find(c[node], func(w *Window) bool { return w.Allowed && !w.Closed() && w.Overlaps(s) }) != nil
}

// Room returns an error if the node has no room for a new window in place of the old one, which may be nil.
func (c Calendar) Room(node string, old *Window) error {
	if (old == nil || old.Closed()) && len(c.Open(node)) >= maxOpen {
		return fmt.Errorf("the node has %d maintenance windows already", maxOpen)
	}
	return nil
}

// Put adds a window in place of the old one, which may be nil.
func (c Calendar) Put(node string, old, w *Window) {
	c[node] = append(slices.DeleteFunc(c[node], func(other *Window) bool { return other == old }), w)
}

// Drop removes the node's windows that pass the filter, and reports whether there were any.
func (c Calendar) Drop(node string, filter func(*Window) bool) bool {
	before := len(c[node])
	c[node] = slices.DeleteFunc(c[node], filter)
	if len(c[node]) == 0 {
		delete(c, node)
	}
	return len(c[node]) < before
}

// Prune drops the node's closed windows that are of no more use, and reports whether there were any.
func (c Calendar) Prune(node string, now time.Time) bool {
	excess := len(c[node]) - len(c.Open(node)) - maxClosed
	return c.Drop(node, func(w *Window) bool {
		if !w.Closed() {
			return false
		}
		excess--
		forgotten := now.Sub(w.ClosedAt) > closedKept && now.Sub(w.Start) > closedKept
		return excess >= 0 || w.Notice == nil || forgotten
	})
}
