package probe

import (
	"slices"

	"github.com/nodemend/nodemend/internal/step"
)

// LayoutFiles returns the patterns of the files that [Layout] needs.
func LayoutFiles() []string { return slices.Concat(ibFiles, widthFiles, []string{rateFiles}) }

// Layout gives a node as a baseline would: its RDMA ports that are up, and the commonest PCIe width of
// its GPUs, or 0. It leaves out bridges, virtual functions and EFA.
func Layout(files map[string]string) (ports map[string]step.Port, gpuWidth int, err error) {
	all, err := parsePorts(files)
	if err != nil {
		return nil, 0, err
	}
	ports = map[string]step.Port{}
	for _, p := range all {
		if p.aside == "" && p.active() && step.ValidPortName(p.key()) {
			ipoib := p.layer == step.LayerInfiniBand && slices.ContainsFunc(p.interfaces, netdev.up)
			ports[p.key()] = step.Port{Layer: p.layer, Rate: int(p.rate), IPoIB: ipoib, Width: p.pcieLink(files).width}
		}
	}
	gpuWidth, _ = commonest(gpuPCIeLinks(files), func(l pcieLink) int { return l.width })
	return ports, gpuWidth, nil
}
