package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/controller/report"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
)

// Acceptance writes a row for each node, with a column for each load test, and then why nodes did not pass.
func Acceptance(w io.Writer, a report.Acceptance) {
	loads := testsOf(a, func(f bus.Finding) bool { return f.Rounds > 0 })
	rows := table(w)
	header := []string{"NODE", "VERDICT", "HOST"}
	for _, name := range loads {
		header = append(header, strings.ToUpper(name))
	}
	cells(rows, header...)
	for _, n := range a.Nodes {
		row := []string{n.Node, n.Verdict, n.Identity.PhysicalHost}
		for _, name := range loads {
			row = append(row, testCell(n.Tests, name))
		}
		cells(rows, row...)
	}
	_ = rows.Flush()
	printf(w, "\n%s: %d of %s passed. A speed is the lowest of its rounds and GPUs.\n", a.Campaign, a.Count(report.Accepted), text.Count(len(a.Nodes), "node"))
	if skipped := testsOf(a, func(f bus.Finding) bool { return f.Verdict == step.Skipped }); len(skipped) > 0 {
		printf(w, "Not run on every node: %s. The CSV says why.\n", strings.Join(skipped, ", "))
	}
	for _, n := range a.Nodes {
		if n.Why != "" {
			printf(w, "%s (%s): %s\n", n.Node, n.Verdict, text.Line(n.Why, 600))
		}
		if serials := report.Serials(n.Identity.GPUs...); serials != "" && n.Verdict == report.Rejected {
			printf(w, "  its GPUs: %s\n", text.Line(serials, 600))
		}
	}
	printf(w, "Every test and GPU, with serials: nodemend accept --results %s --csv\n", a.Campaign)
}

func testsOf(a report.Acceptance, wanted func(bus.Finding) bool) (names []string) {
	for _, n := range a.Nodes {
		for _, f := range n.Tests {
			if wanted(f) && !slices.Contains(names, f.Step) {
				names = append(names, f.Step)
			}
		}
	}
	slices.Sort(names)
	return names
}

func testCell(tests []bus.Finding, name string) string {
	i := slices.IndexFunc(tests, func(f bus.Finding) bool { return f.Step == name })
	if i < 0 {
		return ""
	}
	f := tests[i]
	words := f.Verdict
	if f.Verdict == string(step.Pass) {
		words += fmt.Sprintf(" x%d", max(1, f.Rounds)) // a test outside the loop counts no rounds
	}
	if len(f.Speeds) > 0 {
		words += fmt.Sprintf(", %.1f %s", slices.Min(f.Speeds), f.Unit)
	}
	return words
}
