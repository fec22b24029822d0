package core

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/bus"
	"github.com/nodemend/nodemend/internal/cluster"
	"github.com/nodemend/nodemend/internal/core/campaign"
	"github.com/nodemend/nodemend/internal/core/explain"
	"github.com/nodemend/nodemend/internal/lib/lists"
	"github.com/nodemend/nodemend/internal/lib/text"
	"github.com/nodemend/nodemend/internal/lib/times"
	"github.com/nodemend/nodemend/internal/step"
)

// A campaign gives one order to its nodes in turn. Each then has an ordinary incident. This file sets the pace.

// CampaignJobs is the id of the call that reads the running jobs for all campaigns.
const CampaignJobs = "campaigns/jobs"

// estimateEvery is how often the jobs are read while no campaign has room.
const estimateEvery = 5 * time.Minute

// campaigns is what the core keeps in memory of all campaigns. Notes.Campaigns is the stored part.
type campaigns struct {
	all    []*liveCampaign
	jobs   campaign.Jobs
	readAt time.Time
	// asked is set once the jobs have been asked for, and current once they have been read. The next poll clears
	// both, so the jobs are read at most once for each poll.
	asked, current bool
	// reading is set while that call is out.
	reading bool
}

type liveCampaign struct {
	*campaign.Campaign
	// incidents has, by node, the incidents of the members that are under way or have failed.
	incidents map[string]*incident
	// due is set when it may be able to start on more nodes.
	due bool
	// waitsFor says why it has room and starts on no node.
	waitsFor string
	endsAt   time.Time
}

func (x *campaigns) add(stored *campaign.Campaign) *liveCampaign {
	k := &liveCampaign{Campaign: stored, incidents: map[string]*incident{}, due: true}
	x.all = append(x.all, k)
	x.polled()
	return k
}

// byID returns nil if there is none.
func (x *campaigns) byID(id string) *liveCampaign {
	return lists.Find(x.all, func(k *liveCampaign) bool { return k.ID == id })
}

// polled marks the last reading of the jobs as old. That is needed after a poll, and for a new campaign.
func (x *campaigns) polled() {
	x.asked, x.current = false, false
	x.wake()
}

func (x *campaigns) wake() {
	for _, k := range x.all {
		k.due = true
	}
}

// nextDue is when the next campaign starts or ends its pause, on the wall clock; zero for never.
func (x *campaigns) nextDue(now time.Time) (next time.Time) {
	for _, k := range x.all {
		for _, moment := range []time.Time{k.At, k.PausedUntil} {
			if moment.After(now) && !k.Ended() {
				next = times.Earliest(next, moment)
			}
		}
	}
	return next
}

func (k *liveCampaign) nodesWithIncidents() []string {
	return slices.SortedFunc(maps.Keys(k.incidents), cluster.CompareNames)
}

func (c *Core) plannedLimit() int { return c.limits.Allowance().Planned.Max }

// advanceWithCampaigns has the campaigns go first, so that one which has just stopped starts no more actions.
func (c *Core) advanceWithCampaigns() {
	for {
		c.advanceCampaigns()
		c.advanceIncidents()
		c.advanceCampaigns()
		if len(c.touched) == 0 {
			return
		}
	}
}

func (c *Core) advanceCampaigns() {
	for _, k := range c.campaigns.all {
		c.isolate(k.ID, func() { c.advanceCampaign(k) })
	}
}

func (c *Core) advanceCampaign(k *liveCampaign) {
	for _, inc := range c.changed {
		if k.incidents[inc.key] == inc {
			c.reviewMember(k, inc)
		}
	}
	if k.Ended() {
		return
	}
	if k.State == campaign.Paused && !k.PausedUntil.IsZero() && !c.clock.Wall.Before(k.PausedUntil) {
		c.setCampaign(k, campaign.Running, "")
	}
	if k.State == campaign.Running {
		c.stopIfFailing(k)
	}
	if k.State != campaign.Running {
		for _, name := range k.nodesWithIncidents() {
			c.withdrawMember(k, k.incidents[name], k.ID+" is "+string(k.State))
		}
	} else if k.due && !c.clock.Wall.Before(k.At) {
		k.due = false
		c.startMembers(k)
	}
	c.endIfOver(k)
}

