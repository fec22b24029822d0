package fakenode

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"path"
)

// Adapter is an RDMA device with one port. With only a name it is a healthy InfiniBand one.
type Adapter struct {
	Name string
	// Layer is the kernel's word: InfiniBand, Ethernet or Unknown.
	Layer string
	// Netdev is its interface, if it has one. With NoIPoIB that has never been set up.
	Netdev  string
	NoIPoIB bool
	Port    Port
	// Gbps is 400 and Width is 16, unless set. Slot is the width of the port that it is plugged into, if that shows.
	Gbps, Width, Slot int
	// MaxWidth is what the adapter is built for: 16, unless set.
	MaxWidth int
	// Board tells models apart.
	Board string
	// Bridge leads to an NVSwitch, and has no counter that can be read. Virtual is a virtual function on its host.
	Bridge, Virtual bool
}

// AddAdapter gives the node a further adapter, or replaces one that it has added before.
func (n *Node) AddAdapter(a Adapter) {
	if n.Files == nil {
		n.Files = map[string]string{}
	}
	maps.Copy(n.Files, a.Files())
}

// Files gives the adapter's part of sysfs.
func (a Adapter) Files() map[string]string {
	port := cmp.Or(a.Port, PortUp)
	own := map[string]string{
		"board_id":           cmp.Or(a.Board, "FAKE_0001"),
		"ports/1/link_layer": cmp.Or(a.Layer, "InfiniBand"), "ports/1/state": "4: ACTIVE", "ports/1/phys_state": "5: LinkUp",
		"ports/1/rate":    fmt.Sprintf("%d Gb/sec (4X NDR)", cmp.Or(a.Gbps, 400)),
		"ports/1/pkeys/0": "0x8001", "ports/1/pkeys/1": "0x7fff", "ports/1/counters/link_downed": "0",
		"device/uevent":             fmt.Sprintf("DRIVER=mlx5_core\nPCI_SLOT_NAME=%04x:00:00.0", crc32.ChecksumIEEE([]byte(a.Name))>>16),
		"device/current_link_width": fmt.Sprint(cmp.Or(a.Width, 16)), "device/max_link_width": fmt.Sprint(cmp.Or(a.MaxWidth, 16)),
	}
	if !port.linkUp() {
		own["ports/1/state"], own["ports/1/phys_state"] = "1: DOWN", "2: Polling"
		if port != PortUnused {
			own["ports/1/counters/link_downed"] = "1"
		}
	}
	if a.Slot > 0 {
		own["device/../max_link_width"] = fmt.Sprint(a.Slot)
	}
	if a.Virtual {
		own["device/physfn/vendor"] = "0x15b3"
	}
	if a.Bridge {
		own["device/vpd"] = "V0 SMDL=SW_MNG"
	}
	if a.Bridge || a.Layer == "Unknown" {
		delete(own, "ports/1/counters/link_downed")
	}
	if a.Netdev != "" {
		maps.Copy(own, a.interfaceFiles(port))
	}
	files := map[string]string{}
	for name, value := range own {
		files[path.Join("/sys/class/infiniband", a.Name)+"/"+name] = value + "\n"
	}
	return files
}

func (a Adapter) interfaceFiles(port Port) map[string]string {
	operstate, ups := "up", "1"
	if port != PortUp || a.NoIPoIB {
		operstate = "down"
	}
	if port == PortUnused || a.NoIPoIB {
		ups = "0"
	}
	dir := "device/net/" + a.Netdev + "/"
	return map[string]string{dir + "operstate": operstate, dir + "dev_port": "0", dir + "carrier_up_count": ups}
}
