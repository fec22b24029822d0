package schedule

import (
	"slices"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/rules"
)

const maxHostlist = 400

// Status says how much of the fleet is fresh. Nobody changes one that has been handed out.
type Status struct {
	// Nodes counts those that are powered up and have a test, and Fresh those of them that have passed each in time.
	Nodes   int `json:"nodes"`
	Fresh   int `json:"fresh"`
	Running int `json:"running"`
	// Blocked says why no test starts.
	Blocked string      `json:"blocked,omitempty"`
	Tests   []Freshness `json:"tests"`
}

// Freshness is one test's.
type Freshness struct {
	Test  string `json:"test"`
	Nodes int    `json:"nodes"`
	Fresh int    `json:"fresh"`
	// Troubled counts the nodes on which its last run failed or could not tell. TroubledNodes is their hostlist,
	// and Trouble is what the run on the first of them said.
	Troubled      int    `json:"troubled,omitempty"`
	TroubledNodes string `json:"troubled_nodes,omitempty"`
	Trouble       string `json:"trouble,omitempty"`
}

// Status leaves Running and Blocked to the caller.
func (b *Book) Status(tests []rules.Schedule) Status {
	var status Status
	place := func(test string) int {
		return slices.IndexFunc(status.Tests, func(f Freshness) bool { return f.Test == test })
	}
	for _, s := range tests {
		if place(s.Test) < 0 {
			status.Tests = append(status.Tests, Freshness{Test: s.Test})
		}
	}
	troubled := make([][]string, len(status.Tests))
	var last, lastStale string
	b.each(tests, func(node string, s rules.Schedule) {
		if !b.nodes.IsUp(node) {
			return
		}
		if node != last {
			last = node
			status.Nodes++
			status.Fresh++ // until one of its tests is found stale
		}
		i, o := place(s.Test), b.outcome(node, s.Test)
		f := &status.Tests[i]
		f.Nodes++
		if !b.clock.Passed(o.PassedAt.Add(s.Every)) {
			f.Fresh++
		} else if node != lastStale {
			lastStale = node
			status.Fresh--
		}
		if o.Trouble != "" {
			troubled[i] = append(troubled[i], node)
			if f.Trouble == "" {
				f.Trouble = node + ": " + o.Trouble
			}
		}
	})
	for i, nodes := range troubled {
		status.Tests[i].Troubled, status.Tests[i].TroubledNodes = len(nodes), text.Line(cluster.Compress(nodes), maxHostlist)
	}
	return status
}
