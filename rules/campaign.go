package rules

import (
	"fmt"
	"slices"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/lib/yamlfile"
	"github.com/nodemend/nodemend/internal/step"
)

// ForCampaign returns the named playbook as a campaign runs it.
func (p *Policy) ForCampaign(name string) (*Playbook, error) {
	playbook := p.Playbook(name)
	if playbook == nil {
		return nil, fmt.Errorf("the policy has no playbook %.80q%s", name, yamlfile.SuggestKey(name, p.playbooks))
	}
	for _, s := range playbook.steps() {
		if s.Scope != "" && s.Scope != bus.ScopeNode {
			return nil, fmt.Errorf("the playbook %s has the step %s, which is for a %s and not for a node", name, s.Name, s.Scope)
		}
	}
	return playbook.ForCampaign(), nil
}

// NoLoad is empty unless the named playbook has a loop of load tests in which none is left to run. Then it says why.
func (p *Policy) NoLoad(name string) string {
	playbook := p.Playbook(name)
	if playbook == nil {
		return ""
	}
	for _, s := range playbook.steps() {
		if s.Name != step.BurnIn || s.Command {
			continue
		}
		if why := p.Checks().NoLoad(s.With); why != "" {
			return why
		}
	}
	return ""
}

// ForCampaign returns the playbook for a healthy node. It leaves out all that is about a fault, and starts at the first rung.
func (p *Playbook) ForCampaign() *Playbook {
	plan := *p
	plan.Rank = rankOfActionOrder
	plan.Confirm = nil
	plan.Group = nil
	plan.Recheck = 0
	plan.Restart = nil
	plan.AlwaysJobs = false
	plan.MultiNodeWait = 0
	if !plan.Requeue {
		plan.JobsWait = max(plan.JobsWait, ForgottenAfter)
	}
	plan.Remedies = nil
	for i, rung := range p.Remedies {
		if i > 0 && rung.Replaces() {
			break // planned work that fails is no proof of bad hardware
		}
		rung.Confirmed = false
		rung.Do = slices.Clone(rung.Do)
		for j, s := range rung.Do {
			rung.Do[j].Before = nil
			rung.Do[j].NeedsIdle = s.NeedsIdle || (s.Kind == step.KindAction && p.Drain)
		}
		plan.Remedies = append(plan.Remedies, rung)
	}
	if len(plan.Remedies) == 0 {
		plan.Confirm = plan.Verify
	}
	return &plan
}

// WithChecksFirst returns a campaign's playbook for a node that has had its first rung. The checks of the triage come
// first, so that their failure is not hidden by another.
func (p *Playbook) WithChecksFirst() *Playbook {
	plan := *p
	verify := p.Remedies[0].Verify
	if len(verify) == 0 {
		verify = p.Verify
	}
	plan.Confirm = slices.Clone(p.Triage)
	for _, check := range verify {
		if !slices.ContainsFunc(plan.Confirm, check.Same) {
			plan.Confirm = append(plan.Confirm, check)
		}
	}
	return &plan
}

// SameWork reports whether both have a first rung, with the same steps.
func (p *Playbook) SameWork(other *Playbook) bool {
	return len(p.Remedies) > 0 && len(other.Remedies) > 0 && slices.EqualFunc(p.Remedies[0].Do, other.Remedies[0].Do, Step.Same)
}

// FirstActions names the actions of the first rung.
func (p *Playbook) FirstActions() (names []string) {
	if len(p.Remedies) == 0 {
		return nil
	}
	for _, s := range p.Remedies[0].Do {
		if s.Kind == step.KindAction {
			names = append(names, s.Name)
		}
	}
	return names
}

// StartsWithAction reports whether the first rung has one.
func (p *Playbook) StartsWithAction() bool { return len(p.FirstActions()) > 0 }
