package probe_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/test/fakenode"
)

type adapter = fakenode.Adapter

// blind is a pass that could not have seen the fault.
const blind = pass + " blind"

// portCase is one call of a step on a bare-metal node with 8 GPUs and these adapters.
type portCase struct {
	name     string
	adapters []adapter
	sku      step.SKU
	subject  step.Subject
	want     outcome
	words    string
}

func portRig(t *testing.T, stepName string, c portCase) *rig {
	n := fakenode.H100(name)
	n.VMSize, n.Ports = "", nil
	for _, a := range c.adapters {
		n.AddAdapter(a)
	}
	r := newRig(t, n, stepName)
	c.sku.Default = true
	r.req.Checks.SKUs, r.req.Subject = []step.SKU{c.sku}, c.subject
	return r
}

func (r *rig) expectSeeing(want outcome, words string) {
	r.Helper()
	verdict := want
	if want == blind {
		verdict = pass
	}
	if result := r.expect(verdict, words); (result.Blind != "") != (want == blind) {
		r.Errorf("want %s; Blind is %q", want, result.Blind)
	}
}

func eachPortCase(t *testing.T, stepName string, cases []portCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { portRig(t, stepName, c).expectSeeing(c.want, c.words) })
	}
}

// rails gives mlx5_0 and so on, each with its interface, and then the others. One with a rail's name replaces it.
func rails(count int, like adapter, others ...adapter) (all []adapter) {
	for i := range count {
		like.Name, like.Netdev = fmt.Sprint("mlx5_", i), fmt.Sprint("ib", i)
		if like.Layer == "Ethernet" {
			like.Netdev = fmt.Sprint("ens", i)
		}
		all = append(all, like)
	}
	return append(all, others...)
}

func named(count int, like step.Port) step.SKU {
	ports := map[string]step.Port{}
	for i := range count {
		ports[fmt.Sprint("mlx5_", i)] = like
	}
	return step.SKU{Ports: ports}
}

func counted(ports int) step.SKU           { return step.SKU{IBPorts: new(ports)} }
func about(device string) step.Subject     { return step.Subject{Device: device} }
func confirmed(device string) step.Subject { return step.Subject{Device: device, Confirmed: true} }

var (
	ib      = adapter{}
	roce    = adapter{Layer: "Ethernet"}
	storage = []adapter{{Name: "mlx5_20", Gbps: 200, Board: "S"}, {Name: "mlx5_21", Gbps: 200, Board: "S"}}
	bridges = []adapter{{Name: "mlx5_30", Gbps: 100, Bridge: true}, {Name: "mlx5_31", Gbps: 100, Bridge: true}}
	polling = adapter{Name: "mlx5_7", Netdev: "ib7", Port: fakenode.PortUnused}
	spare   = adapter{Name: "mlx5_9", Netdev: "ib9", Port: fakenode.PortUnused}
	efa     = adapter{Name: "rdmap16s27", Layer: "Unknown"}
	eight   = named(8, step.Port{Rate: 400})
)

func TestPortsAreKnownByName(t *testing.T) {
	stillPolls := rails(7, ib, append(storage, polling)...)
	eachPortCase(t, step.IBLinks, []portCase{
		{"healthy", rails(8, ib, storage...), eight, about("mlx5_3"), pass, "8 InfiniBand ports up"},
		{"storage is no stand-in", rails(7, ib, storage...), eight, about(""), fail, "mlx5_7 is missing"},
		{"it polls with no drop", stillPolls, eight, about(""), fail, "mlx5_7 port 1"},
		{"the alert's is gone", rails(7, ib, storage...), counted(8), confirmed("mlx5_7"), fail, "mlx5_7"},
		{"the alert's polls", stillPolls, counted(8), confirmed("mlx5_7"), fail, "mlx5_7 port 1"},
		{"by its interface", stillPolls, counted(8), confirmed("ib7"), fail, "mlx5_7 port 1"},
		{"with its number", stillPolls, counted(8), confirmed("mlx5_7:1"), fail, "mlx5_7 port 1"},
		{"a second port that is gone", rails(8, ib), counted(8), step.Subject{Device: "mlx5_7", Port: "2", Confirmed: true}, fail, "mlx5_7:2"},
		{"a later alert's", stillPolls, counted(8), step.Subject{Device: "mlx5_0", Others: []step.Subject{about("mlx5_7")}, Confirmed: true}, fail, "mlx5_7"},
		{"dead or spare", stillPolls, counted(8), about("mlx5_7"), impossible, "may just be unused"},
		{"unused on its peers", rails(8, ib, spare), eight, about("mlx5_9"), blind, ""},
		{"unused, beside another fault", rails(8, ib, spare), eight, confirmed("mlx5_9"), impossible, "baseline"},
		{"a GPU is no adapter", rails(8, ib), eight, confirmed("nvidia0"), blind, ""},
		{"bridges", rails(7, ib, bridges...), counted(8), about(""), fail, "7 of 8"},
		{"a virtual function", rails(7, ib, adapter{Name: "mlx5_40", Virtual: true}), counted(8), about(""), fail, "7 of 8"},
		{"a virtual function that went down", rails(8, ib, adapter{Name: "mlx5_40", Virtual: true, Port: fakenode.PortDownForGood}), counted(8), about(""), pass, ""},
	})
}

