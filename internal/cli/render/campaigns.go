package render

import (
	"fmt"
	"io"
	"time"

	"github.com/nodemend/nodemend/internal/core/campaign"
	"github.com/nodemend/nodemend/internal/lib/text"
)

// shortfallShows is how long status shows a campaign that has ended with nodes left undone.
const shortfallShows = 24 * time.Hour

// Campaigns writes each with its nodes.
func Campaigns(w io.Writer, all []campaign.View, now time.Time) {
	if len(all) == 0 {
		printf(w, "There has been no campaign. To start one: nodemend run PLAYBOOK NODES\n")
	}
	for i, v := range all {
		if i > 0 {
			printf(w, "\n")
		}
		printf(w, "%s%s\n", CampaignProgress(v), CampaignEstimate(v, now))
		rows := table(w)
		printf(rows, "  ordered\tby %s, %s ago%s\n", v.By, text.Duration(now.Sub(v.OpenedAt)), text.Suffix(": ", v.Reason))
		for _, g := range v.Groups {
			stage := string(g.Stage)
			if g.Stage == campaign.Waiting && v.State == campaign.Cancelled {
				stage = "not begun"
			}
			printf(rows, "  %s\t%d: %s%s\n", stage, g.Count, text.Line(g.Nodes, 400), text.Suffix("; ", g.Why))
		}
		if v.Now != "" {
			printf(rows, "  now\t%s\n", v.Now)
		}
		if next := v.Next(); next != "" {
			printf(rows, "  next\t%s\n", next)
		}
		rows.Flush()
	}
}

// CampaignProgress is one line that changes only as nodes get further.
func CampaignProgress(v campaign.View) string {
	line := fmt.Sprintf("%s (%s) is %s: %d of %s done", v.ID, v.Playbook, v.State, v.Count(campaign.Done), text.Count(v.Nodes, "node"))
	for _, stage := range []campaign.Stage{campaign.Unneeded, campaign.Working, campaign.Failed, campaign.Skipped} {
		if count := v.Count(stage); count > 0 {
			line += fmt.Sprintf(", %d %s", count, stage)
		}
	}
	return line
}

// CampaignEstimate follows that line, and is empty if there is none.
func CampaignEstimate(v campaign.View, now time.Time) string {
	switch left := v.EndsAt.Sub(now); {
	case left <= 0 || (v.AtLeast && left < time.Minute):
		return ""
	case v.AtLeast:
		return "; at least " + text.Duration(left.Truncate(time.Minute)) + " left"
	default:
		return "; about " + text.Duration(max(time.Minute, left.Round(time.Minute))) + " left"
	}
}

func openCampaigns(w io.Writer, all []campaign.View, now time.Time) {
	heading := "\nCampaigns:\n"
	for _, v := range all {
		if v.EndedAt.IsZero() || (v.State == campaign.Finished && !v.Succeeded() && now.Sub(v.EndedAt) < shortfallShows) {
			printf(w, "%s  %s%s\n", heading, CampaignProgress(v), CampaignEstimate(v, now))
			if next := v.Next(); next != "" {
				printf(w, "      %s\n", next)
			}
			heading = ""
		}
	}
}
