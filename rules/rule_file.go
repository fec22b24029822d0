package rules

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/step"
)

var scopes = []string{bus.ScopeNode, bus.ScopeRack, bus.ScopeFilesystem}

// namesJobFailed wants the whole word, since a site may have alerts such as KubeJobFailed.
var namesJobFailed = regexp.MustCompile(`\b` + cluster.EventJobFailed + `\b`)

type ruleFile struct {
	Rules   []yamlfile.At[ruleText]  `yaml:"rules"`
	Aliases []yamlfile.At[aliasText] `yaml:"aliases"`
}

type ruleText struct {
	Name     yamlfile.At[string] `yaml:"name"`
	When     yamlfile.At[string] `yaml:"when"`
	Issue    yamlfile.At[string] `yaml:"issue"`
	Playbook yamlfile.At[string] `yaml:"playbook"`
	Latch    bool                `yaml:"latch"`
	Ignore   bool                `yaml:"ignore"`
	Adopt    bool                `yaml:"adopt"`
	Enabled  yamlfile.At[bool]   `yaml:"enabled"`
	After    yamlfile.At[string] `yaml:"after"`
	Scope    yamlfile.At[string] `yaml:"scope"`
	Key      yamlfile.At[string] `yaml:"key"`
	SkipTo   yamlfile.At[string] `yaml:"skip_to"`

	SeenBy yamlfile.At[[]yamlfile.At[string]] `yaml:"seen_by"`

	Check yamlfile.At[[]stepText]        `yaml:"check"`
	Every yamlfile.At[yamlfile.Duration] `yaml:"every"`

	Maintenance yamlfile.At[bool]   `yaml:"maintenance"`
	Run         yamlfile.At[string] `yaml:"run"`
}

const ruleLacks = "the rule has no "

func (l *loader) rules(playbooks map[string]*Playbook) (rules []rule) {
	own, files := l.ruleFiles("rules")
	var base []writtenRule
	if l.outline.HasBase {
		var baseFiles int
		base, baseFiles = l.ruleFiles(Base + "/rules")
		files += baseFiles
	}
	if files == 0 {
		l.findings.Add(l.shown("rules"), 0, "no *.yaml file here, so no event would ever match")
	}
	for _, written := range l.inOrder(own, base) {
		read := func() { rules = append(rules, l.writtenRule(written, playbooks)) }
		if written.broken {
			l.despite(read)
		} else {
			read()
		}
	}
	return rules
}

// ruleFiles reads the entries of a folder's files, and counts the files.
func (l *loader) ruleFiles(folder string) (written []writtenRule, _ int) {
	files := l.files(folder, nil, IsYAML)
	places := map[string]string{}
	for _, f := range files {
		var parsed ruleFile
		decoded := yamlfile.Decode(f.name, f.data, &parsed, &l.findings)
		for _, at := range parsed.Aliases {
			if decoded {
				l.alias(f, at)
			}
		}
		for _, at := range parsed.Rules {
			name := at.Value.Name.Value
			if first, repeated := places[name]; repeated && name != "" {
				l.findings.Add(f.name, at.Line, "there is already a rule named %s, at %s", name, first)
			}
			places[name] = fmt.Sprintf("%s:%d", f.name, at.Line)
			written = append(written, writtenRule{At: at, file: f, broken: !decoded})
		}
	}
	return written, len(files)
}

func (l *loader) writtenRule(w writtenRule, playbooks map[string]*Playbook) rule {
	file, text := w.file.name, w.Value
	r := l.rule(file, w.At, playbooks)
	if text.SkipTo.Set() {
		l.checkSkip(file, text)
	}
	l.seenBy(file, text, &r)
	r.match.Inspection = l.inspection(file, text)
	if r.when == nil {
		text.When.Value = ""
	}
	text.When.Value = l.xids.spelledOut(text.When.Value)
	outline := RuleOutline{
		Name: r.name, File: file, Line: w.Line, When: text.When, Issue: text.Issue.Value, SkipTo: text.SkipTo, Enabled: r.enabled,
		InBase: w.file.inBase, Replaces: w.replaces, Does: r.match.Does(),
	}
	if r.skipTo != "" {
		outline.Does = "skip to " + r.skipTo
	}
	if w.switched != nil {
		outline.SwitchedAt = fmt.Sprintf("%s:%d", w.switched.file.name, w.switched.Line)
	}
	l.outline.Rules = append(l.outline.Rules, outline)
	return r
}

