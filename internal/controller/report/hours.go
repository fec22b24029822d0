package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodemend/nodemend/internal/lib/times"
)

// loss is the part of the period that one incident kept one node drained. gpus is 0 if it is not known.
type loss struct {
	of     incident
	length time.Duration
	gpus   int
}

// losses reads the nodes' incidents only: a rack or a test holds each node through that node's own.
// Where two overlap, the time goes to the one that drained first.
func losses(incidents []incident, p Period, fleet Fleet) []loss {
	drained := slices.DeleteFunc(slices.Clone(incidents), func(i incident) bool { return i.Node == "" || !i.wasDrained() })
	slices.SortStableFunc(drained, func(a, b incident) int { return a.DrainedAt.Compare(b.DrainedAt) })
	var found []loss
	countedUntil := map[string]time.Time{}
	for _, i := range drained {
		from := times.Latest(times.Latest(i.DrainedAt, p.Since), countedUntil[i.Node])
		until := p.Until
		if i.closedIn(p) {
			until = i.ClosedAt
		}
		if from.Before(until) {
			countedUntil[i.Node] = until
			found = append(found, loss{i, until.Sub(from), cmp.Or(len(i.Identity.GPUs), fleet.Nodes[i.Node].GPUs)})
		}
	}
	return found
}
