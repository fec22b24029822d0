package fakenode

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// read imitates the script by which nodemend reads files.
func (n *Node) read(mark string, patterns []string) Reply {
	if n.Has(FlappingUnlogged) {
		n.Drops++
	}
	files := n.files()
	names := slices.Sorted(maps.Keys(files))
	var out strings.Builder
	for _, pattern := range patterns {
		for _, name := range names {
			if matches, _ := path.Match(pattern, name); matches {
				fmt.Fprintf(&out, "%s%s 0 %s%[2]s", files[name], mark, name)
			}
		}
	}
	return Reply{Stdout: out.String()}
}

// files is the node's whole file system.
func (n *Node) files() map[string]string {
	files := map[string]string{"/proc/sys/kernel/random/boot_id": n.BootID() + "\n"}
	files["/proc/uptime"] = fmt.Sprintf("%.2f 0.00\n", n.Uptime.Seconds())
	if n.PhysicalHost != "" {
		files["/var/lib/hyperv/.kvp_pool_3"] = kvpRecord("PhysicalHostNameFullyQualified", n.PhysicalHost+".fake.invalid") +
			kvpRecord("PhysicalHostName", n.PhysicalHost) + kvpRecord("VirtualMachineName", n.Name)
	}
	files["/sys/class/dmi/id/product_name"] = n.Product + "\n"
	if n.Product == azureProduct {
		// Azure's nodes also have an Ethernet device of the same driver, which is no fabric port.
		maps.Copy(files, Adapter{Name: "mlx5_an0", Layer: "Ethernet", Netdev: "eth1", Port: PortUnused}.Files())
	}
	for i := range n.Ports {
		maps.Copy(files, n.Rail(i).Files())
	}
	if len(n.Ports) > 0 {
		n.spoilFirstPort(files)
	}
	n.addGPUs(files)
	n.addMemory(files)
	n.addMounts(files)
	maps.Copy(files, n.Files)
	return files
}

func (n *Node) spoilFirstPort(files map[string]string) {
	rail := n.Rail(0)
	device := "/sys/class/infiniband/" + rail.Name
	dir := device + "/ports/1/"
	if n.Has(SlowPort) {
		files[dir+"rate"] = fmt.Sprintf("%d Gb/sec (1X NDR)\n", cmp.Or(rail.Gbps, 400)/4)
	}
	if n.Has(NarrowAdapter) {
		files[device+"/device/current_link_width"] = fmt.Sprintln(cmp.Or(rail.Width, 16) / 2)
	}
	if n.Has(MissingPkey) {
		files[dir+"pkeys/0"] = "0x0000\n"
	}
	if n.Drops > 0 {
		files[dir+"counters/link_downed"] = fmt.Sprintln(n.Drops)
	}
}

func kvpRecord(key, value string) string {
	record := make([]byte, 2560)
	copy(record, key)
	copy(record[512:], value)
	return string(record)
}

func (p Port) linkUp() bool { return p == PortUp || p == PortDownUntilSetUp }
