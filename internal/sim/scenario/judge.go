package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/sim"
	"github.com/nodemend/nodemend/internal/step"
)

func (p *player) judge(e expectation, rack string, nodes []string) {
	actions := p.world.Actions()
	if rack != "" {
		before := len(p.failures)
		p.judgeIncident(e, "rack "+rack)
		if len(p.failures) > before {
			p.blamed = append(p.blamed, "rack "+rack)
		}
	}
	for _, node := range nodes {
		before := len(p.failures)
		p.judgeActions(e.Actions, node, actions)
		if rack == "" {
			p.judgeIncident(e, node)
		}
		view, reserved, _ := p.world.Node(node)
		compare(p, e.Drained, node+": drained", view.Drain)
		compare(p, e.Reserved, node+": reserved", reserved)
		p.contains(e.SlurmReason, node+": the reason in Slurm", view.Reason)
		if len(p.failures) > before {
			p.blamed = append(p.blamed, node)
			break // its neighbours would say the same
		}
	}
	for id, want := range e.Jobs {
		p.judgeJob(id, want.Value)
	}
	for name, want := range e.Total {
		compare(p, want, "the total of "+name, countOf(actions, func(a sim.Action) bool { return a.Name == name }))
	}
	for state, want := range e.States {
		compare(p, want, "incidents in the state "+state, countOf(p.opened, func(inc *storedIncident) bool { return string(inc.State) == state && inc.Parent == "" }))
	}
	compare(p, e.Incidents, "incidents", countOf(p.opened, func(inc *storedIncident) bool { return inc.Parent == "" }))
	summary := p.Core().Summary()
	p.judgeCampaign(e.Campaign, summary.Campaigns)
	p.judgeUnhandled(e.Unhandled, summary.Unhandled)
	p.judgeNotice(e.Notice, summary)
}

// judgeNotice looks for a text in all that status tells beside the incidents.
func (p *player) judgeNotice(want word, summary core.Summary) {
	var notices []string
	for _, notice := range summary.Notices {
		notices = append(notices, notice.Text)
	}
	notices = append(notices, summary.Warning, "orphans: "+strings.Join(summary.Orphans, ","))
	for _, u := range summary.Unhandled {
		notices = append(notices, u.String())
	}
	for _, firing := range summary.StillFiring {
		notices = append(notices, firing.String())
	}
	for _, entry := range summary.Maintenance {
		notices = append(notices, entry.String())
	}
	notices = append(notices, summary.Leftovers...)
	if want.Set() && !slices.ContainsFunc(notices, func(notice string) bool { return strings.Contains(notice, want.Value) }) {
		p.fail(want.Line, "no notice holds %q; there are %q", want.Value, notices)
	}
}

func (p *player) judgeUnhandled(want yamlfile.At[[]word], all []core.Unhandled) {
	var paged []string
	for _, u := range all {
		if !u.Silenced {
			paged = append(paged, u.String())
		}
	}
	if want.Set() && !slices.EqualFunc(paged, want.Value, func(got string, w word) bool { return strings.Contains(got, w.Value) }) {
		p.fail(want.Line, "the unhandled alerts differ; they are %q", paged)
	}
}

func (p *player) judgeActions(want yamlfile.At[[]word], node string, actions []sim.Action) {
	var wanted, got []string
	for _, w := range want.Value {
		if !slices.Contains(p.policy.Checks().Skip, w.Value) {
			wanted = append(wanted, w.Value)
		}
	}
	for _, action := range actions {
		if action.Node == node {
			got = append(got, action.Name)
		}
	}
	// What a skipped check would have led to is left out with it.
	if inc := p.latestIncident(node); inc.State == bus.Attention && strings.Contains(inc.Reason, core.ChecksSkip) {
		if slices.Equal(wanted, slices.Concat(got, []string{step.Undrain})) {
			return
		}
	}
	if want.Set() && !slices.Equal(wanted, got) {
		p.fail(want.Line, "%s: the actions differ (- wanted, + happened)\n%s", node, difference(wanted, got))
	}
}

func (p *player) latestIncident(node string) *storedIncident {
	latest := &storedIncident{Incident: bus.Incident{State: noIncident}}
	for _, inc := range p.opened {
		if inc.Target() == node {
			latest = inc
		}
	}
	return latest
}

func (p *player) judgeIncident(e expectation, node string) {
	latest := p.latestIncident(node)
	compare(p, e.State, node+": state", string(latest.State))
	compare(p, e.Outcome, node+": outcome", latest.Outcome)
	compare(p, e.Issue, node+": issue", latest.Issue)
	p.contains(e.Reason, node+": reason", latest.Reason)
	rest, after := latest.timeline, ""
	for _, want := range e.Timeline {
		i := slices.IndexFunc(rest, func(entry bus.Entry) bool { return strings.Contains(describe(entry), want.Value) })
		if i < 0 {
			p.fail(want.Line, "%s: the timeline does not hold %q%s", node, want.Value, after)
			return
		}
		rest, after = rest[i+1:], fmt.Sprintf(" after %q", want.Value)
	}
}

func (p *player) judgeWholeRun() {
	if err := p.Err(); err != nil {
		p.fail(p.line, "%v", err)
	}
	for _, breach := range p.world.Breaches() {
		p.fail(p.line, "%s", breach)
	}
	actions := p.world.Actions()
	for _, never := range p.text.Never {
		if i := slices.IndexFunc(actions, func(a sim.Action) bool { return a.Name == never.Value }); i >= 0 {
			p.fail(never.Line, "%s must never happen, and did on %s at %s", never.Value, actions[i].Node, text.Duration(actions[i].At.Sub(p.began)))
		}
	}
}

func compare[T comparable](p *player, want yamlfile.At[T], what string, got T) {
	if want.Set() && want.Value != got {
		p.fail(want.Line, "%s: want %v, got %v", what, want.Value, got)
	}
}

func (p *player) contains(want word, what, got string) {
	if want.Set() && !strings.Contains(got, want.Value) {
		p.fail(want.Line, "%s: want it to hold %q, got %q", what, want.Value, got)
	}
}

func countOf[T any](items []T, counts func(T) bool) int {
	n := 0
	for _, item := range items {
		if counts(item) {
			n++
		}
	}
	return n
}

func describe(entry bus.Entry) string {
	return strings.Join(strings.Fields(entry.Kind+" "+entry.Step+" "+entry.Verdict), " ") + ": " + entry.Text
}

// story starts with the incidents that a failure is about, since only its start may be shown.
func (p *player) story() []string {
	var first, rest []string
	for _, inc := range p.opened {
		lines := &rest
		if slices.Contains(p.blamed, inc.Target()) {
			lines = &first
		}
		for _, entry := range inc.timeline {
			*lines = append(*lines, fmt.Sprintf("%-7s %s  %s", text.Duration(entry.At.Sub(p.began)), inc.Target(), describe(entry)))
		}
	}
	for _, change := range p.jobChanges {
		for _, entry := range change.Entries {
			first = append(first, fmt.Sprintf("%-7s job %s  %s", text.Duration(entry.At.Sub(p.began)), change.Job, describe(entry)))
		}
	}
	return append(first, rest...)
}
