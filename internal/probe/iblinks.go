package probe

import (
	"context"
	"fmt"
	"slices"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/text"
)

func (v *visit) ibLinks(ctx context.Context) step.Result {
	ports, settled := v.readPorts(ctx)
	if settled != nil {
		return v.unlessBooting(*settled)
	}
	return v.unlessBooting(v.aboutNamedPort(v.judgePorts(ports), ports))
}

func (v *visit) judgePorts(ports []ibPort) step.Result {
	// A site that does not load IPoIB is judged by its ports alone.
	hasIPoIB := slices.ContainsFunc(ports, func(p ibPort) bool { return len(p.interfaces) > 0 })
	var down, plainlyDown []string
	for _, p := range ports {
		switch {
		case !p.active() || len(p.downInterfaces()) > 0:
			down = append(down, p.String()+" is down")
		case hasIPoIB && len(p.interfaces) == 0:
			down = append(down, p.String()+" has no IPoIB interface")
		}
		if !p.active() && p.cabled() {
			plainlyDown = append(plainlyDown, p.String()+" is down")
		}
	}
	up, want := len(ports)-len(down), v.sku.IBPorts
	active := len(slices.DeleteFunc(slices.Clone(ports), func(p ibPort) bool { return !p.active() }))
	switch {
	case want != nil && up < *want && active >= *want && !v.req.RebootedAt.IsZero():
		return step.Impossible("the links are up, but IPoIB is not after a reboot, which is the node's set-up and not its hardware: %s", list(down))
	case want != nil && up < *want:
		if missing := *want - len(ports); missing > 0 {
			down = append(down, fmt.Sprintf("the node lacks %s", text.Count(missing, "port")))
		}
		return step.Resultf(step.Fail, "%d of %s up: %s", up, text.Count(*want, "InfiniBand port"), list(down))
	case len(plainlyDown) > 0:
		return step.Resultf(step.Fail, "InfiniBand: %s", list(plainlyDown))
	case want == nil && len(down) > 0:
		return v.noBaseline(down[0]+", and may just be unused", "ib_ports")
	case want == nil:
		return v.noBaseline(text.Count(up, "InfiniBand port")+" up", "ib_ports")
	case !hasIPoIB && up > 0:
		return step.Resultf(step.Pass, "%s up, as expected; the node has no IPoIB", text.Count(up, "InfiniBand port"))
	}
	return step.Resultf(step.Pass, "%s up, as expected", text.Count(up, "InfiniBand port"))
}
