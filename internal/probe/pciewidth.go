package probe

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

func init() {
	register(step.Definition{Name: step.PCIeWidth, PassesOnOldAgent: true}, probe{check: (*visit).pcieWidth, bySKU: true})
}

const (
	gpuDriver = "/sys/bus/pci/drivers/nvidia/"
	widthFile = "current_link_width"
)

// A device's parent folder is the port that it is plugged into.
var linkFiles = []string{widthFile, "max_link_width", "../max_link_width", "device"}

var widthFiles = slices.Concat(inFolder(gpuDriver+"*/", linkFiles), inFolder(ibClass+"/*/device/", linkFiles))

// pcieLink is the link of one GPU or adapter. A width of 0 is not shown, as in many VMs.
type pcieLink struct {
	name, model string
	// most is what both the device and its slot can do.
	width, most int
}

func readLink(files map[string]string, name, dir string) pcieLink {
	lanes := func(file string) int {
		if width := numberIn(files, dir+file, 0); step.ValidWidth(width) {
			return width
		}
		return 0
	}
	l := pcieLink{name: name, model: strings.TrimSpace(files[dir+"device"]), width: lanes(widthFile), most: lanes("max_link_width")}
	if slot := lanes("../max_link_width"); slot > 0 && (l.most == 0 || slot < l.most) {
		l.most = slot
	}
	return l
}

// couldBeWider is false for a link that is as wide as its device or its slot was built.
func (l pcieLink) couldBeWider() bool { return l.width != l.most }

func (l pcieLink) String() string { return fmt.Sprintf("%s has a PCIe link of x%d", l.name, l.width) }

// driverGPUs gives the addresses of the GPUs that the driver has in sysfs, in order.
func driverGPUs(files map[string]string) (addresses []string) {
	for path := range files {
		rest, isGPU := strings.CutPrefix(path, gpuDriver)
		if address, file, _ := strings.Cut(rest, "/"); isGPU && file == widthFile {
			addresses = append(addresses, address)
		}
	}
	slices.Sort(addresses)
	return addresses
}

// gpuPCIeLinks gives the links that show a width. A GPU that has left the bus shows none.
func gpuPCIeLinks(files map[string]string) (links []pcieLink) {
	for _, address := range driverGPUs(files) {
		links = append(links, readLink(files, "GPU "+address, gpuDriver+address+"/"))
	}
	return where(links, func(l pcieLink) bool { return l.width > 0 })
}

func (p ibPort) pcieLink(files map[string]string) pcieLink {
	return readLink(files, p.device, p.deviceDir()+"device/")
}

// pcieWidth leaves the link's speed out, since that drops whenever a device is idle.
func (v *visit) pcieWidth(ctx context.Context) step.Result {
	files, err := v.readFiles(ctx, "PCIe link widths", slices.Concat(ibFiles, widthFiles)...)
	if err != nil {
		return v.unlessBooting(v.couldNot("read /sys/bus/pci", err))
	}
	links, narrow := v.narrowLinks(files)
	v.show(describe(links)...)
	switch {
	case len(narrow) > 0:
		return v.unlessBooting(step.Resultf(step.Fail, "%s", list(narrow)))
	case len(links) == 0:
		return nothingToCheck("no GPU or adapter shows the width of its PCIe link")
	}
	r := step.Resultf(step.Pass, "none of %s is narrower than it should be", text.Count(len(links), "PCIe link"))
	r.Blind = v.unseenLink(files, links)
	return r
}

// WidthFiles returns the patterns that [NarrowLinks] needs besides the ports' files.
func WidthFiles() []string { return slices.Clone(widthFiles) }

// NarrowLinks describes the PCIe links that fail pcie-width. With shown false, the files show no width.
func NarrowLinks(files map[string]string, sku *step.SKU) (narrow []string, shown bool) {
	links, narrow := (&visit{sku: sku}).narrowLinks(files)
	return narrow, len(links) > 0
}

func (v *visit) narrowLinks(files map[string]string) (links []pcieLink, narrow []string) {
	judge := func(l pcieLink, want int, whose string) {
		links = append(links, l)
		if l.width < want && l.couldBeWider() {
			narrow = append(narrow, fmt.Sprintf("%s, and %s x%d", l, whose, want))
		}
	}
	gpus := gpuPCIeLinks(files)
	for _, l := range gpus {
		if v.sku.GPUWidth > 0 {
			judge(l, v.sku.GPUWidth, "the baseline")
			continue
		}
		like := where(gpus, func(other pcieLink) bool { return other.model == l.model })
		judge(l, slices.MaxFunc(like, func(a, b pcieLink) int { return a.width - b.width }).width, "others like it")
	}
	width := func(p ibPort) float64 { return float64(p.pcieLink(files).width) }
	adapters := where(v.portsToJudge(parseEachPort(files)), func(p ibPort) bool { return width(p) > 0 && (p.cabled() || v.sku.Ports != nil) })
	for _, p := range adapters {
		if want := v.sku.Ports[p.key()].Width; want > 0 {
			judge(p.pcieLink(files), want, "the baseline")
		} else if usual, below := v.belowSiblings(p, adapters, len(driverGPUs(files)), width); below {
			judge(p.pcieLink(files), int(usual), "others like it")
		} else {
			links = append(links, p.pcieLink(files))
		}
	}
	return slices.Compact(links), slices.Compact(narrow) // an adapter may have two ports
}

// unseenLink says which device of an alert's showed no width, or gives "".
func (v *visit) unseenLink(files map[string]string, links []pcieLink) string {
	shown := func(name string) bool {
		return slices.ContainsFunc(links, func(l pcieLink) bool { return l.name == name })
	}
	for _, s := range v.req.Subject.All() {
		// DCGM gives the domain eight digits, and the kernel four.
		address := strings.ToLower(s.PCI[max(0, len(s.PCI)-len("0000:00:00.0")):])
		if (s.PCI != "" && !shown("GPU "+address)) || (s.UUID+s.GPU != "" && len(gpuPCIeLinks(files)) == 0) {
			return "the alert's GPU does not show the width of its PCIe link"
		}
	}
	named, absent := v.namedPorts(parseEachPort(files))
	if slices.ContainsFunc(absent, adapterName.MatchString) || slices.ContainsFunc(named, func(p ibPort) bool { return !shown(p.device) }) {
		return "the alert's adapter does not show the width of its PCIe link"
	}
	return ""
}
