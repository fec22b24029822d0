package baseline

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

// Report is the fleet by kind of machine.
type Report struct {
	Kinds []Kind `json:"kinds"`
	// Unread lists the nodes for which nothing healthy stands yet.
	Unread []string `json:"unread,omitempty"`
}

// Kind is the nodes that should look alike.
type Kind struct {
	Name   string      `json:"name"`
	Layout step.Layout `json:"layout"`
	Nodes  []string    `json:"nodes"`
	// Differ has the nodes that lacked something when they were last read.
	Differ []Difference `json:"differ,omitempty"`
	// Misfits has the written SKUs that these nodes and their healthy peers miss.
	Misfits []Difference `json:"misfits,omitempty"`
	// Unsure says why the layout may be that of broken nodes. Such a kind is not written.
	Unsure string `json:"unsure,omitempty"`
	// Speeds has the load tests that enough of the nodes have passed, the smallest group first.
	Speeds []Offer    `json:"speeds,omitempty"`
	Slow   []SlowTest `json:"slow,omitempty"`
}

// Difference is what some nodes have in place of what they should.
type Difference struct {
	Nodes []string `json:"nodes"`
	SKU   string   `json:"sku,omitempty"`
	Has   string   `json:"has"`
}

// Report sorts the nodes into kinds, the largest first.
func (f *Fleet) Report(written *step.Checks, nodes []string) Report {
	f.mu.Lock()
	defer f.mu.Unlock()
	report := Report{Kinds: []Kind{}}
	kindOf := map[*learned]int{}
	for _, node := range nodes {
		l := f.learnedOf(node)
		if l == nil {
			report.Unread = append(report.Unread, node)
			continue
		}
		if _, placed := kindOf[l]; !placed {
			kindOf[l] = report.place(l)
		}
		k := &report.Kinds[kindOf[l]]
		k.Nodes = append(k.Nodes, node)
		if latest := f.records[node].latest(); latest != l.Layout || l.better != nil {
			k.Differ = withNode(k.Differ, node, "", gaps(latest, cmp.Or(l.better, l.Layout)))
		}
		if sku := written.SKUOf(node, l.VMSize); sku != nil {
			k.Misfits = withNode(k.Misfits, node, sku.Name, misses(sku, l))
		}
	}
	slices.SortStableFunc(report.Kinds, func(a, b Kind) int { return len(b.Nodes) - len(a.Nodes) })
	taken := map[string]int{}
	for i, k := range report.Kinds {
		f.addSpeeds(&report.Kinds[i])
		taken[k.Name]++
		if taken[k.Name] > 1 {
			report.Kinds[i].Name = fmt.Sprintf("%s-%d", k.Name, taken[k.Name])
		}
	}
	return report
}

// place gives the index of a baseline's kind, which it adds if need be.
func (r *Report) place(l *learned) int {
	unsure := ""
	if len(l.unsure) > 0 {
		unsure = fmt.Sprintf("it has %s, which may be a fault, since %s", describe(l.unsure), l.why)
	}
	i := slices.IndexFunc(r.Kinds, func(k Kind) bool {
		return k.Layout.Model == l.Model && (k.Unsure == "") == (unsure == "") && same(&k.Layout, l.Layout)
	})
	if i < 0 {
		i = len(r.Kinds)
		r.Kinds = append(r.Kinds, Kind{Name: shortName(l.Model), Layout: *l.Layout, Unsure: unsure})
	}
	// IPoIB is the kind's only where all of its nodes have had it.
	before := r.Kinds[i].Layout
	layout := highest(&before, l.Layout)
	for name, p := range layout.Ports {
		p.IPoIB = before.Ports[name].IPoIB && l.Ports[name].IPoIB
		layout.Ports[name] = p
	}
	layout.Down = nil
	r.Kinds[i].Layout = *layout
	return i
}

func withNode(list []Difference, node, sku string, found []gap) []Difference {
	if len(found) == 0 {
		return list
	}
	has := describe(found)
	i := slices.IndexFunc(list, func(d Difference) bool { return d.SKU == sku && d.Has == has })
	if i < 0 {
		return append(list, Difference{Nodes: []string{node}, SKU: sku, Has: has})
	}
	list[i].Nodes = append(list[i].Nodes, node)
	return list
}

// shortName gives a model a short name, such as H100 for "NVIDIA H100 80GB HBM3".
func shortName(m step.Model) string {
	words := strings.FieldsFunc(m.GPU, func(r rune) bool { return r == ' ' || r == '-' })
	if i := slices.IndexFunc(words, func(word string) bool { return strings.ContainsAny(word, "0123456789") }); i >= 0 {
		return words[i]
	}
	return cmp.Or(m.GPU, "no-GPU")
}

// Describe gives a layout in one line.
func Describe(l *step.Layout) string {
	parts := []string{"no NVIDIA GPU"}
	if l.GPUs > 0 {
		parts = []string{fmt.Sprintf("%d x %s", l.GPUs, l.GPU)}
	}
	if links(l) > 0 {
		parts[0] += " with " + text.Count(links(l), "NVLink")
	}
	names := map[string]string{step.LayerInfiniBand: "InfiniBand", step.LayerEthernet: "RoCE", step.LayerUnknown: "other"}
	ports := map[step.Port]int{}
	for _, p := range l.Ports {
		ports[step.Port{Layer: p.Layer, Rate: p.Rate}]++
	}
	for _, p := range slices.SortedFunc(maps.Keys(ports), func(a, b step.Port) int { return cmp.Or(b.Rate-a.Rate, cmp.Compare(a.Layer, b.Layer)) }) {
		words := text.Count(ports[p], names[p.Layer]+" port")
		if p.Rate > 0 {
			words += fmt.Sprintf(" at %d Gb/s", p.Rate)
		}
		parts = append(parts, words)
	}
	if len(ports) == 0 {
		parts = append(parts, "no fabric port")
	}
	return strings.Join(parts, ", ")
}
