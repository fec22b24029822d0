package probe

import (
	"slices"

	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/internal/text"
)

// portTally counts the ports that have some quality, and describes the others.
type portTally struct {
	good          int
	lacking, down []string
}

func (t *portTally) add(active, good bool, description string) {
	switch {
	case !active:
		t.down = append(t.down, description)
	case good:
		t.good++
	default:
		t.lacking = append(t.lacking, description)
	}
}

// judgeTally lets a node have further ports, as for storage, that lack the quality.
func (v *visit) judgeTally(t portTally, quality string) step.Result {
	want, seen := v.sku.IBPorts, text.Count(t.good, "InfiniBand port")+" up "+quality
	switch others := list(slices.Concat(t.lacking, t.down)); {
	case want == nil:
		return v.noBaseline(seen, "ib_ports")
	case t.good >= *want:
		return step.Resultf(step.Pass, "%s", seen)
	case others == "":
		return step.Resultf(step.Fail, "%d of %s up %s, and the node has no other", t.good, text.Count(*want, "InfiniBand port"), quality)
	default:
		return step.Resultf(step.Fail, "%d of %s up %s: %s", t.good, text.Count(*want, "InfiniBand port"), quality, others)
	}
}

func (v *visit) hasNoInfiniBand() bool { return v.sku.IBPorts != nil && *v.sku.IBPorts == 0 }
