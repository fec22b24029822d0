package baseline

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/step"
)

// Write puts the kinds into a checks.yaml, of which written is the loaded form. It changes no figure
// that is there. The notes say what it did, and what it left.
func Write(file []byte, written *step.Checks, kinds []Kind) (edited []byte, notes []string, err error) {
	document, err := openSKUs(file)
	if err != nil {
		return nil, nil, err
	}
	w := writer{written: written, entries: document.list.Content}
	if len(w.entries) != len(written.SKUs) {
		return nil, nil, fmt.Errorf("skus is not a plain list")
	}
	for _, k := range kinds {
		switch {
		case k.Unsure != "":
			w.notef("%s is left out: %s", cluster.Compress(k.Nodes), k.Unsure)
		case k.Layout.GPUs > 0:
			w.kinds = append(w.kinds, k)
		}
	}
	for i := range w.kinds {
		w.put(&w.kinds[i])
	}
	if !w.changed {
		return file, w.notes, nil
	}
	// The first entry that names a node is its SKU.
	document.list.Content = slices.Concat(w.added, w.entries)
	edited, err = document.text()
	return edited, w.notes, err
}

// Inherit gives a checks.yaml that has no SKUs a copy of another file's list, which may be nil.
func Inherit(file []byte, skus *yaml.Node) ([]byte, error) {
	if skus == nil {
		return file, nil
	}
	document, err := openSKUs(file)
	if err != nil {
		return nil, err
	}
	document.list.Content = skus.Content
	return document.text()
}

type writer struct {
	written *step.Checks
	kinds   []Kind
	// entries are those of written.SKUs, in their order.
	entries, added []*yaml.Node
	names          []string
	notes          []string
	changed        bool
}

func (w *writer) notef(format string, args ...any) {
	w.notes = append(w.notes, fmt.Sprintf(format, args...))
}

// nodesUnder gives those of a kind's nodes that have a SKU, or with nil, none.
func (w *writer) nodesUnder(sku *step.SKU, k *Kind) []string {
	return slices.DeleteFunc(slices.Clone(k.Nodes), func(node string) bool { return w.written.SKUOf(node, k.Layout.VMSize) != sku })
}

// isOwn reports whether a SKU is for this kind alone. The default is also for kinds that are yet to come.
func (w *writer) isOwn(sku *step.SKU, k *Kind) bool {
	for i := range w.kinds {
		if other := &w.kinds[i]; other != k && len(w.nodesUnder(sku, other)) > 0 {
			return false
		}
	}
	return !sku.Default
}

func (w *writer) put(k *Kind) {
	l := &learned{Layout: &k.Layout, peers: len(k.Nodes) - 1}
	var listed *yaml.Node
	for i := range w.written.SKUs {
		sku, entry := &w.written.SKUs[i], w.entries[i]
		nodes, m := w.nodesUnder(sku, k), merge(sku, l)
		switch fits := len(m.wrong) == 0; {
		case len(nodes) == 0:
		case w.isOwn(sku, k) && fits:
			w.fill(entry, m.SKU, k.Speeds)
			if valueOf(entry, "nodes") != nil {
				listed = entry
			}
		case w.isOwn(sku, k):
			w.notef("SKU %s is left as it is, though %s have %s: correct it, or take it out and write again", sku.Name, cluster.Compress(nodes), describe(m.wrong))
		case fits && (sku.GPUModel == "" || strings.EqualFold(sku.GPUModel, k.Layout.GPU)):
			w.add(k, nodes, m.SKU, entry)
		default:
			w.add(k, nodes, merge(nil, l).SKU, nil)
		}
	}
	switch nodes := w.nodesUnder(nil, k); {
	case len(nodes) == 0:
	case listed != nil:
		hostlist := valueOf(listed, "nodes")
		had, _ := cluster.Expand(hostlist.Value) // the policy has loaded
		hostlist.SetString(cluster.Compress(slices.Concat(had, nodes)))
		w.changed = true
		w.notef("SKU %s is now also for %s", valueOf(listed, "name").Value, cluster.Compress(nodes))
	default:
		w.add(k, nodes, merge(nil, l).SKU, nil)
	}
}

// add makes a new entry, with the figures of the one that the nodes have had, if that fits them.
func (w *writer) add(k *Kind, nodes []string, sku step.SKU, had *yaml.Node) {
	name := w.freeName(k.Name)
	entry := yamlfile.Mapping()
	set(entry, "name", word(name))
	if size := k.Layout.VMSize; w.isWholeSize(k, nodes) {
		set(entry, "vm_sizes", yamlfile.Flow(yamlfile.List(word(size))))
	} else {
		set(entry, "nodes", word(cluster.Compress(nodes)))
	}
	for key, value := range pairsOf(had) {
		if !slices.Contains([]string{"name", "nodes", "vm_sizes", "default"}, strings.ToLower(key)) {
			set(entry, key, bare(value))
		}
	}
	setLayout(entry, sku)
	setSpeeds(entry, k.Speeds)
	w.added, w.changed = append(w.added, entry), true
	w.notef("SKU %s is new, for %s", name, cluster.Compress(nodes))
}

