package fakenode

import "fmt"

// Kinds gives a maker of healthy nodes for each common kind of machine.
func Kinds() map[string]func(name string) Node {
	return map[string]func(string) Node{
		"Azure H100": H100, "Azure GB300": GB300, "Azure GB200": GB200, "Azure H200": H200, "Azure A100": A100,
		"DGX H100": DGX, "HGX B200": B200, "RoCE": RoCE, "GCP a3": A3, "L40S": L40S, "AWS p5": P5, "MIG": MIG,
	}
}

// GB200 is like [GB300]: its FabricManager runs in the rack, and two GPUs share a serial.
func GB200(name string) Node {
	n := GB300(name)
	n.VMSize, n.Model = "Standard_ND128isr_NDR_GB200_v6", "NVIDIA GB200"
	return n
}

// H200 differs from [H100] only in its names.
func H200(name string) Node {
	n := H100(name)
	n.VMSize, n.Model = "Standard_ND96isr_H200_v5", "NVIDIA H200"
	return n
}

// A100 has 12 NVLinks for each GPU, ports of 200 Gb/s, and NVSwitches but no fabric state.
func A100(name string) Node {
	n := H100(name)
	n.VMSize, n.Model, n.NVLinks = "Standard_ND96asr_v4", "NVIDIA A100-SXM4-40GB", 12
	n.TFLOPS, n.BusBW = 290, 190
	n.withoutFabric()
	for i := range n.Ports {
		n.Rails = append(n.Rails, Adapter{Name: fmt.Sprint("mlx5_ib", i), Netdev: fmt.Sprint("ib", i), Gbps: 200})
	}
	return n
}

// DGX has eight rails with gaps in their numbers, two slower ports for storage and one with no cable.
// IPoIB is up only for storage.
func DGX(name string) Node {
	n := outsideAzure(name, "DGXH100", "NVIDIA H100 80GB HBM3")
	n.setRails(Adapter{NoIPoIB: true}, "mlx5_%d", "ibp%d", 0, 3, 4, 5, 6, 9, 10, 11)
	for _, i := range []int{1, 7} {
		n.AddAdapter(Adapter{Name: fmt.Sprint("mlx5_", i), Netdev: fmt.Sprint("ibs", i), Gbps: 200, Board: "FAKE_STORAGE"})
	}
	n.AddAdapter(Adapter{Name: "mlx5_2", Netdev: "ibs2", Port: PortUnused, Gbps: 10, Board: "FAKE_STORAGE"})
	return n
}

// B200 has four bridges to its NVSwitches, which look like narrow, slow InfiniBand ports.
func B200(name string) Node {
	n := outsideAzure(name, "HGX B200 server", "NVIDIA B200")
	n.setRails(Adapter{NoIPoIB: true}, "mlx5_%d", "ibp%d", 0, 1, 2, 3, 4, 9, 10, 11)
	for i := 5; i <= 8; i++ {
		n.AddAdapter(Adapter{Name: fmt.Sprint("mlx5_", i), Gbps: 100, Width: 2, MaxWidth: 2, Bridge: true, Board: "FAKE_BRIDGE"})
	}
	return n
}

// RoCE has the GPUs of [DGX] and no InfiniBand: its rails are bonds of Ethernet ports.
func RoCE(name string) Node {
	n := outsideAzure(name, "HGX H100 server", "NVIDIA H100 80GB HBM3")
	n.setRails(Adapter{Layer: "Ethernet", Gbps: 200}, "mlx5_bond_%d", "eth%d", 0, 1, 2, 3, 4, 5, 6, 7)
	return n
}

// A3 is a VM on RoCE whose FabricManager runs where the VM cannot see it.
func A3(name string) Node {
	n := outsideAzure(name, "Google Compute Engine", "NVIDIA H200")
	n.FabricManager = ""
	n.setRails(Adapter{Layer: "Ethernet"}, "mlx5_%d", "gpu%drdma0", 0, 1, 2, 3, 4, 5, 6, 7)
	return n
}

// L40S has four GPUs with no NVLink, two RoCE ports, and a FabricManager that its image installed in vain.
func L40S(name string) Node {
	n := outsideAzure(name, "PCIe GPU server", "NVIDIA L40S")
	n.GPUs, n.NVLinks, n.FabricManager = n.GPUs[:4], 0, "failed"
	n.withoutFabric()
	n.setRails(Adapter{Layer: "Ethernet", Gbps: 200}, "mlx5_%d", "eth%d", 0, 1)
	return n
}

// P5 has 32 EFA devices, whose link layer is Unknown and which have no counters.
func P5(name string) Node {
	n := outsideAzure(name, "p5.48xlarge", "NVIDIA H100 80GB HBM3")
	var buses []int
	for i := range 32 {
		buses = append(buses, 79+i)
	}
	n.setRails(Adapter{Layer: "Unknown", Gbps: 100, Width: 8, MaxWidth: 8}, "rdmap%ds0", "", buses...)
	return n
}

// MIG is a [DGX] whose GPUs are in MIG mode, so that they do not show their NVLinks.
func MIG(name string) Node {
	n := DGX(name)
	n.MIG = true
	return n
}

// outsideAzure has 8 GPUs, and no metadata service, KVP pool or healthagent.
func outsideAzure(name, product, model string) Node {
	n := H100(name)
	n.Product, n.Model, n.Missing = product, model, []string{"/usr/bin/health"}
	n.PhysicalHost, n.ResourceID, n.VMID, n.VMSize = "", "", "", ""
	return n
}

func (n *Node) withoutFabric() {
	n.Rack = "N/A"
	for i := range n.GPUs {
		n.GPUs[i].FabricState = "N/A"
	}
}

func (n *Node) setRails(like Adapter, device, netdev string, numbers ...int) {
	n.Ports, n.Rails = nil, nil
	for _, number := range numbers {
		like.Name = fmt.Sprintf(device, number)
		if netdev != "" {
			like.Netdev = fmt.Sprintf(netdev, number)
		}
		n.Ports = append(n.Ports, PortUp)
		n.Rails = append(n.Rails, like)
	}
}

// Rail is the adapter of Ports[i], in its present state.
func (n Node) Rail(i int) Adapter {
	a := Adapter{Name: fmt.Sprint("mlx5_ib", i), Netdev: fmt.Sprint("ib", i)}
	if i < len(n.Rails) {
		a = n.Rails[i]
	}
	a.Port = n.Ports[i]
	return a
}
