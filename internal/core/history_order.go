package core

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/text"
)

// maxPastShown bounds one answer.
const maxPastShown = 500

// Reset says who started a machine's history afresh. The incidents themselves stay as they are.
type Reset struct {
	At     time.Time `json:"at"`
	By     string    `json:"by"`
	Reason string    `json:"reason,omitempty"`
}

// HistoryQuery asks for the history of a node, a physical host or a GPU. A Reply answers it.
type HistoryQuery struct{ Name string }

// History is what is known against a node, a host or a GPU. For a node, that takes in the hardware
// that has its name now, under whatever name it failed.
type History struct {
	Name string `json:"name"`
	// Host is the node's physical host, if the name is a node's and that is known.
	Host string `json:"host,omitempty"`
	// Faults are newest first. More counts those that were left out.
	Faults []PastEntry `json:"faults"`
	More   int         `json:"more,omitempty"`
	Reset  *Reset      `json:"reset,omitempty"`
}

// PastEntry is a fault, and whether rules and the gate still see it.
type PastEntry struct {
	Past
	Counts bool `json:"counts"`
}

// historyKeys returns the keys that a name stands for, and the node if it is one's.
func (c *Core) historyKeys(name string) (keys []string, node string) {
	if node = c.fleet.index.Find(name); node == "" {
		keys = []string{nodeKey(name), hostKey("", name), hostKey(name, ""), gpuKey(name)}
	} else {
		identity := c.hardwareOf(node)
		keys = []string{nodeKey(node), hostKey(identity.PhysicalHost, node)}
		for _, gpu := range identity.GPUs {
			keys = append(keys, gpuKey(gpu.UUID))
		}
	}
	return slices.DeleteFunc(keys, func(key string) bool { return len(c.history.byKey[key]) == 0 }), node
}

func (q HistoryQuery) applyTo(c *Core) {
	keys, node := c.historyKeys(q.Name)
	if node == "" && len(keys) == 0 {
		c.out.Replies = append(c.out.Replies, Reply{})
		return
	}
	h := &History{Name: q.Name, Host: c.hardwareOf(node).PhysicalHost, Faults: []PastEntry{}}
	counted := map[*Past]bool{}
	for _, key := range keys {
		for _, p := range c.history.byKey[key] {
			counted[p] = counted[p] || c.counts(key, p)
		}
		if reset, was := c.notes.Resets[key]; was && (h.Reset == nil || reset.At.After(h.Reset.At)) {
			h.Reset = &reset
		}
	}
	if h.Reset != nil {
		h.Reset.At = c.toWall(h.Reset.At)
	}
	all := slices.SortedFunc(maps.Keys(counted), newestFirst)
	for _, p := range all[:min(len(all), maxPastShown)] {
		h.Faults = append(h.Faults, PastEntry{c.pastOnWall(*p), counted[p]})
	}
	h.More = len(all) - len(h.Faults)
	c.out.Replies = append(c.out.Replies, Reply{History: h})
}

func (c *Core) resetHistory(o Order, name string) (done bool, words string) {
	keys, node := c.historyKeys(name)
	if len(keys) == 0 {
		return node != "", "no fault is known of a node, host or GPU of that name"
	}
	if c.notes.Resets == nil {
		c.notes.Resets = map[string]Reset{}
	}
	maps.DeleteFunc(c.notes.Resets, func(_ string, r Reset) bool { return c.now.Sub(r.At) > historyLasts })
	forgotten := map[*Past]bool{}
	for _, key := range keys {
		for _, p := range c.history.byKey[key] {
			if c.counts(key, p) {
				forgotten[p] = true
			}
		}
		c.notes.Resets[key] = Reset{At: c.now, By: o.By, Reason: o.Reason}
	}
	c.trimResets()
	c.saveNotes()
	for _, inc := range c.openInOrder() {
		c.unskip(inc, o.By+" reset the history", func(s *skipped) bool { return slices.Contains(keys, hostKey(s.Host, inc.view.Node)) })
	}
	c.gate.stirred = true
	return true, fmt.Sprintf("rules and the gate no longer see its %s", text.Count(len(forgotten), "fault"))
}

// maxResetsInFull keeps the notes inside one message: older resets keep their time and lose their words.
const maxResetsInFull = 200

func (c *Core) trimResets() {
	if len(c.notes.Resets) <= maxResetsInFull {
		return
	}
	keys := slices.Sorted(maps.Keys(c.notes.Resets))
	slices.SortStableFunc(keys, func(a, b string) int { return c.notes.Resets[b].At.Compare(c.notes.Resets[a].At) })
	for _, key := range keys[maxResetsInFull:] {
		c.notes.Resets[key] = Reset{At: c.notes.Resets[key].At}
	}
}
