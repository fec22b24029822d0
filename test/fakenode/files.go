package fakenode

import (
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
	// Every node also has an Ethernet device of the same driver, which is no InfiniBand port.
	maps.Copy(files, Adapter{Name: "mlx5_an0", Layer: "Ethernet", Netdev: "eth1", Port: PortUnused}.Files())
	for i, port := range n.Ports {
		maps.Copy(files, Adapter{Name: fmt.Sprint("mlx5_ib", i), Netdev: fmt.Sprint("ib", i), Port: port}.Files())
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
	const dir = "/sys/class/infiniband/mlx5_ib0/ports/1/"
	if n.Has(SlowPort) {
		files[dir+"rate"] = "100 Gb/sec (1X NDR)\n"
	}
	if n.Has(NarrowAdapter) {
		files["/sys/class/infiniband/mlx5_ib0/device/current_link_width"] = "8\n"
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