// isWholeSize reports whether the VM size alone would pick out the nodes, and those that are added later.
func (w *writer) isWholeSize(k *Kind, nodes []string) bool {
	size := k.Layout.VMSize
	sharing := slices.DeleteFunc(slices.Clone(w.kinds), func(other Kind) bool { return other.Layout.VMSize != size })
	had := w.written.SKUOf(nodes[0], size)
	return size != "" && len(sharing) == 1 && len(nodes) == len(k.Nodes) && (had == nil || (had.Nodes == nil && had.VMSizes == nil))
}

func (w *writer) freeName(wanted string) string {
	name := wanted
	for n := 2; slices.Contains(w.names, name) || slices.ContainsFunc(w.written.SKUs, func(s step.SKU) bool { return s.Name == name }); n++ {
		name = fmt.Sprintf("%s-%d", wanted, n)
	}
	w.names = append(w.names, name)
	return name
}

func (w *writer) fill(entry *yaml.Node, sku step.SKU, speeds []Offer) {
	if keys := append(setLayout(entry, sku), setSpeeds(entry, speeds)...); len(keys) > 0 {
		// An entry that was on one line keeps its comment beside its first key.
		if entry.LineComment != "" {
			entry.Content[1].LineComment, entry.LineComment = entry.LineComment, ""
		}
		entry.Style, w.changed = 0, true
		w.notef("SKU %s gains %s", sku.Name, strings.Join(keys, ", "))
	}
}

// setLayout gives an entry the keys that it lacks, and lists them.
func setLayout(entry *yaml.Node, sku step.SKU) (keys []string) {
	put := func(key string, value *yaml.Node) {
		if value != nil && lacks(entry, key) {
			set(entry, key, value)
			keys = append(keys, key)
		}
	}
	put("gpu_model", word(sku.GPUModel))
	put("gpus", figure(sku.GPUs))
	put("nvlinks", figure(sku.NVLinks))
	put("gpu_pcie_width", aboveZero(sku.GPUWidth))
	put("fabric_manager", word(sku.FabricManager))
	if sku.Ports == nil {
		return keys
	}
	ports := yamlfile.Mapping()
	for _, name := range slices.SortedFunc(maps.Keys(sku.Ports), cluster.CompareNames) {
		p := sku.Ports[name]
		port := yamlfile.Flow(yamlfile.Mapping())
		set(port, "layer", word(p.Layer))
		set(port, "rate", aboveZero(p.Rate))
		if p.IPoIB {
			set(port, "ipoib", yamlfile.Plain("true"))
		}
		set(port, "pcie_width", aboveZero(p.Width))
		set(ports, name, port)
	}
	put("ports", ports)
	return keys
}

// setSpeeds gives an entry the thresholds that it lacks, and lists their keys. NCCL's are those of the largest
// group, and never a single node's, which uses no network.
func setSpeeds(entry *yaml.Node, offers []Offer) (keys []string) {
	speed := func(value float64) *yaml.Node {
		return yamlfile.Plain(strconv.FormatFloat(value, 'f', -1, 64))
	}
	for _, o := range slices.Backward(offers) {
		if o.Nodes != 1 && lacks(entry, o.Key) {
			thresholds := yamlfile.Flow(yamlfile.Mapping())
			set(thresholds, "warn_below", speed(o.WarnBelow))
			set(thresholds, "fail_below", speed(o.FailBelow))
			set(thresholds, "nodes", aboveZero(o.Nodes))
			set(entry, o.Key, thresholds)
			keys = append(keys, o.Key)
		}
	}
	return keys
}

func lacks(entry *yaml.Node, key string) bool {
	value := valueOf(entry, key)
	return value == nil || value.Tag == "!!null"
}

// word, figure and aboveZero give nil for no value, so that set leaves the key out.
func word(s string) *yaml.Node {
	if s == "" {
		return nil
	}
	return yamlfile.String(s)
}

func figure(n *int) *yaml.Node {
	if n == nil {
		return nil
	}
	return yamlfile.Plain(strconv.Itoa(*n))
}

func aboveZero(n int) *yaml.Node {
	if n == 0 {
		return nil
	}
	return figure(&n)
}
