package view

import (
	"slices"
	"strings"

	"github.com/nodemend/nodemend/bus"
)

// FoldAlike makes one line of the checks in a row that say the same, as all do on a node that does not
// answer. That line names each of them, and has the first one's time and evidence.
func FoldAlike(entries []bus.Entry) []bus.Entry {
	folded := make([]bus.Entry, 0, len(entries))
	var steps []string
	for n, entry := range entries {
		if n == 0 || !saysTheSame(entries[n-1], entry) {
			folded = append(folded, entry)
			steps = nil
		}
		if !slices.Contains(steps, entry.Step) {
			steps = append(steps, entry.Step)
			folded[len(folded)-1].Step = strings.Join(steps, ", ")
		}
	}
	return folded
}

func saysTheSame(a, b bus.Entry) bool {
	return a.Kind == bus.KindCheck && b.Kind == bus.KindCheck && a.Verdict == b.Verdict && a.Text == b.Text && a.Revision == b.Revision
}
