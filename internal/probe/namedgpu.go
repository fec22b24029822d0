package probe

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nodemend/nodemend/internal/step"
)

// aboutNamedGPU looks for each GPU that the fault's alerts name, after a check of the node's GPUs has found
// nothing wrong. On a node that has all its GPUs, one that is absent has been swapped, and is not lost.
func (v *visit) aboutNamedGPU(r step.Result, gpus []gpu) step.Result {
	for _, named := range v.req.Subject.All() {
		switch absent := absentGPU(named, gpus); {
		case absent == "":
		case v.sku.GPUs == nil:
			return v.unlessBooting(step.Resultf(step.Fail, "GPU %s, which the alert names, is not among the %d that nvidia-smi shows", absent, len(gpus)))
		case r.Verdict == step.Pass:
			r.Blind = fmt.Sprintf("the node has all its GPUs, but GPU %s is none of them", absent)
		}
	}
	return r
}

// absentGPU gives the name of the subject's GPU if it is not there. The index comes last, since the
// others move up when one is lost.
func absentGPU(named step.Subject, gpus []gpu) string {
	unless := func(name string, is func(gpu) bool) string {
		if slices.ContainsFunc(gpus, is) {
			return ""
		}
		return fmt.Sprintf("%.60q", name)
	}
	index, err := strconv.Atoi(named.GPU)
	switch address := gpuAddress(named.PCI); {
	case strings.HasPrefix(named.UUID, "GPU-"):
		return unless(named.UUID, func(g gpu) bool { return strings.EqualFold(g.UUID, named.UUID) })
	case address != "":
		return unless(named.PCI, func(g gpu) bool { return gpuAddress(g.Address) == address })
	case err == nil && index >= len(gpus):
		return strconv.Itoa(index)
	}
	return ""
}

// gpuAddress gives one spelling to nvidia-smi's 00000008:0A:00.0 and the kernel's 0008:0a:00, or "" for no address.
func gpuAddress(address string) string {
	var domain, bus, device int
	if _, err := fmt.Sscanf(address, "%x:%x:%x", &domain, &bus, &device); err != nil {
		return ""
	}
	return fmt.Sprintf("%04x:%02x:%02x", domain, bus, device)
}
