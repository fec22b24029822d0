package rules

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/expr-lang/expr"
	exprfile "github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
)

// Subject is an event with what is known of its source and node.
type Subject struct {
	// Event.Node is Slurm's spelling, or empty if no node of Slurm's is named.
	Event      bus.Event
	Source     string
	Partitions []string
	Rack       string
	// Reason is the node's reason in Slurm.
	Reason  string
	History History
	Slurm   Slurm
}

// Match is the fault that a rule makes of an event, or the inspection.
type Match struct {
	Rule string
	// Issue holds only letters, digits, "_", "-" and ".", whatever the labels held.
	Issue    string
	Playbook *Playbook
	Latch    bool
	// SeenBy names the checks that can see the fault. If one of them passes, the fault is gone.
	SeenBy []string
	// Adopt lets the fault take over the drain that the node is under.
	Adopt bool
	// Scope is one of bus's. Key names the rack or filesystem; empty means the node's own rack, or the label mountpoint.
	Scope, Key string
	// Skip is set if a rule with a skip_to matches too.
	Skip *Skip
	// Inspection is set, in place of Issue and Playbook, if the rule only has the node checked.
	Inspection *Inspection
	// Maintenance is set, in place of them too, if the event announces the node's maintenance.
	Maintenance bool
	// Run is set, in place of Issue, if the rule runs its playbook on a new node as planned work.
	Run bool
}

// Does says in a few words what becomes of the event.
func (m Match) Does() string {
	switch {
	case m.Inspection != nil:
		return "check the node"
	case m.Maintenance:
		return "maintenance"
	case m.Playbook == nil:
		return "ignore"
	}
	return "playbook " + m.Playbook.Name
}

type rule struct {
	name, place string
	when        *vm.Program
	key         *vm.Program
	issue       template
	skipTo      string
	enabled     bool
	// hearsOfJobs is set if its condition names JobFailed, and hearsOfNewNodes if it names NewNode.
	hearsOfJobs, hearsOfNewNodes bool
	// seenByEvent stands in for a seen_by that the rule lacks, by the event's name.
	seenByEvent map[string][]string
	// match has no playbook if the rule ignores the event.
	match Match
}

// environment is what a condition can see.
type environment struct {
	Event struct {
		Name   string            `expr:"name"`
		Node   string            `expr:"node"`
		Source string            `expr:"source"`
		Labels map[string]string `expr:"labels"`
	} `expr:"event"`
	Node struct {
		Name       string   `expr:"name"`
		Partitions []string `expr:"partitions"`
		Rack       string   `expr:"rack"`
		Reason     string   `expr:"reason"`
	} `expr:"node"`
	History History  `expr:"history"`
	Slurm   Slurm    `expr:"slurm"`
	Xids    xidTable `expr:"xids"`
}

// Match returns the fault from the first rule that matches, or nil. A rule whose expression fails
// does not match; the error says which, and can come together with a later rule's match.
func (p *Policy) Match(s Subject) (*Match, error) {
	match, _, err := p.Classify(s)
	return match, err
}

// TurnedOff reports whether a rule with "enabled: false" matches.
func (p *Policy) TurnedOff(s Subject) bool {
	env := p.environmentOf(s)
	return slices.ContainsFunc(p.written, func(r rule) bool {
		if r.enabled || r.skipTo != "" {
			return false
		}
		matched, err := expr.Run(r.when, &env)
		return err == nil && matched == true
	})
}

func (p *Policy) environmentOf(s Subject) (env environment) {
	env.Event.Name = s.Event.Name
	env.Event.Node = s.Event.Node
	env.Event.Source = s.Source
	env.Event.Labels = s.Event.Labels
	env.Node.Name = s.Event.Node
	env.Node.Partitions = s.Partitions
	env.Node.Rack = s.Rack
	env.Node.Reason = s.Reason
	env.History = s.History
	env.Slurm = s.Slurm
	env.Xids = p.xids
	return env
}

// Classify is Match, and also tells an event that a rule ignores from one that no rule matches.
func (p *Policy) Classify(s Subject) (_ *Match, ignored bool, _ error) {
	env := p.environmentOf(s)
	var failures []error
	for _, r := range p.rules {
		if !r.hears(s) {
			continue
		}
		matched, err := expr.Run(r.when, &env)
		match := r.match
		if err == nil && matched == true && match.Playbook != nil && !match.Run {
			err = r.fillIn(&match, &env)
		}
		p.tried(r, &env, matched == true, err)
		if err != nil {
			failures = append(failures, r.failed(err))
		} else if matched == true {
			return p.conclude(&match, &env, failures)
		}
	}
	return nil, false, errors.Join(failures...)
}

// conclude gives Classify's results for the rule that has matched.
func (p *Policy) conclude(match *Match, env *environment, failures []error) (_ *Match, ignored bool, _ error) {
	switch {
	case match.Inspection != nil || match.Maintenance || match.Run:
	case match.Playbook == nil:
		match = nil
	case match.Scope == bus.ScopeNode:
		failures = append(failures, p.findSkip(match, env))
	}
	return match, match == nil, errors.Join(failures...)
}

// hears keeps a failed job and a new node from the rules that were not written for them. A rule that takes every event
// would otherwise drain the nodes of any program that has a bug. No other event can start planned work.
func (r rule) hears(s Subject) bool {
	switch fromSlurm := s.Source == "slurm"; {
	case fromSlurm && s.Event.Name == cluster.EventNewNode:
		return r.hearsOfNewNodes
	case fromSlurm && s.Event.Name == cluster.EventJobFailed && !r.hearsOfJobs:
		return false
	}
	return !r.match.Run
}

// HearsOfJobs reports whether any rule is about failed jobs.
func (p *Policy) HearsOfJobs() bool {
	return slices.ContainsFunc(p.rules, func(r rule) bool { return r.hearsOfJobs })
}

func (r rule) fillIn(match *Match, env *environment) (err error) {
	if r.seenByEvent != nil {
		match.SeenBy = r.seenByEvent[env.Event.Name]
	}
	if match.Issue, err = r.issue.render(env); err != nil || r.key == nil {
		return err
	}
	key, err := expr.Run(r.key, env)
	match.Key, _ = key.(string) // it was compiled as one
	return err
}

var goTypeName = regexp.MustCompile(`type (struct \{.*\}|\*?rules\.\w+) has no field`)

// exprMessage gives expr's error on one line, without Go's spelling of our types.
func exprMessage(err error) string {
	if located, ok := errors.AsType[*exprfile.Error](err); ok {
		return fmt.Sprintf("%s (column %d)", goTypeName.ReplaceAllString(located.Message, "there is no field"), located.Column+1)
	}
	return err.Error()
}

func (r rule) failed(err error) error {
	return fmt.Errorf("%s: rule %s failed: %s", r.place, r.name, exprMessage(err))
}
