package probe_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/test/fakenode"
)

const firstGPU = "/sys/bus/pci/drivers/nvidia/0001:00:00.0/"

func everyGPU(file, content string) func(*fake) {
	return func(n *fake) {
		n.Files = map[string]string{}
		for _, g := range n.GPUs {
			n.Files["/sys/bus/pci/drivers/nvidia/"+strings.ToLower(g.Address[4:])+"/"+file] = content
		}
	}
}

func TestPCIeWidthOfGPUs(t *testing.T) {
	narrow := broken(fakenode.NarrowGPU)
	eachRow(t, step.PCIeWidth, []row{
		{"narrower than the others", narrow, fail, "GPU 0001:00:00.0 has a PCIe link of x8, and others like it x16"},
		{"its slot has no more", both(narrow, file(firstGPU+"../max_link_width", "8")), pass, ""},
		{"its slot has more", both(narrow, file(firstGPU+"../max_link_width", "16")), fail, "x8"},
		{"another model", both(narrow, file(firstGPU+"device", "0x1eb8")), pass, ""},
		{"all have one lane by design", everyGPU("current_link_width", "1"), pass, ""},
		{"a lost GPU is another check's", lostGPU, pass, ""},
	})
	eachRow(t, step.PCIeWidth, []row{
		{"all are narrower than the baseline", everyGPU("current_link_width", "8"), fail, "the baseline x16"},
		{"a VM that shows 0", everyGPU("current_link_width", "0"), pass, ""},
	}, func(req *step.Request) { req.Checks.SKUs[0].GPUWidth = 16 })
}

func TestPCIeWidthOfAdapters(t *testing.T) {
	narrow := adapter{Name: "mlx5_2", Width: 8}
	eachPortCase(t, step.PCIeWidth, []portCase{
		{"against its siblings", rails(8, ib, narrow), step.SKU{}, about(""), fail, "mlx5_2 has a PCIe link of x8"},
		{"against the baseline", rails(8, adapter{Width: 8}), named(8, step.Port{Width: 16}), about(""), fail, "the baseline x16"},
		{"its slot has no more", rails(8, ib, adapter{Name: "mlx5_2", Width: 8, Slot: 8}), counted(8), about(""), pass, ""},
		{"storage and bridges", rails(8, ib, adapter{Name: "mlx5_9", Width: 8}, adapter{Name: "mlx5_30", Width: 2, Bridge: true}), counted(8), about(""), pass, ""},
		{"the alert's GPU", nil, counted(0), step.Subject{PCI: "00000001:00:00.0", Device: "nvidia0"}, pass, ""},
		{"the alert's GPU shows none", nil, counted(0), step.Subject{PCI: "00000019:00:00.0"}, blind, ""},
		{"the alert's adapter shows none", rails(8, adapter{Width: 255}), counted(8), about("mlx5_1"), blind, ""},
	})
}

func TestHostMemory(t *testing.T) {
	const count = "/sys/devices/system/edac/mc/mc0/ue_count"
	for what, c := range map[string]row{
		"no EDAC":    {edit: func(*fake) {}, want: blind, words: "no EDAC"},
		"no error":   {edit: file(count, "0\n"), want: pass, words: "1 memory controller"},
		"unfamiliar": {edit: file(count, "many"), want: unknown},
		"errors":     {edit: broken(fakenode.HostMemory), want: fail, words: "mc1 has had 2 uncorrectable errors"},
	} {
		t.Run(what, func(t *testing.T) {
			r := newRig(t, fakenode.GB300(name), step.HostMemory)
			r.change(c.edit)
			r.expectSeeing(c.want, c.words)
		})
	}
}

func TestALayoutHasOnlyThePortsInUse(t *testing.T) {
	n := fakenode.GB300(name)
	n.Ports = nil
	for _, a := range rails(1, ib, spare, efa, bridges[0], adapter{Name: "mlx5_an0", Layer: "Ethernet"}, adapter{Name: "mlx5_bond_0", Layer: "Ethernet", Gbps: 200, Width: 8}) {
		n.AddAdapter(a)
	}
	n.AddAdapter(adapter{Name: "mlx5_8", Layer: "Ethernet", Netdev: "eth1"})
	n.Files["/sys/class/infiniband/mlx5_8/device/net/eth1/master/device/class_id"] = "{f8615163}\n"
	want := map[string]step.Port{
		"mlx5_0":      {Layer: step.LayerInfiniBand, Rate: 400, IPoIB: true, Width: 16},
		"mlx5_bond_0": {Layer: step.LayerEthernet, Rate: 200, Width: 8},
		"rdmap16s27":  {Layer: step.LayerUnknown, Rate: 400, Width: 16},
	}
	layout := newRig(t, n, step.Identity).expect(pass, "").Layout
	if layout == nil || layout.GPUWidth != 16 || !reflect.DeepEqual(layout.Ports, want) {
		t.Errorf("got %+v", layout)
	}
}
