package render

import (
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/internal/core/campaign"
)

func TestANodeThatNeededNothingIsNotCountedAsDone(t *testing.T) {
	v := campaign.View{ID: "campaign-1", Playbook: "upgrade", State: campaign.Finished, Nodes: 4, Groups: []campaign.Group{
		{Place: campaign.Place{Stage: campaign.Done}, Count: 1}, {Place: campaign.Place{Stage: campaign.Unneeded}, Count: 3},
	}}
	if got, want := CampaignProgress(v), "campaign-1 (upgrade) is finished: 1 of 4 nodes done, 3 unneeded"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALowerBoundIsNeverRoundedUp(t *testing.T) {
	now := time.Now()
	for left, want := range map[time.Duration]string{6 * time.Second: "", 110 * time.Second: "; at least 1m left"} {
		if got := CampaignEstimate(campaign.View{EndsAt: now.Add(left), AtLeast: true}, now); got != want {
			t.Errorf("with %s left it says %q, want %q", left, got, want)
		}
	}
}

func TestNoNodeWaitsInACampaignThatIsCancelled(t *testing.T) {
	v := campaign.View{ID: "campaign-1", State: campaign.Cancelled, Nodes: 1, Groups: []campaign.Group{
		{Place: campaign.Place{Stage: campaign.Waiting}, Count: 1, Nodes: "gpu-3"},
	}}
	var out strings.Builder
	Campaigns(&out, []campaign.View{v}, time.Now())
	if got := out.String(); strings.Contains(got, "waiting") || !strings.Contains(got, "not begun  1: gpu-3") {
		t.Errorf("got %q", got)
	}
}
