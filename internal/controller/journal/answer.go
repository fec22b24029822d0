package journal

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

const maxSummary = 600

// Answer is a call's result, without what its commands printed.
//
// Each node of a job gets all of the job's nodes in its result, at every poll. So they are written as a hostlist.
type Answer struct {
	ID     string              `json:"id"`
	Result Sparse[step.Result] `json:"result"`
}

func answerOf(a core.Answer) *Answer {
	r := a.Result
	r.Summary = text.Line(r.Summary, maxSummary)
	r.Layout = nil // a replay runs no check, so it needs no baseline
	if len(r.Evidence) > 0 {
		r.Evidence = []bus.Evidence{{}} // decisions depend only on whether there was any
	}
	r.Jobs = slices.Clone(r.Jobs)
	for i, job := range r.Jobs {
		r.Jobs[i].Nodes = []string{cluster.Compress(job.Nodes)}
	}
	return &Answer{a.ID, Sparse[step.Result]{r}}
}

// UnmarshalJSON implements [json.Unmarshaler].
func (a *Answer) UnmarshalJSON(data []byte) error {
	type written Answer
	if err := json.Unmarshal(data, (*written)(a)); err != nil {
		return err
	}
	jobs := a.Result.Value.Jobs
	for i, job := range jobs {
		names, unreadable := cluster.ExpandReadable(strings.Join(job.Nodes, ","))
		jobs[i].Nodes = slices.Concat(names, unreadable)
	}
	return nil
}