func (c *Core) setCampaign(k *liveCampaign, state campaign.State, why string) {
	k.Set(state, why, c.clock.Wall)
	k.due, k.waitsFor = true, ""
	c.saveNotes()
}

func (c *Core) stopIfFailing(k *liveCampaign) {
	if !k.MustStop(c.plannedLimit()) {
		return
	}
	hasMore := k.Members.Count(campaign.Waiting) > 0
	for _, inc := range k.incidents {
		hasMore = hasMore || inc.isUntouched(k.ID)
	}
	if hasMore {
		failed := k.Members.At(campaign.Failed)
		c.setCampaign(k, campaign.Stopped, text.Line(cluster.Compress(failed), 200)+" failed")
		c.warn(k.ID + " has stopped: " + k.Why)
	}
}

func (c *Core) endIfOver(k *liveCampaign) {
	waits := k.Members.Count(campaign.Waiting) > 0 && k.State != campaign.Cancelled
	if waits || k.Members.Count(campaign.Working) > 0 {
		return
	}
	if k.State != campaign.Cancelled {
		k.Set(campaign.Finished, "", c.clock.Wall)
	}
	k.EndedAt = c.clock.Wall
	c.saveNotes()
}

// startMembers gives the order to as many nodes as there is room for.
func (c *Core) startMembers(k *liveCampaign) {
	limit, x := c.plannedLimit(), &c.campaigns
	room := k.Room(limit)
	k.waitsFor = ""
	if !c.settings.Enforce {
		k.waitsFor = explain.ObserveMode().Reason
		return
	}
	if c.clock.Since(x.readAt) > estimateEvery {
		c.readCampaignJobs()
	}
	if room == 0 {
		return
	}
	candidates := c.candidatesOf(k)
	if len(candidates) > 0 && !x.current && !k.Together {
		c.readCampaignJobs()
		k.waitsFor = "the running jobs are being read"
		return
	}
	width := k.Width(limit) - k.Failures
	if !k.Proven && !k.Together {
		width = 1
	}
	for _, name := range x.jobs.Next(candidates, room, width) {
		c.startMember(k, name)
	}
}

// candidatesOf lists the waiting nodes that can start now, with those that are out of service first. Once only nodes
// that need a person are left, it marks those as skipped.
func (c *Core) candidatesOf(k *liveCampaign) (candidates []string) {
	var held []string
	waiting, lasting := k.Members.At(campaign.Waiting), map[string]string{}
	for _, name := range waiting {
		switch why, passes := c.obstacleToMember(k, name); {
		case why == "" && c.open[name] != nil:
			held = append(held, name)
		case why == "":
			candidates = append(candidates, name)
		case passes:
			k.waitsFor = cmp.Or(k.waitsFor, name+" has to wait: "+why)
		default:
			lasting[name] = why
		}
	}
	if len(lasting) == len(waiting) && (k.Members.Count(campaign.Working) == 0 || k.Together) {
		for name, why := range lasting {
			c.moveMember(k, name, campaign.Place{Stage: campaign.Skipped, Why: why})
		}
	}
	return append(held, candidates...)
}

func (c *Core) readCampaignJobs() {
	x := &c.campaigns
	if x.reading || x.asked {
		return
	}
	x.reading, x.asked = true, true
	c.out.Calls = append(c.out.Calls, step.Request{
		ID: CampaignJobs, Step: step.Jobs, Members: slices.Clone(c.nodes.Names), Now: c.clock.Now, Incident: bus.Incident{Observed: true},
	})
}

