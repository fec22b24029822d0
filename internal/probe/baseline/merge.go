package baseline

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

// merged is a written baseline with the fleet's word for the keys that it lacks.
type merged struct {
	step.SKU
	// filled lists those keys, and wrong the written figures that the healthy peers also miss.
	filled []string
	wrong  []gap

	l *learned
	// overrules is set if l goes before a written figure that it misses: it has healthy peers, or is plainly another machine.
	overrules bool
}

// merge takes a written SKU, which may be nil. Where the peers miss a written figure, the node is
// judged by theirs, so that a real fault still fails, and what would pass is in doubt.
func merge(written *step.SKU, l *learned) merged {
	w := cmp.Or(written, &step.SKU{Name: shortName(l.Model)})
	m := merged{SKU: withNoNodes(w), l: l, overrules: l.peers > 0 || (l.alone != nil && hasOtherGPUs(l.Layout, w))}
	m.mergeGPUs()
	m.mergePorts()
	if written != nil && !m.overrules {
		m.Shown = highest(l.Layout, cmp.Or(l.better, l.Layout))
	}

	m.Doubts = map[string]string{}
	for _, g := range l.unsure {
		if !decides(w, g.check) {
			m.Doubts[g.check] = fmt.Sprintf("the node has %s, which may be a fault, since %s: repair it, or give it a SKU in checks.yaml", describe(l.unsure), l.why)
		}
	}
	for _, g := range m.wrong {
		who := fmt.Sprintf("the node or its %s, which have", text.Count(l.peers, "healthy peer"))
		if l.peers == 0 {
			who = "the node, which has no peer and has never had more than"
		}
		m.Doubts[g.check] = fmt.Sprintf("SKU %s does not fit %s %s: correct checks.yaml, as nodemend baseline shows", w.Name, who, describe(m.wrong))
	}
	return m
}

// misses lists the written figures that neither the node nor any healthy peer has shown.
func misses(written *step.SKU, l *learned) []gap {
	if l.alone == nil {
		return merge(written, l).wrong
	}
	m := merged{SKU: *written, l: &learned{Layout: l.alone}, overrules: true}
	m.mergeGPUs()
	m.mergePorts()
	return m.wrong
}

// decides reports whether a written SKU has the figures that a check needs.
func decides(w *step.SKU, check string) bool {
	return map[string]bool{
		step.GPUCount: w.GPUs != nil, step.NVLink: w.NVLinks != nil, step.FabricManager: w.FabricManager != "",
		step.IBLinks: w.Ports != nil || w.IBPorts != nil, step.IBRate: w.Ports != nil || w.IBRate != nil,
		step.PCIeWidth: w.Ports != nil || w.GPUWidth != 0,
	}[check]
}

// fills reports whether a key that is not written has been learned, and notes that.
func (m *merged) fills(key string, written, learned bool) bool {
	if !written && learned {
		m.filled = append(m.filled, key)
	}
	return !written && learned
}

// refutes reports whether healthy peers also miss a written figure, and notes that.
func (m *merged) refutes(missed bool, check, format string, args ...any) bool {
	if !missed || !m.overrules {
		return false
	}
	m.wrong = append(m.wrong, gap{check: check, words: fmt.Sprintf(format, args...)})
	return true
}

func (m *merged) mergeGPUs() {
	l := m.l
	if l.GPUs == 0 {
		// Nodes with no NVIDIA GPU teach nothing of GPUs, so no GPU check passes on them.
		if m.refutes(m.GPUs != nil && *m.GPUs > 0, step.GPUCount, "no NVIDIA GPU") {
			m.GPUs = nil
		}
		return
	}
	if m.refutes(m.GPUModel != "" && !strings.EqualFold(m.GPUModel, l.GPU), step.GPUCount, "the GPU %s", l.GPU) || m.GPUModel == "" {
		m.GPUModel = l.GPU
	}
	if m.fills("gpus", m.GPUs != nil, true) || m.refutes(l.GPUs != *m.GPUs, step.GPUCount, "%s, not %d", text.Count(l.GPUs, "GPU"), *m.GPUs) {
		m.GPUs = new(l.GPUs)
	}
	if l.NVLinks != nil && (m.fills("nvlinks", m.NVLinks != nil, true) ||
		m.refutes(*l.NVLinks < *m.NVLinks, step.NVLink, "%d of %s", *l.NVLinks, text.Count(*m.NVLinks, "NVLink"))) {
		m.NVLinks = l.NVLinks
	}
	if l.GPUWidth > 0 && (m.fills("gpu_pcie_width", m.GPUWidth != 0, true) ||
		m.refutes(l.GPUWidth < m.GPUWidth, step.PCIeWidth, "GPUs with %d of %d PCIe lanes", l.GPUWidth, m.GPUWidth)) {
		m.GPUWidth = l.GPUWidth
	}
	// A site's unit may have a name that no reading looks for, so only a rack can be refuted.
	if l.FabricManager != "" && (m.fills("fabric_manager", m.FabricManager != "", true) ||
		m.refutes(m.FabricManager == step.FabricInRack && l.FabricManager != step.FabricInRack, step.FabricManager, "no NVLink rack") ||
		m.refutes(m.FabricManager == step.FabricUnit && l.FabricManager != step.FabricUnit, step.FabricManager, "no use for %s", step.FabricUnit)) {
		m.FabricManager = l.FabricManager
	}
	// Speeds that were written for other GPUs say nothing of these.
	if len(m.wrong) > 0 {
		m.GEMM, m.NCCLInRack, m.NCCLAcrossRacks = nil, nil, nil
	}
}

