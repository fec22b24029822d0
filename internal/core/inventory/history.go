package inventory

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core/clock"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/step/hardware"
	"github.com/nodemend/nodemend/rules"
)

const (
	// HistoryLasts is how far back rules and the gate see, and maxPastFaults how many of each kind.
	HistoryLasts  = 365 * 24 * time.Hour
	maxPastFaults = 20
	// maxPastShown bounds one Record.
	maxPastShown = 500
)

// Past is one machine's fault in one incident.
type Past struct {
	bus.Repair
	Incident string `json:"incident"`
	Node     string `json:"node"`
	// Reports are those that the incident made on this host.
	Reports  []bus.Report `json:"reports,omitempty"`
	Observed bool         `json:"observed,omitempty"`
}

func (p *Past) reported() bool {
	return slices.ContainsFunc(p.Reports, func(r bus.Report) bool { return !r.Void })
}

// History indexes the incidents' repairs. It stores nothing of its own, so it cannot disagree with them.
type History struct {
	clock   *clock.Clock
	enforce bool
	resets  *Resets
	// The lists of byKey are oldest first.
	byKey, byIncident map[string][]*Past
}

func nodeKey(node string) string { return "node " + node }
func deviceKey(id string) string { return hardware.DeviceKey + id }

// HostKey names a host in the history. It falls back on the node's name, which on bare metal does stay with one machine.
func HostKey(host, node string) string { return "host " + cmp.Or(host, "of "+node) }

func (p *Past) keys() []string {
	keys := []string{nodeKey(p.Node), HostKey(p.Host, p.Node)}
	if device := hardware.DeviceOf(p.Repair); device != "" {
		keys = append(keys, deviceKey(device))
	}
	return keys
}

// Update replaces what is known of an incident with its latest version, whose times are steady.
func (h *History) Update(incident bus.Incident) {
	h.Forget(incident.ID)
	for _, repair := range incident.Repairs {
		p := &Past{Repair: repair, Incident: incident.ID, Node: incident.Node, Observed: incident.Observed}
		for _, report := range incident.Reports {
			if report.Host == repair.Host {
				p.Reports = append(p.Reports, report)
			}
		}
		h.byIncident[incident.ID] = append(h.byIncident[incident.ID], p)
		for _, key := range p.keys() {
			at, _ := slices.BinarySearchFunc(h.byKey[key], p, compareOldestFirst)
			h.byKey[key] = slices.Insert(h.byKey[key], at, p)
		}
	}
}

// Forget drops an incident.
func (h *History) Forget(id string) {
	for _, old := range h.byIncident[id] {
		for _, key := range old.keys() {
			from, _ := slices.BinarySearchFunc(h.byKey[key], old, compareOldestFirst)
			at := from + slices.Index(h.byKey[key][from:], old)
			h.byKey[key] = slices.Delete(h.byKey[key], at, at+1)
		}
	}
	delete(h.byIncident, id)
}

// counts reports whether the entry still counts under the key. What was only observed never counts
// towards a real action.
func (h *History) counts(key string, p *Past) bool {
	return h.isRecent(key, p) && (!p.Observed || !h.enforce)
}

func (h *History) isRecent(key string, p *Past) bool {
	return p.At.After((*h.resets)[key].At) && h.clock.Since(p.At) < HistoryLasts
}

func compareNewestFirst(a, b *Past) int {
	return cmp.Or(b.At.Compare(a.At), cmp.Compare(b.Incident, a.Incident))
}

func compareOldestFirst(a, b *Past) int { return compareNewestFirst(b, a) }

// Precedents is the history of a node as rules and the gate see it. It leaves out the incident with
// the id open, since a fault is not its own precedent.
func (v *Inventory) Precedents(node string, labels map[string]string, open string, steps step.Catalog) rules.History {
	h := &v.History
	if len(h.byIncident) == 0 || node == "" {
		return rules.History{}
	}
	list := func(key string) (faults []rules.PastFault) {
		for _, p := range slices.Backward(h.byKey[key]) {
			if len(faults) == maxPastFaults || !h.isRecent(key, p) {
				break
			}
			if h.counts(key, p) && p.Incident != open {
				faults = append(faults, rules.PastFault{
					Days: h.clock.Since(p.At).Hours() / 24, Issue: p.Issue, Node: p.Node,
					Remedies: steps.WithReboot(p.Remedies), Reported: p.reported(),
				})
			}
		}
		return faults
	}
	identity := v.Machine(node).Identity
	precedents := rules.History{Host: list(HostKey(identity.PhysicalHost, node)), Node: list(nodeKey(node))}
	if slices.ContainsFunc(hardware.Devices(identity), func(id string) bool { return len(h.byKey[deviceKey(id)]) > 0 }) {
		precedents.Device = list(deviceKey(hardware.FaultyDevice(identity, labels)))
	}
	return precedents
}

// EndedReports names the reports on the incident's host whose cases are over.
func (h *History) EndedReports(incident bus.Incident) (names []string) {
	reports := slices.Clone(incident.Reports)
	for _, p := range h.byKey[HostKey(incident.Identity.PhysicalHost, incident.Node)] {
		reports = append(reports, p.Reports...)
	}
	for _, r := range reports {
		if !r.EndedAt.IsZero() && !slices.Contains(names, r.Name) {
			names = append(names, r.Name)
		}
	}
	return names
}

// Record is what is known against a node, a host or a device. For a node, that takes in the hardware
// that has its name now, under whatever name it failed.
type Record struct {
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

// HistoryKeys returns the keys with a history that a name stands for, and the node if the name is one's.
func (v *Inventory) HistoryKeys(name string) (keys []string, node string) {
	node = v.Index.Find(name)
	if node == "" {
		keys = []string{nodeKey(name), HostKey("", name), HostKey(name, ""), deviceKey(name)}
	} else {
		identity := v.Machine(node).Identity
		keys = []string{nodeKey(node), HostKey(identity.PhysicalHost, node)}
		for _, id := range hardware.Devices(identity) {
			keys = append(keys, deviceKey(id))
		}
	}
	return slices.DeleteFunc(keys, func(key string) bool { return len(v.History.byKey[key]) == 0 }), node
}

// RecordOf returns nil if nothing has the name. Its times are on the wall clock.
func (v *Inventory) RecordOf(name string) *Record {
	keys, node := v.HistoryKeys(name)
	if node == "" && len(keys) == 0 {
		return nil
	}
	h := &v.History
	r := &Record{Name: cmp.Or(node, name), Host: v.Machine(node).Identity.PhysicalHost, Faults: []PastEntry{}}
	counted := map[*Past]bool{}
	for _, key := range keys {
		for _, p := range h.byKey[key] {
			counted[p] = counted[p] || h.counts(key, p)
		}
		if reset, was := (*h.resets)[key]; was && (r.Reset == nil || reset.At.After(r.Reset.At)) {
			r.Reset = &reset
		}
	}
	if r.Reset != nil {
		r.Reset.At = v.clock.ToWall(r.Reset.At)
	}
	all := slices.SortedFunc(maps.Keys(counted), compareNewestFirst)
	for _, p := range all[:min(len(all), maxPastShown)] {
		r.Faults = append(r.Faults, PastEntry{h.onWallClock(*p), counted[p]})
	}
	r.More = len(all) - len(r.Faults)
	return r
}

func (h *History) onWallClock(p Past) Past {
	shifted := h.clock.From(p.At).IncidentToWall(bus.Incident{Repairs: []bus.Repair{p.Repair}, Reports: p.Reports})
	p.Repair, p.Reports = shifted.Repairs[0], shifted.Reports
	return p
}