// campaignJobsRead takes the answer, if it is that of the call CampaignJobs.
func (c *Core) campaignJobsRead(a Answer) {
	x := &c.campaigns
	if a.ID != CampaignJobs {
		return
	}
	x.reading = false
	if a.Verdict != step.Pass {
		return
	}
	x.jobs, x.readAt, x.current = campaign.JobsByNode(a.Jobs), c.clock.Now, true
	x.wake()
	for _, k := range x.all {
		if !k.Ended() {
			k.endsAt = c.estimateEnd(k)
		}
	}
}

// estimateEnd allows for the time that a node has already spent in tests of an ordered length.
func (c *Core) estimateEnd(k *liveCampaign) (end time.Time) {
	left := k.Members.At(campaign.Waiting)
	for _, name := range k.Members.At(campaign.Working) {
		inc := k.incidents[name]
		if f := inc.campaignFault(k.ID); f != nil && k.HasLength() && inc.drained() && !c.nodeOf(inc).Busy {
			spent := c.clock.Since(times.Latest(f.Since, inc.view.DrainedAt))
			end = times.Latest(end, c.clock.Wall.Add(k.For-spent))
		} else {
			left = append(left, name)
		}
	}
	return times.Latest(end, c.campaigns.jobs.Estimate(left, c.paceOf(k.Campaign)).End)
}

func (c *Core) paceOf(k *campaign.Campaign) campaign.Pace {
	atOnce := k.Width(c.plannedLimit())
	if k.Plan.Reboots() {
		atOnce = max(1, min(atOnce, c.limits.Allowance().Reboot.Concurrent))
	}
	return campaign.Pace{From: times.Latest(c.clock.Wall, k.At), PerNode: k.PerNode(), AtOnce: atOnce, OneFirst: !k.Proven && !k.Together}
}

func (c *Core) campaignViews() (views []campaign.View) {
	for _, k := range c.campaigns.all {
		v := campaign.View{
			ID: k.ID, Playbook: cmp.Or(k.Playbook, k.Verb), By: k.By, Reason: k.Reason, State: k.State, Stamp: k.stamp(), Now: c.describeCampaign(k),
			Max: k.Width(c.plannedLimit()), OpenedAt: k.OpenedAt, EndedAt: k.EndedAt, Nodes: k.Members.Len(), Groups: k.Members.Groups(),
		}
		if k.State == campaign.Running && k.endsAt.After(c.clock.Wall) {
			v.EndsAt, v.AtLeast = k.endsAt, k.HasLength()
		}
		views = append(views, v)
	}
	return views
}

func (c *Core) describeCampaign(k *liveCampaign) string {
	var oldest *incident
	for name, inc := range k.incidents {
		if k.Members.Of(name).Stage == campaign.Working && (oldest == nil || inc.serial < oldest.serial) {
			oldest = inc
		}
	}
	switch {
	case k.State != campaign.Running:
		return k.Why
	case c.clock.Wall.Before(k.At):
		return "it starts at " + text.Time(k.At)
	case oldest == nil:
		return k.waitsFor
	case !k.Proven && !k.Together:
		return fmt.Sprintf("%s goes first, alone: %s", oldest.key, oldest.view.Reason)
	}
	return fmt.Sprintf("%s has been under way longest: %s", oldest.key, oldest.view.Reason)
}

// resumeCampaigns finds the incidents of their nodes again. A large commit stores incidents before notes, so a crash can leave either behind.
func (c *Core) resumeCampaigns() {
	for _, stored := range c.notes.Campaigns {
		k := c.campaigns.add(stored)
		for _, name := range k.Members.Names() {
			inc, stage := c.open[name], k.Members.Of(name).Stage
			f := inc.campaignFault(k.ID)
			switch {
			case f != nil && stage == campaign.Waiting && !f.Cleared && !inc.isStopped():
				c.moveMember(k, name, campaign.Place{Stage: campaign.Working})
				k.incidents[name] = inc
			case f != nil && (stage == campaign.Working || stage == campaign.Failed):
				k.incidents[name] = inc
				c.reviewMember(k, inc)
			case stage == campaign.Working:
				c.moveMember(k, name, campaign.Place{Stage: campaign.Skipped, Why: "its outcome was lost in a crash; see nodemend explain"})
			}
		}
	}
}
