package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/internal/core"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/rules"
)

const betweenSteps = " + "

// rungID has the steps too, since a scenario may lay another playbook of that name over the policy's.
type rungID struct {
	playbook string
	index    int
	steps    string
}

func (r rungID) has(step string) bool {
	return slices.Contains(strings.Split(r.steps, betweenSteps), step)
}

func rungOf(record core.Record) *rungID {
	playbook, rung := record.Rung()
	if playbook == nil {
		return nil
	}
	return &rungID{playbook.Name, rung, strings.Join(playbook.Remedies[rung].Names(), betweenSteps)}
}

// reached is the rules that matched in a scenario, and the rungs that began.
type reached struct {
	rules map[string]bool
	rungs map[rungID]bool
	// inBase is set for a scenario of the base, which says nothing of the site's files.
	inBase bool
}

func newReached(inBase bool) reached { return reached{map[string]bool{}, map[rungID]bool{}, inBase} }

func (r reached) rule(t rules.Trial) { r.rules[t.Rule] = r.rules[t.Rule] || t.Matched }

func (r reached) rung(id rungID) { r.rungs[id] = true }

// Tally is how many of a kind the scenarios reached.
type Tally struct{ Reached, Of int }

// Coverage is what some scenarios reached of a policy.
type Coverage struct {
	// Rules leaves out those that are turned off, unless a scenario turned them on and reached them.
	Rules, Rungs Tally
	// Missed has a note for each rule and rung that none reached, those that are turned off included.
	Missed yamlfile.Findings
}

// Full reports whether every rung was reached, and every rule that is turned on.
func (c Coverage) Full() bool { return c.Rules.Reached == c.Rules.Of && c.Rungs.Reached == c.Rungs.Of }

// Coverage adds up what the scenarios that passed have reached. It leaves out the rules and playbooks
// of a base, which the site need not test.
func (s *Suite) Coverage(outcomes []Outcome) Coverage {
	var c Coverage
	count := func(t *Tally, reaches func(reached) bool, counts bool, file string, line int, what string) {
		switch {
		case slices.ContainsFunc(outcomes, func(o Outcome) bool { return len(o.Failures) == 0 && !o.reached.inBase && reaches(o.reached) }):
			t.Reached++
			t.Of++
			return
		case counts:
			t.Of++
		default:
			what += ", which is turned off"
		}
		c.Missed = append(c.Missed, yamlfile.Finding{File: file, Line: line, Note: true, Message: "no test reaches " + what})
	}
	for _, rule := range s.folder.Rules {
		if rule.InBase {
			continue
		}
		count(&c.Rules, func(r reached) bool { return r.rules[rule.Name] }, rule.Enabled, rule.File, rule.Line, "the rule "+rule.Name)
	}
	for _, playbook := range s.folder.Playbooks {
		if playbook.InBase {
			continue
		}
		for i, rung := range playbook.Rungs {
			id := rungID{playbook.Name, i, strings.Join(rung.Do, betweenSteps)}
			count(&c.Rungs, func(r reached) bool { return r.rungs[id] }, true, playbook.File, rung.Line, fmt.Sprintf("the rung %s of %s", id.steps, id.playbook))
		}
	}
	return c
}
