package probe

import (
	"slices"

	"github.com/nodemend/nodemend/internal/step"
)

// portTally counts the fabric's ports that have some quality, and describes the others.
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

// judge lets a node have further ports, as for storage, that lack the quality.
func (t portTally) judge(want int, ports []ibPort, quality string) step.Result {
	switch others := list(slices.Concat(t.lacking, t.down)); {
	case t.good >= want:
		return step.Resultf(step.Pass, "%s up %s", countPorts(t.good, ports), quality)
	case others == "":
		return step.Resultf(step.Fail, "%d of %s up %s, and the node has no other", t.good, countPorts(want, ports), quality)
	default:
		return step.Resultf(step.Fail, "%d of %s up %s: %s", t.good, countPorts(want, ports), quality, others)
	}
}