func (l *loader) rule(file string, at yamlfile.At[ruleText], playbooks map[string]*Playbook) rule {
	text := at.Value
	r := rule{name: text.Name.Value, place: fmt.Sprintf("%s:%d", file, at.Line), enabled: text.Enabled.Or(true)}
	r.hearsOfJobs = namesJobFailed.MatchString(text.When.Value)
	r.hearsOfNewNodes = namesNewNode.MatchString(text.When.Value)
	text.Scope = yamlfile.Keyword(text.Scope)
	r.match = Match{Rule: r.name, Latch: text.Latch, Adopt: text.Adopt, Scope: text.Scope.Or(bus.ScopeNode)}
	given := func(key string, value yamlfile.At[string]) bool {
		if strings.TrimSpace(value.Value) == "" {
			l.findings.Add(file, at.Line, "%s%s", ruleLacks, key)
			return false
		}
		return true
	}
	var err error
	given("name", text.Name)
	if given("when", text.When) {
		if r.when, err = compileExpr(text.When.Value, expr.AsBool()); err != nil {
			l.exprFinding(file, "when", text.When.Line, err)
		}
	}
	if text.Run.Set() {
		l.run(file, text, &r, playbooks)
		return r
	}
	if text.Maintenance.Value {
		r.match.Maintenance = true
		l.checkMaintenance(file, text)
		return r
	}
	r.skipTo = text.SkipTo.Value
	if text.SkipTo.Set() || text.Check.Set() {
		return r
	}
	l.scope(file, text, &r)
	if text.Ignore {
		if text.Playbook.Set() {
			l.findings.Add(file, text.Playbook.Line, "a rule that ignores its events can have no playbook")
		}
		return r
	}
	if given("issue", text.Issue) {
		if r.issue, err = compileTemplate(text.Issue.Value); err != nil {
			l.exprFinding(file, "issue", text.Issue.Line, err)
		}
	}
	if given("playbook", text.Playbook) {
		r.match.Playbook = l.playbookFor(file, text.Playbook, r.match.Scope, playbooks)
	}
	return r
}

func (l *loader) scope(file string, text ruleText, r *rule) {
	switch scope := r.match.Scope; {
	case !slices.Contains(scopes, scope):
		l.findings.Add(file, text.Scope.Line, "scope %q is not supported; node, rack and filesystem are", scope)
	case scope != bus.ScopeNode && text.Adopt:
		l.findings.Add(file, text.Scope.Line, "only a rule about a node can adopt its drain")
	case scope == bus.ScopeNode && text.Key.Set():
		l.findings.Add(file, text.Key.Line, "key names a rack or a filesystem, so it needs such a scope")
	case text.Key.Set():
		// It may be written between {{ and }}, as in an issue.
		code := strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(text.Key.Value), "{{"), "}}")
		var err error
		if r.key, err = compileExpr(code, expr.AsKind(reflect.String)); err != nil {
			l.exprFinding(file, "key", text.Key.Line, err)
		}
	}
}

// playbookFor finds a playbook by name, and checks that its steps can run in the scope.
func (l *loader) playbookFor(file string, name yamlfile.At[string], scope string, playbooks map[string]*Playbook) *Playbook {
	playbook := playbooks[name.Value]
	if playbook == nil {
		l.findings.Add(file, name.Line, "unknown playbook %q%s", name.Value, yamlfile.SuggestKey(name.Value, playbooks))
		return nil
	}
	for _, s := range playbook.steps() {
		if s.Scope != "" && s.Scope != scope && slices.Contains(scopes, scope) {
			l.findings.Add(file, name.Line, "the playbook %s has the step %s, which is for a %s, and here it would run on a %s", name.Value, s.Name, s.Scope, scope)
			return playbook
		}
		if scope == bus.ScopeFilesystem && !s.Command && step.Lookup(s.Name).Where == step.OnNode {
			l.findings.Add(file, name.Line, "the playbook %s has the step %s, which cannot run on a filesystem", name.Value, s.Name)
			return playbook
		}
	}
	if scope == bus.ScopeFilesystem && playbook.Drain {
		l.findings.Add(file, name.Line, "a filesystem cannot be drained, so the playbook %s needs drain: false", name.Value)
	}
	return playbook
}
