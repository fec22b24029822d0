package metrics

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

const seriesShown = 20

// Check is the promql check. It passes if the query gives a value, and all are within the bounds.
// It only reads, and is safe for concurrent use.
func (p *Prometheus) Check(ctx context.Context, req step.Request) step.Result {
	bounds, err := step.PromQLBounds(req.With)
	if err != nil {
		return step.Impossible("%v", err)
	}
	query, err := withNode(req.With["query"], req.Node)
	if err != nil {
		return step.Impossible("%v", err)
	}
	wait := req.Duration("wait", 0)
	if left := req.StartedAt.Add(wait).Sub(req.Now); left > 0 {
		return step.Result{Verdict: step.Again, After: left, Summary: "it waits " + text.Duration(wait) + " for new samples"}
	}
	results, err := p.query(ctx, query)
	if err != nil {
		r := step.Resultf(step.Unknown, "the query API: %v", err)
		r.Permanent, r.Evidence = errors.Is(err, errBadQuery), []bus.Evidence{{Command: query, Exit: 1, Output: err.Error()}}
		return r
	}
	r := judge(results, bounds)
	r.Evidence = []bus.Evidence{{Command: query, Output: describe(results)}}
	return r
}

func judge(results []Series, bounds step.Bounds) step.Result {
	if len(results) == 0 {
		return step.Resultf(step.Unknown, "the query gives no data")
	}
	verdict := step.Resultf(step.Pass, "%s within bounds", text.Count(len(results), "result"))
	for _, r := range results {
		for _, p := range r.Points {
			switch {
			case math.IsNaN(p.Value):
				verdict = step.Resultf(step.Unknown, "%s is not a number", r.name())
			case p.Value < bounds.Min:
				return step.Resultf(step.Fail, "%s is %s, below %s", r.name(), number(p.Value), number(bounds.Min))
			case p.Value > bounds.Max:
				return step.Resultf(step.Fail, "%s is %s, above %s", r.name(), number(p.Value), number(bounds.Max))
			}
		}
	}
	return verdict
}

func number(value float64) string { return strconv.FormatFloat(value, 'g', 12, 64) }

func describe(results []Series) string {
	var lines []string
	for _, r := range results[:min(len(results), seriesShown)] {
		lines = append(lines, r.name()+" "+number(r.latest().Value))
	}
	if len(results) > seriesShown {
		lines = append(lines, fmt.Sprintf("and %d more", len(results)-seriesShown))
	}
	return strings.Join(lines, "\n")
}
