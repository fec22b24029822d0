package probe

import (
	"context"
	"slices"

	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

func init() {
	register(step.Definition{Name: step.IBLinks, Baselines: []string{keyIBPorts}}, probe{check: (*visit).ibLinks, bySKU: true})
}

func (v *visit) ibLinks(ctx context.Context) step.Result {
	ports, settled := v.readPorts(ctx)
	if settled != nil {
		return v.unlessBooting(*settled)
	}
	r := v.aboutNamedPorts(v.judgePorts(ports), ports)
	if r.Blame == step.BlameSoftware && !v.req.RebootedAt.IsZero() {
		r = v.unlessBooting(r)
		if r.Verdict == step.Fail {
			return step.Impossible("after a reboot too, which is the node's set-up and not its hardware: %s", r.Summary)
		}
	}
	return v.unlessBooting(r)
}

// judgePorts judges the fabric's ports, whatever the alert names.
func (v *visit) judgePorts(all []ibPort) step.Result {
	ports, want := fabricPorts(all, v.sku), expectedPorts(v.sku)
	var down, plainlyDown []string
	for _, p := range ports {
		if p.active() {
			continue
		}
		down = append(down, p.String()+" is down")
		if p.cabled() {
			plainlyDown = append(plainlyDown, p.String()+" is down")
		}
	}
	up := len(ports) - len(down)
	plainlyDown = append(plainlyDown, deadMembers(ports)...)
	switch noIP := v.lackingIPoIB(v.portsToJudge(all)); {
	case want != nil && up < *want:
		for _, name := range missingPorts(ports, v.sku) {
			down = append(down, name+" is missing")
		}
		if missing := *want - len(ports); missing > 0 && v.sku.Ports == nil {
			down = append(down, "the node lacks "+text.Count(missing, "port"))
		}
		return step.Resultf(step.Fail, "%d of %s up: %s", up, countPorts(*want, ports), list(down))
	case len(plainlyDown) > 0:
		return step.Resultf(step.Fail, "a port in use: %s", list(plainlyDown))
	case len(noIP) > 0:
		return step.Failf(step.BlameSoftware, "the links are up, but IPoIB is not: %s", list(noIP))
	case want == nil && len(down) > 0:
		return v.noBaseline(down[0]+", and may just be unused", "ib_ports")
	case want == nil:
		return v.noBaseline(countPorts(up, ports)+" up", "ib_ports")
	case up == 0:
		return nothingToCheck("the node has no RDMA port in use, as expected")
	}
	return step.Resultf(step.Pass, "%s up, as expected", countPorts(up, ports))
}

// lackingIPoIB describes the active ports whose IPoIB counts and is not up.
func (v *visit) lackingIPoIB(ports []ibPort) (lacking []string) {
	// A node that shows no IPoIB at all, as from inside a pod, is judged by its ports alone.
	loaded := slices.ContainsFunc(ports, func(p ibPort) bool { return p.layer == step.LayerInfiniBand && len(p.interfaces) > 0 })
	for _, p := range where(ports, ibPort.active) {
		switch needed := needsIPoIB(v.sku, p); {
		case len(p.downIPoIB(needed)) > 0:
			lacking = append(lacking, p.String())
		case needed && loaded && len(p.interfaces) == 0:
			lacking = append(lacking, p.name()+" has no interface")
		}
	}
	return lacking
}
