package render

import (
	"cmp"
	"io"
	"strings"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/step"
	"github.com/nodemend/nodemend/responders/storage"
)

// Verification writes the table of storage verify. Nodes that pass a check share a line, with the first
// one's figures, and so do nodes that fail it in the same words.
func Verification(w io.Writer, report storage.Report) {
	var firsts []storage.Row
	places := map[storage.Row][]string{}
	kind := func(row storage.Row) storage.Row {
		row.Where = ""
		if row.Verdict == step.Pass && row.Check != storage.CheckClaim {
			row.Summary = ""
		}
		return row
	}
	for _, row := range report.Rows {
		if places[kind(row)] == nil {
			firsts = append(firsts, row)
		}
		places[kind(row)] = append(places[kind(row)], cmp.Or(row.Where, "-"))
	}
	rows := table(w)
	printf(rows, "MOUNT\tCHECK\tWHERE\tVERDICT\tDETAIL\n")
	for _, row := range firsts {
		where := text.Line(cluster.Compress(places[kind(row)]), 80)
		// Not cells, which would cut off the cause of a failure.
		detail := text.Line(strings.TrimPrefix(row.Summary, row.Path+" is "), 400)
		printf(rows, "%s\t%s\t%s\t%s\t%s\n", text.Line(cmp.Or(row.Path, "-"), 200), row.Check, where, row.Verdict, detail)
	}
	rows.Flush()
	for _, note := range report.Notes {
		printf(w, "%s\n", note)
	}
	printf(w, "%s: %d passed, %d failed, %d unknown\n", report.Verdict, report.Count(step.Pass), report.Count(step.Fail), report.Count(step.Unknown))
}
