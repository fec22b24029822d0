package core

import (
	"slices"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/core/campaign"
	"github.com/nodemend/nodemend/internal/lib/lists"
	"github.com/nodemend/nodemend/rules"
)

// This file is for a node that a campaign comes to a second time: its finished work is not repeated, and its earlier results are kept.

// maxEarlierCampaigns bounds the earlier campaigns' results that an incident keeps, since every record holds them all.
const maxEarlierCampaigns = 4

// noteWorked is called when a rung's steps have ended. A campaign's work is its first rung.
func (f *fault) noteWorked() {
	if f.Order != nil && f.Order.Campaign != "" {
		f.Order.Worked = f.Ladder.Rung == 0
	}
}

// noteMoreWork is called after a move up the ladder, since the next rung may undo the work.
func (f *fault) noteMoreWork() {
	if f.Order.worked() && f.hasRung() {
		f.Order.Worked = false
	}
}

// rememberWork tells the campaign what a retry must know of a node that is no longer under way, since its incident may close.
func (c *Core) rememberWork(k *liveCampaign, inc *incident, stage campaign.Stage) {
	f := inc.campaignFault(k.ID)
	if f == nil || stage == campaign.Working {
		return
	}
	// A retry may have changed the campaign's playbook while the node was under way.
	if k.NoteWork(inc.key, f.Order.Worked && stage != campaign.Done && f.Plan.SameWork(k.Plan)) {
		c.saveNotes()
	}
}

// skipFinishedWork is for a node that has had the work, and fails a check. The work runs again only if the check
// is one of the triage, which tells whether the work is needed.
func (c *Core) skipFinishedWork(inc *incident, f *fault) (skipped bool) {
	if !f.Order.worked() || inc.run.Step > 0 {
		return false
	}
	failed := f.Evidence.Failed
	if failed != nil && slices.ContainsFunc(f.Plan.Triage, func(s rules.Step) bool { return s.Name == failed.Name }) {
		f.Order.Worked = false
		return false
	}
	c.logf(inc, bus.KindPlan, "the node has had %s already, so that is not repeated", f.rung())
	f.Ladder.Rung, f.Ladder.Attempt = 1, 0
	f.noteMoreWork()
	return true
}

// keepResults saves what the incident's last campaign has found, before the findings of another replace that.
func (inc *incident) keepResults(next string) {
	v := &inc.view
	if v.Campaign == "" || v.Campaign == next {
		return
	}
	earlier := slices.DeleteFunc(slices.Clone(v.EarlierCampaigns), func(r bus.CampaignResults) bool { return r.Campaign == next })
	last := bus.CampaignResults{Campaign: v.Campaign, Reason: v.Reason, Identity: v.Identity, Findings: v.Findings}
	v.EarlierCampaigns = lists.Last(append(earlier, last), maxEarlierCampaigns)
}
