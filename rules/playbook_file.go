package rules

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/step"
)

const (
	maxAttempts = 10
	maxRetries  = 10
)

var groupScopes = []string{bus.ScopeRack, bus.ScopeFilesystem, bus.ScopeCluster}

type playbookText struct {
	Rank     int                     `yaml:"rank"`
	Drain    yamlfile.At[bool]       `yaml:"drain"`
	Triage   []stepText              `yaml:"triage"`
	Confirm  []stepText              `yaml:"confirm"`
	Remedies yamlfile.At[[]rungText] `yaml:"remedies"`
	Verify   yamlfile.At[[]stepText] `yaml:"verify"`
	Jobs     struct {
		Wait          yamlfile.At[yamlfile.Duration] `yaml:"wait"`
		Then          yamlfile.At[string]            `yaml:"then"`
		Always        bool                           `yaml:"always"`
		MultiNodeWait yamlfile.At[yamlfile.Duration] `yaml:"multi_node_wait"`
		Restart       []yamlfile.At[string]          `yaml:"restart"`
	} `yaml:"jobs"`
	Group   yamlfile.At[groupText]         `yaml:"group"`
	Recheck yamlfile.At[yamlfile.Duration] `yaml:"recheck"`
	Retry   struct {
		Times yamlfile.At[int]               `yaml:"times"`
		After yamlfile.At[yamlfile.Duration] `yaml:"after"`
	} `yaml:"retry"`
	Settle  yamlfile.At[yamlfile.Duration] `yaml:"settle"`
	Overdue yamlfile.At[yamlfile.Duration] `yaml:"overdue"`
}

// steps lists every mention of a step.
func (t playbookText) steps() []stepText {
	steps := slices.Concat(t.Triage, t.Confirm, t.Verify.Value)
	for _, rung := range t.Remedies.Value {
		steps = slices.Concat(steps, rung.Do.Value, rung.Verify.Value)
	}
	return steps
}

type groupText struct {
	By       yamlfile.At[string]            `yaml:"by"`
	Min      int                            `yaml:"min"`
	Within   yamlfile.At[yamlfile.Duration] `yaml:"within"`
	Playbook yamlfile.At[string]            `yaml:"playbook"`
}

type rungText struct {
	Do        yamlfile.At[[]stepText] `yaml:"do"`
	Verify    yamlfile.At[[]stepText] `yaml:"verify"`
	Attempts  yamlfile.At[int]        `yaml:"attempts"`
	Confirmed bool                    `yaml:"confirmed"`
}

func (rungText) ShorthandKey() string { return "do" }

type argumentsText = map[string]yamlfile.At[string]

type stepText struct {
	Name    yamlfile.At[string]      `yaml:"name"`
	With    argumentsText            `yaml:"with"`
	ByIssue map[string]argumentsText `yaml:"by_issue"`
}

func (stepText) ShorthandKey() string { return "name" }

func (l *loader) playbooks(replacement Replacement) map[string]*Playbook {
	playbooks := map[string]*Playbook{}
	groups := map[string]groupText{} // by file
	for _, f := range l.byName("playbooks", IsYAML) {
		if playbooks[f.stem] != nil {
			l.findings.Add(f.name, 1, "there is another file for the playbook %s", f.stem)
		}
		// A broken playbook still has a name, so that its rules are not blamed too.
		playbooks[f.stem] = &Playbook{Name: f.stem}
		var text playbookText
		before := len(l.findings)
		decoded := yamlfile.Decode(f.name, f.data, &text, &l.findings)
		text.Jobs.Then = yamlfile.Keyword(text.Jobs.Then)
		text.Group.Value.By = yamlfile.Keyword(text.Group.Value.By)
		reader := l.stepReader(f.name)
		reader.drains = text.Drain.Or(true)
		reader.replacement = replacement
		if decoded {
			playbooks[f.stem] = reader.playbook(f.stem, text)
			if text.Group.Value.Playbook.Set() && text.Group.Value.By.Value != bus.ScopeCluster {
				groups[f.name] = text.Group.Value
			}
		} else {
			reader.drains = true // drain may be what could not be read
			l.despite(func() { reader.playbook(f.stem, text) })
		}
		outlined := PlaybookOutline{Name: f.stem, File: f.name}
		if len(l.findings) == before {
			outlined = l.outlinePlaybook(f.name, text, playbooks[f.stem])
		}
		outlined.InBase = f.inBase
		l.outline.Playbooks = append(l.outline.Playbooks, outlined)
	}
	for file, group := range groups {
		l.playbookFor(file, group.Playbook, group.By.Or(bus.ScopeRack), playbooks)
	}
	return playbooks
}

type playbookReader struct {
	file        string
	findings    *yamlfile.Findings
	catalog     step.Catalog
	skip        []string
	drains      bool
	replacement Replacement
}

// stepReader reads the steps of a file, for a node that is not drained.
func (l *loader) stepReader(file string) playbookReader {
	return playbookReader{file: file, findings: &l.findings, catalog: l.catalog, skip: l.skip}
}

func (r playbookReader) fail(line int, format string, args ...any) {
	r.findings.Add(r.file, max(line, 1), format, args...)
}

