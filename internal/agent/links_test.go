package agent

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/nodemend/nodemend/internal/probe"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/test/fakenode"
)

// portWatch is the agent's watch of made-up adapters, one look at a time.
type portWatch struct {
	t      *testing.T
	agent  *agent
	files  map[string]string
	asked  []string
	reader probe.LinkReader
	flaps  probe.DropLog
}

func watchPorts(t *testing.T, sku step.SKU, adapters ...fakenode.Adapter) *portWatch {
	j, _, err := openJournal(t.TempDir(), "boot", zerolog.Nop())
	must(t, err)
	w := &portWatch{t: t, agent: &agent{Config: &Config{}, journal: j}, files: map[string]string{}}
	w.agent.baselines.Store(&step.Checks{Flapping: step.Flapping{Drops: 3, Window: time.Hour}, SKUs: []step.SKU{sku}})
	w.reader.Read = func(patterns ...string) (map[string]string, error) {
		w.asked = append(w.asked, patterns...)
		found := maps.Clone(w.files)
		maps.DeleteFunc(found, func(name, _ string) bool { return matching(patterns, name) == 0 })
		return found, nil
	}
	w.set(adapters...)
	return w
}

func matching(patterns []string, name string) (count int) {
	for _, pattern := range patterns {
		if matches, _ := path.Match(pattern, name); matches {
			count++
		}
	}
	return count
}

func (w *portWatch) set(adapters ...fakenode.Adapter) {
	for _, a := range adapters {
		maps.Copy(w.files, a.Files())
	}
}

func (w *portWatch) look(want ...string) {
	w.t.Helper()
	files, err := w.reader.Files()
	must(w.t, err)
	w.agent.judgePorts(files, &w.flaps, time.Now())
	var got []string
	for _, finding := range w.agent.journal.state.Unsent {
		got = append(got, fmt.Sprint(finding.Name, " ", finding.Status, " ", finding.Labels["device"]))
	}
	if w.agent.journal.state.Unsent = nil; !slices.Equal(got, want) {
		w.t.Fatalf("got %q; want %q", got, want)
	}
}

func TestIPoIBIsRaisedOnlyOnceItHasBeenUp(t *testing.T) {
	w := watchPorts(t, step.SKU{IBPorts: new(2)}, fakenode.Adapter{Name: "mlx5_0", Netdev: "ib0"}, fakenode.Adapter{Name: "mlx5_1", Netdev: "ib1", NoIPoIB: true})
	w.look()
	w.set(fakenode.Adapter{Name: "mlx5_0", Netdev: "ib0", NoIPoIB: true})
	w.look("IBPortDown firing mlx5_0")
	watchPorts(t, step.SKU{IBPorts: new(1), IPoIB: new(true)}, fakenode.Adapter{Name: "mlx5_1", Netdev: "ib1", NoIPoIB: true}).look("IBPortDown firing mlx5_1")
}

func TestRoCEIsWatchedAndVirtualFunctionsAreNot(t *testing.T) {
	all := []fakenode.Adapter{
		{Name: "mlx5_bond_0", Layer: "Ethernet"}, {Name: "mlx5_an0", Layer: "Ethernet"}, {Name: "mlx5_9", Virtual: true}, {Name: "efa_0", Layer: "Unknown"},
	}
	w := watchPorts(t, step.SKU{IBPorts: new(1)}, all...)
	w.look()
	for _, a := range all {
		a.Port = fakenode.PortUnused
		w.set(a)
	}
	w.look("IBPortDown firing mlx5_bond_0")
}

func TestTheBaselinesPortsAreExpectedByName(t *testing.T) {
	sku := step.SKU{Ports: map[string]step.Port{"mlx5_0": {}, "mlx5_1": {}}}
	w := watchPorts(t, sku, fakenode.Adapter{Name: "mlx5_0", Port: fakenode.PortUnused}, fakenode.Adapter{Name: "mlx5_8"}, fakenode.Adapter{Name: "mlx5_9", Port: fakenode.PortUnused})
	w.look("IBPortDown firing mlx5_0", "IBPortDown firing mlx5_1")
}

func TestACounterThatFailedIsNotReadAgain(t *testing.T) {
	w := watchPorts(t, step.SKU{}, fakenode.Adapter{Name: "mlx5_0"}, fakenode.Adapter{Name: "mlx5_5", Bridge: true})
	for range 5 {
		w.look()
	}
	for file, want := range map[string]int{"mlx5_0/ports/1/counters/link_downed": 5, "mlx5_5/ports/1/counters/link_downed": 1, "mlx5_0/device/vpd": 1} {
		if got := matching(w.asked, "/sys/class/infiniband/"+file); got != want {
			t.Errorf("%s was read %d times; want %d", file, got, want)
		}
	}
}

func TestAPortWithAFullCounterFlapsByItsState(t *testing.T) {
	const dir = "/sys/class/infiniband/mlx5_0/ports/1/"
	w := watchPorts(t, step.SKU{}, fakenode.Adapter{Name: "mlx5_0"})
	w.files[dir+"counters/link_downed"] = "255\n"
	w.look()
	for range 2 {
		w.files[dir+"state"] = "1: DOWN\n"
		w.look("IBPortDown firing mlx5_0")
		w.files[dir+"state"] = "4: ACTIVE\n"
		w.look("IBPortDown resolved mlx5_0")
	}
	w.files[dir+"state"] = "1: DOWN\n"
	w.look("IBPortFlapping firing mlx5_0", "IBPortDown firing mlx5_0")
}

func TestANarrowLinkAndAMemoryErrorFireAndResolve(t *testing.T) {
	r := newRig(t, fakenode.GB300(gpu1))
	r.config.Every.Links = time.Millisecond
	r.startServer()
	r.startAgent()
	for fault, alert := range map[fakenode.Fault]string{fakenode.NarrowGPU: "PCIeLinkNarrow", fakenode.NarrowAdapter: "PCIeLinkNarrow", fakenode.HostMemory: "HostMemoryError"} {
		r.nodes.Change(gpu1, func(n *fakenode.Node) { n.Break(fault, fakenode.ForGood) })
		if summary := r.want(alert + " firing map[]").Summary; !strings.Contains(summary, " has ") {
			t.Errorf("the summary names no device: %q", summary)
		}
		r.nodes.Change(gpu1, func(n *fakenode.Node) { n.Faults = nil })
		r.want(alert + " resolved map[]")
	}
}