func TestBridgesAreKnownWithoutRoot(t *testing.T) {
	r := portRig(t, step.IBLinks, portCase{adapters: rails(7, ib, bridges[0]), sku: counted(8)})
	r.change(func(n *fake) { delete(n.Files, "/sys/class/infiniband/mlx5_30/device/vpd") })
	r.expect(fail, "7 of 8")
}

func TestRoCEAndEFA(t *testing.T) {
	deadBond := adapter{Name: "mlx5_bond_0", Layer: "Ethernet", Port: fakenode.PortUnused}
	deadEFA := adapter{Name: efa.Name, Layer: efa.Layer, Port: fakenode.PortUnused}
	eachPortCase(t, step.IBLinks, []portCase{
		{"healthy RoCE", rails(8, roce, storage...), counted(8), about("ens3"), pass, "8 RoCE ports up"},
		{"a dead rail", rails(8, roce, adapter{Name: "mlx5_2", Layer: "Ethernet", Port: fakenode.PortDownForGood}), counted(0), about(""), fail, "mlx5_2"},
		{"a dead bond", []adapter{deadBond}, counted(0), about("mlx5_bond_0"), fail, "mlx5_bond_0"},
		{"Ethernet is no stand-in", rails(7, ib, adapter{Name: "mlx5_9", Layer: "Ethernet"}), counted(8), about(""), fail, "7 of 8"},
		{"EFA beside ports", rails(8, ib, deadEFA), counted(8), about(""), pass, ""},
		{"EFA alone", []adapter{efa}, counted(0), about(""), blind, ""},
		{"EFA in the alert", []adapter{efa}, counted(0), about(efa.Name), pass, ""},
		{"EFA in the baseline", []adapter{deadEFA}, step.SKU{Ports: map[string]step.Port{efa.Name: {}}}, about(""), fail, efa.Name},
	})
	eachPortCase(t, step.IBPkeys, []portCase{
		{"RoCE has no keys", rails(8, roce), counted(8), about(""), blind, ""},
		{"by name", rails(8, ib, spare), eight, about(""), pass, ""},
	})
}

func TestIPoIBCountsOnlyWhereItIsUsed(t *testing.T) {
	unused, azure := adapter{NoIPoIB: true}, step.SKU{IBPorts: new(8), IPoIB: new(true)}
	wentDown := adapter{Name: "mlx5_1", Netdev: "ib1", Port: fakenode.PortDownUntilSetUp}
	eachPortCase(t, step.IBLinks, []portCase{
		{"on none", rails(8, unused), counted(8), about("mlx5_1"), pass, ""},
		{"on one", rails(8, unused, adapter{Name: "mlx5_0", Netdev: "ib0"}), eight, about(""), pass, ""},
		{"the alert names an unused one", rails(8, unused), eight, about("ib1"), blind, ""},
		{"the SKU says so", rails(8, unused), azure, about(""), fail, "ib0 down"},
		{"it has been up", rails(8, unused, wentDown), eight, about(""), fail, "ib1 down"},
	})
	if blame := portRig(t, step.IBLinks, portCase{adapters: rails(8, unused), sku: azure}).expect(fail, "").Blame; blame != step.BlameSoftware {
		t.Errorf("the blame is %q", blame)
	}
	eachPortCase(t, step.IBLinkUp, []portCase{{"an unused one is not set up", rails(8, unused), eight, about("mlx5_1"), pass, "nothing was done"}})
}

