package probe

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/step"
)

// adapterName tells an adapter that has gone from a device of another kind, such as a GPU or a disk.
var adapterName = regexp.MustCompile(`^(mlx\d|ib|roce|rdma|efa|bnxt_re|irdma|ionic|hfi)[\w.:-]{0,60}$`)

// namedPorts gives the ports that the fault's alerts name, and the names that the node has no port for.
func (v *visit) namedPorts(ports []ibPort) (named []ibPort, absent []string) {
	for _, s := range v.req.Subject.All() {
		if s.Device == "" {
			continue
		}
		device, number := s.Device, s.Port
		if i := strings.LastIndexAny(device, ":/"); i > 0 {
			device, number = device[:i], device[i+1:]
		}
		found := where(ports, func(p ibPort) bool {
			return p.hasInterface(s.Device) || (p.device == device && (number == "" || number == p.number))
		})
		// A device's name alone stands for those of its ports that are in use, or else for its first.
		if inUse := where(found, func(p ibPort) bool { return p.number == "1" || p.cabled() }); len(inUse) > 0 {
			found = inUse
		}
		named = append(named, found...)
		if len(found) == 0 {
			absent = append(absent, step.PortName(device, cmp.Or(number, "1")))
		}
	}
	return named, absent
}

// aboutNamedPorts adds to the verdict on the fabric what became of the ports that the alerts name.
// One that is down with no sign of use may be a spare, which is no ground for a reboot or a report.
func (v *visit) aboutNamedPorts(r step.Result, ports []ibPort) step.Result {
	if blamesHardware(r) {
		return r
	}
	named, absent := v.namedPorts(ports)
	var dead, doubtful []string
	for _, p := range named {
		switch {
		case p.active():
		case p.azureEthernet || (!p.cabled() && !p.bonded()):
			doubtful = append(doubtful, p.String()+" is down")
		default:
			dead = append(dead, p.String()+" is down")
		}
	}
	for _, name := range where(absent, adapterName.MatchString) {
		doubtful = append(doubtful, name+" is missing")
	}
	down, confirmed := slices.Concat(dead, doubtful), v.req.Subject.Confirmed
	switch {
	case len(down) == 0:
		return v.unlessNamedPortUnseen(r, named, absent)
	case v.sku.Ports == nil && (len(dead) > 0 || confirmed):
		return step.Resultf(step.Fail, "the alert's port: %s", list(down))
	case r.Verdict != step.Pass:
		return r
	case v.sku.Ports == nil:
		return step.Impossible("the alert's port %s, and may just be unused: name the ports in use in the SKU's ports in checks.yaml", list(down))
	case confirmed:
		return step.Impossible("the alert's port %s, and is not in the node's baseline", list(down))
	}
	r.Blind = list(down) + ", and is not in the node's baseline"
	return r
}

// unlessNamedPortUnseen marks a pass that does not cover what the alerts name.
func (v *visit) unlessNamedPortUnseen(r step.Result, named []ibPort, absent []string) step.Result {
	if r.Verdict != step.Pass {
		return r
	}
	if len(named) > 0 {
		r.Blind = ""
	}
	for _, name := range absent {
		r.Blind = fmt.Sprintf("%.40q is none of the node's RDMA ports", name)
	}
	for _, p := range named {
		for _, i := range p.interfaces {
			if !i.up() && slices.ContainsFunc(v.req.Subject.All(), func(s step.Subject) bool { return s.Device == i.name }) {
				r.Blind = i.name + " is down, but its port is up and nothing says that the interface is used"
			}
		}
	}
	return r
}
