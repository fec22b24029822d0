package probe

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

const (
	productFile = "/sys/class/dmi/id/product_name"
	// switchedGPUs is the size of a baseboard whose NVLinks go through NVSwitches.
	switchedGPUs = 8
)

// survey is the parts from which a node's layout is put together. Each is read by itself, and keeps no evidence.
type survey struct {
	files   map[string]string
	links   *int
	manager unit
	// noFiles, noLinks and noManager are set for a part that the node has and that gave no answer.
	noFiles, noLinks, noManager bool
}

func surveyFiles() []string {
	return slices.Concat(ibFiles, widthFiles, []string{rateFiles, productFile, uptimeFile})
}

func (s *survey) readLinks(ctx context.Context, host Host) {
	out, err := host.Run(ctx, smi("nvlink", "-s"))
	gpus, ok := parseNVLinks(out.Stdout)
	if err != nil || !ok {
		s.noLinks = !errors.As(err, new(MissingError))
		return
	}
	for _, g := range gpus {
		if !g.mig && (s.links == nil || g.active > *s.links) {
			s.links = new(g.active)
		}
	}
}

func (s *survey) readManager(ctx context.Context, host Host) {
	out, err := host.Run(ctx, showUnitCommand(step.FabricUnit))
	var ok bool
	s.manager, ok = parseUnit(out.Stdout)
	// A container has no systemd to ask.
	s.noManager = !ok && err != nil && !NeverRan(err)
}

// layout is nil if the ports could not be read, since that would look like a node with none.
func (s *survey) layout(vmSize string, gpus []gpu, whole bool, settle time.Duration) *step.Layout {
	all, err := parsePorts(s.files)
	if s.noFiles || err != nil {
		return nil
	}
	l := &step.Layout{
		Model:   step.Model{VMSize: text.Line(vmSize, maxName), Product: text.Line(s.files[productFile], maxName)},
		Partial: !whole || s.noLinks || s.noManager,
	}
	l.Ports, l.Down = s.ports(all)
	if uptime, ok := parseUptime(s.files[uptimeFile]); ok {
		l.Booting = uptime < settle
	}
	gpus = slices.DeleteFunc(slices.Clone(gpus), gpu.lost)
	if len(gpus) == 0 {
		return l
	}
	// Some drivers show a GPU in MIG mode as one whose links are all inactive.
	if s.links != nil && *s.links == 0 && slices.ContainsFunc(gpus, func(g gpu) bool { return g.MIG == "Enabled" }) {
		s.links = nil
	}
	l.GPU = known(gpus[0].Model)
	l.GPUs = len(gpus)
	l.NVLinks = s.links
	l.FabricManager = s.fabricManager(gpus)
	l.GPUWidth, _ = commonest(gpuPCIeLinks(s.files), func(link pcieLink) int { return link.width })
	return l
}

// fabricManager goes by the GPUs too, since images install the unit on machines that have no use for it.
func (s *survey) fabricManager(gpus []gpu) string {
	hasFabric := slices.ContainsFunc(gpus, func(g gpu) bool { return cmp.Or(g.Fabric.State, "N/A") != "N/A" })
	switched := hasFabric || (len(gpus) >= switchedGPUs && s.links != nil && *s.links > 0)
	switch {
	case s.manager.active == "active":
		return step.FabricUnit
	case slices.ContainsFunc(gpus, func(g gpu) bool { return g.rack() != "" }):
		return step.FabricInRack
	case s.noManager:
		return ""
	case switched && s.manager.load == "loaded":
		return step.FabricUnit
	case hasFabric:
		return step.FabricOnHost
	}
	return step.FabricNone
}

// ports gives the ports that are up, and for each that is down, whether it has had a link. It leaves out those
// that are set aside, but for EFA: that is the fabric wherever it is found, and is checked only if a baseline names it.
func (s *survey) ports(all []ibPort) (up map[string]step.Port, down map[string]bool) {
	up, down = map[string]step.Port{}, map[string]bool{}
	for _, p := range all {
		if (p.aside != "" && p.layer != step.LayerUnknown) || !step.ValidPortName(p.key()) {
			continue
		}
		if !p.active() {
			down[p.key()] = p.cabled()
			continue
		}
		ipoib := p.layer == step.LayerInfiniBand && slices.ContainsFunc(p.interfaces, netdev.up)
		up[p.key()] = step.Port{Layer: p.layer, Rate: int(p.rate), IPoIB: ipoib, Width: p.pcieLink(s.files).width}
	}
	return up, down
}
