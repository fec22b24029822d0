// Package render writes status, lists and accounts for people. Whatever came from outside is made
// printable first.
package render

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/nodemend/nodemend/internal/lib/text"
)

// maxCell is the longest value that a table shows, in bytes.
const maxCell = 60

func printf(w io.Writer, format string, args ...any) {
	_, _ = io.WriteString(w, text.Printable(fmt.Sprintf(format, args...))) // a closed pipe needs no message
}

func table(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0) }

// cells writes one row, with "-" for an empty value. A tab or a newline from outside cannot add a column or a row to it.
func cells(rows io.Writer, values ...string) {
	for n, value := range values {
		values[n] = cmp.Or(text.Line(value, maxCell), "-")
	}
	printf(rows, "  %s\n", strings.Join(values, "\t"))
}

func hours(h float64) string {
	if h > 0 && h < 0.1 {
		return "<0.1"
	}
	return fmt.Sprintf("%.1f", h)
}

func bullets(w io.Writer, title string, items []string) {
	if len(items) > 0 {
		printf(w, "\n%s\n", title)
	}
	for _, item := range items {
		printf(w, "  - %s\n", text.Line(item, 1000))
	}
}
