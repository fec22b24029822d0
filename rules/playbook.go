package rules

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/step"
)

// Playbook is a checked playbook, with its defaults filled in and its skipped checks taken out.
// An incident stores a copy as JSON, so the tags are part of the store's format.
type Playbook struct {
	Name     string `json:"name"`
	Rank     int    `json:"rank,omitempty"`
	Drain    bool   `json:"drain,omitempty"`
	Triage   []Step `json:"triage,omitempty"`
	Confirm  []Step `json:"confirm,omitempty"`
	Remedies []Rung `json:"remedies,omitempty"`
	Verify   []Step `json:"verify"`
	// Skipped names the steps that checks.yaml took out.
	Skipped []string `json:"skipped,omitempty"`

	// JobsWait is how long a step waits for running jobs. Then they are requeued, or a person is asked.
	JobsWait time.Duration `json:"jobs_wait"`
	Requeue  bool          `json:"requeue,omitempty"`
	// AlwaysJobs applies that wait even where no step needs an idle node.
	AlwaysJobs bool `json:"always_jobs,omitempty"`
	// MultiNodeWait, if set, takes the place of JobsWait while a job of several nodes is among them.
	MultiNodeWait time.Duration `json:"multi_node_wait,omitempty"`
	// Restart lists the grounds on which the jobs that the fault has hit are restarted at once.
	Restart []string `json:"restart,omitempty"`
	Group   *Group   `json:"group,omitempty"`
	// Recheck, if set, is how often an incident that has stopped for a person runs its checks again.
	Recheck time.Duration `json:"recheck,omitempty"`
	// Retries is how often a step whose verdict is unknown is tried again; RetryAfter doubles each time.
	Retries    int           `json:"retries"`
	RetryAfter time.Duration `json:"retry_after"`
	// Settle is how long an alert that starts during nodemend's own reboot must last to be a fault.
	Settle time.Duration `json:"settle"`
	// Overdue is how long any other wait may last before a person is told.
	Overdue time.Duration `json:"overdue"`
}

// Bare returns a playbook that drains and does nothing else, with the default waits.
func Bare() *Playbook {
	return &Playbook{
		Drain: true, JobsWait: 24 * time.Hour, Retries: 3, RetryAfter: 5 * time.Second, Settle: 5 * time.Minute, Overdue: 6 * time.Hour,
	}
}

// Group makes Min faults of the playbook, starting Within some time in one rack, on one
// filesystem or anywhere in the cluster, into one incident.
type Group struct {
	// By is bus.ScopeFilesystem, bus.ScopeCluster, or empty for a rack.
	By       string        `json:"by,omitempty"`
	Min      int           `json:"min"`
	Within   time.Duration `json:"within"`
	Playbook string        `json:"playbook"`
}

// commonCause is the playbook of a group across the cluster. No check can judge one, so a person is asked.
func commonCause() *Playbook {
	p := Bare()
	p.Name, p.Drain = "common-cause", false
	return p
}

// GroupPlaybook returns the playbook of a group's own incident, or nil if the policy has it no more.
func (p *Policy) GroupPlaybook(g *Group) *Playbook {
	if g.By == bus.ScopeCluster {
		return commonCause()
	}
	return p.Playbook(g.Playbook)
}

// Reboots reports whether a reboot is among the playbook's remedies.
func (p *Playbook) Reboots() bool {
	return slices.ContainsFunc(p.steps(), func(s Step) bool { return s.Disrupts || s.Reboots })
}

func (p *Playbook) steps() []Step {
	steps := slices.Concat(p.Triage, p.Confirm, p.Verify)
	for _, rung := range p.Remedies {
		steps = slices.Concat(steps, withPreparations(rung.Do), rung.Verify)
	}
	return steps
}

// Rung is one level of the ladder.
type Rung struct {
	Do []Step `json:"do"`
	// Verify replaces the playbook's checks after this rung, if it is set. After a replace it adds to them.
	Verify   []Step `json:"verify,omitempty"`
	Attempts int    `json:"attempts"`
	// Confirmed keeps the rung from running on an alert alone: a step must have failed first.
	Confirmed bool `json:"confirmed,omitempty"`
}

// Step is a check or an action, as a playbook names it.
type Step struct {
	Name string `json:"name"`
	step.Spec
	With map[string]string `json:"with,omitempty"`
	// ByIssue overrides With for the faults of one issue.
	ByIssue map[string]map[string]string `json:"by_issue,omitempty"`
	// Before is the step that prepares this one.
	Before *Step `json:"before,omitempty"`
}

// Arguments returns the step's arguments for a fault of the given issue.
func (s Step) Arguments(issue string) map[string]string {
	if s.ByIssue[issue] == nil {
		return s.With
	}
	arguments := map[string]string{}
	maps.Copy(arguments, s.With)
	maps.Copy(arguments, s.ByIssue[issue])
	return arguments
}

// Names lists the names of the rung's steps.
func (r Rung) Names() []string { return namesOf(r.Do) }

func namesOf(lists ...[]Step) []string {
	names := []string{}
	for _, steps := range lists {
		for _, s := range steps {
			names = append(names, s.Name)
		}
	}
	return names
}

func (r Rung) String() string { return strings.Join(r.Names(), " + ") }

// Same reports whether two steps would do the same.
func (s Step) Same(other Step) bool {
	return s.Name == other.Name && maps.Equal(s.With, other.With) && maps.EqualFunc(s.ByIssue, other.ByIssue, maps.Equal)
}

// Reports reports whether the step opens a case.
func (s Step) Reports() bool { return step.Reports(s.Name) }

// AsksClients reports whether the step judges a filesystem by several of its clients.
func (s Step) AsksClients() bool { return step.TraitsOf(s.Name).AsksClients }

// OnWorkers reports whether the step looks at Slurm's nodes, and not at the login nodes.
func (s Step) OnWorkers() bool { return s.With["on"] != "login" }

// ReportRung returns the index of the first rung that opens a case, or -1.
func (p *Playbook) ReportRung() int { return slices.IndexFunc(p.Remedies, Rung.Replaces) }

// Replaces reports whether the rung reports the hardware.
func (r Rung) Replaces() bool { return slices.Contains(r.Names(), step.Replace) }

// RungOf returns the index of the first rung that has the step, or -1.
func (p *Playbook) RungOf(name string) int {
	return slices.IndexFunc(p.Remedies, func(r Rung) bool { return slices.Contains(r.Names(), name) })
}

// GroupsBy reports whether the playbook groups its faults by a filesystem, or across the cluster, as scope says.
func (p *Playbook) GroupsBy(scope string) bool { return p.Group != nil && p.Group.By == scope }
