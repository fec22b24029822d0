package baseline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

// Checks gives the policy's checks with, in front of its SKUs, the baseline that each of the nodes is judged by.
func (f *Fleet) Checks(written *step.Checks, nodes ...string) *step.Checks {
	f.mu.Lock()
	defer f.mu.Unlock()
	type key struct {
		learned *learned
		best    *step.Layout
		written *step.SKU
	}
	var skus []step.SKU
	var keys []key
	for _, node := range nodes {
		r, known := f.records[node]
		if !known {
			continue
		}
		k := key{learned: f.learnedOf(node), best: r.Best}
		vmSize := r.Best.VMSize
		if k.learned != nil {
			vmSize = k.learned.VMSize
		}
		k.written = written.SKUOf(node, vmSize)
		if k.learned == nil && k.written == nil {
			continue
		}
		i := slices.Index(keys, k)
		if i < 0 {
			i = len(keys)
			keys = append(keys, k)
			skus = append(skus, baselineOf(k.written, k.learned, k.best))
		}
		skus[i].Nodes[node] = true
	}
	unread := f.checksOfUnread(written)
	if len(skus) == 0 {
		return unread
	}
	checks := *unread
	checks.SKUs = slices.Concat(skus, unread.SKUs)
	return &checks
}

// checksOfUnread gives the policy's checks for nodes that have never been read. A storm's calls share them.
func (f *Fleet) checksOfUnread(written *step.Checks) *step.Checks {
	if f.unreadFrom != written {
		f.unreadFrom, f.unread = written, new(*written)
		f.unread.SKUs = slices.Clone(written.SKUs)
		for i := range f.unread.SKUs {
			f.unread.SKUs[i].Shown = &step.Layout{}
		}
	}
	return f.unread
}

// baselineOf gives the SKU of a node whose best reading is best. Either written or l may be nil.
func baselineOf(written *step.SKU, l *learned, best *step.Layout) step.SKU {
	if l != nil {
		return merge(written, l).SKU
	}
	// Nothing healthy stands for the node, so it fills in no key, unless the SKU is plainly for other GPUs.
	l = &learned{Layout: best}
	l.judgeAlone()
	if hasOtherGPUs(best, written) {
		return merge(written, l).SKU
	}
	sku := withNoNodes(written)
	sku.Shown = l.Layout
	return sku
}

func withNoNodes(written *step.SKU) step.SKU {
	sku := *written
	sku.Nodes, sku.VMSizes, sku.Default = map[string]bool{}, nil, false
	return sku
}

// hasOtherGPUs reports whether a machine's GPUs differ from a SKU's by more than a fault would explain.
func hasOtherGPUs(l *step.Layout, sku *step.SKU) bool {
	otherModel := sku.GPUModel != "" && l.GPU != "" && !strings.EqualFold(sku.GPUModel, l.GPU)
	return l.GPUs > 0 && (otherModel || (sku.GPUs != nil && l.GPUs*2 <= *sku.GPUs))
}

// Source says, for a node's timeline, what stands in for the keys that are not written. It is empty if nothing does.
func (f *Fleet) Source(written *step.Checks, node string) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	l := f.learnedOf(node)
	if l == nil {
		return ""
	}
	sku := written.SKUOf(node, l.VMSize)
	m := merge(sku, l)
	var sources []string
	if l.peers > 0 {
		sources = append(sources, text.Count(l.peers, "healthy peer"))
	}
	if f.records[node].Trusted {
		sources = append(sources, "the node's own past")
	}
	from := strings.Join(sources, " and ")
	switch {
	case sku == nil:
		return fmt.Sprintf("checks.yaml has no baseline for the node, so one is learned from %s: %s", from, Describe(l.Layout))
	case len(m.filled) > 0:
		return fmt.Sprintf("the baseline is SKU %s, with %s learned from %s", sku.Name, strings.Join(m.filled, ", "), from)
	}
	return ""
}
