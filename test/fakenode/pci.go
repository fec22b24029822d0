package fakenode

import "strings"

// The faults that sysfs alone shows.
const (
	// NarrowGPU and NarrowAdapter leave the first one 8 of its 16 lanes.
	NarrowGPU     Fault = "narrow PCIe link of a GPU"
	NarrowAdapter Fault = "narrow PCIe link of an adapter"
	HostMemory    Fault = "uncorrectable host memory error"
)

// addGPUs lists each GPU under its driver. A lost one stays there, and its config space reads as ones.
func (n *Node) addGPUs(files map[string]string) {
	files["/sys/module/nvidia/initstate"] = "live\n"
	for i, g := range n.GPUs {
		width := "16\n"
		switch {
		case g.Lost:
			width = "63\n"
		case i == 0 && n.Has(NarrowGPU):
			width = "8\n"
		}
		// nvidia-smi gives the domain eight digits, and the kernel four.
		dir := "/sys/bus/pci/drivers/nvidia/" + strings.ToLower(strings.TrimPrefix(g.Address, "0000"))
		files[dir+"/current_link_width"], files[dir+"/max_link_width"] = width, "16\n"
	}
}

// addMemory gives the node two memory controllers, unless it is a VM with no such fault.
func (n *Node) addMemory(files map[string]string) {
	if n.VMSize != "" && !n.Has(HostMemory) {
		return
	}
	const dir = "/sys/devices/system/edac/mc/"
	files[dir+"mc0/ue_count"], files[dir+"mc1/ue_count"] = "0\n", "0\n"
	if n.Has(HostMemory) {
		files[dir+"mc1/ue_count"] = "2\n"
	}
}
