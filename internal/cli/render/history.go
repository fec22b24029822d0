package render

import (
	"cmp"
	"io"
	"strings"

	"github.com/nodemend/nodemend/internal/core/inventory"
	"github.com/nodemend/nodemend/internal/lib/text"
)

// History writes the faults of a node, a host or a GPU.
func History(w io.Writer, h inventory.Record) {
	if h.Host != "" {
		printf(w, "%s is on the host %s.\n", h.Name, h.Host)
	}
	if r := h.Reset; r != nil {
		printf(w, "Reset at %s by %s: %s\n", text.Time(r.At), cmp.Or(r.By, "an operator"), cmp.Or(r.Reason, "no reason was given"))
	}
	if len(h.Faults) == 0 {
		printf(w, "No fault is known.\n")
		return
	}
	rows := table(w)
	cells(rows, "WHEN", "INCIDENT", "NODE", "HOST", "GPU", "ISSUE", "REMEDIES", "COUNTS")
	for _, f := range h.Faults {
		counts := "yes"
		if !f.Counts && f.Observed {
			counts = "no (observed)"
		} else if !f.Counts {
			counts = "no"
		}
		cells(rows, text.Time(f.At), f.Incident, f.Node, f.Host, f.GPU, f.Issue, strings.Join(f.Remedies, ", "), counts)
	}
	rows.Flush()
	if h.More > 0 {
		printf(w, "and %d older ones\n", h.More)
	}
}