func TestASlowPortFails(t *testing.T) {
	half := adapter{Name: "mlx5_2", Gbps: 200}
	atLeast := step.SKU{IBPorts: new(8), IBRate: new(400)}
	eachPortCase(t, step.IBRate, []portCase{
		{"against its name", rails(8, ib, half), eight, about(""), fail, "mlx5_2 port 1 runs at 200 Gb/s"},
		{"all are slow", rails(8, adapter{Gbps: 100}), eight, about(""), fail, "100 Gb/s"},
		{"against its siblings", rails(8, ib, append(storage, half)...), step.SKU{}, about(""), fail, "mlx5_2"},
		{"above the baseline, at half its siblings'", rails(8, adapter{Gbps: 800}, adapter{Name: "mlx5_2"}), atLeast, about(""), fail, "mlx5_2"},
		{"fast storage is no stand-in", rails(10, ib, half), atLeast, about(""), fail, "mlx5_2"},
		{"two of the rails", rails(8, ib, half, adapter{Name: "mlx5_3", Gbps: 200}), counted(8), about(""), fail, "mlx5_3"},
		{"RoCE", rails(8, roce, adapter{Name: "mlx5_2", Layer: "Ethernet", Gbps: 100}), counted(0), about(""), fail, "mlx5_2"},
		{"storage and bridges", rails(8, ib, append(storage, bridges...)...), step.SKU{}, about(""), pass, ""},
		{"storage of the same model", rails(8, ib, adapter{Name: "mlx5_9", Gbps: 200}), step.SKU{}, about(""), pass, ""},
		{"storage that is counted", rails(8, ib, storage...), counted(10), about(""), pass, ""},
		{"nothing to compare", rails(1, ib), step.SKU{}, about(""), blind, ""},
	})
}

func TestFlappingCountsChangesOfState(t *testing.T) {
	const dir = "/sys/class/infiniband/mlx5_1/"
	begin := func(t *testing.T, like adapter, repaired bool) *rig {
		r := portRig(t, step.IBFlapping, portCase{adapters: rails(2, like, bridges...), sku: counted(2), subject: about("mlx5_1")})
		r.change(func(n *fake) { n.Files[dir+"ports/1/counters/link_downed"] = "255" })
		if repaired {
			longRebooted(&r.req)
		}
		r.expect(again, "watching")
		return r
	}
	set := func(path, value string) func(*fake) { return func(n *fake) { n.Files[path] = value } }
	down, up := set(dir+"ports/1/state", "1: DOWN"), set(dir+"ports/1/state", "4: ACTIVE")
	t.Run("a full counter and bridges pass", func(t *testing.T) {
		r := begin(t, ib, true)
		r.req.Now = r.req.Now.Add(time.Hour)
		r.expectSeeing(pass, "no port flapped")
	})
	t.Run("the third change fails", func(t *testing.T) {
		r := begin(t, roce, false)
		for _, change := range []func(*fake){down, down, up, down, up} {
			r.change(change)
			r.expect(again, "")
		}
		r.change(down)
		r.expect(fail, "mlx5_1 port 1 lost its link 3 times")
	})
	t.Run("after a repair one drop between two looks fails", func(t *testing.T) {
		r := begin(t, ib, true)
		r.change(set(dir+"device/net/ib1/carrier_up_count", "2"))
		r.expect(fail, "mlx5_1 port 1 lost its link again")
	})
	t.Run("one drop of another port does not", func(t *testing.T) {
		r := begin(t, ib, true)
		r.change(set("/sys/class/infiniband/mlx5_0/ports/1/counters/link_downed", "1"))
		r.expect(again, "")
	})
	t.Run("a counter that failed is not read again", func(t *testing.T) {
		r := portRig(t, step.IBFlapping, portCase{adapters: []adapter{efa}, subject: about(efa.Name)})
		r.expect(again, "")
		for _, count := range []string{"0", "9"} {
			r.change(set("/sys/class/infiniband/"+efa.Name+"/ports/1/counters/link_downed", count))
			r.expect(again, "")
		}
	})
}
