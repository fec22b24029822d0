package render

import (
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/server/nodecheck"
	"github.com/nodemend/nodemend/internal/step"
)

const (
	// maxPassLines is how many wordings of one check's pass are shown before they share a line.
	maxPassLines = 4
	// maxNodesColumn is the longest hostlist that fits into the table.
	maxNodesColumn = 40
)

// fold is one result that some nodes had for some checks.
type fold struct {
	verdict       step.Verdict
	blame         step.Blame
	checks, nodes string
	// summary has NODE for the node's own name.
	summary string
}

// Check writes the result of nodemend check, with the failures last, where they stay on the screen.
// Nodes with the same result share a line, and so do checks that have it on the same nodes.
func Check(w io.Writer, report nodecheck.Report) {
	folds := joinChecks(joinNodes(report.Rows), report)
	order := []step.Verdict{step.Pass, step.Unknown, step.Fail}
	slices.SortStableFunc(folds, func(a, b fold) int { return slices.Index(order, a.verdict) - slices.Index(order, b.verdict) })
	rows := table(w)
	printf(rows, "VERDICT\tCHECK\tNODES\tDETAIL\n")
	for _, f := range folds {
		verdict, detail := string(f.verdict), f.summary
		longList := len(f.nodes) > maxNodesColumn
		if !longList {
			detail = strings.ReplaceAll(detail, "NODE", f.nodes)
		}
		if f.verdict == step.Fail {
			verdict = "FAIL"
		}
		if f.blame != "" {
			detail = string(f.blame) + ": " + detail
		}
		// A hostlist is never cut short, so that it can be pasted. A long one gets a line of its own.
		if longList {
			printf(rows, "%s\t%s\t(these)\t%s\n\t\t\t%s\n", verdict, f.checks, detail, f.nodes)
		} else {
			printf(rows, "%s\t%s\t%s\t%s\n", verdict, f.checks, f.nodes, detail)
		}
	}
	rows.Flush()
	counts := report.Nodes()
	all := counts[step.Pass] + counts[step.Fail] + counts[step.Unknown]
	printf(w, "%s: of %s, %d passed, %d failed, %d unknown\n", report.Verdict, text.Count(all, "node"), counts[step.Pass], counts[step.Fail], counts[step.Unknown])
	for _, note := range report.Notes {
		printf(w, "%s\n", note)
	}
}

func joinNodes(rows []nodecheck.Row) []fold {
	wordings := map[string]map[string]bool{}
	for _, row := range rows {
		if wordings[row.Check] == nil {
			wordings[row.Check] = map[string]bool{}
		}
		if row.Verdict == step.Pass {
			wordings[row.Check][withoutName(row.Summary, row.Node)] = true
		}
	}
	var folds []fold
	nodes := map[fold][]string{}
	for _, row := range rows {
		f := fold{verdict: row.Verdict, blame: row.Blame, checks: row.Check, summary: withoutName(row.Summary, row.Node)}
		if row.Verdict == step.Pass && len(wordings[row.Check]) > maxPassLines {
			f.summary = "--json has each node's figures"
		}
		if nodes[f] == nil {
			folds = append(folds, f)
		}
		nodes[f] = append(nodes[f], row.Node)
	}
	for i, f := range folds {
		folds[i].nodes = cluster.Compress(nodes[f])
	}
	return folds
}

func joinChecks(apart []fold, report nodecheck.Report) []fold {
	var folds []fold
	checks := map[fold][]string{}
	for _, f := range apart {
		name := f.checks
		f.checks = ""
		if checks[f] == nil {
			folds = append(folds, f)
		}
		checks[f] = append(checks[f], name)
	}
	all := map[string]bool{}
	for _, row := range report.Rows {
		all[row.Check] = true
	}
	for i, f := range folds {
		folds[i].checks = strings.Join(checks[f], ",")
		if len(all) > 1 && len(checks[f]) == len(all) {
			folds[i].checks = "all"
		}
	}
	return folds
}

// withoutName puts NODE for a node's name where that is a word of its own.
func withoutName(summary, node string) string {
	inName := func(r rune) bool { return r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	var kept strings.Builder
	for {
		before, after, found := strings.Cut(summary, node)
		kept.WriteString(before)
		if !found {
			return kept.String()
		}
		last, _ := utf8.DecodeLastRuneInString(kept.String())
		next, _ := utf8.DecodeRuneInString(after)
		summary = after
		if inName(last) || inName(next) {
			kept.WriteString(node)
		} else {
			kept.WriteString("NODE")
		}
	}
}