func (m *merged) mergePorts() {
	if m.Ports != nil {
		m.mergeNamedPorts()
	} else {
		m.nameCountedPorts()
	}
	withIPoIB := 0
	for name := range m.l.Ports {
		if m.l.hasIPoIB(name) {
			withIPoIB++
		}
	}
	infiniBand := count(m.l.Ports, isInfiniBand)
	if m.IPoIB != nil && *m.IPoIB && m.refutes(withIPoIB < infiniBand && len(m.wrong) == 0, step.IBLinks, "IPoIB on %d of %s", withIPoIB, text.Count(infiniBand, "port")) {
		m.IPoIB = nil
	}
}

func (m *merged) mergeNamedPorts() {
	if lacks := gaps(m.l.Layout, &step.Layout{Ports: m.Ports}); len(lacks) > 0 && m.overrules {
		m.wrong = append(m.wrong, lacks...)
		m.Ports, m.IBPorts, m.IBRate = m.learnedPorts(), nil, nil
		return
	}
	m.Ports = maps.Clone(m.Ports)
	for name, p := range m.Ports {
		seen := m.l.Ports[name]
		if m.IBRate == nil {
			p.Rate = cmp.Or(p.Rate, seen.Rate)
		}
		if p.IPoIB && m.refutes(!m.l.hasIPoIB(name), step.IBLinks, "a port with no IPoIB") {
			p.IPoIB = false
		}
		p.Width = cmp.Or(p.Width, seen.Width)
		m.Ports[name] = p
	}
}

// nameCountedPorts gives a SKU that at most counts its ports their names.
func (m *merged) nameCountedPorts() {
	ports := m.learnedPorts()
	// As in the checks, the count is of InfiniBand ports, or of any on a node that has none.
	counted := isInfiniBand
	if count(ports, isInfiniBand) == 0 {
		counted = func(step.Port) bool { return true }
	}
	have := count(ports, counted)
	want := have/2 + 1
	if m.IBPorts != nil {
		want = *m.IBPorts
		switch {
		case want == 0:
			maps.DeleteFunc(ports, func(_ string, p step.Port) bool { return isInfiniBand(p) })
		case m.refutes(have < want, step.IBLinks, "%d of %s", have, text.Count(want, "port")):
			m.IBPorts, want = nil, have
		case have < want:
			return
		}
	}
	if m.IBRate != nil && have > 0 {
		rate := *m.IBRate
		// Ports beyond the count, such as those for storage, may be slower.
		enough := count(ports, func(p step.Port) bool { return counted(p) && p.Rate >= rate }) >= want
		if m.refutes(!enough, step.IBRate, "ports below %d Gb/s", rate) {
			m.IBRate = nil
		}
		for name, p := range ports {
			if m.IBRate != nil && counted(p) && (p.Rate >= rate || !enough) {
				p.Rate = rate
			} else if m.IBRate != nil && m.l.alone != nil {
				p.Rate = m.l.alone.Ports[name].Rate // with none, it would be held to ib_rate
			}
			ports[name] = p
		}
	}
	m.fills("ports", false, len(ports) > 0)
	m.Ports = ports
}

func (m *merged) learnedPorts() map[string]step.Port {
	ports := map[string]step.Port{}
	for name, p := range m.l.Ports {
		p.IPoIB = p.IPoIB && (m.IPoIB == nil || *m.IPoIB)
		ports[name] = p
	}
	return ports
}

func isInfiniBand(p step.Port) bool { return p.Layer == step.LayerInfiniBand }

func count(ports map[string]step.Port, is func(step.Port) bool) (n int) {
	for _, p := range ports {
		if is(p) {
			n++
		}
	}
	return n
}
