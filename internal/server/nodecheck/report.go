package nodecheck

import (
	"cmp"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

const maxSummary = 400

// Report is what one run came to.
type Report struct {
	// Verdict is fail if any row's is, and pass only if every row's is.
	Verdict step.Verdict `json:"verdict"`
	// Rows are in the order of the nodes, and then of the checks.
	Rows  []Row    `json:"checks"`
	Notes []string `json:"notes,omitempty"`
}

// Row is one check on one node. Its verdict is pass, fail or unknown.
type Row struct {
	Node    string       `json:"node"`
	Check   string       `json:"check"`
	Verdict step.Verdict `json:"verdict"`
	// Blame is set for a failure, but for one of storage, which may be the filesystem's.
	Blame   step.Blame `json:"blame,omitempty"`
	Summary string     `json:"summary"`
	// Mounts are those that failed the check storage.
	Mounts []string `json:"mounts,omitempty"`
	// Xids are those that failed the check xids.
	Xids []int `json:"xids,omitempty"`
}

func rowOf(node, check string, result step.Result) Row {
	row := Row{Node: node, Check: check, Verdict: result.Verdict, Summary: text.Line(result.Summary, maxSummary), Xids: result.Xids}
	switch result.Verdict {
	case step.Pass:
	case step.Fail:
		failure := step.FailureOf(node, check, result)
		row.Blame, row.Mounts = failure.Blame, failure.Mounts
	default:
		row.Verdict = step.Unknown
	}
	return row
}

func worse(a, b step.Verdict) step.Verdict {
	if a == step.Fail || b == step.Pass {
		return a
	}
	return b
}

// Nodes counts the nodes by their worst verdict.
func (r Report) Nodes() map[step.Verdict]int {
	worst := map[string]step.Verdict{}
	for _, row := range r.Rows {
		worst[row.Node] = worse(cmp.Or(worst[row.Node], step.Pass), row.Verdict)
	}
	counts := map[step.Verdict]int{}
	for _, verdict := range worst {
		counts[verdict]++
	}
	return counts
}

// Failures gives the rows that failed.
func (r Report) Failures() (failed []Row) {
	for _, row := range r.Rows {
		if row.Verdict == step.Fail {
			failed = append(failed, row)
		}
	}
	return failed
}

// Events tells the rules of a failure, and who found it.
func (r Row) Events(at time.Time, by string) []bus.Event {
	if by != "" {
		r.Summary += " (found by " + by + ")"
	}
	return step.Failure{Node: r.Node, Check: r.Check, Summary: r.Summary, Blame: r.Blame, Mounts: r.Mounts, Xids: r.Xids}.Events(at)
}
