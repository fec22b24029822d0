package probe

import (
	"strings"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/text"
)

// Evidence is stored with every result and sent with every change, so it is kept small.
const (
	maxExcerpt  = 2000
	maxEvidence = 12_000
)

// Record turns one run of a program into evidence.
func Record(c Command, out Output, err error) bus.Evidence {
	if err != nil {
		out.Stdout = err.Error() + "\n" + out.Stdout
	}
	return bus.Evidence{Command: text.Line(c.String(), 200), Exit: out.Exit, Output: text.Excerpt(out.Text(), maxExcerpt)}
}

// trimEvidence halves the outputs until all fits, and drops entries only if that is not enough.
func trimEvidence(all []bus.Evidence) []bus.Evidence {
	const leastExcerpt = 100
	for limit := maxExcerpt; evidenceSize(all) > maxEvidence; limit /= 2 {
		if limit < leastExcerpt {
			all = all[:len(all)/2]
			continue
		}
		for i := range all {
			all[i].Output = text.Excerpt(all[i].Output, limit)
		}
	}
	return all
}

func evidenceSize(all []bus.Evidence) (size int) {
	for _, e := range all {
		size += len(e.Command) + len(e.Output)
	}
	return size
}

// show replaces the output in the latest evidence with the part that matters.
func (v *visit) show(lines ...string) {
	v.evidence[len(v.evidence)-1].Output = text.Excerpt(strings.Join(lines, "\n"), maxExcerpt)
}

// keepNote stores as evidence what was read from a run.
func (v *visit) keepNote(what string, lines ...string) {
	v.evidence = append(v.evidence, bus.Evidence{Command: what, Output: text.Excerpt(strings.Join(lines, "\n"), maxExcerpt)})
}
