package doctor

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/text"
)

const (
	nameWidth = 14
	// maxRows bounds the preview on a screen. JSON has every incident.
	maxRows = 20
)

var marks = map[Verdict]string{Pass: "ok", Warn: "warn", Fail: "FAIL", Skip: "-"}

// Print writes the report for a person.
func (r Report) Print(w io.Writer) {
	indent := "\n" + strings.Repeat(" ", len("FAIL  ")+nameWidth+2)
	for _, f := range r.Checks {
		words := f.Summary
		if f.Fix != "" {
			words += "\nfix: " + f.Fix
		}
		fmt.Fprintf(w, "%-4s  %-*s  %s\n", marks[f.Verdict], nameWidth, f.Check, strings.ReplaceAll(text.Printable(words), "\n", indent))
	}
	if r.Preview != nil {
		r.Preview.print(w)
	}
	fmt.Fprintf(w, "\n%s and %s, as the user %s. Nothing was changed.\n", text.Count(r.Count(Fail), "failure"), text.Count(r.Count(Warn), "warning"), r.User)
	if r.Next != "" {
		fmt.Fprintln(w, "Next: "+text.Line(r.Next, maxWords))
	}
}

func (p *Preview) print(w io.Writer) {
	if p.Live {
		fmt.Fprintln(w, "\nWhat the server is doing now:")
	} else {
		fmt.Fprintf(w, "\nWhat enforce would do now, if the checks confirm each fault (from %s):\n", strings.Join(p.From, " and "))
	}
	rows := p.rows()
	for _, row := range rows[:min(len(rows), maxRows)] {
		fmt.Fprintln(w, "  "+text.Line(row, maxWords))
	}
	if len(rows) == 0 {
		fmt.Fprintln(w, "  nothing")
	} else if len(rows) > maxRows {
		fmt.Fprintf(w, "  and %d more; --json has them all\n", len(rows)-maxRows)
	}
	for _, note := range p.Notes[:min(len(p.Notes), maxListed)] {
		fmt.Fprintln(w, "  note: "+text.Line(note, maxWords))
	}
	var limits []string
	for _, limit := range p.Limits {
		if limit.Used > 0 {
			limits = append(limits, fmt.Sprintf("%s %d of %d", limit.Name, limit.Used, limit.Max))
		}
	}
	if len(limits) > 0 {
		fmt.Fprintln(w, "  limits: "+text.Line(strings.Join(limits, ", "), maxWords))
	}
}

// rows has one for all the nodes that would fare alike.
func (p *Preview) rows() (rows []string) {
	type fate struct{ target, issue, playbook, steps, stop string }
	var order []fate
	byFate := map[fate][]Plan{}
	for _, plan := range p.Plans {
		// A limit's reason holds counts, which differ from node to node.
		f := fate{"", plan.Issue, plan.Playbook, strings.Join(plan.Steps, ", "), cmp.Or(plan.Limit, plan.Reason)}
		if plan.Scope != bus.ScopeNode {
			f.target = plan.Target
		}
		if byFate[f] == nil {
			order = append(order, f)
		}
		byFate[f] = append(byFate[f], plan)
	}
	for _, f := range order {
		var nodes, what []string
		for _, plan := range byFate[f] {
			nodes = append(nodes, plan.Target)
		}
		if f.steps != "" {
			what = append(what, f.steps)
		}
		if first := byFate[f][0]; first.State == bus.Attention {
			what = append(what, "a person is asked: "+first.Reason)
		} else if first.Reason != "" {
			what = append(what, first.Reason)
		}
		if f.target == "" {
			f.target = hostlist(nodes)
		}
		if f.issue != "" {
			f.target += fmt.Sprintf(" (%s, playbook %s)", f.issue, f.playbook)
		}
		rows = append(rows, f.target+": "+strings.Join(what, "; then "))
	}
	return rows
}