func (r playbookReader) playbook(name string, text playbookText) *Playbook {
	undrained := r
	undrained.drains = false
	defaults := Bare()
	p := &Playbook{
		Name: name, Rank: text.Rank, Drain: r.drains,
		Triage:        undrained.steps(text.Triage, step.KindCheck),
		Confirm:       r.steps(text.Confirm, step.KindCheck),
		Verify:        r.verify(text.Verify),
		Skipped:       r.skipped(text),
		JobsWait:      yamlfile.DurationOr(text.Jobs.Wait, defaults.JobsWait),
		Requeue:       text.Jobs.Then.Value == "requeue",
		AlwaysJobs:    text.Jobs.Always,
		MultiNodeWait: yamlfile.DurationOr(text.Jobs.MultiNodeWait, 0),
		Restart:       r.restartGrounds(text.Jobs.Restart),
		Group:         r.group(text.Group),
		Recheck:       yamlfile.DurationOr(text.Recheck, 0),
		Retries:       text.Retry.Times.Or(defaults.Retries),
		RetryAfter:    yamlfile.DurationOr(text.Retry.After, defaults.RetryAfter),
		Settle:        yamlfile.DurationOr(text.Settle, defaults.Settle),
		Overdue:       yamlfile.DurationOr(text.Overdue, defaults.Overdue),
	}
	if then := text.Jobs.Then; then.Set() && then.Value != "approval" && !p.Requeue {
		r.fail(then.Line, "jobs.then is %q; want approval or requeue", then.Value)
	}
	if p.Retries < 0 || p.Retries > maxRetries {
		r.fail(text.Retry.Times.Line, "retry.times must be from 0 to %d", maxRetries)
	}
	if text.Recheck.Set() && p.Recheck < time.Second {
		r.fail(text.Recheck.Line, "recheck must be at least 1s")
	}
	if !text.Remedies.Set() {
		r.fail(1, "remedies is missing; write remedies: [] to drain and ask a person")
	}
	for _, rung := range text.Remedies.Value {
		p.Remedies = append(p.Remedies, r.rung(rung, text.Remedies.Line))
	}
	// A rung whose fixes are all skipped is left out.
	p.Remedies = slices.DeleteFunc(p.Remedies, func(rung Rung) bool { return len(rung.Do) == 0 })
	if p.RungOf(step.Replace) >= 0 && slices.ContainsFunc(p.steps(), isBuiltinStorageCheck) {
		r.fail(text.Remedies.Line, "storage is no ground for a report, so it cannot share a playbook with replace; mounts are checked before each undrain anyway")
	}
	return p
}

func (r playbookReader) skipped(text playbookText) (names []string) {
	for _, s := range text.steps() {
		if name := s.Name.Value; slices.Contains(r.skip, name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func isBuiltinStorageCheck(s Step) bool { return s.AsksClients() && !s.Command }

func (r playbookReader) group(at yamlfile.At[groupText]) *Group {
	text := at.Value
	switch {
	case !at.Set():
		return nil
	case !slices.Contains(groupScopes, text.By.Or(bus.ScopeRack)):
		r.fail(text.By.Line, "group.by is %q; want rack, filesystem or cluster", text.By.Value)
	case text.By.Value == bus.ScopeCluster:
		if text.Min < 2 || text.Playbook.Set() {
			r.fail(at.Line, "a group by cluster needs a min of 2 or more, and takes no playbook: it goes to a person")
		}
		text.Playbook.Value = commonCause().Name
	case text.Min < 2 || !text.Playbook.Set():
		r.fail(at.Line, "a group needs a playbook, and a min of 2 or more")
	}
	group := &Group{Min: text.Min, Within: yamlfile.DurationOr(text.Within, 5*time.Minute), Playbook: text.Playbook.Value}
	if text.By.Value != bus.ScopeRack {
		group.By = text.By.Value
	}
	return group
}

func (r playbookReader) rung(text rungText, ladderLine int) Rung {
	rung := Rung{Do: r.actionsOf(text.Do.Value), Attempts: text.Attempts.Or(1), Confirmed: text.Confirmed}
	if len(text.Do.Value) == 0 {
		r.fail(max(text.Do.Line, ladderLine), "a rung has no step")
	}
	if rung.Attempts < 1 || rung.Attempts > maxAttempts {
		r.fail(text.Attempts.Line, "attempts must be from 1 to %d", maxAttempts)
	}
	if text.Verify.Set() {
		rung.Verify = r.verify(text.Verify)
	}
	if rung.Replaces() && r.drains {
		rung.Attempts = text.Attempts.Or(r.replacement.Reports)
		if !text.Verify.Set() {
			rung.Verify = r.replacement.Verify
		}
	}
	return rung
}

func (r playbookReader) verify(text yamlfile.At[[]stepText]) []Step {
	before := len(*r.findings)
	checks := r.steps(text.Value, step.KindCheck)
	if len(checks) == 0 && len(*r.findings) == before {
		r.fail(text.Line, "verify needs a check that checks.yaml does not skip: a node returns only when its checks pass")
	}
	return checks
}
