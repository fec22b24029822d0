package baseline

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

// Bounds on what a node can say of itself.
const (
	maxCount = 64
	maxName  = 100
	maxRate  = 100_000
)

// valid keeps out what could not be written in checks.yaml.
func valid(l *step.Layout) bool {
	within := func(n, most int) bool { return n >= 0 && n <= most }
	width := func(lanes int) bool { return lanes == 0 || step.ValidWidth(lanes) }
	for _, name := range []string{l.VMSize, l.Product, l.GPU} {
		if name != text.Line(name, maxName) {
			return false
		}
	}
	for name, p := range l.Ports {
		layer := p.Layer == step.LayerInfiniBand || (!p.IPoIB && (p.Layer == step.LayerEthernet || p.Layer == step.LayerUnknown))
		if !layer || !step.ValidPortName(name) || !within(p.Rate, maxRate) || !width(p.Width) {
			return false
		}
	}
	for name := range l.Down {
		if !step.ValidPortName(name) {
			return false
		}
	}
	return within(l.GPUs, maxCount) && within(links(l), maxCount) && width(l.GPUWidth) && len(l.Ports) <= maxCount && len(l.Down) <= maxCount &&
		(l.FabricManager == "" || cluster.ValidName(l.FabricManager))
}

func links(l *step.Layout) int {
	if l.NVLinks == nil {
		return 0
	}
	return *l.NVLinks
}

// equal compares the machines, and not the circumstances of the readings.
func equal(a, b *step.Layout) bool {
	return a.Model == b.Model && a.GPUs == b.GPUs && a.GPUWidth == b.GPUWidth && a.FabricManager == b.FabricManager &&
		(a.NVLinks == nil) == (b.NVLinks == nil) && links(a) == links(b) && maps.Equal(a.Ports, b.Ports) && maps.Equal(a.Down, b.Down)
}

// sameModel overlooks a part that either reading lacks.
func sameModel(a, b step.Model) bool { return fillModel(a, b) == fillModel(b, a) }

func fillModel(m, from step.Model) step.Model {
	return step.Model{VMSize: cmp.Or(m.VMSize, from.VMSize), Product: cmp.Or(m.Product, from.Product), GPU: cmp.Or(m.GPU, from.GPU)}
}

// fabricRank orders the values of FabricManager by how much they ask of a node.
func fabricRank(value string) int {
	ranked := []string{"", step.FabricNone, step.FabricOnHost, step.FabricInRack}
	if i := slices.Index(ranked, value); i >= 0 {
		return i
	}
	return len(ranked)
}

// raised adds to the most that a node has shown whatever a new reading has beyond it.
func raised(past, seen *step.Layout, booting bool) *step.Layout {
	best := highest(past, seen)
	best.Model = seen.Model
	lacks, isDown := false, false
	for name := range past.Ports {
		_, up := seen.Ports[name]
		_, down := seen.Down[name]
		lacks = lacks || !up
		isDown = isDown || down
	}
	// As many ports under other names have been renamed, as by a new driver. While a node boots, names can still change.
	names := past
	if !lacks || (len(seen.Ports) >= len(past.Ports) && !isDown && !booting) {
		names = seen
	}
	maps.DeleteFunc(best.Ports, func(name string, _ step.Port) bool {
		_, kept := names.Ports[name]
		return !kept
	})
	best.Down = names.Down
	return best
}

// highest has all that either has.
func highest(a, b *step.Layout) *step.Layout {
	l := *a
	l.GPUs, l.GPUWidth = max(a.GPUs, b.GPUs), max(a.GPUWidth, b.GPUWidth)
	if a.NVLinks == nil || links(b) > links(a) {
		l.NVLinks = b.NVLinks
	}
	if fabricRank(b.FabricManager) > fabricRank(a.FabricManager) {
		l.FabricManager = b.FabricManager
	}
	l.Ports = map[string]step.Port{}
	maps.Copy(l.Ports, a.Ports)
	for name, p := range b.Ports {
		if old := l.Ports[name]; old.Layer == p.Layer {
			p = step.Port{Layer: p.Layer, Rate: max(p.Rate, old.Rate), Width: max(p.Width, old.Width), IPoIB: p.IPoIB || old.IPoIB}
		}
		l.Ports[name] = p
	}
	return &l
}

// gap is one thing that a layout lacks.
type gap struct {
	// check is the one that would see it.
	check string
	words string
	// damage is set if it looks like a fault, and not like another build of machine.
	damage bool
}

// gaps lists what have lacks of want. IPoIB is a setting, and tells no kinds apart.
func gaps(have, want *step.Layout) (found []gap) {
	add := func(lacks bool, check string, damage bool, format string, args ...any) {
		if lacks {
			found = append(found, gap{check, fmt.Sprintf(format, args...), damage})
		}
	}
	add(have.GPUs < want.GPUs, step.GPUCount, have.GPUs*2 > want.GPUs, "%d of %s", have.GPUs, text.Count(want.GPUs, "GPU"))
	add(have.NVLinks != nil && links(have) < links(want), step.NVLink, false, "%d of %s", links(have), text.Count(links(want), "NVLink"))
	add(have.GPUWidth > 0 && have.GPUWidth < want.GPUWidth, step.PCIeWidth, false, "GPUs with %d of %d PCIe lanes", have.GPUWidth, want.GPUWidth)
	add(have.FabricManager != "" && fabricRank(have.FabricManager) < fabricRank(want.FabricManager), step.FabricManager, false,
		"fabric_manager %s, not %s", have.FabricManager, want.FabricManager)
	for _, name := range slices.Sorted(maps.Keys(want.Ports)) {
		p, w := have.Ports[name], want.Ports[name]
		if _, down := have.Down[name]; down {
			add(true, step.IBLinks, true, "%s down", name)
			continue
		}
		if p.Layer == "" || (w.Layer != "" && p.Layer != w.Layer) {
			add(true, step.IBLinks, false, "no %s", cmp.Or(w.Layer, "RDMA")+" port "+name)
			continue
		}
		// One port that is behind those that should equal it is damaged. If all are, they are another model.
		aheadIn := func(figure func(step.Port) int) bool {
			for other, o := range have.Ports {
				if figure(want.Ports[other]) == figure(w) && figure(o) > figure(p) {
					return true
				}
			}
			return false
		}
		add(p.Rate > 0 && p.Rate < w.Rate, step.IBRate, aheadIn(rateOf), "%s at %d of %d Gb/s", name, p.Rate, w.Rate)
		add(p.Width > 0 && p.Width < w.Width, step.PCIeWidth, aheadIn(widthOf), "%s with %d of %d PCIe lanes", name, p.Width, w.Width)
	}
	return found
}

func rateOf(p step.Port) int  { return p.Rate }
func widthOf(p step.Port) int { return p.Width }

func damaged(found []gap) bool {
	return slices.ContainsFunc(found, func(g gap) bool { return g.damage })
}

// describe keeps a list of gaps short.
func describe(found []gap) string {
	const most = 3
	var first []string
	for _, g := range found[:min(len(found), most)] {
		first = append(first, g.words)
	}
	words := strings.Join(first, ", ")
	if len(found) > most {
		words += fmt.Sprintf(" and %d more", len(found)-most)
	}
	return words
}
